//! Mail that is far larger once it is unpacked.

use klmcp_mail::MAX_INFLATED_BYTES;
use klmcp_testkit::{TestArchive, mail};

/// Together they are more than a reindex parses at once.
#[test]
fn mails_that_inflate_past_the_limit_are_counted_and_their_start_is_found() {
    let log = [b"wombat\n>", &vec![b' '; 2 * MAX_INFLATED_BYTES][..]].concat();
    let packed = data_encoding::BASE64.encode(&zstd::encode_all(&log[..], 1).unwrap());
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let archive = TestArchive::new();
    let report = archive.add(
        "dev",
        &names.map(|name| mail(name).header("Content-Transfer-Encoding", "base64").text(&packed)),
    );
    assert_eq!(Vec::from_iter(report.defects), [("inflated_too_large", 8)]);
    archive.check_with_reindex(&[("wombat", &names.join(" "))]);
}

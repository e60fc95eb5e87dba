//! People quote cite keys, so no better reading of a mail may change its identity.

use data_encoding::HEXLOWER;
use klmcp_mail::Mail;

use crate::raw;

/// The values are those of release 0.1.0: with the mail's Message-ID, and without it.
#[test]
fn identities_are_those_of_the_first_release() {
    let identity = |raw: &str| HEXLOWER.encode(&Mail::parse(raw.as_bytes()).identity()[..6]);
    for (name, with_id, without_id) in [
        ("attached-mail", "eaef630e099e", "a71abb100a6a"),
        ("clearsigned", "e009d9fe645e", "a93b5e4ffc9e"),
        ("compressed", "bd162ecaca3b", "e61133a14b49"),
        ("compressed-patch", "bd162ecaca3b", "e61133a14b49"),
        ("decomposed", "f25c6b1a59f2", "15261bae82f9"),
        ("flowed", "28e83e58151a", "65bd6deb11c2"),
        ("flowed-delsp", "84ef7ec59710", "c7df19766f8b"),
        ("html-quote", "49a63be9634a", "a79218cc7c92"),
        ("marked-attachments", "9ed55ad43eff", "3a4eceb31c87"),
        ("patch", "a5625397a111", "ad8fd3bd1c9e"),
        ("patch-via-mailman", "a5625397a111", "ad8fd3bd1c9e"),
        ("pipermail", "a9bbb4bd3e99", "034479632c8c"),
        ("split-words", "37019e2822a5", "7c33b3e728c0"),
        ("wrapped-hunk", "fc312f1ffdcd", "badc07a35ed3"),
    ] {
        let raw = String::from_utf8(raw(name)).unwrap();
        assert_eq!(identity(&raw), with_id, "{name}");
        assert_eq!(identity(&raw.replace("Message-ID:", "Comments:")), without_id, "{name}");
    }
}

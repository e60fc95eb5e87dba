//! Mail made to exhaust the stack or the clock keeps its headers and its words.
//!
//! The sizes are such that quadratic work would take minutes.

use klmcp_mail::{Defect, MAX_INFLATED_BYTES, Mail};

use crate::{prose, shown};

const HEADERS: &str = "From: Ada Quill <ada@example.org>\nMessage-ID: <one@example.org>\n\
                       Date: Tue, 14 Nov 2023 22:13:20 +0000\nSubject: demo\n";
const ATTACHED_MAIL: &str = "Content-Type: message/rfc822\n\n";

/// Parses `rest` under sound headers, on the 2 MB stack of a worker thread.
fn parse(rest: &str) -> Mail {
    let raw = format!("{HEADERS}{rest}");
    let worker = std::thread::Builder::new().stack_size(2 << 20);
    let worker = worker.spawn(move || Mail::parse(raw.as_bytes())).expect("a thread starts");
    let mail = worker.join().expect("parsing does not panic");
    assert_eq!(mail.message_id, "one@example.org");
    assert_eq!(mail.sender.address, "ada@example.org");
    assert_eq!(mail.subject.title, "demo");
    mail
}

#[test]
fn nesting_is_followed_up_to_the_limit() {
    let mail = parse(&format!("{}\nWords.\n", ATTACHED_MAIL.repeat(32)));
    assert_eq!((mail.text.as_str(), &mail.defects[..]), ("Words.\n", &[][..]));

    let mail = parse(&format!("{}\nWords.\n", ATTACHED_MAIL.repeat(33)));
    assert_eq!(
        (mail.text.as_str(), &mail.defects[..]),
        ("\nWords.\n", &[Defect::NestedTooDeep][..])
    );
}

#[test]
fn what_nests_deeper_is_plain_text() {
    let nest = ATTACHED_MAIL.repeat(20_000) + "\nWords.\n";
    let encoded = |name: &str| format!("Content-Transfer-Encoding: {name}\n{ATTACHED_MAIL}");
    let opening = |n| format!("Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n");
    let opened: String = (0..20_000).map(opening).collect();
    let closed: String = (0..20_000).rev().map(|n| format!("--b{n}--\n")).collect();
    for (name, rest) in [
        ("plain", nest.clone()),
        ("quoted-printable", encoded("quoted-printable") + &nest),
        ("base64", encoded("base64") + &data_encoding::BASE64.encode(nest.as_bytes())),
        ("encoded at each level", encoded("quoted-printable").repeat(5_000) + "\nWords.\n"),
        ("multipart", format!("{opened}\nWords.\n{closed}")),
    ] {
        let mail = parse(&rest);
        assert!(prose(&mail).contains("\nWords.\n"), "{name}");
        assert_eq!(mail.defects, [Defect::NestedTooDeep], "{name}");
    }
}

#[test]
fn unterminated_words_stay_encoded() {
    let words = "=?aa?q?x ".repeat(100_000);
    for rest in [
        format!("Cc: {words}<bo@example.org>\n\nWords.\n"),
        format!("References: {words}\nCc: bo@example.org\n\nWords.\n"),
        format!("Cc: bo@example.org\n{ATTACHED_MAIL}Subject: {words}\n\nWords.\n"),
    ] {
        let mail = parse(&rest);
        assert_eq!(mail.cc[0].address, "bo@example.org");
        assert!(prose(&mail).ends_with("Words.\n"));
        assert_eq!(mail.defects, [Defect::UnterminatedWords]);
    }
}

#[test]
fn any_number_of_terminated_words_is_decoded() {
    let mail =
        parse(&format!("To: {}\n\n", "=?utf-8?q?Zo=C3=AB?= <zoe@example.org>,".repeat(20_000)));
    assert!(shown(&mail.to) == vec!["Zoë <zoe@example.org>"; 20_000]);
    assert_eq!(mail.defects, []);
}

#[test]
fn a_multipart_whose_boundary_never_comes_is_plain_text() {
    let part = "--b\nContent-Type: multipart/mixed; boundary=never\n\nWords.\n";
    let mail = parse(&format!(
        "Content-Type: multipart/mixed; boundary=b\n\n{}--b--\n",
        part.repeat(30_000)
    ));
    assert!(prose(&mail) == "Words.\n".repeat(30_000));
    assert_eq!(mail.defects, [Defect::MissingBoundary]);
}

#[test]
fn an_overlong_content_field_is_read_in_part() {
    let pieces: String = (1..100_000).map(|n| format!(";\n p{n}*1=x")).collect();
    let mail = parse(&format!("Content-Type: text/plain; charset=utf-7{pieces}\n\nZo+AOs-\n"));
    assert_eq!(mail.text, "Zoë\n");
    assert_eq!(mail.defects, [Defect::OverlongContentField]);
}

#[test]
fn a_patch_id_covers_no_more_of_a_blob_id_than_git_keeps() {
    let ids = |length: usize| {
        let files = "Binary files differ\ndiff --git a/x b/x\n".repeat(5_000);
        parse(&format!("\ndiff --git a/x b/x\nindex {}..2\n{files}", "1".repeat(length)))
            .patch_ids()
    };
    assert_eq!(ids(1 << 20), ids(64));
    assert_ne!(ids(63), ids(64));
}

fn attached(content: &[u8]) -> String {
    let encoded = data_encoding::BASE64.encode(content);
    format!(
        "Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n{encoded}\n"
    )
}

#[test]
fn inflating_stops_at_a_limit_and_keeps_what_came_before() {
    let zstd = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    // Frames in a row are one file: here, of 64 GiB.
    let bomb = |unit: &str| {
        [zstd(b"Words.\n"), zstd(unit.repeat(1 << 20).as_bytes()).repeat(1 << 15)].concat()
    };
    for unit in ["ab", "a\n", "a\r"] {
        let mail = parse(&attached(&bomb(unit)));
        assert!(
            mail.text.starts_with("Words.\n") && mail.text.len() < MAX_INFLATED_BYTES + (64 << 10)
        );
        assert!(mail.text.lines().count() < 300_000);
        assert_eq!(mail.defects, [Defect::InflatedTooLarge], "{unit}");
    }

    let nested =
        |depth| parse(&attached(&(0..depth).fold(b"Words.\n".to_vec(), |inner, _| zstd(&inner))));
    assert_eq!((nested(3).text.as_str(), &nested(3).defects[..]), ("Words.\n", &[][..]));
    assert_eq!(nested(4).defects, [Defect::InflatedTooLarge]);
}

#[test]
fn the_attachments_of_a_mail_share_the_limit() {
    let part = attached(&zstd::encode_all(&vec![b'a'; 10 << 20][..], 1).unwrap());
    let parts = format!("--b\n{part}").repeat(2_000);
    let mail = parse(&format!("Content-Type: multipart/mixed; boundary=b\n\n{parts}--b--\n"));
    assert!(mail.text.len() < MAX_INFLATED_BYTES + (64 << 10));
    assert_eq!(mail.defects, [Defect::InflatedTooLarge]);
}

#[test]
fn what_looks_like_a_quote_or_a_damaged_diff_takes_linear_time() {
    for unit in [
        "Bo wrote:\nHi,\n",
        "From: bo@example.org\n",
        "-- >8 --\nFrom: bo@example.org\n",
        "-- \n\n",
        "Cy> a\n",
        "@@ -1,99999 +1,99999 @@\nstray\n+a\n",
        "@@ -1 +1 @@\n-e\u{301}\n+\u{a0}\n",
        "Cc: a@b.org<mailto:a@b.org> <mailto:",
    ] {
        let mail =
            parse(&format!("In-Reply-To: <parent@example.org>\n\nWords.\n{}", unit.repeat(40_000)));
        assert!(prose(&mail).starts_with("Words.\n"), "{unit}");
    }
}

#[test]
fn trailers_are_read_up_to_a_limit() {
    let mail = parse(&format!("\n{}", "Reported-and-tested-by: bo@example.org\n".repeat(60_000)));
    assert_eq!((mail.trailers.len(), &mail.defects[..]), (100_000, &[Defect::TooManyTrailers][..]));
}

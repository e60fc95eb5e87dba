//! Words survive flaws in the MIME structure and in transfer encodings.

use klmcp_mail::{Defect, Mail};

fn multipart(subtype: &str, body: &str) -> Mail {
    Mail::parse(format!("Content-Type: multipart/{subtype}; boundary=b\n\n{body}").as_bytes())
}

#[test]
fn only_a_whole_line_is_a_boundary() {
    let mail = multipart("mixed", "--b \n\nRun git diff --binary.\n--base is new.\n--b--");
    assert_eq!(mail.text, "Run git diff --binary.\n--base is new.\n");

    let inner = "Content-Type: multipart/mixed; boundary=b2\n\n--b2\n\nOne.\n--b2--";
    assert_eq!(
        multipart("mixed", &format!("--b\n{inner}\n--b\n\nTwo.\n--b--\n")).text,
        "One.\nTwo.\n"
    );
}

#[test]
fn a_part_without_a_header_block_is_all_body() {
    assert_eq!(multipart("mixed", "--b\nOne.\n\nTwo.\n--b--\n").text, "One.\n\nTwo.\n");
}

#[test]
fn html_is_read_unless_an_alternative_has_words() {
    let html = "--b\nContent-Type: text/html\n\n<p>Rich.</p>\n";
    assert_eq!(multipart("alternative", &format!("{html}--b\n\nPlain.\n--b--\n")).text, "Plain.\n");
    assert_eq!(multipart("alternative", &format!("--b\n\n\n{html}--b--\n")).text, "Rich.\n");
    assert_eq!(
        multipart("mixed", &format!("--b\n\nPlain.\n{html}--b--\n")).text,
        "Plain.\nRich.\n"
    );
}

#[test]
fn the_parts_of_a_digest_are_mails() {
    let mail = multipart("digest", "--b\n\nSubject: one\nX-Noise: 1\n\nWords.\n--b--\n");
    assert_eq!(mail.text, "Subject: one\n\nWords.\n");
}

#[test]
fn a_flaw_in_an_encoding_spares_the_other_lines() {
    for (encoding, body, expected) in [
        ("base64", "V29y\nZHMu\n--\nAdded in transit.\n", "Words.\n--\nAdded in transit.\n"),
        ("base64", "Hello\nthere, all.\n", "Hello\nthere, all.\n"),
        ("quoted-printable", "demo_=\nopen =3D 1\na == b\n", "demo_open = 1\na == b\n"),
    ] {
        let mail =
            Mail::parse(format!("Content-Transfer-Encoding: {encoding}\n\n{body}").as_bytes());
        assert_eq!(mail.text, expected);
        assert!(mail.defects.contains(&Defect::UndecodablePart));
    }
}

#[test]
fn an_encoded_part_that_is_cut_short_is_decoded() {
    assert_eq!(
        multipart("mixed", "--b\nContent-Transfer-Encoding: base64\n\nV29yZHMu\n").text,
        "Words.\n"
    );
}

#[test]
fn a_log_with_a_stray_byte_is_text() {
    let mail =
        Mail::parse(b"Content-Type: application/octet-stream\n\nBUG: in demo_open, comm \xff\n");
    assert_eq!(mail.text, "BUG: in demo_open, comm \u{fffd}\n");
}

#[test]
fn odd_labels_lose_no_words() {
    for (field, body, expected) in [
        ("Type: text/plain; charset=us-ascii", "Zoë", "Zoë\n"),
        ("Type: text/plain; charset=iso-2022-kr", "Words.", "Words.\n"),
        ("Type: text", "Words.", "Words.\n"),
        ("Transfer-Encoding: BASE64 (by a gateway)", "V29yZHMu", "Words.\n"),
    ] {
        assert_eq!(Mail::parse(format!("Content-{field}\n\n{body}\n").as_bytes()).text, expected);
    }
}

#[test]
fn html_blocks_keep_their_words_apart() {
    let mail =
        Mail::parse(b"Content-Type: text/html\n\none<DIV>t<b>w</b>o</DIV><td>3<br class=x>4</td>");
    assert_eq!(mail.text, "one\ntwo\n3\n4\n");
}

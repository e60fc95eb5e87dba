//! MIME, charsets, and what counts as prose.

use klmcp_mail::{Defect, Mail};

use crate::{diff_lines, prose, sample, shown};

#[test]
fn prose_leaves_out_quotes_signatures_footers_and_diffs() {
    for (name, expected) in [
        (
            "reply-with-diff",
            "From: Bo Tern <bo@example.org>\nSent: Tuesday\n\nRather:\n+ a list, not a line\nAgreed?\n\nA motto.\n",
        ),
        ("quoted-diff", "Fine.\n\n>From what I see, it works.\n"),
        ("top-posted", "First.\n\nBo wrote:\nSecond.\n"),
        ("majordomo-footer", "Words.\n"),
        ("reply-stripped-by-mailman", "Plain words.\n"),
        ("reply-with-html-and-image", "Plain words.\nBUG: in demo_open\n"),
        ("html-only", "Rich & rare.\n"),
        ("quoted-printable-crlf", "Words.\n"),
        ("flowed", "From here on.\n"),
        ("signed", ""),
        ("without-hunks", ""),
        ("path-styles", ""),
        ("lookalike-lines", ""),
    ] {
        assert_eq!(prose(&sample(name)), expected, "{name}");
    }
}

#[test]
fn notes_under_the_message_are_prose() {
    assert!(prose(&sample("patch")).contains("---\nv2: a note for reviewers\n"));
}

#[test]
fn a_footer_leaves_no_trace() {
    assert_eq!(sample("patch-via-mailman").text, sample("patch").text);
    let padded =
        format!("From: ada@example.org\n\nHi.\n{}  \nDemo mailing list  \n", "_".repeat(47));
    assert_eq!(Mail::parse(padded.as_bytes()).text, "Hi.\n");
}

#[test]
fn charsets_and_encoded_words_are_decoded() {
    let mail = sample("encoded-headers");
    assert_eq!(mail.subject.raw, "[PATCH v3] démo: fix");
    assert_eq!(mail.sender.name, "Zoë Lark");
    assert_eq!(mail.text, "你好\n");

    let mail = sample("unknown-charset");
    assert_eq!(mail.subject.raw, "caf\u{fffd}");
    assert_eq!(mail.text, "café \u{fffd}\n");
}

#[test]
fn diffs_are_found_after_decoding() {
    for name in ["quoted-printable-crlf", "signed", "attached-mail"] {
        assert_eq!(diff_lines(&sample(name)), ["-a", "+b"], "{name}");
    }
    for name in ["flowed", "flowed-unstuffed"] {
        assert_eq!(diff_lines(&sample(name)), [" {", " \tgo();", "-a", "+b"], "{name}");
    }
}

#[test]
fn attachments_are_listed_and_sniffed() {
    let mail = sample("attached-patches");
    let files: Vec<_> = mail
        .attachments
        .iter()
        .map(|file| format!("{} {}", file.name, file.content_type))
        .collect();
    assert_eq!(
        files,
        ["1.patch application/octet-stream", "2.patch text/x-patch", "config.gz application/gzip"]
    );
    assert_eq!(mail.patches.len(), 2);
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>"]);
    assert!(prose(&mail).starts_with("See attached.\nFrom 0123"), "a signature ends with its part");
    assert_eq!(sample("reply-with-html-and-image").attachments[0].size, 5);
}

#[test]
fn an_attached_mail_keeps_its_author_and_subject() {
    let mail = sample("attached-mail");
    assert_eq!(mail.message_id, "one@example.org");
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>"]);
    assert_eq!(mail.patches[0].title.as_deref(), Some("[PATCH] demo: close the leak"));
    assert_eq!(&mail.text[mail.patches[0].message.clone()], "Why.\n");
}

#[test]
fn an_attached_kernel_configuration_is_no_prose() {
    let config = "CONFIG_DEMO=y\n# CONFIG_OTHER is not set\n".repeat(100);
    let raw = format!(
        "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nWords.\n--b\nContent-Type: text/plain; name=config\n\n{config}--b--\n"
    );
    assert_eq!(prose(&Mail::parse(raw.as_bytes())), "Words.\n");
}

#[test]
fn a_part_that_is_cut_short_is_kept() {
    let mail = sample("cut-short");
    assert_eq!(prose(&mail), "Words.\n");
    assert_eq!(mail.defects, [Defect::UndecodablePart]);
}

#[test]
fn what_is_no_mail_is_all_body() {
    let mail = Mail::parse(b"just\nwords");
    assert_eq!(prose(&mail), "just\nwords\n");
    assert!(mail.defects.contains(&Defect::UnparsableMail));
    assert!(!Mail::parse(b"").message_id.is_empty());

    let mail = Mail::parse(b"Subject: no body");
    assert_eq!((mail.subject.title.as_str(), mail.text.as_str()), ("no body", ""));
}

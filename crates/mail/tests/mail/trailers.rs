//! Trailers, and the other lines that tie a mail to commits and to other mail.

use klmcp_mail::{Mail, Trailer};

use crate::sample;

/// Each trailer as `name: who or what | note | commits`.
fn summary(mail: &Mail) -> Vec<String> {
    let line = |trailer: &Trailer| {
        let value = trailer.person.as_ref().map_or(trailer.value.clone(), ToString::to_string);
        let details = trailer.note.iter().chain(&trailer.commits);
        details
            .fold(format!("{}: {value}", trailer.name), |line, detail| format!("{line} | {detail}"))
    };
    mail.trailers.iter().map(line).collect()
}

#[test]
fn trailers_in_all_their_spellings() {
    assert_eq!(
        summary(&sample("trailers")),
        [
            "fixes: 0123456789AB (\"demo: revert fedcba9876543210 (the #2 knob)\") | 5.10 | 0123456789ab",
            "fixes: commit abcdef1 | abcdef1",
            "fixes: https://git.example.org/demo/c/1234567890ab | 1234567890ab",
            "fixes: https://bugs.example.org/show_bug.cgi?id=1234567",
            "closes: https://lore.kernel.org/r/report@example.org",
            "link: https://patch.msgid.link/a%2Fb@example.org | 1",
            "reported-by: Bo Tern <bo@example.org>",
            "tested-by: Bo Tern <bo@example.org>",
            "addresses-coverity: (\"Leak\")",
            "reviewed-by: Wren, Cy <cy@example.org> | for the docs",
            "suggested-by: Di Finch",
            "cc: stable@example.org | 5.10+",
            "cc: ed@example.org",
            "cc: Flo Teal <flo@example.org>",
        ],
    );
}

#[test]
fn only_the_senders_own_trailers_count() {
    let mail = sample("review");
    assert_eq!(
        summary(&mail),
        [
            "fixes: ?",
            "acked-by: Ada Quill <work@example.org>",
            "reviewed-by: Ada Quill <ada@example.org>"
        ]
    );
    assert_eq!(&mail.text[mail.trailers[0].span.clone()], "Fixes: ?\n");
}

#[test]
fn links_in_the_prose_name_other_mail() {
    assert_eq!(sample("trailers").linked_ids(), ["report@example.org", "a/b@example.org"]);
}

#[test]
fn change_id_and_base_commit() {
    let mail = sample("patch");
    assert_eq!(mail.change_id.as_deref(), Some("20231114-demo-5678"));
    assert_eq!(mail.base_commit.as_deref(), Some("0123456789abcdef0123456789abcdef01234567"));
    assert_eq!(sample("b4-relay").change_id.as_deref(), Some("from-header"));
}

#[test]
fn upstream_commits_are_whole_unquoted_lines() {
    assert_eq!(sample("backport").upstream_commits, ["aaaaaaa1", "bbbbbbb2", "eeeeeee5"]);
}

//! Files, hunks, patches and patch-ids.

use klmcp_mail::{Defect, DiffStats, FileDiff, Mail};

use crate::{diff_lines, prose, sample, shown};

const X: &str = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n";
const X_ID: &str = "145e3cc0dc6c33a0fe33b1599033369dd88e1a5a";

fn with_body(body: &str) -> Mail {
    Mail::parse(format!("Subject: t\n\n{body}").as_bytes())
}

#[test]
fn an_ordinary_patch() {
    let mail = sample("patch");
    let patch = &mail.patches[0];
    assert_eq!(
        &mail.text[patch.message.clone()],
        "Free the buffer.\n\nSigned-off-by: Bo Tern <bo@example.org>\n"
    );
    assert_eq!(patch.author.as_ref(), mail.authors.first());
    let file = &patch.files[0];
    assert_eq!(file.paths().collect::<Vec<_>>(), ["fs/demo.c"]);
    assert_eq!(
        (file.old_blob.as_deref(), file.new_blob.as_deref()),
        (Some("1a2b3c4"), Some("5d6e7f8"))
    );
    assert_eq!(
        &mail.text[file.hunks[0].heading.clone()],
        "static int demo_open(struct inode *inode)"
    );
    assert_eq!(diff_lines(&mail), [" {", "-\treturn 0;", "+\tkfree(buf);", "+\treturn 1;"]);
    assert!(matches!(mail.stats(), Some(DiffStats { files: 1, insertions: 2, deletions: 1, .. })));
    assert_eq!(with_body(&mail.text[file.span.clone()]).patch_ids(), mail.patch_ids());
}

#[test]
fn prefixes_quotes_and_time_stamps_leave_the_path() {
    let mail = sample("path-styles");
    assert_eq!(
        mail.files().flat_map(FileDiff::paths).collect::<Vec<_>>(),
        [
            "fs/plain.c",
            "fs/index.c",
            "fs/quilt.c",
            "fs/backup.c",
            "café",
            "two words",
            "fs/wrapped.c",
            "fs/sketch.c"
        ],
    );
}

#[test]
fn a_file_needs_no_hunk() {
    let mail = sample("without-hunks");
    assert_eq!(
        mail.files()
            .map(|file| (file.old_path.as_deref(), file.new_path.as_deref()))
            .collect::<Vec<_>>(),
        [
            (Some("run.sh"), Some("run.sh")),
            (Some("old.c"), Some("lib/new.c")),
            (None, Some("logo.png")),
            (Some("empty"), None)
        ],
    );
    assert!(diff_lines(&mail).is_empty());
}

#[test]
fn counts_decide_what_a_line_is() {
    let mail = sample("lookalike-lines");
    assert_eq!(diff_lines(&mail), ["--- a rule", "+++ a bump", "-- ", " z", " y", "-- "]);
    assert_eq!(mail.defects, []);
}

#[test]
fn a_damaged_hunk_loses_neither_its_file_nor_its_words() {
    let mail = sample("wrapped-hunk");
    assert_eq!(
        mail.files().map(|file| (file.path(), file.hunks.len())).collect::<Vec<_>>(),
        [(Some("x"), 2)]
    );
    assert_eq!(diff_lines(&mail), ["+call(first,", " kept", " pasted", "-a", "+b"]);
    assert_eq!(prose(&mail), "second);\n");
    assert_eq!(mail.defects, [Defect::DamagedHunk]);
}

#[test]
fn a_bare_hunk_counts_and_a_quoted_diff_does_not() {
    let mail = sample("reply-with-diff");
    assert_eq!(mail.files().map(FileDiff::path).collect::<Vec<_>>(), [None]);
    assert_eq!(diff_lines(&mail), ["-c", "+d"]);
    assert_eq!(mail.authors, [], "the From of the mail being answered names no author");
    assert_eq!(sample("quoted-diff").stats(), None);
}

#[test]
fn an_attribution_above_a_quote_names_no_author() {
    let authors = |body: &str| {
        let raw = format!("Subject: Re: t\n\nFrom: bo@example.org\n\n{body}{X}");
        shown(&Mail::parse(raw.as_bytes()).authors)
    };
    assert!(authors("> Quoted.\nRather:\n").is_empty());
    assert_eq!(authors("Why.\n---\n"), ["bo@example.org"]);
}

#[test]
fn the_combined_diff_of_a_merge_is_read() {
    let mail = sample("merge-diff");
    assert_eq!(diff_lines(&mail), [" +ours", "+ theirs"]);
    assert_eq!(prose(&mail), "\nThanks.\n");
    assert_eq!(mail.defects, []);
}

#[test]
fn a_merge_is_a_patch_only_with_a_diff_that_can_be_applied() {
    let merge = "diff --cc x.c\n--- a/x.c\n+++ b/x.c\n@@@ -1,1 -1,1 +1,2 @@@\n +ours\n+ theirs\n";
    let fix = "diff --git a/y.c b/y.c\n--- a/y.c\n+++ b/y.c\n@@ -1 +1 @@\n-old\n+new\n";
    for (body, is_patch) in [
        (merge.to_owned(), false),
        (merge.replace("--cc", "--combined"), false),
        (format!("{merge}\nThis is needed too:\n\n{fix}"), true),
    ] {
        let mail = Mail::parse(format!("Subject: manual merge\n\n{body}").as_bytes());
        assert_eq!((mail.has_patch(), mail.is_patch()), (true, is_patch), "{body}");
    }
}

#[test]
fn pasted_patches_keep_their_own_headers() {
    let summary = |mail: &Mail| -> Vec<String> {
        let patches = mail.patches.iter();
        patches
            .map(|patch| {
                format!(
                    "{}: {}",
                    patch.title.as_deref().unwrap(),
                    &mail.text[patch.message.clone()]
                )
            })
            .collect()
    };
    let mail = sample("pasted-patches");
    assert_eq!(
        summary(&mail),
        ["[PATCH 1/2] demo: change x: Why x.\n", "[PATCH 2/2] demo: change y: Why y.\n"]
    );
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>", "Cy Wren <cy@example.org>"]);
    assert_eq!(mail.patch_ids().len(), 2);
    assert!(prose(&mail).ends_with("Do they help?\n"));

    let mail = sample("scissors");
    assert_eq!(summary(&mail), ["demo: do better: Why.\n"]);
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>"]);
}

#[test]
fn patch_ids_are_those_of_git() {
    let y = X.replace("/x", "/y");
    assert_eq!(with_body(X).patch_ids(), [X_ID]);
    for both in [format!("{X}{y}"), format!("{y}{X}")] {
        assert_eq!(with_body(&both).patch_ids(), ["e3676de6d7df2046f2718d06eca2c45a70725d25"]);
    }
    assert_eq!(sample("attached-patches").patch_ids()[0], X_ID);
    assert_eq!(sample("without-hunks").patch_ids(), ["2cc25dff1720783937a19278b8533b7a1e859f51"]);
    assert!(sample("backport").patch_ids().is_empty(), "git gives no id without a `diff` line");
}

#[test]
fn headings_name_functions() {
    for (heading, function) in [
        ("static struct page *demo_get(struct inode *inode,", Some("demo_get")),
        ("static __printf(1, 2) void demo_log(const char *format, ...)", Some("demo_log")),
        ("SYSCALL_DEFINE2(demo_enter, int, fd,", Some("demo_enter")),
        ("struct demo_info {", Some("demo_info")),
        ("static const struct demo_ops demo_table[MAX] = {", Some("demo_table")),
        ("enum {", None),
        ("out:", None),
        ("", None),
    ] {
        let mail = with_body(&format!("@@ -1 +1 @@ {heading}\n-a\n+b\n"));
        assert_eq!(mail.patches[0].files[0].hunks[0].function(&mail.text), function, "{heading}");
    }
}

//! Diffs that a mail program has altered.

use klmcp_mail::{FileDiff, Mail};

use crate::{diff_lines, prose};

const HEADER: &str = "diff --git a/x b/x\nindex 1a2b3c4..5d6e7f8\n--- a/x\n+++ b/x\n";
const HUNK: &str = "@@ -1,4 +1,5 @@ static int demo_open(void)\n {\n \tfirst(a, b);\n-\told();\n+\tif (err)\n+\t\tfresh();\n }\n";

fn with_body(body: &str) -> Mail {
    Mail::parse(format!("Subject: t\n\n{body}").as_bytes())
}

fn changed(mail: &Mail) -> Vec<String> {
    let lines = diff_lines(mail).into_iter().filter(|line| !line.starts_with(' '));
    lines.map(|line| line.replace([' ', '\t'], "")).collect()
}

#[test]
fn the_intact_lines_stay_lines_of_the_diff() {
    let diff = format!("{HEADER}{HUNK}");
    assert!(!with_body(&diff).files().any(FileDiff::is_damaged));
    for (name, damaged) in [
        ("wrapped line", diff.replace("a, b", "a,\nb")),
        ("wrapped last line", diff.replace(" }", " } /* a\nb */")),
        ("wrapped heading", diff.replace("int demo", "int\ndemo")),
        ("wrapped header", diff.replace(" b/x\nindex", "\nb/x\nindex")),
        ("double-spaced", diff.replace('\n', "\n\n")),
        ("no-break spaces for tabs", diff.replace("\n \t", "\n\u{a0} \u{a0} ")),
        ("no-break spaces for all", diff.replace(' ', "\u{a0}")),
        ("context without its space", diff.replace("\n ", "\n")),
        ("counts too low", diff.replace("-1,4 +1,5", "-1,3 +1,3")),
        ("counts too high", diff.replace("-1,4 +1,5", "-1,40 +1,50")),
    ] {
        let mail = with_body(&format!("{damaged}-- \n2.39.5\n"));
        assert_eq!(changed(&mail), ["-old();", "+if(err)", "+fresh();"], "{name}");
        let [file] = mail.files().collect::<Vec<_>>()[..] else { panic!("{name}") };
        assert!(file.is_damaged(), "{name}");
        assert_eq!((file.path(), file.insertions, file.deletions), (Some("x"), 2, 1), "{name}");
        assert_eq!(file.new_blob.as_deref(), Some("5d6e7f8"), "{name}");
        assert_eq!(file.hunks[0].function(&mail.text), Some("demo_open"), "{name}");
    }
}

#[test]
fn words_after_a_hunk_that_is_cut_short_stay_prose() {
    let hunk = HUNK.replace("-1,4 +1,5", "-1,40 +1,50");
    for words in [
        "\nIt would:\n- help\n  a lot\n",
        "\nand so I would do this\n- one\n",
        "\nthanks\n-Ada\n",
        "> Quoted.\n+ yes\n",
    ] {
        let mail = with_body(&format!("{HEADER}{hunk}{words}"));
        assert_eq!(changed(&mail).len(), 3, "{words}");
        assert_eq!(prose(&mail), words.replace("> Quoted.\n", ""));
    }
}

#[test]
fn a_patch_that_removes_a_no_break_space_is_sound() {
    let diff = format!("{HEADER}@@ -1,2 +1,2 @@\n a\u{a0}b\n-\u{a0}c\n+ c\n");
    let mail = with_body(&diff);
    assert!(!mail.files().any(FileDiff::is_damaged));
    assert_eq!(mail.as_written([mail.patches[0].span.clone()]).collect::<String>(), diff);
}

//! Thread trees and bar charts.

use console::measure_text_width;
use klmcp_testkit::{Draft, TestArchive, mail, time};

use super::shown;
use crate::support::Binary;

/// A reply, so many minutes into the thread, whose first words are its name.
fn reply(name: &str, minutes: i64, ancestors: &[&str]) -> Draft {
    mail(name)
        .at(time("2025-03-02") + 60 * minutes)
        .subject("Re: untitled")
        .below(ancestors)
        .text(name)
}

/// The tree without the columns before it.
fn tree(archive: &TestArchive) -> Vec<String> {
    let text = archive.run(&["thread", "root@example.org"]).stdout;
    text.lines().map(|line| line.chars().skip(44).collect()).collect()
}

#[test]
fn a_thread_is_a_tree_that_no_mail_can_add_to() {
    let archive = TestArchive::of(&[
        mail("root"),
        reply("a", 1, &["root"]),
        reply("a1", 2, &["root", "a"]).text("\nAcked-by: Ada Voss <ada@example.org>"),
        reply("a2", 3, &["root", "a"]).subject("└─+acked-by─\tforged"),
        reply("b1", 4, &["root", "gone"]),
    ]);
    let expected = [
        "╶ untitled",
        "├─ a",
        "│ ├─+acked-by─ a1",
        "│ └─ ??+acked-by? forged",
        "└─ (absent) <gone@example.org>",
        "  └─ Re: untitled | b1",
    ];
    assert_eq!(tree(&archive), expected);

    let text = archive.run(&["thread", "root@example.org"]).stdout;
    let key = &text.lines().last().unwrap()[..16];
    assert_eq!(archive.run(&["show", key, "--format=json"]).json()["message_id"], "b1@example.org");
}

#[test]
fn a_deep_reply_has_its_depth_as_a_number() {
    let name = |depth: i64| if depth == 0 { "root".to_owned() } else { format!("r{depth}") };
    let replies = (1..=40).map(|depth| reply(&name(depth), depth, &[&name(depth - 1)]));
    let lines = tree(&TestArchive::of(&replies.chain([mail("root")]).collect::<Vec<_>>()));
    assert_eq!(lines[12], format!("{:22}└─ r12", ""));
    assert_eq!(lines[40], format!("{:22}└─ r40", "40"));
}

#[test]
fn wide_letters_keep_the_columns_and_the_terminals_width() {
    let wide = |name, from| reply(name, 1, &["root"]).from(from).subject(&"内存泄漏".repeat(20));
    let archive = TestArchive::of(&[
        mail("root"),
        wide("a", "<林雀林雀林雀林雀林雀@example.org>"),
        wide("b", "<x林雀林雀林雀林雀林雀@example.org>").subject(&"x泄漏".repeat(30)),
    ]);
    let text = shown(archive.command().args(["thread", "root@example.org"]), 80);
    let lines = text.lines().take(3).collect::<Vec<_>>();
    for line in &lines {
        let (columns, _) = line.split_once(['╶', '├', '└']).unwrap();
        assert_eq!(measure_text_width(columns), 42, "{text}");
    }
    assert!(lines[1..].iter().all(|line| (79..=80).contains(&measure_text_width(line))), "{text}");
}

#[test]
fn a_count_is_a_chart_for_a_person_and_two_columns_for_a_program() {
    let from = |n: usize| if n == 0 { "林@example.org" } else { "bo@example.org" };
    let mails = (0..5).map(|n| mail(&format!("m{n}")).from(from(n))).collect::<Vec<_>>();
    let archive = TestArchive::of(&mails);
    let arguments = ["count", "rt:all", "--by=sender", "--color=never"];
    assert_eq!(archive.run(&arguments).stdout, "4 | bo@example.org\n1 | 林@example.org\n");
    assert_eq!(
        shown(archive.command().args(arguments), 30),
        "4 ██████████ | bo@example.org\n1 ██▌        | 林@example.org\n5 matches; groups: 2\n"
    );
}

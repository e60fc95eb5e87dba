//! `klmcp count`.

use klmcp_testkit::{TestArchive, mail, time};
use serde_json::json;

use crate::support::Binary;

#[test]
fn the_command_prints_the_number_and_names_the_window() {
    let archive = TestArchive::of(&[mail("old").at(time("2001-01-01")).text("word -x")]);
    let run = archive.run(&["count", "word"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, "0\n"));
    assert!(run.stderr.contains("within the default rt:5y"), "{run:?}");
    assert!(run.stderr.contains("1 more match; add rt:all"), "{run:?}");
    let run = archive.run(&["count", "word", "-is:patch", "rt:all"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, "1\n"));
    let counted = archive.run(&["count", "rt:all", "--by", "year", "--format", "json"]).json();
    assert_eq!(counted["groups"], json!([{ "key": "2001", "count": 1 }]));
    assert_eq!(archive.run(&["count", "rt:all", "--by", "year"]).stdout, "1 | 2001\n");
    assert_eq!(archive.run(&["count", "rt:all", "--by", "colour"]).status, 2);
}

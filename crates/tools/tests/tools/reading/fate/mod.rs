//! `lore_patch_status`, and the terms `applied:` and `state:`.

mod chain;
mod notices;
mod states;

use klmcp_testkit::series::{CY, about, day, items, name, reply};
use klmcp_testkit::{Draft, TestArchive};
use serde_json::{Value, json};

use crate::support::{Client, Serve};

const A: &str = "a1a1a1a1a1a1";

const B: &str = "b2b2b2b2b2b2";

fn status(client: &mut Client, name: &str) -> Value {
    client.call("lore_patch_status", &about(name))
}

fn of_commit(client: &mut Client, commit: &str) -> Value {
    client.call("lore_patch_status", &json!({ "commit": commit }))
}

/// The fields of each item that it has, as in `b4_thanks/ty`.
fn brief(list: &Value, fields: &[&str]) -> String {
    let one = |item: &Value| {
        let facts = fields.iter().filter_map(|field| item[*field].as_str());
        facts.chain([name(item)]).collect::<Vec<_>>().join("/")
    };
    items(list).map(one).collect::<Vec<_>>().join(" ")
}

/// Checks each mail's state, its commit and its best evidence.
#[track_caller]
fn check(mails: &[Draft], table: &[(&str, &str)]) {
    let archive = TestArchive::of(mails);
    let mut client = archive.serve();
    for (patch, expected) in table {
        let fate = status(&mut client, patch);
        let evidence = brief(&fate["evidence"], &["kind"]);
        let facts =
            [fate["state"].as_str(), fate["commit"].as_str(), evidence.split_whitespace().next()];
        assert_eq!(facts.into_iter().flatten().collect::<Vec<_>>().join(" "), *expected, "{patch}");
    }
}

/// As `b4 ty` writes it, on that day.
fn thanks(name: &str, days: i64, ancestors: &[&str], commits: &[(&str, &str)]) -> Draft {
    let list = commits.iter().map(|(title, id)| format!("{title}\n      commit: {id}\n"));
    let text = format!("Applied, thanks!\n\n{}\nBest regards,", list.collect::<String>());
    reply(name, CY, ancestors, &text).at(day(days))
}

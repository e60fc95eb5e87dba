//! `add`, `list`, `remove` and `run`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use klmcp_datadir::Lock;
use klmcp_testkit::watches::{take, watch_dir, zebras};
use klmcp_testkit::{TestArchive, mail};
use serde_json::json;

use super::{save, says, watch};
use crate::support::Binary;

#[test]
fn a_watch_from_add_to_remove() {
    let archive = TestArchive::of(&zebras("old"));
    let watch = |arguments: &[&str]| watch(&archive, arguments);
    says(watch(&["list"]), 1, "there is no watch");
    says(watch(&["run"]), 1, "there is no watch");
    says(watch(&["add", "z", "zebra", "-s:skip", "--maildir", "z"]), 0, "would deliver: 1\n");
    says(watch(&["run"]), 0, "watch z: 0 delivered\n");

    archive.add("dev", &[mail("a").text("zebra"), mail("b").subject("skip").text("zebra")]);
    says(watch(&["run", "z"]), 0, "watch z: 1 delivered\n");
    says(watch(&["list"]), 0, "z: zebra -s:skip\n  to the Maildir /");
    let path = archive.scratch("z").canonicalize().unwrap();
    let listed = json!({
        "name": "z", "query": "zebra -s:skip", "destination": { "kind": "maildir", "path": path },
        "existing": 1, "delivered": 1, "waiting": 0, "last_error": null,
    });
    assert_eq!(watch(&["list", "--format", "json"]).json(), json!({ "watches": [listed] }));

    says(watch(&["remove", "z"]), 0, "");
    says(watch(&["remove", "z"]), 1, "there is no watch `z`");
    assert_eq!(take(&archive, "z"), "a");

    says(watch(&["add", "z", "zebra", "--maildir", "z", "--existing"]), 0, "to deliver: 3\n");
    says(watch(&["list"]), 0, "0 delivered, 3 waiting");
    for expected in ["a b old", ""] {
        says(watch(&["run"]), 0, "");
        assert_eq!(take(&archive, "z"), expected);
    }
}

#[test]
fn a_mistake_is_refused_and_leaves_nothing() {
    let archive = TestArchive::new();
    says(watch(&archive, &["add", "a", "x", "--maildir", "m"]), 2, "there is no archive");
    fs::write(archive.scratch("junk"), "no mail").unwrap();
    archive.run(&["ingest", archive.scratch("junk").to_str().unwrap()]);
    says(watch(&archive, &["add", "a", "x", "--maildir", "m"]), 2, "there is no archive");
    archive.add("dev", &zebras("old"));
    save(&archive, "z", "zebra");
    let key = archive.only("rt:all").message.row.key;
    for (line, complaint) in [
        ("add z x --maildir m", "there is a watch `z` already"),
        ("add ../a x --maildir m", "no name for a watch"),
        ("add '' x --maildir m", "no name for a watch"),
        ("add s:leak x --maildir m", "before the query"),
        (&format!("add {} x --maildir m", "a".repeat(65)), "up to 64"),
        ("add a --maildir m", "<QUERY>"),
        ("add a x", "--maildir"),
        ("add a x --maildir m --command cat", "cannot be used with"),
        ("add a x --command ' '", "the command is empty"),
        ("add a x --command cat --timeout 0", "--timeout"),
        ("add a x --maildir data", "Maildir"),
        ("add a from:ada --maildir m", "f:"),
        ("add a l:dve --maildir m", "no list `dve`"),
        (&format!("add a thread:{key} --maildir m"), "give the Message-ID"),
        ("run a", "there is no watch `a`"),
        ("remove ..", "no name for a watch"),
    ] {
        let words = shlex::split(line).unwrap();
        says(watch(&archive, &words.iter().map(String::as_str).collect::<Vec<_>>()), 2, complaint);
    }
    assert!(!archive.scratch("m").exists());
    assert_eq!(fs::read_dir(watch_dir(&archive)).unwrap().count(), 2, "`z` and its lock");
}

#[test]
fn a_query_that_may_not_mean_what_it_seems_to_is_remarked_on() {
    let archive = TestArchive::of(&zebras("old"));
    says(watch(&archive, &["add", "a", "dfb:a.*b", "--maildir", "a"]), 0, "was taken as text");
    says(watch(&archive, &["add", "b", "x or y", "--maildir", "b"]), 0, "the operator is `OR`");
    let typo = ["add", "c", "thread:odl@example.org", "--maildir", "c"];
    says(watch(&archive, &typo), 0, "matches nothing, even alone");
}

#[test]
fn a_watch_is_run_by_one_process_and_only_if_nobody_else_could_have_written_it() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    archive.add("dev", &zebras("a"));
    let lock = Lock::take(&watch_dir(&archive).join("z.lock")).unwrap().unwrap();
    says(watch(&archive, &["run"]), 0, "left to the klmcp that is running it");
    says(watch(&archive, &["remove", "z"]), 2, "another klmcp is at work");
    drop(lock);

    assert_eq!(fs::metadata(watch_dir(&archive)).unwrap().permissions().mode() & 0o777, 0o700);
    for (mode, status, text, mail) in [(0o770, 2, "chmod 700", ""), (0o700, 0, "1 delivered", "a")]
    {
        fs::set_permissions(watch_dir(&archive), PermissionsExt::from_mode(mode)).unwrap();
        says(watch(&archive, &["run"]), status, text);
        assert_eq!(take(&archive, "z"), mail);
    }
}

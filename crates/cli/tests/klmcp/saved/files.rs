//! Watches that are damaged, or that another release wrote. The fixture is never written again.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use klmcp_testkit::tiers::of_version;
use klmcp_testkit::watches::{copy, take, take_box, watch_dir, zebras};
use klmcp_testkit::{TestArchive, mail, run};

use super::{save, says, watch};
use crate::support::Binary;

#[test]
fn a_watch_that_cannot_be_read_says_why_and_stops_no_other() {
    type Harm = fn(Vec<u8>) -> Option<Vec<u8>>;
    fn replace(bytes: Vec<u8>, old: &str, new: &str) -> Option<Vec<u8>> {
        Some(String::from_utf8(bytes).unwrap().replace(old, new).into())
    }
    fn set(mut bytes: Vec<u8>, at: usize, byte: u8) -> Option<Vec<u8>> {
        bytes[at] = byte;
        Some(bytes)
    }
    fn flip_key(bytes: Vec<u8>) -> Option<Vec<u8>> {
        let key: [u8; 10] = TestArchive::of(&zebras("old")).only("zebra").message.row.key.into();
        let at = bytes.windows(10).position(|found| found == key).unwrap();
        set(bytes, at, !key[0])
    }
    let table: [(&str, Harm, &str); 8] = [
        ("watch.json", |_| None, "is damaged (it is gone); restore its folder"),
        ("watch.json", |json| Some(json[..50].to_vec()), "is damaged (EOF"),
        ("watch.json", |json| replace(json, "zebra", "zebre"), "is damaged (its checksum"),
        ("watch.json", |json| replace(json, "\"format\": 1", "\"format\": 9"), "has format 9"),
        ("1.keys", |_| None, "is damaged (it is gone)"),
        ("1.keys", |_| Some(Vec::new()), "is damaged"),
        ("1.keys", flip_key, "is damaged (its checksum"),
        ("1.keys", |keys| Some(of_version(&keys, 9)), "has format 9"),
    ];
    for (file, harm, complaint) in table {
        let archive = TestArchive::of(&zebras("old"));
        ["bad", "good"].iter().for_each(|name| save(&archive, name, "zebra"));
        archive.add("dev", &zebras("a"));
        let path = watch_dir(&archive).join("bad").join(file);
        let sound = fs::read(&path).unwrap();
        let harmed = harm(sound.clone());
        harmed
            .as_ref()
            .map_or_else(|| fs::remove_file(&path), |new| fs::write(&path, new))
            .unwrap();

        let complaint = format!("watches/bad/{file} {complaint}");
        says(archive.run(&["verify"]), 2, &complaint);
        says(watch(&archive, &["run"]), 2, &complaint);
        says(watch(&archive, &["list"]), if file == "watch.json" { 2 } else { 0 }, &complaint);
        assert_eq!([take(&archive, "bad"), take(&archive, "good")], ["", "a"]);
        assert_eq!(fs::read(&path).ok(), harmed);

        fs::write(&path, sound).unwrap();
        says(watch(&archive, &["run"]), 0, "watch bad: 1 delivered");
        fs::write(watch_dir(&archive).join("bad/watch.json"), "").unwrap();
        says(watch(&archive, &["remove", "bad"]), 0, "");
        says(archive.run(&["verify"]), 0, "watches that are sound: 1");
    }
}

#[test]
fn format_1_opens_whole_and_goes_on_where_it_stopped() {
    let fixtures = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures"));
    let archive = TestArchive::new();
    copy(&fixtures.join("format-1"), archive.dir.root());
    copy(&fixtures.join("format-1-watches"), &watch_dir(&archive));
    // git keeps no modes of folders.
    fs::set_permissions(watch_dir(&archive), PermissionsExt::from_mode(0o700)).unwrap();
    says(archive.run(&["verify"]), 0, "watches that are sound: 2");
    let list = || watch(&archive, &["list"]);
    says(
        list(),
        0,
        "stall: s:sendfile\n  to the Maildir /nonexistent/Mail\n  0 delivered, 0 waiting",
    );
    says(list(), 0, "1 delivered, 1 waiting\n  last run: the command failed");

    let brings = |expected: &str| {
        let mut command = archive.command();
        says(run(command.args(["watch", "run"]).env("BOX", archive.scratch("box"))), 0, "");
        assert_eq!(take_box(&archive), expected);
    };
    brings("truncate-fix.backport");
    archive.writer().reindex().unwrap();
    brings("");
    archive.add("stable", &[mail("new").diff("fs/larkfs/a.c", &["+x"])]);
    brings("new");
}

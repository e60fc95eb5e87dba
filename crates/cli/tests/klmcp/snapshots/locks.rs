//! `klmcp lock`.

use std::fs;

use klmcp_testkit::{TestArchive, numbered};
use serde_json::{Value, json};

use crate::support::{Binary, done, refused};

#[test]
fn drift_is_a_warning_unless_it_is_strict_and_an_unsound_file_is_an_error() {
    let archive = TestArchive::of(&numbered(0..3));
    let lock = archive.scratch("klmcp.lock").display().to_string();
    done(archive.run(&["lock", "freeze", &lock]));
    let said = done(archive.run(&["lock", "verify", "--strict", &lock]));
    assert!(said.starts_with("no drift: 3 messages, digest "), "{said}");

    archive.redact("m001");
    let warned = archive.run(&["lock", "verify", &lock]);
    assert!(warned.stderr.contains("warning: the archive has drifted"), "{warned:?}");
    refused(archive.run(&["lock", "verify", "--strict", &lock]), "has drifted");
    let fewer = "the number of messages is 2, not 3\nlist dev has 2 messages, not 3 messages\n";
    assert_eq!(done(warned), fewer);

    let mut file: Value = serde_json::from_slice(&fs::read(&lock).unwrap()).unwrap();
    for (field, value, complaint) in
        [("digest", json!("0"), "no sound lock file"), ("format", json!(2), "upgrade klmcp")]
    {
        file[field] = value;
        fs::write(&lock, file.to_string()).unwrap();
        refused(archive.run(&["lock", "verify", &lock]), complaint);
        refused(archive.run(&["serve", "--lock", &lock]), complaint);
    }
}

//! Storage that is wrong: the replica keeps serving what it had, and says why it is stale.

use std::fs;

use klmcp_testkit::tiers::of_version;
use klmcp_testkit::{Fleet, Response, Server, checksums, numbered, save, search_request};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Binary, Transfers, done, refused};

fn sha256(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

/// Changes the generation in the pointer, and mends its checksum.
fn edit(fleet: &Fleet, change: impl FnOnce(&mut Value)) {
    let mut pointer = fleet.pointer();
    let generation = &mut pointer["generation"];
    change(generation);
    generation.as_object_mut().unwrap().shift_remove("sha256");
    generation["sha256"] = sha256(generation.to_string().as_bytes()).into();
    fs::write(fleet.pointer_path(), pointer.to_string()).unwrap();
}

#[test]
fn every_fault_leaves_the_replica_serving_and_is_reported() {
    let fleet = Fleet::of(0..2);
    fleet.publish(&[]);
    fleet.pull(&[]);
    fleet.writer.add("dev", &numbered(2..3));
    fleet.publish(&[]);
    let server = Server::http(fleet.replica.command().arg("serve"));
    let new = (&checksums(&fleet.writer) - &checksums(&fleet.replica)).pop_first().unwrap();
    let object = fleet.storage.join("objects").join(new);
    let sound = fs::read(&object).unwrap();
    let put = |bytes: &[u8]| fs::write(&object, bytes).unwrap();
    let point = |text: String| fs::write(fleet.pointer_path(), text).unwrap();
    let set = |field: &str, value: Value| {
        let mut pointer = fleet.pointer();
        pointer[field] = value;
        point(pointer.to_string());
    };
    let set_file = |field: &str, value: Value| edit(&fleet, |all| all["files"][0][field] = value);
    // Soundly published, with another start: its magic, kind and version.
    let reissue = |change: fn(&[u8]) -> Vec<u8>| {
        edit(&fleet, |generation| {
            let file = &mut generation["files"][0];
            let objects = fleet.storage.join("objects");
            let bytes = change(&fs::read(objects.join(file["sha256"].as_str().unwrap())).unwrap());
            file["size"] = bytes.len().into();
            file["sha256"] = sha256(&bytes).into();
            fs::write(objects.join(sha256(&bytes)), bytes).unwrap();
        });
    };
    let faults: &[(&str, &str, &dyn Fn())] = &[
        ("bad_object", "is missing", &|| fs::remove_file(&object).unwrap()),
        ("bad_object", "is cut short", &|| put(&sound[..10])),
        ("bad_object", "wrong checksum", &|| put(&vec![7; sound.len() * 2])),
        ("bad_object", "does not open", &|| reissue(|file| file[1..].to_vec())),
        ("bad_pointer", "has no snapshot.json", &|| fs::remove_file(fleet.pointer_path()).unwrap()),
        ("bad_pointer", "is unsound", &|| point("<html>".into())),
        ("bad_pointer", "over 8 MiB", &|| point(" ".repeat(9 << 20))),
        ("bad_pointer", "it lists", &|| set_file("name", json!("../../0000000001.mail"))),
        ("bad_pointer", "it lists", &|| set_file("name", json!("/tmp/0000000001.mail"))),
        ("bad_pointer", "unknown variant", &|| set_file("tier", json!("..\u{1b}[2J"))),
        ("bad_pointer", "is wrong about", &|| set_file("sha256", json!("../../outside"))),
        ("bad_pointer", "is wrong about", &|| set_file("size", json!(u64::MAX))),
        ("newer_format", "upgrade klmcp", &|| set("format", json!(2))),
        ("newer_format", "upgrade klmcp", &|| edit(&fleet, |all| all["format"] = json!(2))),
        ("newer_format", "upgrade klmcp", &|| reissue(|file| of_version(file, 99))),
        ("older_snapshot", "older snapshot", &|| set("published", json!(1))),
    ];
    let (restore, before) = (save(&fleet.storage), fleet.replica.dir.generation().unwrap());
    for (cause, complaint, inflict) in faults {
        restore();
        inflict();
        let run = refused(fleet.replica.run(&["pull", fleet.url()]), complaint);
        assert!(!run.stderr.contains('\u{1b}'));
        assert_eq!(fleet.replica.dir.generation().unwrap(), before);
        assert!(done(fleet.replica.run(&["status"])).contains(complaint));
        let status = server.ask("GET /status", &[]);
        assert_eq!(
            (status.status, &status.json()["replica"]["stale"]["cause"]),
            (200, &json!(cause))
        );
        assert!(!status.body.contains(fleet.url()), "{status:?}");
        let reply = Response::read(server.post(&search_request(1, "common rt:all"))).json();
        assert_eq!(reply["result"]["structuredContent"]["hits"].as_array().unwrap().len(), 2);
    }

    restore();
    fleet.pull(&[]);
    assert_eq!(fleet.replica.sound_count(), 3);
    let replica = server.ask("GET /status", &[]).json()["replica"].take();
    assert!(replica["stale"].is_null() && replica["last_pull"].is_string(), "{replica}");
}

#[test]
fn a_publish_restores_what_is_missing_or_cut_short_in_storage() {
    let fleet = Fleet::of(0..2);
    fleet.publish(&[]);
    let paths = fleet
        .objects()
        .iter()
        .map(|name| fleet.storage.join("objects").join(name))
        .collect::<Vec<_>>();
    fs::remove_file(&paths[0]).unwrap();
    fs::write(&paths[1], "short").unwrap();
    refused(fleet.replica.run(&["pull", fleet.url()]), "klmcp publish");
    let status = fleet.replica.run(&["status", "--format", "json"]).json();
    assert_eq!(status["replica"]["stale"]["cause"], "bad_object");

    assert!(fleet.publish(&[]).contains("files moved: 2;"));
    fleet.pull(&[]);
    assert_eq!(fleet.replica.sound_count(), 2);
}

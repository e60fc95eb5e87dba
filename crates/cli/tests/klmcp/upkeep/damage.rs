//! Files that are cut short, flipped or gone: `verify` names the remedy, and the remedy works.

use std::fs;
use std::path::Path;

use klmcp_datadir::Tier;
use klmcp_ingest::Loss;
use serde_json::json;

use super::{copy_folder, count, files, patches, store, walk};
use crate::support::{Response, Server, TestArchive, search_request};

fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 0x10;
    fs::write(path, bytes).unwrap();
}

fn truncate(path: &Path) {
    fs::File::options().write(true).open(path).unwrap().set_len(8).unwrap();
}

#[test]
fn verify_finds_any_damage_to_any_file_and_its_remedy_works() {
    let archive = TestArchive::new();
    let mails = patches(0..5);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails[..3]);
    archive.ingest();
    shard.add(&mails[3..]).remove(&mails[0]);
    archive.ingest();
    let (root, saved) = (archive.dir.root(), archive.mirror.with_file_name("saved"));
    copy_folder(root, &saved);
    assert_eq!(archive.run(&["verify"]).status, 0);

    let harms: [fn(&Path); 3] = [
        truncate,
        |path| flip(path, fs::metadata(path).unwrap().len() as usize / 3),
        |path| fs::remove_file(path).unwrap(),
    ];
    for path in walk(root).iter().filter(|path| !path.ends_with("writer.lock")) {
        for harm in harms {
            copy_folder(&saved, root);
            harm(path);
            let run = archive.run(&["verify"]);
            let said = run.stdout + &run.stderr;
            assert_eq!(run.status, 2, "{path:?}");
            let is_stored = path.parent().unwrap().ends_with("store");
            assert_eq!(said.contains("--drop-damaged"), is_stored, "{said}");
            assert!(said.contains("klmcp reindex"), "{said}");

            if is_stored {
                assert!(archive.writer().reindex().is_err(), "{path:?}");
                assert_eq!(archive.writer().reindex_dropping_damage().unwrap().losses.len(), 1);
            } else {
                archive.writer().reindex().unwrap();
                assert_eq!(count(&archive), 4);
            }
            archive.ingest();
            assert_eq!((count(&archive), store(&archive).copies().count()), (4, 5), "{path:?}");
            archive.writer().compact().unwrap();
            assert_eq!(count(&archive), 4);
            assert!(archive.dir.verify().unwrap().faults.is_empty());
        }
    }
}

#[test]
fn a_flipped_bit_costs_only_its_block() {
    let archive = TestArchive::new();
    archive.shard("a", 0).add(&patches(0..2));
    archive.shard("b", 0).add(&patches(2..4));
    archive.ingest();
    flip(&files(&archive, Tier::Store, "mail")[0], 60);
    let losses = archive.writer().reindex_dropping_damage().unwrap().losses;
    assert!(matches!(losses[..], [Loss::Mail { copies: Some(2), .. }]), "{losses:?}");
    assert_eq!(count(&archive), 2);
}

#[test]
fn a_merge_never_hides_damage_and_new_mail_still_comes_in() {
    let archive = TestArchive::of(&patches([0]));
    archive.add("dev", &patches([1]));
    flip(&files(&archive, Tier::Metadata, "parquet")[0], 40);
    let damage = archive.add("dev", &patches([2])).damage.unwrap();
    assert!(damage.to_string().contains("its checksum is wrong"), "{damage}");
    assert!(archive.writer().compact().is_err());
    assert_eq!((count(&archive), archive.dir.verify().unwrap().faults.len()), (3, 1));
}

#[test]
fn damaged_takedowns_stop_an_ingest() {
    let archive = TestArchive::of(&patches(0..2));
    assert_eq!(archive.run(&["redact", "m000@example.org"]).status, 0);
    flip(&files(&archive, Tier::Store, "redactions")[0], 20);
    archive.shard("other", 0).add(&patches([0]));
    assert!(archive.try_ingest().is_err() && archive.writer().reindex().is_err());
    assert_eq!(count(&archive), 1);
    assert_eq!(archive.writer().reindex_dropping_damage().unwrap().losses, [Loss::Takedowns]);
}

#[test]
fn a_server_keeps_its_last_generation_when_the_next_is_damaged_and_says_so() {
    let archive = TestArchive::of(&patches([0]));
    let mut client = archive.serve();
    let all = json!({ "query": "rt:all" });
    assert_eq!(client.call("lore_search", &all)["total"], 1);
    archive.add("dev", &patches([1]));
    truncate(&files(&archive, Tier::Trigram, "tri")[1]);
    let reply = client.call("lore_search", &all);
    assert_eq!(reply["total"], 1);
    assert!(reply["notes"][0].as_str().unwrap().contains("klmcp verify"));
    assert!(client.text("lore_search", &all).contains("may lack new mail"));

    archive.writer().reindex().unwrap();
    let reply = client.call("lore_search", &all);
    assert_eq!((&reply["total"], reply.get("notes")), (&json!(2), None));
}

#[test]
fn a_file_cut_short_under_a_server_is_an_error_without_a_local_path() {
    let archive = TestArchive::of(&crate::support::numbered(0..300));
    let server = Server::http(&mut archive.command());
    let ask = || Response::read(server.post(&search_request(1, "rt:all common"))).json();
    assert_eq!(ask()["result"]["structuredContent"]["total"], 300);
    truncate(&files(&archive, Tier::Metadata, "meta")[0]);
    let text = ask()["result"]["content"][0]["text"].to_string();
    assert!(text.contains("bad_archive: DATA_DIR/metadata/"), "{text}");
    archive.writer().reindex().unwrap();
    assert_eq!(ask()["result"]["structuredContent"]["total"], 300);
}

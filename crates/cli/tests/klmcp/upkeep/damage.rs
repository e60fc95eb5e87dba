//! Files that are cut short, flipped or gone: `verify` names the remedy, and the remedy works.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use klmcp_datadir::{FileReader, Tier};
use klmcp_ingest::{Loss, Source};
use klmcp_query_router::{Archive, Scrubber};
use klmcp_server::{ErrorCode, Service};
use serde_json::json;

use super::{copy_folder, count, files, patches, store, walk};
use crate::snapshots::Fleet;
use crate::support::{Draft, Response, Server, TestArchive, mail, search_request};

/// In place, as a server may have the file mapped.
pub(super) fn flip(path: &Path, at: usize) {
    let byte = fs::read(path).unwrap()[at] ^ 0x10;
    fs::File::options().write(true).open(path).unwrap().write_all_at(&[byte], at as u64).unwrap();
}

/// Where in its file a section is.
pub(super) fn section(path: &Path, name: &str) -> Range<usize> {
    let file = FileReader::open_any(path).unwrap();
    let bytes = file.unchecked(name).unwrap();
    let start = bytes.as_ptr().addr() - file.bytes().as_ptr().addr();
    start..start + bytes.len()
}

/// Lets a minute pass for `scrubber`, on the clock `now`.
fn scrub(scrubber: &mut Scrubber<'_>, now: &mut Instant) {
    let end = *now + Duration::from_secs(60);
    while *now < end {
        *now += scrubber.turn(*now).wait;
    }
}

/// Waits for a server to get round to something. The limit only keeps a failure from hanging.
#[track_caller]
fn eventually(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The second of three mails is removed, and still stored.
fn with_removal() -> TestArchive {
    let archive = TestArchive::new();
    let mails = patches(0..3);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails);
    archive.ingest();
    shard.remove(&mails[1]);
    archive.ingest();
    archive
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
fn a_bad_page_in_the_table_of_blocks_costs_no_other_block() {
    let archive = TestArchive::of(&patches(0..2));
    archive.add("dev", &patches(2..4));
    archive.writer().compact().unwrap();
    let path = &files(&archive, Tier::Store, "mail")[0];
    // The rows stay true, and their page's checksum does not.
    flip(path, section(path, "blocks").end);
    let losses = archive.writer().reindex_dropping_damage().unwrap().losses;
    assert!(matches!(losses[..], [Loss::Mail { copies: Some(0), .. }]), "{losses:?}");
    assert_eq!(count(&archive), 4);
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
fn damaged_takedowns_stop_readers_and_writers() {
    let archive = TestArchive::of(&patches(0..2));
    assert_eq!(archive.run(&["redact", "m000@example.org"]).status, 0);
    let takedowns = &files(&archive, Tier::Store, "redactions")[0];
    flip(takedowns, section(takedowns, "names").start);
    archive.shard("other", 0).add(&patches([0]));
    assert!(archive.try_ingest().is_err() && archive.writer().reindex().is_err());
    let run = archive.run(&["search", "rt:all"]);
    assert!(run.status == 2 && run.stderr.contains(".redactions is damaged"), "{run:?}");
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

#[test]
fn damage_to_what_hides_mail_stops_readers_and_writers_at_once() {
    let archive = with_removal();
    let new = || [Source::mails("dev", patches([7]).iter().map(Draft::bytes).collect())];
    for (tier, extension, name) in
        [(Tier::Metadata, "meta", "tombstones"), (Tier::Store, "mail", "removals")]
    {
        let path = files(&archive, tier, extension).pop().unwrap();
        let at = section(&path, name).start;
        flip(&path, at);
        let complaint = format!("{} is damaged", path.display());
        let run = archive.run(&["show", "m001@example.org"]);
        assert!(run.status == 2 && run.stderr.contains(&complaint), "{run:?}");
        assert!(run.stderr.contains("klmcp reindex") && run.stdout.is_empty(), "{run:?}");
        assert!(archive.writer().run(&new()).unwrap_err().to_string().contains(&complaint));
        flip(&path, at);
    }
    assert_eq!(count(&archive), 2);
}

#[test]
fn the_last_generation_does_not_stand_in_once_mail_is_withdrawn() {
    let withdrawals: [fn(&TestArchive); 2] = [
        |archive| assert_eq!(archive.run(&["redact", "m001@example.org"]).status, 0),
        |archive| {
            archive.shard("dev", 0).add(&patches(0..3)).remove(&patches([1])[0]);
            archive.ingest();
        },
    ];
    let harms: [fn(&TestArchive); 2] = [
        |archive| flip(&files(archive, Tier::Metadata, "meta").pop().unwrap(), 16),
        |archive| flip(&archive.dir.root().join("generation.json"), 100),
    ];
    for (withdraw, harm) in withdrawals.into_iter().flat_map(|one| harms.map(|harm| (one, harm))) {
        let archive = TestArchive::new();
        archive.shard("dev", 0).add(&patches(0..3));
        archive.ingest();
        let service = Service::new(Archive::new(archive.dir.root())).unwrap();
        let show = || service.call("lore_message", &json!({ "message_id": "m001@example.org" }));
        assert!(show().is_ok());
        withdraw(&archive);
        harm(&archive);
        assert_eq!(show().unwrap_err().code, ErrorCode::BadArchive);
    }
}

#[test]
fn the_scrub_finds_damage_to_a_page_that_was_sound_when_read_and_sees_it_restored() {
    let archive = with_removal();
    let reader = Archive::new(archive.dir.root());
    let (mut scrubber, mut now) = (Scrubber::new(&reader, 1 << 20), Instant::now());
    scrub(&mut scrubber, &mut now);
    assert_eq!(reader.scrub_report().unchecked_files, Some(0));
    let row = || reader.snapshot().map(|it| it.metadata().row(klmcp_datadir::DocId(0)).unwrap());
    let before = row().unwrap();

    let path = &files(&archive, Tier::Metadata, "meta")[0];
    let sound = fs::read(path).unwrap();
    flip(path, section(path, "record").start);
    scrub(&mut scrubber, &mut now);
    assert!(row().unwrap_err().to_string().contains(path.to_str().unwrap()));

    // The generation is the same, and the open file is still the damaged one.
    fs::remove_file(path).unwrap();
    fs::write(path, sound).unwrap();
    scrub(&mut scrubber, &mut now);
    assert_eq!(row().unwrap(), before);
}

#[test]
fn a_server_reports_damage_that_no_call_has_met_and_recovers_after_a_reindex() {
    let archive = TestArchive::of(&patches(0..3));
    let mut server = Server::http(&mut archive.command());
    server.discard_log();
    let ask = || Response::read(server.post(&search_request(1, "rt:all"))).json()["result"].take();
    let codes = || ["GET /status", "GET /readyz"].map(|route| server.ask(route, &[]).status);
    let has_metric = |line: &str| server.ask("GET /metrics", &[]).body.lines().any(|it| it == line);
    eventually(|| has_metric("klmcp_unscrubbed_files 0"));
    assert_eq!(codes(), [200; 2]);

    for (tier, extension) in [(Tier::Trigram, "tri"), (Tier::Metadata, "parquet")] {
        flip(&files(&archive, tier, extension)[0], 30);
        eventually(|| has_metric("klmcp_damaged_files 1"));
        assert_eq!(codes(), [503; 2]);
        let reply = ask();
        let text = reply["content"][0]["text"].as_str().unwrap();
        if extension == "tri" {
            assert!(text.starts_with("bad_archive: DATA_DIR/trigram/"), "{text}");
        } else {
            assert_eq!(reply["structuredContent"]["total"], 3);
            assert!(text.contains("has a damaged file"), "{text}");
        }

        archive.writer().reindex().unwrap();
        let reply = &ask()["structuredContent"];
        assert_eq!((&reply["total"], reply.get("notes"), codes()), (&json!(3), None, [200; 2]));
        eventually(|| {
            has_metric("klmcp_damaged_files 0") && has_metric("klmcp_unscrubbed_files 0")
        });
    }
}

#[test]
fn a_replica_is_repaired_by_a_pull_while_it_is_served_on_stdio() {
    let fleet = Fleet::of(0..3);
    fleet.publish(&[]);
    fleet.pull(&[]);
    let path = &files(&fleet.replica, Tier::Store, "mail")[0];
    flip(path, section(path, "data").start + 20);
    let mut client = fleet.replica.serve();
    // A count reads no mail, so only the scrub can make it fail.
    let call = json!({ "name": "lore_count", "arguments": { "query": "rt:all" } });
    let mut ask = || client.request("tools/call", call.clone())["result"].take();
    eventually(|| ask()["isError"] == true);
    assert!(ask()["content"][0]["text"].as_str().unwrap().contains("`klmcp pull --replace`"));
    fleet.pull(&["--replace"]);
    eventually(|| ask()["structuredContent"]["total"] == 3);
    assert!(fleet.replica.dir.verify().unwrap().faults.is_empty());
}

#[test]
fn a_replaced_generation_is_let_go_without_a_request_also_with_the_scrub_off() {
    let archive = TestArchive::of(&patches(0..2));
    let reader = Archive::new(archive.dir.root());
    let (mut scrubber, mut now) = (Scrubber::new(&reader, 0), Instant::now());
    let held = std::sync::Arc::downgrade(&reader.snapshot().unwrap());
    scrub(&mut scrubber, &mut now);
    assert_eq!((held.strong_count(), reader.scrub_report().unchecked_files), (1, None));
    archive.add("dev", &[mail("new")]);
    scrub(&mut scrubber, &mut now);
    assert_eq!(held.strong_count(), 0);
}

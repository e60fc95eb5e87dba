//! When the newest generation is damaged, the last one stands in if that is safe.

use klmcp_datadir::Tier;
use klmcp_query_router::Archive;
use klmcp_testkit::TestArchive;
use klmcp_testkit::tiers::{files, flip, patches, truncate};
use klmcp_tools::{ErrorCode, Service};
use serde_json::json;

use crate::support::Serve;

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
    let notes = json!([archive.snapshot().trees_note().to_string()]);
    assert_eq!((&reply["total"], &reply["notes"]), (&json!(2), &notes));
}

#[test]
fn the_last_generation_does_not_stand_in_once_mail_is_withdrawn() {
    let withdrawals: [fn(&TestArchive); 2] = [
        |archive| _ = archive.redact("m001"),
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

//! A laptop that starts from a snapshot.

use std::fs;

use klmcp_testkit::{World, mails};

use crate::support::{Syncing, publish_to, pull_from, refused};

#[test]
fn sync_goes_on_from_a_pulled_snapshot_without_cloning_its_closed_epochs() {
    let world = World::new();
    world.shard("dev", 0, "a b");
    let mut open = world.shard("dev", 1, "c");
    world.sync(&["dev"]);
    let storage = world.scratch("storage").display().to_string();
    assert!(publish_to(&world.archive, &storage).is_ok());
    fs::remove_dir_all(world.archive.dir.root()).unwrap();
    assert!(pull_from(&world.archive, &storage).is_ok());

    open.add(&mails("d"));
    world.sync_with(&["dev"], |options| options.retry_now = true);
    world.holds("a b c d");
    let fetches = world.site.requests().into_iter().filter(|request| {
        request.path.contains("/0.git/") && String::from_utf8_lossy(&request.body).contains("want")
    });
    assert_eq!(fetches.count(), 1, "only the first archive fetched the closed epoch");

    refused(pull_from(&world.archive, &storage), "an archive that was written here");
    world.holds("a b c d");
    // A writer that was restored from its own snapshot goes on publishing.
    assert!(publish_to(&world.archive, &storage).is_ok());
}

//! A laptop that starts from a snapshot.

use std::fs;

use super::support::{World, mails};

#[test]
fn sync_goes_on_from_a_pulled_snapshot_without_cloning_its_closed_epochs() {
    let world = World::new();
    world.shard("dev", 0, "a b");
    let mut open = world.shard("dev", 1, "c");
    world.sync(&["dev"]);
    let storage = world.scratch("storage").display().to_string();
    assert_eq!(world.archive.run(&["publish", &storage]).status, 0);
    fs::remove_dir_all(world.archive.dir.root()).unwrap();
    assert_eq!(world.archive.run(&["pull", &storage]).status, 0);

    open.add(&mails("d"));
    world.sync(&["dev", "--retry-now"]);
    world.holds("a b c d");
    let fetches = world.site.requests().into_iter().filter(|request| {
        request.path.contains("/0.git/") && String::from_utf8_lossy(&request.body).contains("want")
    });
    assert_eq!(fetches.count(), 1, "only the first archive fetched the closed epoch");

    let refused = world.archive.run(&["pull", &storage]);
    assert!(refused.stderr.contains("an archive that was written here"), "{refused:?}");
    world.holds("a b c d");
    // A writer that was restored from its own snapshot goes on publishing.
    assert_eq!(world.archive.run(&["publish", &storage]).status, 0);
}

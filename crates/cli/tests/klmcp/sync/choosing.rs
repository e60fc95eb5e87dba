//! Naming, finding and forgetting lists.

use std::fs;

use klmcp_testkit::{MANIFEST, Reply, World, mails, run};
use serde_json::json;

use crate::support::Syncing;

fn three_lists() -> World {
    let world = World::new();
    world.shard("linux-cifs", 0, "cifs");
    world.shard("linux-nfs", 0, "nfs");
    world.shard("netdev", 0, "net");
    world
}

#[test]
fn lists_add_up_and_are_remembered_with_their_upstream() {
    let world = three_lists();
    world.fails(&[], "no list is followed yet");
    assert_eq!(world.site.paths(), [""; 0]);

    let first = world.sync(&["netdev"]);
    assert_eq!(first.stdout, "1 shard synced: 1 mails read, 1 distinct messages added\n");
    assert_eq!(first.stderr, "fetching netdev/git/0.git\n");
    world.sync(&["linux-nfs"]);
    world.holds("net nfs");
    let sync = &world.status()["sync"];
    assert_eq!(sync["follow"], json!(["linux-nfs", "netdev"]));
    assert_eq!(sync["upstream"], world.site.url);
}

#[test]
fn upstreams_lists_can_be_shown_without_following_any() {
    let world = three_lists();
    world.shard("netdev", 1, "more");
    let words =
        |arguments| world.sync(arguments).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words(&["--available"]), "linux-cifs 1 epoch linux-nfs 1 epoch netdev 2 epochs");
    assert_eq!(words(&["--available", "*fs", "x"]), "linux-cifs 1 epoch linux-nfs 1 epoch");
    assert_eq!(world.site.paths(), [MANIFEST; 2]);
    world.fails(&[], "no list is followed yet");
}

#[test]
fn a_configured_list_holds_up_no_other_and_narrows_no_offer() {
    let world = three_lists();
    let mut dev = world.shard("Dev", 0, "a");
    let configured = |lists, arguments| run(world.command(arguments).env("KLMCP_LISTS", lists));
    assert_eq!(configured("Dev,netdev", &[]).status, 0);
    world.check_nothing_new_costs_one_request();
    assert_eq!(configured("Dev,netdev", &["--available"]).stdout.lines().count(), 4);

    fs::remove_dir_all(world.archive.mirror.join("netdev")).unwrap();
    dev.add(&mails("b"));
    assert!(configured("Dev,netdev", &[]).stderr.contains("upstream no longer has `netdev`"));
    world.holds("a b net");
    assert_eq!(configured("Dev,gardening", &[]).status, 2);
    assert!(world.status()["sync"].to_string().contains("no list `gardening`"));
}

#[test]
fn keep_shards_forget_and_retry_now_reach_the_sync() {
    let world = three_lists();
    world.shard("netdev", 1, "more");
    world.sync(&["netdev", "linux-*", "--forget", "linux-cifs", "--keep-shards"]);
    world.holds("net more nfs");
    assert!(world.clone_of("netdev", 0).exists());

    world.site.requests();
    world.sync(&["--forget", "linux-nfs"]);
    world.fails(&["--forget", "dev"], "`dev` is not followed");
    assert!(world.site.paths().is_empty() && !world.clone_of("linux-nfs", 0).exists());

    world.site.answer("/", Reply::new(502, &[], ""));
    (0..3).for_each(|_| drop(world.fails(&[], "HTTP 502")));
    world.site.behave();
    world.fails(&[], "after repeated failures");
    world.sync(&["--retry-now"]);
}

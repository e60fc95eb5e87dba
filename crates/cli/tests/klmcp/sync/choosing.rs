//! Naming, finding and forgetting lists.

use std::fs;

use serde_json::json;

use super::support::{MANIFEST, World, mails};
use crate::support::run;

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
fn a_glob_takes_in_later_lists_but_not_forgotten_ones() {
    let world = three_lists();
    world.sync(&["linux-*", "--forget", "linux-nfs"]);
    world.shard("linux-mm", 0, "mm");
    world.sync(&[]);
    world.holds("cifs mm");
    world.sync(&["linux-nfs"]);
    world.holds("cifs mm nfs");
}

#[test]
fn a_forgotten_list_keeps_its_mail_and_loses_its_clone() {
    let world = three_lists();
    let mut dev = world.shard("dev", 0, "a");
    world.sync(&["dev", "netdev"]);
    world.site.requests();
    world.sync(&["--forget", "dev"]);
    assert_eq!(world.site.paths(), [""; 0]);
    assert!(!world.clone_of("dev", 0).exists() && world.clone_of("netdev", 0).exists());

    dev.add(&mails("b"));
    world.check_nothing_new_costs_one_request();
    world.holds("a net");
    world.fails(&["--forget", "dev"], "`dev` is not followed");
}

#[test]
fn an_unknown_list_gets_a_suggestion_and_nothing_is_followed() {
    let world = three_lists();
    for (name, complaint) in [
        ("netdve", "did you mean `netdev`?"),
        ("cifs", "did you mean `linux-cifs`?"),
        ("gardening", "no list `gardening`; `klmcp sync --available`"),
        ("linux-[", "no list name or glob"),
    ] {
        world.fails(&["linux-nfs", name], complaint);
        assert_eq!(world.site.paths(), [MANIFEST]);
    }
    world.fails(&[], "no list is followed yet");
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
fn a_list_that_upstream_drops_is_reported_and_its_clone_kept() {
    let world = three_lists();
    world.sync(&["netdev", "linux-nfs"]);
    fs::remove_dir_all(world.archive.mirror.join("netdev")).unwrap();
    world.fails(&[], "upstream no longer has `netdev`");
    assert!(world.clone_of("netdev", 0).exists());
    world.sync(&["--forget", "netdev"]);
    world.check_nothing_new_costs_one_request();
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
fn forgetting_a_list_leaves_the_kept_clones_of_others() {
    let world = three_lists();
    world.shard("netdev", 1, "more");
    world.sync(&["netdev", "linux-nfs", "--keep-shards"]);
    world.sync(&["--forget", "linux-nfs"]);
    assert!(world.clone_of("netdev", 0).exists() && !world.clone_of("linux-nfs", 0).exists());
}

//! Naming, finding and forgetting lists.

use std::fs;

use klmcp_testkit::{MANIFEST, World, mails};

use crate::support::{Syncing, refused};

fn three_lists() -> World {
    let world = World::new();
    world.shard("linux-cifs", 0, "cifs");
    world.shard("linux-nfs", 0, "nfs");
    world.shard("netdev", 0, "net");
    world
}

#[test]
fn a_glob_takes_in_later_lists_but_not_forgotten_ones() {
    let world = three_lists();
    world.sync_with(&["linux-*"], |options| options.forget = vec!["linux-nfs".into()]);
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
    world.forget("dev").unwrap();
    assert_eq!(world.site.paths(), [""; 0]);
    assert!(!world.clone_of("dev", 0).exists() && world.clone_of("netdev", 0).exists());

    dev.add(&mails("b"));
    world.check_nothing_new_costs_one_request();
    world.holds("a net");
    refused(world.forget("dev"), "`dev` is not followed");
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
fn a_list_that_upstream_drops_is_reported_and_its_clone_kept() {
    let world = three_lists();
    world.sync(&["netdev", "linux-nfs"]);
    fs::remove_dir_all(world.archive.mirror.join("netdev")).unwrap();
    world.fails(&[], "upstream no longer has `netdev`");
    assert!(world.clone_of("netdev", 0).exists());
    world.forget("netdev").unwrap();
    world.check_nothing_new_costs_one_request();
}

#[test]
fn forgetting_a_list_leaves_the_kept_clones_of_others() {
    let world = three_lists();
    world.shard("netdev", 1, "more");
    world.sync_with(&["netdev", "linux-nfs"], |options| options.keep_shards = true);
    world.forget("linux-nfs").unwrap();
    assert!(world.clone_of("netdev", 0).exists() && !world.clone_of("linux-nfs", 0).exists());
}

//! Edits and gaps, as a sync meets them.

use klmcp_testkit::{World, has_letter, letter, mail, mails};

use crate::support::Syncing;

#[test]
fn an_edit_in_a_closed_epoch_is_followed() {
    let world = World::new();
    let mut closed = world.shard("dev", 0, "a wombat");
    world.shard("dev", 1, "c");
    world.sync(&["dev"]);
    closed.edit(&letter("wombat"), &mail("wombat").text("edited"));
    world.sync(&[]);
    world.archive.check(&[("b:edited", "wombat"), ("b:text", "a c")]);
    assert_eq!(world.archive.traces("the text of wombat"), [""; 0]);
}

#[test]
fn sync_fills_the_gaps_that_a_shallow_clone_left_even_in_a_closed_epoch() {
    let world = World::new();
    let clone = world.scratch("clone.git");
    world.shard("dev", 0, "a b").clone_to(&clone, &["--depth=1"]);
    world.shard("dev", 1, "c");
    world.archive.ingest_shard(&clone);
    world.sync(&["dev"]);
    world.holds("a b c");
    assert!(world.status()["gaps"].is_null());
}

#[test]
fn purged_mail_that_a_stale_upstream_sent_again_leaves_the_clone_when_it_recovers() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "secret a");
    dev.purge_and_say_so(&letter("secret"));
    world.sync(&["dev"]);
    dev.rewind(0).add(&mails("secret a"));
    world.fails(&[], "it is older");
    dev.purge_and_say_so(&letter("secret"));
    world.sync(&[]);
    assert!(!has_letter(&world.clone_of("dev", 0), "secret"));
}

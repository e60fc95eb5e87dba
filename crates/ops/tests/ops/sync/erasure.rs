//! Takedowns reach the clones.

use klmcp_ingest::Takedown;
use klmcp_ops::CloneErasure;
use klmcp_testkit::{World, git, has_letter, letter, mails};

use crate::support::Syncing;

/// The two steps of `klmcp redact`, apart so that the second can say what it did.
fn erase(world: &World, name: &str) -> Vec<(String, CloneErasure)> {
    take_down(world, name);
    let erased = klmcp_ops::erase_from_clones(&world.archive.dir, &[]).unwrap();
    erased.into_iter().map(|(shard, how)| (shard.list().to_owned(), how)).collect()
}

fn take_down(world: &World, name: &str) {
    let takedown = Takedown::MessageId(format!("{name}@example.org"));
    world.archive.writer().redact(&takedown, false).unwrap();
}

fn commits(world: &World, list: &str) -> usize {
    git(&world.clone_of(list, 0), &["rev-list", "master"]).lines().count()
}

#[test]
fn a_clone_is_cut_to_its_tip_and_still_takes_new_mail() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a secret b");
    world.shard("other", 0, "x y");
    world.sync(&["dev", "other"]);
    assert_eq!(erase(&world, "secret"), [("dev".to_owned(), CloneErasure::Cut)]);
    assert_eq!([commits(&world, "dev"), commits(&world, "other")], [1, 2]);
    assert_eq!(erase(&world, "secret"), []);
    world.check_nothing_new_costs_one_request();

    dev.add(&mails("c"));
    world.sync(&[]);
    world.archive.check(&[("list:dev", "a b c")]);
    assert_eq!(commits(&world, "dev"), 2);
    assert!(!has_letter(&world.clone_of("dev", 0), "secret"));
}

#[test]
fn a_clone_whose_tip_is_the_mail_is_deleted_until_there_is_news() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a secret");
    world.sync(&["dev"]);
    assert_eq!(erase(&world, "secret"), [("dev".to_owned(), CloneErasure::Deleted)]);
    world.check_nothing_new_costs_one_request();
    assert!(!world.clone_of("dev", 0).exists());
    dev.add(&mails("b"));
    assert!(world.sync(&[]).to_string().contains(" 1 mails read"));
}

#[test]
fn a_cut_clone_is_cloned_in_full_when_upstream_rewrites_history() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a secret b");
    world.sync(&["dev"]);
    erase(&world, "secret");
    dev.purge(&letter("secret")).add(&mails("c"));
    world.sync(&[]);
    world.holds("a b c");
    assert_eq!(commits(&world, "dev"), 4);
    assert!(!world.clone_of("dev", 0).join("shallow").exists());
}

#[test]
fn a_clone_that_was_cut_before_it_was_read_is_cloned_in_full() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "secret a");
    world.sync(&["dev"]);
    dev.add(&mails("b c"));
    let writer = world.archive.dir.lock().unwrap();
    world.fails(&[], "another klmcp is writing");
    drop(writer);
    erase(&world, "secret");
    world.sync(&[]);
    world.holds("a b c");
    assert!(!has_letter(&world.clone_of("dev", 0), "secret"));
}

#[test]
fn a_later_copy_is_erased_by_the_sync_that_fetches_it() {
    let world = World::new();
    world.shard("dev", 0, "secret a");
    world.sync(&["dev"]);
    erase(&world, "secret");
    world.shard("other", 0, "secret x");
    assert!(world.sync(&["other"]).to_string().contains("1 kept out by takedowns"));
    assert!(!has_letter(&world.clone_of("other", 0), "secret"));
}

#[test]
fn mail_that_its_list_removed_and_the_store_erased_can_still_be_taken_out_of_the_clone() {
    let world = World::new();
    world.shard("dev", 0, "a secret").remove(&letter("secret")).add(&mails("b"));
    world.sync(&["dev"]);
    assert_eq!(world.archive.traces("the text of secret"), [""; 0]);
    assert_eq!(erase(&world, "secret"), [("dev".to_owned(), CloneErasure::Cut)]);
    assert!(!has_letter(&world.clone_of("dev", 0), "secret"));
}

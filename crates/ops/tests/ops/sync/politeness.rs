//! Staying away when we should.

use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use klmcp_testkit::{MANIFEST, Reply, World, mails};

use crate::support::{Syncing, refused};

fn paused_for(world: &World) -> SignedDuration {
    let until: Timestamp =
        world.status()["sync"]["paused_until"].as_str().unwrap().parse().unwrap();
    until.duration_since(Timestamp::now())
}

#[test]
fn retry_after_is_honoured_by_later_runs_whoever_received_it() {
    let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&tomorrow).unwrap();
    for (path, status, value) in [
        (MANIFEST, 429, "86400"),
        (MANIFEST, 503, &date),
        ("/a/", 429, &date),
        ("/a/", 503, "86400"),
    ] {
        let world = World::new();
        world.shard("a", 0, "a");
        world.shard("b", 0, "b");
        world.site.answer(path, Reply::new(status, &[&format!("Retry-After: {value}")], ""));
        world.fails(&["a", "b"], &format!("is busy (HTTP {status}); sync again after"));
        assert!(!world.site.paths().contains(&"/b/git/0.git".to_owned()));

        world.site.behave();
        world.fails_with(&["a"], |options| options.retry_now = true, "at upstream's request");
        refused(
            klmcp_ops::available(&world.archive.dir, &world.options(&[])),
            "at upstream's request",
        );
        assert_eq!(world.site.paths(), [""; 0]);
        assert!((23..=24).contains(&paused_for(&world).as_hours()), "{path} {value}");
    }
}

#[test]
fn a_retry_after_that_has_passed_holds_nothing_up() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.site.answer("/", Reply::new(503, &["Retry-After: Sat, 01 Mar 2025 12:00:00 GMT"], ""));
    world.fails(&["dev"], "is busy");
    world.site.behave();
    world.sync(&["dev"]);
    world.holds("a");
}

#[test]
fn three_failures_start_a_pause_that_a_success_ends() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    world.site.answer("/", Reply::new(502, &[], ""));
    (0..3).for_each(|_| world.fails(&[], "HTTP 502"));
    world.site.behave();

    // A look at another upstream must not make it forget.
    let other = World::new();
    other.shard("dev", 0, "a");
    assert!(klmcp_ops::available(&world.archive.dir, &other.options(&[])).is_ok());

    world.site.requests();
    world.fails(&[], "after repeated failures");
    assert_eq!(world.site.paths(), [""; 0]);
    assert!(paused_for(&world).is_positive());
    world.sync_with(&[], |options| options.retry_now = true);
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_shard_that_keeps_failing_is_paused_alone() {
    let world = World::new();
    world.shard("bad", 0, "a");
    let mut good = world.shard("good", 0, "b");
    world.site.answer("/bad/", Reply::new(500, &[], ""));
    (0..3).for_each(|_| world.fails(&["bad", "good"], "HTTP 500"));
    good.add(&mails("c"));
    world.site.requests();
    world.fails(&[], "bad/git/0.git: paused until");
    assert_eq!(world.site.paths(), [MANIFEST, "/good/git/0.git"]);
    world.holds("b c");
}

#[test]
fn a_run_of_failures_ends_the_sync_and_the_next_starts_with_the_untried() {
    let world = World::new();
    for list in ["bad1", "bad2", "bad3", "bad4", "good"] {
        world.shard(list, 0, list);
    }
    world.site.answer("/bad", Reply::new(500, &[], ""));
    world.fails(&["*"], "not tried, to spare upstream: 1 more");
    assert_eq!(world.site.paths().len(), 5);
    world.fails(&[], "HTTP 500");
    world.holds("good");
}

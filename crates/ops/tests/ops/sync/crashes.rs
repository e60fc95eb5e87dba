//! A sync is failed at its every write, sync, rename and delete in turn.

use std::ops::Range;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ops::SyncOptions;
use klmcp_testkit::{World, has_letter, letter, mails};

use crate::support::Syncing;

/// The error, or the first problem.
fn sync(world: &World) -> Result<(), String> {
    let mut options = SyncOptions::default();
    options.upstream = Some(world.site.url.parse().unwrap());
    options.retry_now = true;
    let report = klmcp_ops::sync(&world.archive.dir, &options, &world.archive.writer(), &|_| {});
    let problems = report.map_err(|error| error.to_string())?.problems;
    problems.first().map_or(Ok(()), |problem| Err(problem.to_string()))
}

#[test]
fn a_sync_that_crashes_at_any_change_to_the_disk_is_finished_by_the_next() {
    let world = World::new();
    let mut shard = world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    let (dir, mut all) = (&world.archive.dir, "a".to_owned());
    let mut failures = Vec::new();
    for at in 0.. {
        shard.add(&mails(&format!("m{at}")));
        all += &format!(" m{at}");
        let Err(error) = with_failures(dir.root(), at..u64::MAX, || sync(&world)).0 else { break };
        failures.push(error);
        sync(&world).unwrap();
        world.holds(&all);
    }
    assert!(failures[0].contains("state.new") && failures.len() > 20, "{failures:?}");
    assert_eq!(world.archive.writer().reindex().unwrap().copies, failures.len() as u64 + 2);
}

/// The next sync has to fetch and prune epoch 0, close and delete it, clone epoch 1, and cut a
/// mail that was taken down out of that.
fn before_every_kind_of_work_on_clones() -> World {
    let world = World::new();
    let mut closing = world.shard("dev", 0, "purged secret a");
    world.sync(&["dev"]);
    klmcp_ops::redact(&world.archive.dir, "secret@example.org", false).unwrap();
    closing.purge(&letter("purged")).add(&mails("b"));
    world.shard("dev", 1, "secret c");
    world
}

#[test]
fn a_failure_at_any_change_to_a_clone_leaves_no_mail_out_and_none_behind() {
    let mut errors = Vec::new();
    let mut fail = |failing: Range<u64>| {
        let world = before_every_kind_of_work_on_clones();
        let clones = world.archive.dir.root().join("mirror/shards");
        let (outcome, changes) = with_failures(&clones, failing.clone(), || sync(&world));
        errors.extend(outcome.err());

        sync(&world).unwrap();
        world.holds("a b c");
        let open = world.clone_of("dev", 1);
        assert!(!open.exists() || !has_letter(&open, "secret"), "{failing:?}");
        assert!(!world.clone_of("dev", 0).exists() && !clones.join(".in-transit").exists());
        world.check_nothing_new_costs_one_request();
        changes
    };
    for at in 0..fail(0..0) {
        fail(at..at + 1);
        fail(at..u64::MAX);
    }
    assert!(errors.iter().all(|error| error.contains("make room and run it again")), "{errors:#?}");
    for name in ["klmcp-old-tips", "klmcp-clone", "1.git:", ".in-transit:"] {
        assert!(errors.iter().any(|error| error.contains(name)), "{name}: {errors:#?}");
    }
}

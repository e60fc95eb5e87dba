//! `--watch`. Rounds are run through the library, where no test has to sit out a minute.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use klmcp_ops::{SyncOptions, SyncWatch};

use super::support::{Reply, World, mails};

#[test]
fn the_command_outlives_a_failure_and_admits_no_second_watch() {
    let world = World::new();
    world.site.answer("/", Reply::new(500, &[], ""));
    let mut watch = world.command(&["dev", "--watch"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    let (failure, next) = (lines.next().unwrap(), lines.next().unwrap());
    let second = crate::support::run(&mut world.command(&["no-such-list", "--watch"]));
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert!(failure.contains("HTTP 500"), "{failure}");
    assert_eq!(next, "next sync in 600 s");
    assert!(second.status == 2 && second.stderr.contains("stop that one first"), "{second:?}");
    assert_eq!(world.site.requests().len(), 1);
}

#[test]
fn a_mistake_in_the_command_ends_it() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.fails(&["dev", "--watch", "--interval", "59"], "60");
    world.fails(&["--watch"], "no list is followed");
    world.fails(&["dve", "--watch"], "did you mean `dev`?");
}

#[test]
fn rounds_pick_up_after_a_failure_and_heed_commands_in_between() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    let mut mm = world.shard("mm", 0, "x");
    let mut options = SyncOptions::default();
    options.upstream = Some(world.site.url.parse().unwrap());
    options.follow = vec!["dev".to_owned()];
    let mut watch = SyncWatch::new(&world.archive.dir, options, Duration::ZERO).unwrap();
    assert_eq!(watch.interval(), Duration::from_secs(60));
    let mut round = || watch.round(&world.archive.writer(), &|_| {});

    world.site.answer("/", Reply::new(500, &[], ""));
    assert!(round().is_err());
    world.site.behave();
    round().unwrap();
    world.holds("a");

    world.sync(&["mm", "--forget", "dev"]);
    dev.add(&mails("b"));
    mm.add(&mails("y"));
    round().unwrap();
    world.holds("a x y");
}

//! `--watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use klmcp_testkit::{Reply, World, run};

use crate::support::Syncing;

#[test]
fn the_command_outlives_a_failure_and_admits_no_second_watch() {
    let world = World::new();
    world.site.answer("/", Reply::new(500, &[], ""));
    let mut watch = world.command(&["dev", "--watch"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    let (failure, next) = (lines.next().unwrap(), lines.next().unwrap());
    let second = run(&mut world.command(&["no-such-list", "--watch"]));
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

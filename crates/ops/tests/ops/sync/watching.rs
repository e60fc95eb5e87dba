//! The rounds of a watch, where no test has to sit out a minute.

use std::time::Duration;

use klmcp_ops::{SyncOptions, SyncWatch};
use klmcp_testkit::{Reply, World, mails};

use crate::support::Syncing;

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

    world.sync_with(&["mm"], |options| options.forget = vec!["dev".into()]);
    dev.add(&mails("b"));
    mm.add(&mails("y"));
    round().unwrap();
    world.holds("a x y");
}

//! `--accept-edits`.

use klmcp_testkit::{World, mail, run};

use crate::support::{Binary, Syncing};

#[test]
fn another_upstream_changes_no_text_unless_told_to() {
    let (world, other) = (World::new(), World::new());
    world.shard("dev", 0, "a").add(&[mail("b").text("edited")]);
    other.shard("dev", 0, "a b");
    world.sync(&["dev"]);
    let sync = |options: &[&str]| {
        run(world.archive.command().args(["sync", "--upstream", &other.site.url]).args(options))
    };
    let refused = sync(&[]);
    assert!(refused.status == 2 && refused.stderr.contains("<b@example.org>"), "{refused:?}");
    world.archive.check(&[("b:edited", "b"), ("b:text", "a")]);
    assert_eq!(sync(&["--accept-edits"]).status, 0);
    world.archive.check(&[("b:edited", ""), ("b:text", "a b")]);
}

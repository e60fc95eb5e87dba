//! The order and the depth of a first sync, against the real `public-inbox-httpd`.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use klmcp_testkit::series::assert_says;
use klmcp_testkit::{Draft, Inboxes, MANIFEST, Reply, World, git, letter, time};

use crate::support::Syncing;

/// Four mails a day, from 2020 on.
fn dated(numbers: Range<i64>) -> impl Iterator<Item = (i64, Draft)> {
    numbers.map(|n| (time("2020-01-01") + n * 21_600, letter(&format!("m{n}"))))
}

fn count(world: &World, query: &str) -> usize {
    world.archive.search(query).unwrap().hits.len()
}

fn gap(world: &World) -> String {
    world.archive.snapshot().gap_warning().unwrap_or_default()
}

#[test]
fn the_newest_epoch_of_each_list_is_searchable_first_and_its_removals_hold_for_the_older() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev", "other"]) else { return };
    inboxes.deliver("dev", "spam a");
    inboxes.start_epoch("dev", 1);
    inboxes.deliver("dev", "b");
    inboxes.start_epoch("dev", 2);
    inboxes.deliver("dev", "c");
    inboxes.feed("public-inbox-learn", &["rm", "--all"], "spam");
    inboxes.deliver("other", "x");

    world.site.answer("/dev/git/0.git", Reply::new(500, &[], ""));
    world.fails(&["dev", "other"], "dev");
    let order =
        [MANIFEST, "/dev/git/2.git", "/other/git/0.git", "/dev/git/1.git", "/dev/git/0.git"];
    assert_eq!(world.site.paths(), order);
    world.holds("b c x");
    assert_says(gap(&world), &["dev lacks its older epoch 0;"]);

    world.site.behave();
    world.sync_with(&[], |options| options.retry_now = true);
    world.archive.check_with_reindex(&[("rt:all", "a b c x")]);
    assert_eq!(gap(&world), "");
    world.check_nothing_new_costs_one_request();
}

#[test]
fn since_fetches_only_what_it_needs_says_what_is_missing_and_can_be_widened() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    inboxes.shard("dev", 0).add_dated(dated(0..10));
    let mut open = inboxes.shard("dev", 1);
    open.add_dated(dated(10..1464));

    world.sync_with(&["dev"], |options| options.since = "2020-12".parse().ok());
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/1.git"]);
    assert_eq!((count(&world, "d:2020-12"), count(&world, "rt:all")), (31 * 4, 500));
    assert_says(gap(&world), &["dev lacks its older epoch 0"]);
    world.check_nothing_new_costs_one_request();

    open.add_dated(dated(1464..1466));
    world.sync(&[]);
    assert_eq!(count(&world, "rt:all"), 502, "the date is remembered");

    world.sync_with(&[], |options| options.since = "2020-08".parse().ok());
    assert_eq!(count(&world, "d:2020-08"), 31 * 4);
    assert_eq!(count(&world, "d:2020-02"), 0);
    world.check_nothing_new_costs_one_request();

    world.sync_with(&[], |options| options.since = "all".parse().ok());
    assert_eq!((count(&world, "rt:all"), gap(&world)), (1466, String::new()));
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_removal_holds_for_mail_that_a_wider_sync_brings_later() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    let (second, spam) = dated(3..4).next().unwrap();
    inboxes.shard("dev", 0).add_dated(dated(0..600)).remove(&spam.at(second));
    world.sync_with(&["dev"], |options| options.since = "2020-05".parse().ok());
    assert_eq!(count(&world, "mid:m4@example.org"), 0);
    world.sync_with(&[], |options| options.since = "all".parse().ok());
    world.archive.check_with_reindex(&[("mid:m4@example.org", "m4"), ("mid:m3@example.org", "")]);
}

#[test]
fn a_break_costs_only_the_step_that_was_under_way() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    inboxes.shard("dev", 0).add_dated(dated(0..800));
    let downloads = AtomicUsize::new(0);
    world.site.rule(move |request| {
        // A request that lists what the clone has is long enough to be compressed.
        let is_download = request.header("content-encoding").is_some()
            || String::from_utf8_lossy(&request.body).contains("want ");
        (is_download && downloads.fetch_add(1, Ordering::Relaxed) > 0)
            .then(|| Reply::new(500, &[], ""))
    });
    world.fails_with(&["dev"], |options| options.since = "2020".parse().ok(), "dev");
    let clone = world.clone_of("dev", 0);
    assert_eq!(git(&clone, &["rev-list", "--count", "master"]), "500\n");
    std::fs::write(clone.join("witness"), "").unwrap();

    world.site.behave();
    world.sync_with(&[], |options| options.retry_now = true);
    assert_eq!(count(&world, "rt:all"), 800);
    assert!(clone.join("witness").exists());
}

#[test]
fn linux_kernel_leads_to_lkml() {
    let world = World::new();
    world
        .shard("lkml", 0, "a")
        .add(&["b", "c"].map(|name| letter(name).header("List-Id", "<linux-kernel.example.org>")));
    world.sync(&["linux-kernel"]);
    world.archive.check(&[("l:lkml", "a b c"), ("l:linux-kernel", "a b c")]);
}

//! Against the real programs: public-inbox's server and tools, and grokmirror.

use std::fs;
use std::path::Path;

use klmcp_ingest::Source;
use klmcp_testkit::{
    Inboxes, MANIFEST, World, files, has_letter, has_programs, letter, pipe, time,
};

use crate::support::Syncing;

#[test]
fn a_list_is_followed_through_new_mail_a_new_epoch_a_removal_and_purges() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev", "other"]) else { return };
    inboxes.deliver("dev", "a b c");
    inboxes.deliver("other", "x");
    world.sync(&["dev"]);
    world.holds("a b c");
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/0.git"]);
    world.check_nothing_new_costs_one_request();

    inboxes.deliver("dev", "d");
    world.sync(&[]);
    world.holds("a b c d");

    inboxes.feed("public-inbox-purge", &["--all"], "b");
    assert!(has_letter(&world.clone_of("dev", 0), "b"));
    world.sync(&[]);
    world.holds("a c d");
    assert!(!has_letter(&world.clone_of("dev", 0), "b"));

    inboxes.start_epoch("dev", 1);
    inboxes.deliver("dev", "e");
    world.site.requests();
    world.sync(&[]);
    world.holds("a c d e");
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/1.git"]);
    assert!(!world.clone_of("dev", 0).exists());

    inboxes.feed("public-inbox-learn", &["rm", "--all"], "a");
    world.sync(&[]);
    world.holds("c d e");

    inboxes.feed("public-inbox-purge", &["--all"], "c");
    world.sync(&[]);
    world.holds("d e");
    assert!(!world.clone_of("dev", 0).exists());
    world.check_nothing_new_costs_one_request();
}

#[test]
fn an_old_mirror_does_not_bring_back_mail_that_was_purged_before_the_first_sync() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    inboxes.deliver("dev", "a b c");
    let (old, url) = (world.scratch("old.git"), format!("{}/dev/git/0.git", world.site.url));
    pipe(inboxes.command("git").args(["clone", "--mirror", &url]).arg(&old), b"");
    inboxes.feed("public-inbox-purge", &["--all"], "b");
    world.sync(&["dev"]);

    let problems = world.archive.ingest_shard(&old).problems;
    assert!(problems.iter().any(|one| one.to_string().contains("it is older")), "{problems:?}");
    world.holds("a c");
    world.check_nothing_new_costs_one_request();
}

#[test]
fn mail_that_is_purged_and_sent_again_between_two_syncs_stays() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    inboxes.deliver("dev", "a b c");
    world.sync(&["dev"]);
    inboxes.feed("public-inbox-purge", &["--all"], "b");
    inboxes.deliver("dev", "b");
    world.sync(&[]);
    world.holds("a b c");
}

#[test]
fn an_edit_is_erased_by_the_sync_that_learns_of_it_and_an_old_mirror_does_not_undo_it() {
    let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
    inboxes.deliver("dev", "a wombat c");
    let (old, url) = (world.scratch("old.git"), format!("{}/dev/git/0.git", world.site.url));
    pipe(inboxes.command("git").args(["clone", "--mirror", &url]).arg(&old), b"");
    world.sync(&["dev"]);
    inboxes.edit("dev", "wombat", "s/the text of wombat/edited/");
    world.sync(&[]);
    assert_eq!(world.archive.traces("the text of wombat"), [""; 0]);
    assert!(!has_letter(&world.clone_of("dev", 0), "wombat"));

    let problems = world.archive.ingest_shard(&old).problems;
    assert!(problems.iter().any(|one| one.to_string().contains("keeps its own")), "{problems:?}");
    world.archive.check(&[("b:edited", "wombat"), ("b:text", "a c")]);
}

#[test]
fn an_old_download_does_not_bring_back_mail_that_was_purged_before_the_first_sync() {
    for is_download_first in [false, true] {
        let Some((inboxes, world)) = Inboxes::serve(&["dev"]) else { return };
        inboxes.deliver("dev", "b");
        inboxes.feed("public-inbox-purge", &["--all"], "b");
        let later = letter("later").received(time("2025-04-01"));
        let download =
            || world.archive.add("dev", &[letter("b").header("Status", "RO"), later.clone()]);
        is_download_first.then(download);
        world.sync(&["dev"]);
        download();
        world.holds("later");
        assert_eq!(world.archive.traces("the text of b"), [""; 0]);
    }
}

fn two_epochs() -> Option<(Inboxes, World)> {
    let (inboxes, world) = Inboxes::serve(&["dev"])?;
    inboxes.deliver("dev", "a");
    inboxes.start_epoch("dev", 1);
    inboxes.deliver("dev", "b");
    Some((inboxes, world))
}

/// Also once sync takes over, which deletes closed epochs of its own.
#[track_caller]
fn check_ingests_untouched(world: &World, tree: &Path) {
    let before = files(tree);
    let report = world.archive.writer().run(&Source::discover(tree, None).unwrap()).unwrap();
    assert!(report.problems.is_empty() && report.damage.is_none(), "{report:?}");
    world.archive.check(&[("list:dev", "a b")]);
    assert!(world.sync(&["dev"]).to_string().contains(" 0 mails read"));
    assert!(files(tree) == before, "the tree was written to");
}

#[test]
fn a_tree_made_by_grok_pull_ingests_as_it_is() {
    let Some((inboxes, world)) = has_programs(&["grok-pull"]).then(two_epochs).flatten() else {
        return;
    };
    let (tree, config, site) = (world.scratch("tree"), world.scratch("grok.conf"), &world.site.url);
    fs::create_dir(&tree).unwrap();
    let core = format!("toplevel = {0}\nmanifest = {0}{MANIFEST}\n", tree.display());
    let remote = format!("site = {site}\nmanifest = {site}{MANIFEST}\n");
    fs::write(&config, format!("[core]\n{core}[remote]\n{remote}[pull]\ninclude = /dev/*\n"))
        .unwrap();
    pipe(inboxes.command("grok-pull").arg("-c").arg(config), b"");
    check_ingests_untouched(&world, &tree);
}

#[test]
fn a_tree_made_by_public_inbox_clone_ingests_as_it_is() {
    let Some((inboxes, world)) = has_programs(&["curl"]).then(two_epochs).flatten() else { return };
    let (tree, url) = (world.scratch("dev"), format!("{}/dev", world.site.url));
    pipe(inboxes.command("public-inbox-clone").arg(url).arg(&tree), b"");
    check_ingests_untouched(&world, &tree);
}

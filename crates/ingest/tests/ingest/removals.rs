//! Mail that a list withdraws, and shards whose history changes.

use klmcp_ingest::{Error, Source};
use klmcp_testkit::{Draft, TestArchive, mail, numbered};

#[test]
fn a_removal_reaches_every_tier_across_epochs_and_runs() {
    for is_indexed_first in [false, true] {
        let archive = TestArchive::new();
        let [kept, spam] = ["kept", "spam"].map(|n| mail(n).text("word").diff("a.c", &["+code"]));
        archive.shard("dev", 0).add(&[kept, spam.clone()]);
        if is_indexed_first {
            archive.ingest();
        }
        archive.shard("dev", 1).remove(&spam);
        assert_eq!(archive.ingest().removals, 1);
        archive.check_with_reindex(&[
            ("word", "kept"),
            ("dfb:code", "kept"),
            ("dfn:a.c", "kept"),
            ("NOT absent", "kept"),
            ("mid:spam@example.org", ""),
        ]);
    }
}

#[test]
fn a_removal_holds_when_its_epoch_is_read_first() {
    let archive = TestArchive::new();
    archive.shard("dev", 1).remove(&mail("spam"));
    archive.ingest();
    archive.shard("dev", 0).add(&[mail("kept"), mail("spam")]);
    archive.ingest();
    archive.check_with_reindex(&[("rt:all", "kept")]);
}

#[test]
fn mail_that_is_added_again_comes_back() {
    for is_one_run in [false, true] {
        let archive = TestArchive::new();
        let mut shard = archive.shard("dev", 0);
        shard.add(&[mail("a")]).remove(&mail("a"));
        if !is_one_run {
            archive.ingest();
            archive.check(&[("rt:all", "")]);
        }
        shard.add(&[mail("a")]);
        archive.ingest();
        archive.check_with_reindex(&[("untitled", "a")]);
    }
}

#[test]
fn a_cross_post_stays_on_the_other_list() {
    let archive = TestArchive::new();
    let relayed = mail("a").text("word").relayed_by("relay");
    let original = mail("a").text("word").header("To", "boris@example.org");
    archive.shard("relay", 0).add(std::slice::from_ref(&relayed));
    let mut shard = archive.shard("dev", 0);
    shard.add(&[original.clone(), mail("b")]);
    archive.ingest();
    shard.remove(&original);
    archive.ingest();
    assert_eq!(archive.snapshot().raw(archive.only("word").message.doc).unwrap(), relayed.bytes());
    archive.check_with_reindex(&[("l:relay word", "a"), ("l:dev", "b"), ("t:boris", "")]);
}

#[test]
fn a_removal_splits_a_thread_and_takes_its_files_from_the_cover() {
    let archive = TestArchive::new();
    let bridge = mail("bridge").subject("[PATCH 1/1] x").below(&["a", "b"]).diff("x.c", &["+x"]);
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), mail("b").subject("[PATCH 0/1] x"), bridge.clone()]);
    archive.ingest();
    archive.check(&[("thread:a@example.org", "a b bridge"), ("dfn:x.c", "b bridge")]);
    shard.remove(&bridge);
    archive.ingest();
    archive.check_with_reindex(&[
        ("thread:a@example.org", "a"),
        ("dfn:x.c", ""),
        ("rt:all", "a b"),
    ]);
}

#[test]
fn a_purge_removes_its_mail_and_nothing_is_read_twice() {
    let archive = TestArchive::new();
    let mails = numbered(0..5);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails[..3]);
    archive.ingest();
    shard.purge(&mails[1]).add(&mails[3..4]);
    let report = archive.ingest();
    assert_eq!((report.copies, report.removals), (1, 1));
    shard.purge(&mails[0]).add(&mails[4..]);
    let report = archive.ingest();
    assert_eq!((report.copies, report.removals), (1, 1));
    archive.check_with_reindex(&[("common", "m002 m003 m004")]);
}

#[test]
fn a_stale_mirror_removes_nothing() {
    let archive = TestArchive::new();
    let mails = numbered(0..4);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails[..3]);
    archive.ingest();

    shard.rewind(1);
    let problems = archive.try_ingest().unwrap().problems;
    assert!(matches!(&problems[..], [one] if matches!(one.error, Error::StaleShard)));
    archive.check(&[("common", "m000 m001 m002")]);

    shard.add(&mails[1..]);
    assert_eq!(archive.ingest().copies, 1);
    archive.check(&[("common", "m000 m001 m002 m003")]);
}

#[test]
fn a_mirror_from_before_a_purge_does_not_bring_the_mail_back() {
    let archive = TestArchive::new();
    let mails = numbered(0..3);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails);
    archive.ingest();
    shard.purge(&mails[1]);
    archive.ingest();
    shard.rewind(0).add(&mails);
    assert_eq!(archive.try_ingest().unwrap().problems.len(), 1);
    archive.check(&[("common", "m000 m002")]);
}

#[test]
fn a_shorter_mirror_does_not_undo_an_edit() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), mail("b").text("edited"), mail("c")]);
    archive.ingest();
    shard.rewind(1).add(&[mail("b").text("private")]);
    assert_eq!(archive.try_ingest().unwrap().problems.len(), 1);
    archive.check(&[("edited", "b"), ("private", "")]);
}

#[test]
fn a_mirror_that_goes_on_without_a_purge_or_an_edit_brings_only_its_new_mail() {
    let archive = TestArchive::new();
    let mails = [mail("a"), mail("b").text("private"), mail("c")];
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails);
    archive.ingest();
    shard.rewind(1).add(&[mail("b").text("edited"), mail("c")]).purge(&mail("c"));
    archive.ingest();
    shard.rewind(0).add(&mails).add(&[mail("d")]);
    assert_eq!(archive.ingest().copies, 1);
    archive.check_with_reindex(&[("rt:all", "a b d"), ("edited", "b"), ("private", "")]);
}

#[test]
fn a_rewrite_that_drops_a_commit_removes_its_mail() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), mail("b"), mail("c")]);
    archive.ingest();
    shard.rewind(1).add(&[mail("c")]);
    archive.ingest();
    archive.check(&[("rt:all", "a c")]);
}

#[test]
fn mail_that_a_new_import_moves_to_another_epoch_stays() {
    let mails = |names: &str| names.split(' ').map(mail).collect::<Vec<_>>();
    for (now, all) in
        [(["a b c", "d e f"], "a b c d e f"), (["x a spam", "b c d e"], "x a spam b c d e")]
    {
        let archive = TestArchive::new();
        let mut epochs = [archive.shard("dev", 0), archive.shard("dev", 1)];
        let mut erased = 0;
        for history in [["a spam b", "c d e"], now] {
            for (shard, names) in epochs.iter_mut().zip(history) {
                shard.rewind(0).add(&mails(names));
            }
            erased += archive.ingest().erased.len();
        }
        archive.check(&[("rt:all", all)]);
        assert_eq!(erased, 1 + usize::from(now[0] == "a b c"));
        archive.check_with_reindex(&[("rt:all", all)]);

        epochs.iter_mut().for_each(|shard| _ = shard.purge_and_say_so(&mail("c")));
        archive.ingest();
        archive.check_with_reindex(&[("rt:all", &all.replace("c ", ""))]);
    }
}

#[test]
fn a_repository_that_shares_only_a_little_mail_removes_none() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&["a", "b", "c"].map(mail));
    archive.ingest();
    shard.rewind(0).add(&["c", "x", "y", "z"].map(mail));
    assert_eq!(archive.ingest().removals, 0);
    archive.check(&[("rt:all", "a b c x y z")]);
}

#[test]
fn a_removal_holds_however_the_list_and_its_shards_are_spelled() {
    let archive = TestArchive::new();
    archive.shard("NetDev", 0).add(&[mail("a"), mail("spam")]).remove(&mail("spam"));
    archive.ingest();
    archive.add("netdev", &[mail("spam")]);
    archive.check(&[("rt:all", "a")]);

    let (mut old, mut new) = (archive.shard("old", 0), archive.shard("new", 0));
    old.add(&[mail("b"), mail("junk")]);
    new.remove(&mail("junk"));
    let clones = ["mm-0.git", "mm-1.git"].map(|name| archive.mirror.with_file_name(name));
    std::fs::rename(old.path, &clones[0]).unwrap();
    std::fs::rename(new.path, &clones[1]).unwrap();
    archive.writer().run(&Source::discover_all(&clones, Some("MM")).unwrap()).unwrap();
    archive.check(&[("l:mm", "b")]);
}

#[test]
fn two_repositories_under_one_name_remove_none_of_each_others_mail() {
    let archive = TestArchive::new();
    let (mut one, mut other) = (archive.shard("one", 0), archive.shard("other", 0));
    one.add(&[mail("spam"), mail("a")]).remove(&mail("spam"));
    other.add(&[mail("x")]);
    let sources = Source::discover_all(&[&one.path, &other.path], Some("dev")).unwrap();
    for (news, all) in [(["b", "y"], "a b x y"), (["c", "z"], "a b c x y z")] {
        assert!(archive.writer().run(&sources).unwrap().problems.is_empty());
        one.add(&[mail(news[0])]);
        other.add(&[mail(news[1])]);
        assert!(archive.writer().run(&sources).unwrap().problems.is_empty());
        archive.check(&[("l:dev", all)]);
    }
}

/// As an archive's site serves it.
fn downloaded(mail: &Draft) -> Draft {
    mail.clone().header("Archived-At", "<https://lists.example.org/dev/>")
}

#[test]
fn an_old_mbox_does_not_bring_back_what_its_list_removed() {
    for is_erased in [false, true] {
        let archive = TestArchive::new();
        let mails = numbered(0..3);
        let mut shard = archive.shard("dev", 0);
        shard.add(&mails);
        archive.ingest();
        shard.remove(&mails[0]).purge(&mails[1]);
        archive.ingest();
        if is_erased {
            archive.writer().compact().unwrap();
        }
        let report = archive.add("dev", &mails.iter().map(downloaded).collect::<Vec<_>>());
        assert_eq!((report.copies, report.removals), (1, 2));
        archive.check_with_reindex(&[("common", "m002")]);

        archive.add("other", &mails[..1]);
        archive.check(&[("l:other", "m000"), ("l:dev", "m002")]);
    }
}

#[test]
fn a_removal_reaches_the_copy_from_a_file_and_the_list_can_still_add_it_again() {
    for as_saved in [downloaded, Draft::clone] {
        let mails = numbered(0..4);
        let archive = TestArchive::of(&mails.iter().map(as_saved).collect::<Vec<_>>());
        let mut shard = archive.shard("dev", 0);
        shard.add(&mails).remove(&mails[0]);
        assert_eq!(archive.ingest().erased.len(), 1);
        shard.purge(&mails[1]);
        assert_eq!(archive.ingest().erased.len(), 2);
        archive.check_with_reindex(&[("common", "m002 m003")]);

        shard.add(&mails[..1]);
        archive.ingest();
        archive.check_with_reindex(&[("common", "m000 m002 m003")]);
    }
}

#[test]
fn a_file_waits_for_the_removals_of_an_inbox_in_the_same_run() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("kept"), mail("spam")]).remove(&mail("spam"));
    let file = archive.mirror.with_file_name("spam.eml");
    std::fs::write(&file, downloaded(&mail("spam")).bytes()).unwrap();
    let sources = Source::discover_all(&[&file, &shard.path], Some("dev")).unwrap();
    archive.writer().run(&sources).unwrap();
    archive.check(&[("rt:all", "kept")]);
}

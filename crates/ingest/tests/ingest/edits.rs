//! Mail that a list edits, and copies of the list from before the edit.

use std::fs::File;
use std::time::SystemTime;

use klmcp_ingest::{Error, Report, Source};
use klmcp_testkit::{Draft, Shard, TestArchive, isolated, mail, time};

fn private() -> Draft {
    mail("b").text("my number is wombat")
}

fn edited() -> Draft {
    mail("b").text("my number is withheld")
}

/// As an archive's site serves it.
fn downloaded(mail: Draft) -> Draft {
    mail.header("Archived-At", "<https://lists.example.org/dev/>")
}

/// The list's shard after the edit, and in `stale.git` a clone from before it.
fn edited_upstream(archive: &TestArchive) -> Shard {
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), private(), mail("c")]).clone_to(&archive.scratch("stale.git"), &[]);
    shard.edit(&private(), &edited());
    shard
}

#[track_caller]
fn check_edited(archive: &TestArchive) {
    archive.check(&[("withheld", "b"), ("number", "b")]);
    assert_eq!(archive.traces("wombat"), [""; 0]);
}

#[track_caller]
fn only_problem(mut report: Report) -> Error {
    assert_eq!(report.problems.len(), 1, "{report:?}");
    report.problems.remove(0).error
}

#[test]
fn an_edit_erases_the_old_text_wherever_the_mail_stands() {
    for names in ["b", "b c", "a b", "a b c"] {
        let archive = TestArchive::new();
        let mut shard = archive.shard("dev", 0);
        let letter = |name| if name == "b" { private() } else { mail(name) };
        shard.add(&names.split(' ').map(letter).collect::<Vec<_>>());
        archive.ingest();
        shard.edit(&private(), &edited());
        assert_eq!(archive.ingest().erased.len(), 1, "{names}");
        check_edited(&archive);
        archive.check_with_reindex(&[("rt:all", names)]);
    }
}

#[test]
fn an_edit_of_a_header_alone_erases_it_and_no_download_brings_it_back() {
    let (old, new) = (mail("b").header("X-Originating-Host", "wombat"), mail("b"));
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(std::slice::from_ref(&old));
    archive.ingest();
    shard.edit(&old, &new);
    archive.ingest();
    let late = TestArchive::new();
    late.ingest_shard(&shard.path);
    let early = TestArchive::of(&[downloaded(old.clone())]);
    early.ingest_shard(&shard.path);
    for archive in [archive, late, early] {
        archive.add("dev", &[downloaded(old.clone())]);
        archive.check(&[("rt:all", "b")]);
        assert_eq!(archive.traces("wombat"), [""; 0]);
    }
}

#[test]
fn a_stale_mirror_of_the_same_length_does_not_undo_an_edit() {
    let archive = TestArchive::new();
    let mut shard = edited_upstream(&archive);
    archive.ingest();
    let error = only_problem(archive.ingest_shard(&archive.scratch("stale.git")));
    assert!(matches!(error, Error::UnknownOrder { .. }), "{error}");
    assert!(error.to_string().contains("<b@example.org>"), "{error}");
    check_edited(&archive);
    shard.add(&[mail("d")]);
    assert_eq!(archive.ingest().copies, 1);
}

#[test]
fn nor_does_an_old_copy_that_is_put_in_the_mirrors_place_or_restored_into_it() {
    for is_restored in [false, true] {
        let archive = TestArchive::new();
        let mut shard = edited_upstream(&archive);
        archive.ingest();
        if is_restored {
            shard.edit(&edited(), &private());
            let branch = File::open(shard.path.join("refs/heads/master")).unwrap();
            branch.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        } else {
            std::fs::remove_dir_all(&shard.path).unwrap();
            std::fs::rename(archive.scratch("stale.git"), &shard.path).unwrap();
            let refs = File::open(shard.path.join("packed-refs")).unwrap();
            refs.set_modified(SystemTime::now()).unwrap();
        }
        assert!(matches!(only_problem(archive.try_ingest().unwrap()), Error::UnknownOrder { .. }));
        check_edited(&archive);
    }
}

#[test]
fn the_right_mirror_repairs_an_archive_with_its_next_mail_a_purge_or_the_operators_word() {
    let proofs: [fn(&mut Shard); 3] =
        [|shard| _ = shard.add(&[mail("d")]), |shard| _ = shard.purge(&mail("a")), |_| ()];
    for (number, prove) in proofs.into_iter().enumerate() {
        let archive = TestArchive::new();
        let mut shard = edited_upstream(&archive);
        archive.ingest_shard(&archive.scratch("stale.git"));
        let error = only_problem(archive.try_ingest().unwrap());
        assert!(error.to_string().contains("--accept-edits"), "{error}");

        prove(&mut shard);
        let sources = Source::discover(&archive.mirror, None).unwrap().into_iter();
        let sources: Vec<_> = sources.map(|one| one.accepting_edits(number == 2)).collect();
        let report = archive.writer().run(&sources).unwrap();
        assert!(report.problems.is_empty() && report.damage.is_none(), "{report:?}");
        check_edited(&archive);
        let error = only_problem(archive.ingest_shard(&archive.scratch("stale.git")));
        assert!(matches!(error, Error::StaleShard | Error::OutdatedText), "{error}");
        check_edited(&archive);
    }
}

#[test]
fn a_mirror_that_fell_back_repairs_the_archive_once_it_has_caught_up() {
    let archive = TestArchive::new();
    let mut shard = edited_upstream(&archive);
    archive.ingest();
    shard.edit(&edited(), &private());
    archive.ingest();
    shard.edit(&private(), &edited()).add(&[mail("d")]);
    archive.ingest();
    check_edited(&archive);
    shard.purge(&mail("a"));
    assert_eq!(archive.ingest().copies, 0);
    archive.check_with_reindex(&[("rt:all", "b c d"), ("withheld", "b")]);
}

#[test]
fn a_source_that_falls_back_does_not_bring_back_what_an_edit_deleted() {
    let shortened = mail("b").text("my number is");
    for whole in [private(), shortened.clone().header("X-Originating-Host", "wombat")] {
        let archive = TestArchive::new();
        let mut shard = archive.shard("dev", 0);
        shard.add(&[mail("a"), shortened.clone()]);
        archive.ingest();
        shard.edit(&shortened, &whole);
        assert!(matches!(only_problem(archive.try_ingest().unwrap()), Error::UnknownOrder { .. }));
        assert_eq!(archive.traces("wombat"), [""; 0]);
        shard.edit(&whole, &shortened).add(&[mail("c")]);
        archive.ingest();
        archive.check(&[("rt:all", "a b c"), ("number", "b")]);
    }
}

#[test]
fn another_copy_that_goes_on_with_the_old_text_brings_only_its_new_mail() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), private()]);
    archive.ingest();
    shard.edit(&private(), &edited());
    archive.ingest();
    let other = TestArchive::new();
    let mut fork = other.shard("dev", 0);
    fork.add(&[mail("a"), private(), mail("c")]);
    let report = archive.ingest_shard(&fork.path);
    assert_eq!((report.copies, report.outdated), (1, 1));
    assert!(matches!(only_problem(report), Error::UnknownOrder { .. }));
    check_edited(&archive);
    shard.add(&[mail("c")]);
    assert_eq!(archive.ingest().copies, 0);
}

#[test]
fn a_clone_takes_an_edit_from_the_mirror_that_it_follows_and_from_no_other() {
    let archive = TestArchive::new();
    let (mut shard, clone) = (archive.shard("dev", 0), archive.scratch("clone.git"));
    let stale = archive.scratch("stale.git");
    shard.add(&[mail("a"), private()]).clone_to(&stale, &[]);
    shard.clone_to(&clone, &[]);
    let fetch = |from: &str| {
        let mut git = isolated("git");
        git.env("GIT_DIR", &clone).args(["fetch", "--quiet", from, "+master:master"]);
        assert!(git.status().unwrap().success());
    };
    archive.ingest_shard(&clone);
    shard.edit(&private(), &edited());
    fetch("origin");
    assert!(archive.ingest_shard(&clone).problems.is_empty());
    check_edited(&archive);

    let late = TestArchive::new();
    late.ingest_shard(&clone);
    fetch(stale.to_str().unwrap());
    assert!(matches!(only_problem(late.ingest_shard(&clone)), Error::UnknownOrder { .. }));
    check_edited(&late);
}

#[test]
fn another_import_brings_back_neither_purged_mail_nor_an_old_text() {
    let mails = [mail("a"), private(), mail("purged").text("gone")];
    for epoch in [0, 1] {
        let (archive, other) = (TestArchive::new(), TestArchive::new());
        let mut shard = archive.shard("dev", 0);
        shard.add(&mails);
        archive.ingest();
        shard.edit(&private(), &edited()).purge_and_say_so(&mails[2]);
        archive.ingest();
        let alter = |mail: Draft| if epoch == 0 { mail.header("X-Import", "2") } else { mail };
        archive.ingest_shard(&other.shard("dev", epoch).add(&mails.clone().map(alter)).path);
        archive.check(&[("rt:all", "a b")]);
        check_edited(&archive);
    }
}

#[test]
fn a_mirror_from_before_an_edit_does_not_bring_back_mail_that_was_purged_after_it() {
    let archive = TestArchive::new();
    edited_upstream(&archive).purge_and_say_so(&edited());
    archive.ingest();
    assert!(matches!(
        only_problem(archive.ingest_shard(&archive.scratch("stale.git"))),
        Error::StaleShard
    ));
    archive.check(&[("rt:all", "a c")]);
}

#[test]
fn an_edit_holds_during_and_after_a_new_import() {
    let imported = |mail: Draft| mail.header("X-Imported", "again");
    let imports = [
        vec![mail("x"), mail("a"), mail("c"), private()],
        vec![private(), mail("c")],
        [mail("a"), private(), mail("c")].map(imported).to_vec(),
    ];
    for (import, is_read_first) in
        imports.iter().flat_map(|import| [(import, false), (import, true)])
    {
        let archive = TestArchive::new();
        let mut shard = archive.shard("dev", 0);
        shard.add(&[mail("a"), private(), mail("c")]);
        archive.ingest();
        shard.rewind(0).add(import);
        is_read_first.then(|| archive.ingest());
        shard.edit(&private(), &edited()).edit(&imported(private()), &imported(edited()));
        archive.ingest();
        check_edited(&archive);
    }
}

#[test]
fn a_purge_and_a_removal_hold_after_a_new_import_has_moved_their_mail() {
    let archive = TestArchive::new();
    let mut epochs = [archive.shard("dev", 0), archive.shard("dev", 1)];
    epochs[0].add(&["spam", "junk", "a", "x", "y"].map(mail));
    epochs[1].add(&[private()]);
    archive.ingest();
    std::fs::remove_dir_all(&epochs[1].path).unwrap();
    epochs[0].rewind(0).add(&[mail("y"), mail("x"), mail("a"), private()]);
    archive.ingest();
    epochs[0].purge_and_say_so(&private());
    archive.ingest();
    epochs[0].remove(&mail("y"));
    archive.ingest();
    archive.check(&[("rt:all", "a x")]);
    assert_eq!(archive.traces("wombat"), [""; 0]);
}

#[test]
fn an_mbox_from_before_an_edit_gives_way_to_the_inbox_whichever_comes_first() {
    // The second edit only takes the end off, so the old text looks like the whole of a cut mail.
    let edits = [(private(), edited()), (edited().text("wombat"), edited())];
    for ((old, new), is_file_first) in edits.iter().flat_map(|edit| [(edit, false), (edit, true)]) {
        let archive = TestArchive::new();
        archive.shard("dev", 0).add(&[mail("a"), new.clone()]);
        let download = [downloaded(old.clone()), downloaded(mail("a")), mail("extra")];
        is_file_first.then(|| archive.add("dev", &download));
        assert_eq!(archive.ingest().overruled.len(), usize::from(is_file_first));
        if !is_file_first {
            let error = only_problem(archive.add("dev", &download));
            assert!(error.to_string().starts_with("<b@example.org> has text"), "{error}");
        }
        check_edited(&archive);
        archive.check_with_reindex(&[("rt:all", "a b extra")]);
    }
}

#[test]
fn a_file_keeps_another_mail_that_reuses_a_message_id() {
    let archive = TestArchive::new();
    archive.shard("dev", 0).add(&[edited()]);
    archive.ingest();
    assert!(archive.add("dev", &[private().at(time("2025-03-02"))]).problems.is_empty());
    assert!(archive.add("other", &[private().text("elsewhere")]).problems.is_empty());
    archive.check(&[("number", "b b b")]);
}

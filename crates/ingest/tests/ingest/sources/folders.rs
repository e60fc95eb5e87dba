//! Maildirs, folders of mail, and what else lies in a mirror.

use std::fs;

use klmcp_testkit::{TestArchive, mail};

use super::{ingest, mbox, problems, stored, text, try_ingest, write};

#[test]
fn a_maildir_is_read_with_its_subfolders_and_without_its_bookkeeping() {
    let archive = TestArchive::new();
    let quoting =
        mail("read").text(">From me\n\nFrom a@example.org Sat Mar  1 12:00:00 2025\nTo: b");
    write(&archive, "Inbox/cur/1.host:2,S", quoting.bytes());
    let unread = write(&archive, "Inbox/new/2.host", mail("unread").bytes());
    write(&archive, "Inbox/tmp/3.host", mail("half-written").bytes());
    write(&archive, "Inbox/dovecot-uidlist", "3 V1 N3\n");
    write(&archive, "Inbox/.Lists.netdev/new/4.host", mail("below").bytes());
    ingest(&archive, "Inbox");
    archive.check(&[("rt:all", "read unread below"), ("l:lists.netdev", "below")]);
    assert_eq!(stored(&archive, "l:inbox mid:read@example.org"), text(quoting.bytes()));

    fs::rename(unread, archive.mirror.join("Inbox/cur/2.host:2,S")).unwrap();
    for below in ["", "Inbox", "Inbox/cur", "Inbox/.Lists.netdev"] {
        let again = ingest(&archive, below);
        assert_eq!(again.copies, 0, "{below}: {again:?}");
    }
}

#[test]
fn in_a_folder_what_is_no_mail_is_reported_while_the_rest_goes_on() {
    let archive = TestArchive::new();
    write(&archive, "a.eml", mail("a").bytes());
    write(&archive, "notes.txt", "Dear Ada,\n");
    write(&archive, ".DS_Store", "\0\0\0\x01Bud1");
    write(&archive, "new/b.eml", mail("b").bytes());
    write(&archive, "old/dev.mbox", mbox(&[mail("c")]));
    write(&archive, "1/2/3/4/d.eml", mail("d").bytes());
    let said = problems(&try_ingest(&archive, ""));
    for expected in ["notes.txt: this is no mail", "1/2/3/4: this folder lies too deep"] {
        assert!(said.contains(expected) && !said.contains("DS_Store"), "{said}");
    }
    archive.check(&[("l:local", "a b"), ("l:dev", "c")]);
}

#[test]
fn what_mirroring_tools_leave_beside_the_shards_is_passed_over() {
    let archive = TestArchive::new();
    archive.shard("dev", 0);
    let mut shard = archive.shard("dev", 1);
    shard.add(&[mail("a")]);
    for name in ["manifest.js.gz", "pull.log", "dev/description", "dev/all.git/HEAD"] {
        write(&archive, name, "x");
    }
    // As grokmirror pools them.
    let pool = archive.mirror.join("objstore/1a1a.git/objects");
    write(&archive, "objstore/1a1a.git/HEAD", "ref: refs/heads/master\n");
    fs::rename(shard.path.join("objects"), &pool).unwrap();
    write(&archive, "dev/git/1.git/objects/info/alternates", format!("{}\n", pool.display()));

    assert_eq!(archive.ingest().copies, 1);
    archive.check(&[("l:dev", "a")]);
    let again = ingest(&archive, "dev/all.git");
    assert_eq!(again.copies, 0, "{again:?}");
}

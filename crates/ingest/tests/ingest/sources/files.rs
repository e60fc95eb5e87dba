//! mbox files and single mails, as they are really saved.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use klmcp_ingest::Source;
use klmcp_testkit::{TestArchive, mail, numbered};

use super::{mbox, problems, stored, text, try_ingest, write};

const LORE: &str = "From mboxrd@z Thu Jan  1 00:00:00 1970";

const GIT: &str = "From 1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a Mon Sep 17 00:00:00 2001";

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// `clean`, and the forms that editors and downloads give it.
fn as_saved(clean: &str) -> Vec<Vec<u8>> {
    let plain = [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\u{feff}\r\n \r\n{}", clean.replace('\n', "\r\n")),
        format!("\n\n{clean}"),
        clean.trim_end().to_owned(),
    ];
    let (front, back) = clean.as_bytes().split_at(clean.len() / 2);
    let packed = [gzip(clean.as_bytes()), [gzip(front), gzip(back)].concat()];
    plain.map(String::into_bytes).into_iter().chain(packed).collect()
}

#[test]
fn an_mbox_gives_back_its_mail_byte_for_byte_however_it_was_saved() {
    let mails = [mail("a").text("From here\n>From there\n> From afar\n"), mail("b").text("end")];
    let archive = TestArchive::new();
    for (index, content) in as_saved(&text(mbox(&mails))).into_iter().enumerate() {
        write(&archive, "dev.mbox", content);
        assert_eq!(archive.ingest().copies, if index == 0 { 2 } else { 0 }, "form {index}");
    }
    assert_eq!(stored(&archive, "l:dev mid:a@example.org"), text(mails[0].bytes()));
    assert_eq!(stored(&archive, "l:dev end"), text(mails[1].bytes()));
}

#[test]
fn a_single_mail_is_neither_cut_nor_unescaped_however_it_was_saved() {
    let quoting = text(mail("a").text(format!(">From me\n\n{GIT}\nSubject: inner")).bytes());
    let archive = TestArchive::new();
    for (index, content) in as_saved(&quoting).into_iter().enumerate() {
        write(&archive, "saved", content);
        assert_eq!(archive.ingest().copies, u64::from(index == 0), "form {index}");
    }
    assert_eq!(stored(&archive, "l:local"), quoting);
}

#[test]
fn every_writers_separator_cuts_and_prose_does_not() {
    let prose =
        "\nFrom here on\n\nFrom 10:30 to 11:00 in 2024\nNote: x\n\nFrom the log:\nDate: today";
    let mails = text(mbox(&[mail("a").text(prose), mail("b")])).replace(">From", "From");
    for separator in [
        "From ada@example.org Sat Mar  1 12:00:00 2025",
        "From ada at example.org  Sat Mar  1 12:00:00 2025",
        "From 1234@xxx Sat Mar 01 12:00:00 +0000 2025",
        "From ada@example.org Sat Mar  1 12:00 CET 95",
        "From ada@example.org Sat, 1 Mar 2025 12:00:00 +0100",
        "From - Sat Mar 01 12:00:00 2025",
        "From - ",
        "From ",
        "From MAILER-DAEMON",
    ] {
        let archive = TestArchive::new();
        write(&archive, "dev", mails.replace(LORE, separator));
        assert_eq!(archive.ingest().copies, 2, "{separator}");
        archive.check(&[("l:dev", "a b"), ("today", "a")]);
    }
}

#[test]
fn a_series_from_git_keeps_every_line_of_its_patches() {
    let patch = |title: &str| {
        let draft = mail(title).without("Message-ID").subject(&format!("[PATCH] {title}"));
        let prose = "From now on\n>From before\n\nFrom 10:15:02 on, 512 requests time out.";
        text(draft.text(prose).diff("dos.txt", &["+line\r"]).bytes())
    };
    let archive = TestArchive::new();
    let series = format!("{GIT}\n{}\n{GIT}\n{}\n", patch("one"), patch("two"));
    write(&archive, "series", series + &text(mbox(&[mail("appended")])));
    assert_eq!(archive.ingest().copies, 3);
    assert_eq!(stored(&archive, "l:local s:one"), patch("one"));
}

#[test]
fn the_list_is_named_by_the_option_or_else_by_the_file() {
    for (name, option, list) in [
        ("netdev.mbox.gz", None, "netdev"),
        ("linux-6.1.MBX", None, "linux-6.1"),
        ("2025-March.txt", None, "2025-march"),
        ("Net Dev (1).mbox", None, "net-dev-1"),
        ("(!).mbox", None, "local"),
        ("cafe\u{301}.mbox", None, "café"),
        ("dev.mbox", Some("cafe\u{301}"), "café"),
        ("raw.eml", None, "local"),
        ("netdev.mbox", Some("other"), "other"),
    ] {
        let archive = TestArchive::new();
        let path = write(&archive, name, mbox(&[mail("a")]));
        let report = archive.writer().run(&Source::discover_all(&[path], option).unwrap()).unwrap();
        assert!(report.problems.is_empty(), "{name}");
        archive.check(&[(&format!("l:{list}"), "a")]);
    }
}

#[test]
fn the_files_of_one_list_are_one_source() {
    let archive = TestArchive::new();
    let paths = ["a", "b"].map(|name| write(&archive, &format!("{name}.eml"), mail(name).bytes()));
    let sources = Source::discover_all(&paths, None).unwrap();
    assert_eq!((sources.len(), archive.writer().run(&sources).unwrap().copies), (1, 2));
}

#[test]
fn a_truncated_gzip_keeps_its_whole_mails_and_says_so() {
    let whole = gzip(&mbox(&numbered(0..3)));
    let archive = TestArchive::new();
    write(&archive, "dev.mbox.gz", &whole[..whole.len() - 20]);
    let said = problems(&try_ingest(&archive, "dev.mbox.gz"));
    assert!(said.contains("only the mails above line 19"), "{said}");
    archive.check(&[("rt:all", "m000 m001")]);

    write(&archive, "dev.mbox.gz", whole);
    assert_eq!(archive.ingest().copies, 1);
}

#[test]
fn a_gzip_with_a_flipped_bit_stores_no_garbled_mail() {
    let whole = gzip(&mbox(&numbered(0..3)));
    let mut flipped = whole.clone();
    flipped[whole.windows(6).position(|word| word == b"common").unwrap()] ^= 1;
    let archive = TestArchive::new();
    write(&archive, "dev.mbox.gz", flipped);
    let said = problems(&try_ingest(&archive, "dev.mbox.gz"));
    assert!(said.contains("none of its mail was read"), "{said}");

    write(&archive, "dev.mbox.gz", whole);
    archive.ingest();
    archive.check(&[("rt:all", "m000 m001 m002")]);
}

#[test]
fn a_mail_past_the_limit_is_reported_and_its_neighbours_are_read() {
    let archive = TestArchive::new();
    let huge = [mbox(&[mail("a"), mail("huge")]), vec![b'x'; 65 << 20], b"\n".to_vec()].concat();
    write(&archive, "dev.mbox", [huge, mbox(&[mail("b")])].concat());
    let said = problems(&try_ingest(&archive, "dev.mbox"));
    assert!(said.contains("line 9 is larger than 64 MiB"), "{said}");
    archive.check(&[("rt:all", "a b")]);
}

#[test]
fn an_mbox_that_starts_oddly_loses_no_mail() {
    let archive = TestArchive::new();
    write(&archive, "headless.mbox", [mail("a").bytes(), mbox(&[mail("b")])].concat());
    write(&archive, "empty.mbox", "");
    assert_eq!(archive.ingest().copies, 2);

    write(&archive, "titled.mbox", [b"My mail\n\n".to_vec(), mbox(&[mail("c")])].concat());
    let said = problems(&try_ingest(&archive, "titled.mbox"));
    assert!(said.contains("text above line 3 is no mail"), "{said}");
    archive.check(&[("rt:all", "a b c")]);
}

#[test]
fn a_file_that_is_no_mail_is_refused_with_the_cause() {
    let sound = text(mbox(&[mail("a")]));
    let wide = format!("\u{feff}{sound}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content, cause) in [
        ("a.eml", Vec::new(), "it is empty"),
        ("t.mbox.gz", Vec::new(), "it is empty"),
        ("a.mbox", wide, "UTF-16"),
        ("a.mbox", sound.replace('\n', "\r").into(), "CR alone"),
        ("a.eml", text(mail("a").bytes()).replace('\n', "\r").into(), "CR alone"),
        ("t.mbox.gz", b"<!DOCTYPE html>\n<title>Are you a bot?</title>".into(), "web page"),
        ("a.mbox.xz", b"\xfd7zXZ\0\0".into(), "unpack it"),
        ("a.patch", b"diff --git a/a b/a\n".into(), "git format-patch"),
        ("a.yml", b"name: value\n".into(), "no From, Subject or Message-ID"),
        ("notes", b"Dear Ada,\n".into(), "neither a header nor"),
    ] {
        let archive = TestArchive::new();
        write(&archive, name, content);
        let report = try_ingest(&archive, name);
        let said = problems(&report);
        assert!(said.contains(cause), "{name}: {said}");
        assert!(said.contains(name) && report.copies == 0, "{report:?}");
    }
}

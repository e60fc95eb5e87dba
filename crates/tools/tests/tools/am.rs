//! The mailbox of a series, as `git am` applies it.

use data_encoding::BASE64_MIME;
use klmcp_testkit::series::ADA;
use klmcp_testkit::{Draft, Repository, TestArchive, mail, time};
use klmcp_tools::{Mailbox, ToolError};

use crate::support::Serve;

const BO: &str = "Bo Lind <bo@example.org>";

const SIGNED: &str = "Signed-off-by: Ada Voss <ada@example.org>";

const ACKED: &str = "Acked-by: Bo Lind <bo@example.org>";

const HEAD: &str = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n";

fn reply(name: &str, to: &str, text: &str) -> Draft {
    mail(name).at(time("2025-03-02")).from(BO).subject("Re: it").below(&[to]).text(text)
}

fn mailbox(archive: &TestArchive, id: &str, version: Option<&str>) -> Result<Mailbox, ToolError> {
    let mut request = klmcp_tools::series::Request::new(id);
    request.version = version.map(str::to_owned);
    archive.service().unbounded().mailbox(&request)
}

/// Applies a series to a repository whose file `x` holds `before`.
#[track_caller]
fn applied(
    archive: &TestArchive,
    id: &str,
    version: Option<&str>,
    before: &[u8],
    am: &[&str],
) -> Repository {
    let mbox = mailbox(archive, id, version).unwrap().bytes;
    let repository = Repository::new();
    repository.write("x", before).commit("base");
    repository.pipe(&[&["am", "--quiet"], am].concat(), &mbox);
    repository
}

/// That `patch`, once Bo has acked it, makes this commit, however git reads the mbox.
#[track_caller]
fn check(patch: Draft, author: &str, message: &str, [before, after]: [&[u8]; 2]) {
    let archive = TestArchive::of(&[patch, reply("ack", "p", ACKED)]);
    for am in [&[][..], &["--patch-format=mboxrd"]] {
        let repository = applied(&archive, "p@example.org", None, before, am);
        let commit = repository.git(&["log", "--format=%an <%ae>%n%B", "HEAD", "^HEAD^{/^base}"]);
        assert_eq!(commit, format!("{author}\n{message}"));
        assert_eq!(repository.pipe(&["show", "HEAD:x"], b""), after);
    }
}

fn patch() -> Draft {
    mail("p").subject("[PATCH] x: add")
}

fn diff() -> String {
    format!("{HEAD} a\n+b")
}

const PLAIN: [&[u8]; 2] = [b"a\n", b"a\nb\n"];

#[test]
fn trailers_go_where_git_puts_them() {
    let git = Repository::new();
    for message in [
        format!("Why.\n\n{SIGNED}\n"),
        format!("Why.\n\nFixes: 1234567 (\"x\")\n{SIGNED}\n[ada: rebased]\n\n\n"),
        format!("Why.\n\n{SIGNED}\n\nChanges: none\nat all\n"),
        "Why: so.\nThat is all.\n".to_owned(),
        String::new(),
    ] {
        let whole = format!("x: add\n\n{message}");
        let expected = git.pipe(&["interpret-trailers", "--trailer", ACKED], whole.as_bytes());
        let expected = String::from_utf8(git.pipe(&["stripspace"], &expected)).unwrap();
        for divider in ["---\nv2: better\n---\n x | 1 +\n\n", ""] {
            check(
                patch().text(format!("{message}{divider}{}", diff())),
                ADA,
                expected.trim(),
                PLAIN,
            );
        }
    }
}

#[test]
fn from_lines_and_the_author_survive() {
    let words = "From here on\n>From there\nFrom 1234567 Mon Sep 17 00:00:00 2001\nit is so.";
    let sent = patch().text(format!("From: Cy Ökon <Cy@example.org>\n\n{words}\n---\n{}", diff()));
    check(sent, "Cy Ökon <Cy@example.org>", &format!("x: add\n\n{words}\n\n{ACKED}"), PLAIN);

    let relayed = patch().from("Ada Voss via dev <dev@example.org>").header("Reply-To", ADA);
    check(relayed.text(diff()), ADA, &format!("x: add\n\n{ACKED}"), PLAIN);
}

#[test]
fn every_encoding_gives_the_message_in_utf8_and_the_diff_its_bytes() {
    let latin = |encoding| {
        let sent = patch().header("Content-Type", "text/plain; charset=ISO-8859-1");
        sent.header("Content-Transfer-Encoding", encoding)
    };
    let body = [b"Gr\xfc\xdfe.\n---\n", HEAD.as_bytes(), b" a=\r\n+\xe9 \r\n"].concat();
    let printable = format!("Gr=FC=\n=DFe.\n---\n{HEAD} a=3D=0D\n+=E9 =0D");
    let base64 = |bytes: &[u8]| BASE64_MIME.encode(bytes).replace('\r', "");
    let in_crlf = body
        .iter()
        .flat_map(|&byte| match byte {
            b'\n' => vec![b'\r', byte],
            _ => vec![byte],
        })
        .collect::<Vec<_>>();
    for sent in [
        latin("8bit").text(&body),
        latin("base64").text(base64(&body)),
        latin("base64").text(base64(&in_crlf)),
        latin("quoted-printable").text(printable),
    ] {
        let alone = TestArchive::of(std::slice::from_ref(&sent));
        let reply =
            alone.service().run(&klmcp_tools::patch::Request::new("p@example.org")).unwrap();
        let raw = alone.service().raw(&reply.output.message.cite_key).unwrap();
        let diff = klmcp_mail::diff_as_sent(&raw, reply.output.diff.as_str()).unwrap();
        assert_eq!(diff, body[body.len() - diff.len()..]);
        assert!(diff.starts_with(HEAD.as_bytes()));
        assert!(reply.remarks.contains("lacks carriage returns"));

        let files: [&[u8]; 2] = [b"a=\r\n", b"a=\r\n\xe9 \r\n"];
        check(sent, ADA, &format!("x: add\n\nGrüße.\n\n{ACKED}"), files);
    }
}

#[test]
fn an_attached_or_pasted_patch_leaves_the_chat_behind() {
    let cy = "Cy Okon <cy@example.org>";
    let fields = format!("From: {cy}\nMIME-Version: 1.0\nSubject: [PATCH] x: the\n real title");
    let rest = format!("Why.\n\n{SIGNED}\n---\n{}", diff());
    let exported = format!("From {} Mon Sep 17 00:00:00 2001\n{fields}\n\n{rest}", "a".repeat(40));
    let chat = || patch().text("Hello, try this.\n---\nAda");
    let forwarded = format!(
        "--b\n\nHello.\n--b\nContent-Type: message/rfc822\n\nTo: {BO}\n{fields}\n\n{rest}\n--b--"
    );
    for sent in [
        chat().attach("0001.patch", &exported),
        chat().attach("0001.patch", &format!("{fields}\n\n{rest}")),
        chat().text(format!("-- >8 --\n{fields}\n\n{rest}")),
        patch().header("Content-Type", "multipart/mixed; boundary=b").text(forwarded),
    ] {
        check(sent, cy, &format!("x: the real title\n\nWhy.\n\n{SIGNED}\n{ACKED}"), PLAIN);
    }
    let bare = patch().text(format!("Why.\n\n{SIGNED}\n-- \nAda")).attach("x.diff", &diff());
    check(bare, ADA, &format!("x: add\n\nWhy.\n\n{SIGNED}\n{ACKED}"), PLAIN);
}

#[test]
fn an_excerpt_between_scissors_is_not_taken_for_the_patch() {
    for excerpt in [format!("From: {BO}\nSubject: hello\n\nwords"), "Date: soon\noops".to_owned()] {
        let message = format!("See:\n\n-- >8 --\n{excerpt}\n-- >8 --\n\nSo.\n\n{SIGNED}");
        let sent = patch().text(format!("{message}\n---\n{}", diff()));
        check(sent, ADA, &format!("x: add\n\n{message}\n{ACKED}"), PLAIN);

        let sent = patch().text(format!("{SIGNED}\n---\n-- >8 --\n{excerpt}\n\n{}", diff()));
        check(sent, ADA, &format!("x: add\n\n{SIGNED}\n{ACKED}"), PLAIN);
    }
}

#[test]
fn a_patch_that_is_also_attached_is_applied_once_from_the_attachment() {
    let rest = format!("Why.\n\n{SIGNED}\n---\n{}", diff());
    let sent = patch().text(rest.replace("+b", "+ b"));
    let sent = sent.attach("0001.patch", &format!("Subject: [PATCH] x: add\n\n{rest}"));
    check(sent, ADA, &format!("x: add\n\nWhy.\n\n{SIGNED}\n{ACKED}"), PLAIN);
}

/// A cover and three patches, each of which adds a line; the last is sent first.
fn series(version: i64) -> Vec<Draft> {
    let member = |index: i64| {
        mail(&format!("v{version}-{index}"))
            .at(time("2025-02-01") + version * 86_400 + (4 - index) % 4)
            .subject(&format!("[PATCH v{version} {index}/3] x: step {index}"))
    };
    let patch = |index: i64| {
        let before = if index == 1 { " a".to_owned() } else { format!(" {version}.{}", index - 1) };
        let acked = if index == 3 { format!("{ACKED}\n") } else { String::new() };
        let hunk = format!("@@ -{index} +{index},2 @@\n{before}\n+{version}.{index}");
        let text = format!("{acked}{SIGNED}\n---\n--- a/x\n+++ b/x\n{hunk}");
        member(index).below(&[format!("v{version}-0")]).text(text)
    };
    [member(0).text("About it.")].into_iter().chain((1..=3).map(patch)).collect()
}

#[test]
fn the_revision_that_is_named_is_applied_in_order_with_each_trailer_once() {
    let tested = format!("Tested-by: {BO} # arm64");
    let replies =
        vec![reply("all", "v1-0", ACKED), reply("one", "v1-2", &format!("{tested}\n{ACKED}"))];
    let archive = TestArchive::of(&[series(1), series(2), replies].concat());
    let repository = applied(&archive, "one@example.org", None, b"a\n", &[]);
    assert_eq!(
        repository.git(&["log", "--reverse", "--format=%B", "HEAD~3.."]),
        format!(
            "x: step 1\n\n{SIGNED}\n{ACKED}\n\nx: step 2\n\n{SIGNED}\n{tested}\n{ACKED}\n\n\
             x: step 3\n\n{ACKED}\n{SIGNED}"
        )
    );
    for (id, version, expected) in [
        ("v1-0@example.org", "latest", "a\n2.1\n2.2\n2.3"),
        ("v2-3@example.org", "1", "a\n1.1\n1.2\n1.3"),
    ] {
        assert_eq!(
            applied(&archive, id, Some(version), b"a\n", &[]).git(&["show", "HEAD:x"]),
            expected
        );
    }
    let remarks = mailbox(&archive, "v1-0@example.org", None).unwrap().remarks;
    assert!(remarks.contains(&format!("2: + {tested}")) && remarks.contains("v2 was posted later"));
}

#[test]
fn an_incomplete_series_is_refused() {
    let mails = series(1);
    let archive = TestArchive::of(&[mails[0].clone(), mails[2].clone()]);
    let error = mailbox(&archive, "v1-0@example.org", None).unwrap_err();
    assert!(error.message.contains("lacks patch 1, 3 of 3"), "{error}");
}

#[test]
fn a_fixes_line_is_added_once_and_not_over_the_authors_later_choice() {
    let version = |name: &str, tags: &str, day: &str, fixes: &str| {
        let draft = mail(name).at(time(day)).subject(&format!("[{tags}] x: add"));
        draft.text(format!("{fixes}{SIGNED}")).diff("x", &["+added();"])
    };
    let archive = TestArchive::of(&[
        version("v1", "PATCH", "2025-03-01", ""),
        reply("short", "v1", "Fixes: a1a1a1a1a1 (\"x: old\")"),
        reply("long", "v1", "Fixes: a1a1a1a1a1a1 (\"x: old\")"),
        version("v2", "PATCH v2", "2025-03-03", "Fixes: b2b2b2b2b2b2 (\"x: other\")\n"),
    ]);
    for (id, expected) in [("v1@example.org", 1), ("v2@example.org", 0)] {
        let mbox = String::from_utf8(mailbox(&archive, id, None).unwrap().bytes).unwrap();
        assert_eq!(mbox.matches("Fixes: a1a1").count(), expected, "{id}");
    }
}

#[test]
fn of_two_revisions_with_one_number_the_named_one_is_given() {
    let sent = |name: &str, day: &str| {
        mail(name).subject("[PATCH] x: add").at(time(day)).diff("x", &[format!("+{name}();")])
    };
    let patch_text = |archive: &TestArchive, version: &str| {
        String::from_utf8(mailbox(archive, "first@example.org", Some(version)).unwrap().bytes)
            .unwrap()
    };
    let archive = TestArchive::of(&[sent("first", "2025-03-01"), sent("second", "2025-03-02")]);
    assert!(patch_text(&archive, "1").contains("+first();"));
    assert!(patch_text(&archive, "latest").contains("+second();"));
}

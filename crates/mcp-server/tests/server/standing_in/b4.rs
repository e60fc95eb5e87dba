//! The real b4, with one setting that points it here.

use std::fs;

use klmcp_testkit::inbox::{damaged_halfway, long_ago};
use klmcp_testkit::{Draft, Run, Server, TestArchive, has_programs, isolated, mail, run};
use tempfile::TempDir;

use super::{NO_SCRUB, serve};

const CHANGE_ID: &str = "---\nchange-id: 20120301-lark-1a2b3c4d5e6f";

const REVIEWED: &str = "Reviewed-by: Bo Lind <bo@example.org>";

const ACKED: &str = "Acked-by: Cy Marsh <cy@example.org>";

/// The ids of the second revision start with this.
const V2: &str = "v2/a+b%41=$";

/// Runs b4 in a new repository and a new home, and so with no cache and no patchwork. It checks no
/// signature, which would ask DNS, and follows no header to another archive.
fn b4(server: &Server, inbox: &str, arguments: &[&str]) -> Run {
    let (home, site) = (TempDir::new().unwrap(), format!("http://{}", server.address));
    let config = format!(
        "[user]\nname = Dee Roe\nemail = dee@example.org\n\
         [b4]\nmidmask = {site}/{inbox}/%s\nattestation-policy = off\nattestation-check-dkim = no\n\
         [liblore \"{site}\"]\nfollowupstream = false\n"
    );
    fs::write(home.path().join(".gitconfig"), config).unwrap();
    let at_home = |program: &str, arguments: &[&str]| {
        let mut command = isolated(program);
        command.env("HOME", home.path()).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&home);
        run(command.args(arguments))
    };
    for step in [&["init"][..], &["commit", "--allow-empty", "--message=Start"]] {
        assert_eq!(at_home("git", step).status, 0);
    }
    at_home("b4", &[&["--no-interactive", "--no-stdin"], arguments].concat())
}

/// A cover, and two patches that each add a file. Only the second differs between revisions.
fn revision(name: &str, version: u32, title: &str, cover_text: &str) -> [Draft; 3] {
    let subject = |index: u32, title: &str| format!("[PATCH v{version} {index}/2] {title}");
    let patch = |index: u32, last_line: &str| {
        mail(&format!("{name}-{index}"))
            .below(&[format!("{name}-0")])
            .subject(&subject(index, &format!("lark: add song {index}")))
            .text("Larks sing.\n\nSigned-off-by: Ada Voss <ada@example.org>\n---")
            .text(format!(
                "diff --git a/song{index} b/song{index}\nnew file mode 100644\n\
                 index 0000000..{index}a1a1a1\n--- /dev/null\n+++ b/song{index}\n@@ -0,0 +1,9 @@\n\
                 {}+{last_line}",
                "+tirra lirra\n".repeat(8)
            ))
    };
    let cover = mail(&format!("{name}-0")).subject(&subject(0, title)).text(cover_text);
    [cover, patch(1, "From dawn"), patch(2, &format!("verse {version}"))]
}

fn verdict(parent: &str, trailer: &str) -> Draft {
    let (name, person) = trailer.split_once(": ").unwrap();
    mail(name).from(person).subject("Re: lark").below(&[parent]).text(trailer)
}

/// Two revisions in two threads, each with a review. The first patch is the same in both.
fn reviewed() -> TestArchive {
    let v1 = revision("v1", 1, "lark: sing", CHANGE_ID);
    let v2 = revision(V2, 2, "lark: sing under a new title", CHANGE_ID);
    let reviews = [verdict("v1-1", REVIEWED), verdict(&format!("{V2}-0"), ACKED)];
    let archive = TestArchive::of(&long_ago(v1.into_iter().chain(v2).chain(reviews)));
    archive.add("fs", &[mail("other")]);
    archive
}

/// The subjects and review trailers that `b4 am` wrote.
#[track_caller]
fn applied(run: &Run) -> Vec<&str> {
    assert_eq!(run.status, 0, "{run:?}");
    let is_kept = |line: &&str| line.starts_with("Subject: ") || [REVIEWED, ACKED].contains(line);
    run.stdout.lines().filter(is_kept).collect()
}

#[track_caller]
fn check_range_diff(run: &Run) {
    let has = |line: &str| run.stdout.contains(line);
    assert!(run.status == 0 && has("+verse 1") && has("+verse 2"), "{run:?}");
}

#[test]
fn am_finds_a_series_its_newer_revision_and_the_reviews_of_both() {
    if !has_programs(&["b4"]) {
        return;
    }
    let archive = reviewed();
    let server = serve(&archive, &[]);
    let [one, two] = [1, 2].map(|n| format!("Subject: [PATCH v2 {n}/2] lark: add song {n}"));
    let expected = [&one, REVIEWED, ACKED, &two, ACKED];
    let id = format!("{V2}-2@example.org");
    let direct = b4(&server, "all", &["am", "--outdir=-", &id]);
    assert_eq!(applied(&direct), expected, "{direct:?}");
    assert!(direct.stdout.contains("\n+From dawn\n"));
    let newer =
        b4(&server, "dev", &["am", "--outdir=-", "--check-newer-revisions", "v1-0@example.org"]);
    assert_eq!(applied(&newer), expected, "{newer:?}");

    // It finds the thread by way of the root, and searches only the list that it was given.
    let elsewhere = b4(&server, "fs", &["am", "--outdir=-", &id]);
    assert_eq!(applied(&elsewhere), [&one, ACKED, &two, ACKED], "{elsewhere:?}");
}

#[test]
fn diff_finds_the_older_revision_by_change_id_or_by_subject_and_sender() {
    if !has_programs(&["b4"]) {
        return;
    }
    let id = format!("{V2}-0@example.org");
    check_range_diff(&b4(&serve(&reviewed(), &[]), "all", &["diff", &id]));

    let title = r#"lark: don't "sing" (OR hum) in C:\"#;
    let masked = |mail: Draft| {
        mail.from("Ada Voss via Dev <dev@lists.example.org>")
            .header("Reply-To", "Ada Voss <ada@example.org>")
            .header("List-Id", "<dev.lists.example.org>")
    };
    let mails = [revision("v1", 1, title, "Songs."), revision(V2, 2, title, "Songs.")].concat();
    let archive = TestArchive::of(&long_ago(mails.into_iter().map(masked)));
    check_range_diff(&b4(&serve(&archive, &[]), "all", &["diff", &id]));
}

#[test]
fn it_stops_at_a_reply_that_is_cut_short_and_warns_of_a_search_that_ran_out_of_time() {
    if !has_programs(&["b4"]) {
        return;
    }
    let archive = damaged_halfway();
    let server = serve(&archive, &[NO_SCRUB]);
    let cut = b4(&server, "all", &["mbox", "--outdir=-", "big0@example.org"]);
    assert!(cut.status != 0 && cut.stdout.is_empty(), "{}", cut.stderr);
    assert!(cut.stderr.contains("ChunkedEncodingError"), "{}", cut.stderr);

    let archive = reviewed();
    let hasty = serve(&archive, &[("KLMCP_DEADLINE", "0.000000001")]);
    let late = b4(&hasty, "all", &["am", "--outdir=-", "v1-0@example.org"]);
    assert!(late.stderr.contains("returned 503"), "{late:?}");
}

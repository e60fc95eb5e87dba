//! The real lei, with this server as its only external.

use std::fs;

use klmcp_testkit::inbox::{damaged_halfway, long_ago, long_thread};
use klmcp_testkit::{Draft, Run, Server, TestArchive, files, has_programs, isolated, mail, run};
use serde_json::Value;
use tempfile::TempDir;

use super::{NO_SCRUB, serve};

/// A home of its own, with the socket of its daemon.
struct Lei(TempDir);

impl Lei {
    fn new() -> Option<Self> {
        has_programs(&["lei", "curl"]).then(|| Self(TempDir::new().unwrap()))
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let mut lei = isolated("lei");
        lei.envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.0.path())));
        run(lei.current_dir(&self.0).args(arguments))
    }

    fn q(&self, server: &Server, inbox: &str, arguments: &[&str]) -> Run {
        let only = format!("--only=http://{}/{inbox}/", server.address);
        self.run(&[&["q", &only], arguments].concat())
    }

    /// The short names of the hits, in order.
    #[track_caller]
    fn hits(&self, server: &Server, inbox: &str, arguments: &[&str]) -> String {
        let run = self.q(server, inbox, &[&["--format=jsonl"], arguments].concat());
        assert_eq!(run.status, 0, "{run:?}");
        let hits = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let ids = hits.map(|hit| hit["m"].as_str().unwrap().replace("@example.org", ""));
        ids.collect::<Vec<_>>().join(" ")
    }

    /// The mail in the Maildir `out`, sorted.
    fn delivered(&self) -> Vec<Vec<u8>> {
        let mut mails = files(&self.0.path().join("out")).into_values().collect::<Vec<_>>();
        mails.sort();
        mails
    }
}

impl Drop for Lei {
    fn drop(&mut self) {
        self.run(&["daemon-kill"]);
    }
}

#[test]
fn q_finds_hits_and_threads_and_tells_a_bad_query_from_no_hits() {
    let Some(lei) = Lei::new() else { return };
    let archive = TestArchive::of(&long_ago([
        mail("patch").subject("[PATCH] lark: größer").diff("drivers/lark.c", &["+sing();"]),
        mail("reply").below(&["patch"]).text("a use after free"),
        mail("other").text("free after use"),
    ]));
    let server = serve(&archive, &[]);
    let hits = |arguments: &[&str]| lei.hits(&server, "all", arguments);
    assert_eq!(hits(&["b:use after free", "d:2012-03-01"]), "reply");
    assert_eq!(hits(&["-t", "dfn:drivers/lark.c", "rt:..1.month.ago"]), "patch reply");
    assert_eq!(hits(&["(s:größer OR nq:hum) AND rt:2012-01-01.."]), "patch");
    assert_eq!(hits(&["s:absent"]), "");
    assert_eq!(lei.hits(&server, "dev", &["free"]), "other reply");
    for (inbox, query) in [("all", "from:ada"), ("net", "free")] {
        let refused = lei.q(&server, inbox, &[query]);
        assert!(refused.status != 0 && refused.stderr.contains("error: 400"), "{refused:?}");
    }
}

#[test]
fn a_saved_search_fills_a_maildir_and_keeps_it_current() {
    let Some(lei) = Lei::new() else { return };
    let mut mails = long_thread(4);
    mails.push(mail("hit").below(&["big0"]).text("lark\nFrom dawn\n>From dusk"));
    let archive = TestArchive::of(&mails);
    let server = serve(&archive, &[]);
    let check = |run: Run, mails: &[Draft]| {
        let mut expected = mails.iter().map(|mail| mail.bytes()).collect::<Vec<_>>();
        expected.sort();
        assert!(run.status == 0 && lei.delivered() == expected, "{run:?}");
    };
    check(lei.q(&server, "all", &["-t", "--output=out", "lark"]), &mails);

    // It now asks for `(lark) AND dt:` the last two days.
    mails.push(mail("new").at(jiff::Timestamp::now().as_second()).text("lark"));
    archive.add("dev", &[mails[5].clone(), mail("old").text("lark")]);
    check(lei.run(&["up", "out"]), &mails);
}

#[test]
fn it_fails_at_a_reply_that_is_cut_short_or_late_and_saves_no_progress() {
    let Some(lei) = Lei::new() else { return };
    let archive = damaged_halfway();
    let cut = lei.q(
        &serve(&archive, &[NO_SCRUB]),
        "all",
        &["-t", "--output=out", "mid:big0@example.org"],
    );
    assert!(cut.status != 0 && cut.stderr.contains("curl: (18)"), "{cut:?}");
    assert!(lei.delivered().len() <= 3);
    let saved = files(&lei.0.path().join(".local/share/lei/saved-searches"));
    let search = saved.keys().find(|path| path.ends_with("lei.saved-search")).unwrap();
    assert!(!fs::read_to_string(search).unwrap().contains("lastresult ="));

    let hasty = serve(&archive, &[NO_SCRUB, ("KLMCP_DEADLINE", "0.000000001")]);
    let late = lei.q(&hasty, "all", &["lark"]);
    assert!(late.status != 0 && late.stderr.contains("error: 503"), "{late:?}");
}

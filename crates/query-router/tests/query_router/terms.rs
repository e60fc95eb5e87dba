//! What each prefix, operator and kind of pasted text matches.

use klmcp_datadir::Tier;
use klmcp_query_router::{Budget, Note, PREFIXES, Request, join_arguments};
use klmcp_testkit::{TestArchive, mail, names, time};

#[test]
fn operators() {
    let mails = ["red", "green", "red green", "blue"];
    let archive =
        TestArchive::of(&mails.map(|s| mail(&s.replace(' ', "-")).subject(s).text("body")));
    archive.check(&[
        ("red green", "red-green"),
        ("red AND green", "red-green"),
        ("s:red s:green", "red-green"),
        ("red OR blue", "red red-green blue"),
        ("red -green", "red"),
        ("red NOT green", "red"),
        ("NOT red green", "green"),
        ("NOT NOT blue", "blue"),
        ("-(red OR green)", "blue"),
        ("blue OR red green", "blue red-green"),
        ("(blue OR red) green", "red-green"),
        ("s:(blue OR green)", "blue green red-green"),
        ("s:(body OR blue)", "blue"),
        ("s:(red b:body -green)", "red"),
        ("S:RED", "red red-green"),
        ("gr*", "green red-green"),
        ("gr", ""),
        ("red or blue", ""),
    ]);
}

#[test]
fn words_and_phrases() {
    let archive = TestArchive::of(&[
        mail("title").subject("Re: [PATCH v2] use after free"),
        mail("prose").text("A use-after\nfree, in vector_mmsg_rx."),
        mail("apart").text("free after use; vector mmsg rx; __skb_unlink; leaks"),
        mail("hidden")
            .text("> quoted\n")
            .diff("fs/a.c", &["+skb_put(plain->next);"])
            .text("-- \nsigned"),
        mail("notes").text("message\n---\nchangelog").diff("b.c", &["+x"]),
    ]);
    archive.check(&[
        ("use after free", "title prose apart"),
        ("\"use after free\"", "title prose"),
        ("-\"use after free\"", "apart hidden notes"),
        ("s:\"use after free\"", "title"),
        ("b:\"use after free\"", "prose"),
        ("nq:\"use after free\"", "prose"),
        ("bs:\"use after free\"", "title prose"),
        ("\"use after fr\"*", "title prose"),
        ("“use after free”", "title prose"),
        ("s:\"Re: [PATCH v2] use after free\"", "title"),
        ("Re: [PATCH v2] use after free", "title"),
        ("vector_mmsg_rx", "prose"),
        ("mmsg", "prose apart"),
        ("b:skb_unlink", ""),
        ("b:__skb_unlink", "apart"),
        ("leak", ""),
        ("quoted OR signed OR plain", ""),
        ("b:changelog", "notes"),
        ("b:skb_put", ""),
        ("skb_put", "hidden"),
        ("plain->next", "hidden"),
        ("fs/a.c", "hidden"),
    ]);
}

#[test]
fn pasted_text_is_words() {
    let lines = [
        "BUG: KASAN: slab-out-of-bounds",
        "f2fs: fix leak",
        "/sys/kernel/x",
        "kfree()",
        "-ENOMEM",
        "fs/f2fs/data.c:120",
        "kmalloc(size, flags)",
        "pid:1234",
        "ret:-22 line:120 dst:10.0.0.1 dma:0xff00",
        "std::vector",
        "--force",
        "CVE-2025-12345",
        "a / b / c",
        "https://bugs.example.org/show?id=17",
    ];
    let archive = TestArchive::of(&[mail("log").text(lines.join("\n")), mail("other")]);
    archive.check(&lines.map(|line| (line, "log")));
}

#[test]
fn people_and_lists() {
    let archive = TestArchive::of(&[
        mail("ada").header("To", "Boris Lind <boris@example.org>"),
        mail("cc")
            .from("x@example.net")
            .header("Cc", "Boris Okon <bo@example.net>, Cy Lind <cy@example.net>"),
        mail("longer").from("Canada <canada@example.org>"),
        mail("carried")
            .from("x@example.net")
            .text("From: Ada Voss <ada@example.org>\n")
            .diff("a.c", &["+x"]),
    ]);
    let rewritten = mail("rewritten")
        .from("Ada Voss via Relay <relay@lists.example.org>")
        .header("Reply-To", "Ada Voss <ada@example.org>");
    archive.add("relay", &[rewritten.relayed_by("relay")]);
    archive.check(&[
        ("f:ada@example.org", "ada carried rewritten"),
        ("f:\"voss ADA\"", "ada carried rewritten"),
        ("f:example.net", "cc carried"),
        ("f:can*", "longer"),
        ("t:boris", "ada"),
        ("c:boris", "cc"),
        ("tc:boris", "ada cc"),
        ("tc:\"Boris Lind\"", "ada"),
        ("a:example.net", "cc carried"),
        ("tcf:(lind OR canada)", "ada cc longer"),
        ("boris@example.org", "ada"),
        ("l:relay", "rewritten"),
        ("list:relay.lists.example.org", "rewritten"),
        ("-l:DEV", "rewritten"),
    ]);
}

#[test]
fn ids_and_threads() {
    let archive = TestArchive::of(&[
        mail("root").text("question"),
        mail("child").below(&["root"]).text("answer"),
        mail("leaf").below(&["root", "child"]),
        mail("other"),
    ]);
    archive.check(&[
        ("mid:root@example.org", "root"),
        ("m:<root@example.org>", "root"),
        ("root@example.org", "root"),
        ("https://lore.kernel.org/all/root@example.org/T/#u", "root"),
        ("mid:https://patch.msgid.link/root%40example.org", "root"),
        ("references:root@example.org", "child leaf"),
        ("thread:leaf@example.org", "root child leaf"),
        ("thread:{answer}", "root child leaf"),
        ("thread:\"{answer}\"", "root child leaf"),
        ("thread:{question answer}", ""),
        ("thread:{question} thread:{answer} -question", "child leaf"),
        ("-thread:{answer}", "other"),
    ]);
    let hits = archive.search("thread:{answer}").unwrap().hits;
    assert_eq!(names(hits.iter().filter(|hit| hit.is_exact_match)), ["child"]);
}

#[test]
fn sizes_and_attachments() {
    let small = mail("small");
    let exact = format!("z:{}", small.bytes().len());
    TestArchive::of(&[small, mail("big").attach("boot.log", &"line\n".repeat(500))]).check(&[
        (&exact, "small"),
        ("z:..1k", "small"),
        ("z:2000..50k", "big"),
        ("z:1m..", ""),
        ("n:boot.log", "big"),
        ("n:*.log", "big"),
        ("n:*.txt", ""),
        ("n:*", "big"),
        ("n:+", ""),
    ]);
}

#[test]
fn diffs() {
    let archive = TestArchive::of(&[
        mail("a").diff("fs/smb/server/smbacl.c", &[" context", "-Removed", "+added {{}"]),
        mail("moved").text(
            "diff --git a/old.h b/new.h\nsimilarity index 100%\nrename from old.h\nrename to new.h",
        ),
        mail("reply")
            .subject("Re: x")
            .text("--- a/r.c\n+++ b/r.c\n@@ -1 +1 @@ other\n-one\n+two\nafterword"),
        mail("quote").text("> --- a/r.c\n> +++ b/r.c\n> @@ -1 +1 @@\n> -one\n> +two"),
    ]);
    // Whether each prefix sees the context, the removed and the added line.
    for (prefix, sees) in [
        ("dfctx", [true, false, false]),
        ("dfa", [false, true, false]),
        ("dfb", [false, false, true]),
        ("df", [false, true, true]),
        ("diff", [true, true, true]),
        ("dfpre", [true, true, false]),
        ("dfpost", [true, false, true]),
    ] {
        for (text, is_seen) in ["ntex", "REMOV", "dde"].into_iter().zip(sees) {
            archive.check(&[(&format!("{prefix}:{text}"), if is_seen { "a" } else { "" })]);
        }
    }
    archive.check(&[
        ("dfn:smbacl.c", "a"),
        ("dfn:fs/smb/server/", "a"),
        ("dfn:smb/server", "a"),
        ("dfn:fs/smb/server/smbacl.c:120", "a"),
        ("dfn:smbacl.c:120-140", "a"),
        ("dfn:acl.c OR dfn:fs/sm", ""),
        ("dfn:fs/**/*.c", "a"),
        ("dfn:*.{c,h}", "a moved reply"),
        ("dfn:old.h dfn:new.h", "moved"),
        ("dfhh:probe dfhh:int", "a"),
        ("dfhh:prob", ""),
        ("dfb:add* dfb:\"added {\"*", "a"),
        ("dfb:\"add*\"", ""),
        ("diff:probe OR diff:smbacl", ""),
        ("dfb:two b:afterword", "reply"),
        ("dfn:r.c", "reply"),
        ("dfpre:1a1a1a1 dfpost:2b2b2b2", "a"),
        ("dfpre:2b2b2b2 OR dfpost:1a1a1a1", ""),
        ("dfblob:1a1a1a1 dfblob:2b2b2b2ffff", "a"),
        ("/^-Removed$/", "a"),
        ("/removed/", ""),
        ("/removed/i", "a"),
        (r"/^ \bcontext\b/", "a"),
        (r"/Removed\s+.added/", ""),
        ("/.*/", "a reply"),
        ("NOT /.*/", "moved quote"),
        ("/[{}]{3}/", "a"),
    ]);
}

#[test]
fn trailers() {
    let roles =
        ["signed-off", "reviewed", "acked", "tested", "reported", "co-developed", "suggested"];
    let signed =
        |role| mail(role).subject("Re: x").text(format!("{role}-by: Bo Lind <bo@example.org>"));
    let archive = TestArchive::of(&roles.map(signed));
    for role in &roles[..6] {
        for value in ["bo@example.org", "lind", "*"] {
            archive.check(&[(&format!("{role}-by:{value}"), role)]);
        }
    }
    archive.add(
        "dev",
        &[
            mail("quote").text("> Reviewed-by: Bo Lind <bo@example.org>"),
            mail("fix").text(
                "Fixes: 0123456789ab (\"x: break it\")\nCloses: https://bugs.example.org/17\n\
                 Link: https://lore.kernel.org/r/1@example.org",
            ),
            mail("backport").text("commit fedcba9876543210fedcba9876543210fedcba98 upstream."),
            mail("b4").text("---\nchange-id: 20250101-topic-1a2b3c4d5e6f"),
        ],
    );
    archive.check(&[
        ("reviewed-by:lind", "reviewed"),
        ("trailer:Suggested-by:\"Bo Lind\"", "suggested"),
        ("trailer:suggested-by:(voss OR \"Bo Lind\")", "suggested"),
        ("trailer:suggested-by:(lind -(voss OR s:absent))", "suggested"),
        ("fixes:0123456", "fix"),
        ("fixes:0123456789abcdef0123", "fix"),
        ("fixes:0123456789ac", ""),
        ("fixes:0123456789abcd*", "fix"),
        ("fixes:\"0123456789abcdef (\\\"x: break it\\\")\"", "fix"),
        ("0123456789abcdef0123", "fix"),
        ("closes:bugs.example.org/17", "fix"),
        ("closes:bugs.example.org/1", ""),
        ("link:https://patch.msgid.link/1@example.org", "fix"),
        ("cherry:fedcba9", "backport"),
        ("fedcba987654", "backport"),
        ("changeid:20250101-topic-1a2b3c4d5e6f", "b4"),
    ]);
}

#[test]
fn tags_and_kinds() {
    TestArchive::of(&[
        mail("patch").subject("[RFC PATCH net-next v3 1/2] x").diff("a.c", &["+x"]),
        mail("cover").subject("[RESEND][PATCH 0/2] x"),
        mail("reply").subject("Re: [ANNOUNCE] x"),
        mail("pull").subject("[GIT PULL] x"),
        mail("backport").subject("[PATCH 6.1.y] x"),
        mail("bot").from("build-bot@example.org"),
    ])
    .check(&[
        ("tag:rfc tag:v3 tag:net-next", "patch"),
        ("tag:net", ""),
        ("tag:RESEND", "cover"),
        ("tag:ANNOUNCE", "reply"),
        ("tag:\"GIT PULL\"", "pull"),
        ("s:RFC", ""),
        ("is:patch", "patch"),
        ("is:cover", "cover"),
        ("is:reply", "reply"),
        ("is:pull", "pull"),
        ("is:backport", "backport"),
        ("is:bot", "bot"),
    ]);
}

#[test]
fn the_example_of_every_prefix_is_a_query_under_each_of_its_names() {
    let archive = TestArchive::new();
    archive.add("netdev", &[mail("a")]);
    for prefix in PREFIXES {
        let value = prefix.example.strip_prefix(prefix.names[0]).unwrap();
        for name in prefix.names {
            let page = archive.search(&format!("{name}{value}"));
            assert!(page.is_ok(), "{name}{value}: {page:?}");
        }
    }
}

#[test]
fn relevance_prefers_the_subject_and_is_newest_first_without_words() {
    let archive = TestArchive::of(&[
        mail("about").subject("leak").text("the leak").at(time("2025-01-01")),
        mail("aside").text("a long mail that names a leak only once").at(time("2025-02-01")),
    ]);
    for (query, expected) in [("leak", ["about", "aside"]), ("l:dev", ["aside", "about"])] {
        let page = archive.snapshot().search(&Request::new(query), &Budget::unlimited()).unwrap();
        assert_eq!(names(&page.hits), expected);
    }
    assert_eq!(archive.only("s:leak l:dev").tiers, [Tier::Metadata, Tier::Bm25]);
}

#[test]
fn an_empty_answer_says_where_the_list_of_a_name_or_a_path_ends() {
    let patch = mail("a").subject("[PATCH] x").diff("fs/lark/a.c", &["+x"]).at(time("2023-03-01"));
    let archive = TestArchive::of(&[patch]);
    let said = |query: &str| {
        let notes = archive.search(query).unwrap().notes.into_iter();
        notes
            .filter(|note| matches!(note, Note::ListFallsShort { .. }))
            .map(|it| it.to_string())
            .collect::<String>()
    };
    let ends = "the archive has dev only from 2023-03-01 to 2023-03-01";
    assert_eq!(said("l:dev d:2025"), ends);
    assert_eq!(said("l:dev d:2020"), ends);
    assert_eq!(
        said("dfn:fs/lark/ absent"),
        format!("mail on fs/lark/ goes mostly to dev, and {ends}")
    );
    assert_eq!(said("l:dev d:2023-03-01 absent"), "");
}

#[test]
fn a_list_that_has_ended_is_still_the_list_of_its_path() {
    let patch = |name: String, day: &str| {
        mail(&name).subject("[PATCH] x").diff("fs/lark/a.c", &["+x"]).at(time(day))
    };
    let own: Vec<_> = (0..90).map(|n| patch(format!("a{n}"), "2023-03-01")).collect();
    let strays: Vec<_> = (0..40).map(|n| patch(format!("b{n}"), "2024-03-01")).collect();
    let archive = TestArchive::of(&own);
    archive.add("other", &strays);
    let notes = archive.search("dfn:fs/lark/ d:2025").unwrap().notes;
    assert!(notes.iter().any(|it| it.to_string().contains("goes mostly to dev")), "{notes:?}");
}

#[test]
fn an_empty_answer_counts_what_would_match_without_a_term() {
    let archive = TestArchive::of(&[mail("a").subject("leak")]);
    for (query, said) in [
        ("leak absent", "without `absent`, 1 would match"),
        ("leak -l:dev", "without `-l:dev`, 1 would match"),
        ("leak d:2001", "without `d:2001`, 1 would match with `rt:all`"),
    ] {
        let notes = archive.search(query).unwrap().notes;
        assert!(notes.iter().any(|note| note.to_string().starts_with(said)), "{query}: {notes:?}");
    }
}

#[test]
fn an_empty_answer_says_why() {
    let archive = TestArchive::of(&[mail("a").subject("[RFC] leak")]);
    for (query, note) in [
        ("leak absent", Note::ListsHeld(1)),
        ("s:lark_put", Note::WholeIdentifier),
        ("my disk is \"very slow\" l:dev", Note::Sentence("my disk is very slow".into())),
        ("leak absent", Note::NoMatchFor("absent".into())),
        ("s:RFC", Note::OnlyATag("RFC".into())),
        ("leak or absent", Note::LowerCaseOperator("or".into())),
        ("dfn: a.c", Note::DetachedPrefix("dfn:".into())),
        ("absent &&", Note::Ignored("&&".into())),
    ] {
        let notes = archive.search(query).unwrap().notes;
        assert!(notes.contains(&note), "{query}: {notes:?}");
    }
}

#[test]
fn a_term_that_may_be_meant_otherwise_gets_a_note_beside_its_hits() {
    let archive = TestArchive::of(&[
        mail("title").subject("follow RFC 1001").diff("a.c", &["+/kfree/ *ptr /sys/fs/"]),
        mail("tag").subject("Re: [RFC][GIT PULL] leak"),
    ]);
    let text = |term: &str| vec![Note::NoPattern(term.into())];
    for (query, notes) in [
        ("s:RFC", vec![Note::OnlyATag("RFC".into())]),
        ("-s:\"git pull\"", vec![Note::OnlyATag("git pull".into())]),
        ("-s:Re:", vec![Note::ReplyMarker]),
        ("dfb:/kfree/", text("dfb:/kfree/")),
        ("-dfb:/kfree/i", text("dfb:/kfree/i")),
        ("-dfb:kfree.*ptr", text("dfb:kfree.*ptr")),
        ("-dfhh:io_*_req", text("dfhh:io_*_req")),
        ("!leak", vec![Note::ForeignOperator("!", "NOT")]),
        ("rfc || follow", vec![Note::Ignored("||".into()), Note::ForeignOperator("|", "OR")]),
        ("s:*low OR leak", text("s:*low")),
        ("dfb:\"/kfree/\" dfb:\"*ptr\" dfb:/sys/fs/ s:fol* dfn:*a.c", vec![]),
    ] {
        let page = archive.search(query).unwrap();
        assert!(!page.hits.is_empty(), "{query}");
        assert_eq!(page.notes, notes, "{query}");
    }
}

#[test]
fn a_pasted_subject_keeps_its_tags_and_a_phrase_its_brackets() {
    TestArchive::of(&[
        mail("v1").subject("[PATCH 1/2] x: fix leak"),
        mail("v2").subject("[PATCH v2 1/2] x: fix leak"),
        mail("turned").subject("[PATCH v2] leak fix: x"),
        mail("log").text("[cifs] send failed"),
        mail("other").text("[nfs] send failed"),
    ])
    .check(&[
        ("s:\"[PATCH v2 1/2] x: fix leak\"", "v2"),
        ("\"Re: [PATCH] x: fix leak\"", "v1 v2"),
        ("s:\"[PATCH v2] leak\"", "v2 turned"),
        ("s:\"[PATCH v2]\"", "v2 turned"),
        ("s:[v2]", "v2 turned"),
        ("[1/2] x: fix leak", "v1 v2 turned"),
        ("\"[cifs] send failed\"", "log"),
    ]);
}

#[test]
fn a_commit_id_matches_at_any_length_under_any_prefix() {
    let id = "0123abcd4567ef890123abcd4567ef890123abcd";
    TestArchive::of(&[
        mail("whole").text(format!("see {id}")),
        mail("short").text(format!("see {}", &id[..12])).at(time("2012-01-01")),
        mail("title").subject(&format!("revert {}", &id[..8])),
        mail("unlike").text("see 0123abcd4568; mask ffffffff"),
        mail("trace").text("RIP: ffffffff81234567"),
        mail("picked").text("(backported from commit fedcba9876543210)"),
    ])
    .check(&[
        ("b:0123abcd4567", "whole short"),
        (&format!("b:{id}"), "whole short"),
        (&format!("s:{id}"), "title"),
        ("`0123abcd4567`,", "whole short title"),
        ("ffffffff81234567", "trace"),
        ("cherry:fedcba987654", "picked"),
    ]);
}

#[test]
fn an_address_that_poses_as_a_message_id_still_finds_its_owner() {
    let stray = mail("stray").from("x@example.net").below(&["ada"]);
    TestArchive::of(&[mail("own"), stray]).check(&[("ada@example.org", "own stray")]);
}

#[test]
fn code_is_found_with_its_casts_and_without_its_markup() {
    TestArchive::of(&[
        mail("cast").diff("a.c", &["+skb_put((u64)len);"]),
        mail("apart").text("len").diff("b.c", &["+u64 x;"]),
    ])
    .check(&[
        ("dfb:(u64)len", "cast"),
        ("(dfb:(u64)len)", "cast"),
        ("(dfb:(u64))", "cast apart"),
        ("`skb_put()`", "cast"),
        ("'skb_put'", "cast"),
        ("skb_put?", "cast"),
    ]);
}

#[test]
fn a_bounded_gap_beside_an_open_one_keeps_its_bound() {
    let call = |name, gap| {
        mail(name).diff("a.c", &[format!("+foo({}) bar", "x".repeat(gap)), "+) bar".into()])
    };
    TestArchive::of(&[call("none", 0), call("most", 40), call("over", 41)]).check(&[
        (r"/foo\(.{0,40}\).*bar/", "none most"),
        (r"/^\+.*foo\(.{1,40}\) bar$/i", "most"),
    ]);
}

#[test]
fn a_trailer_of_any_name_is_found_wherever_it_stands() {
    TestArchive::of(&[
        mail("base").text("base-commit: 0123abcd4567ef890123abcd4567ef890123abcd"),
        mail("bug").text("Bug: 4711\nSigned-off-by: Ada Voss <ada@example.org>"),
        mail("aside").text("the bug: 4711\n> Bug: 4711\nBug:\nBug: 4712"),
    ])
    .check(&[
        ("trailer:base-commit:0123abcd4567", "base"),
        ("trailer:base-commit:*", "base"),
        ("trailer:Bug:4711", "bug"),
        ("trailer:bug", "bug aside"),
        ("-trailer:bug:4711", "base aside"),
    ]);
}

#[test]
fn a_phrase_reads_through_emphasis_but_not_through_identifiers() {
    TestArchive::of(&[
        mail("stressed").text("this is _not_ safe"),
        mail("plain").text("this is not safe"),
        mail("code").text("this is __not safe, is _not_yet_ safe"),
    ])
    .check(&[
        ("\"is not safe\"", "stressed plain"),
        ("\"not safe\"", "stressed plain"),
        ("\"is no\"*", "stressed plain"),
        ("\"is _not_ safe\"", "stressed"),
    ]);
}

#[test]
fn code_in_one_argument_gets_back_the_quotes_that_the_shell_took() {
    for (argument, term) in [
        ("dfb:if (!x)", r#"dfb:"if (!x)""#),
        ("-dfa:kmalloc(size, flags)", r#"-dfa:"kmalloc(size, flags)""#),
        ("df:x = -y / 2", r#"df:"x = -y / 2""#),
        (r#"dfb:pr_err("no room"#, r#"dfb:"pr_err(\"no room""#),
        ("dfhh:struct inode", r#"dfhh:"struct inode""#),
    ] {
        assert_eq!(join_arguments(&[argument, "rt:all"]), format!("{term} rt:all"));
    }
    for query in ["dfb:a OR b", "dfb:a -dfa:b", "dfb:(a b)", "(dfb:a b)", "dfb:\"a b\" c"] {
        assert_eq!(join_arguments(&[query, "rt:all"]), format!("{query} rt:all"));
    }
}

//! `lore_count`, against a naive count over the hits of a search.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use klmcp_query_router::{Budget, By, CountRequest, Hit, Message};
use serde_json::{Value, json};

use crate::support::{Draft, TestArchive, mail, numbered, time};

const COUNT: &str = "lore_count";

/// Mail that differs in all that is counted, in several segments, with cross-posts that came late.
fn varied() -> TestArchive {
    let paths = ["MAINTAINERS", "fs/a/x.c", "fs/a/Kconfig", "fs/y.c", "Documentation/fs/z.rst"];
    let one = |n: usize| {
        let mut draft = mail(&format!("m{n}"))
            .at(time("2019-11-20") + n as i64 * 11 * 86_400)
            .from(&format!("Name {} <p{}@example.org>", n % 2, n % 7))
            .subject(&format!("{}thing {n}", ["[PATCH] ", "[RFC PATCH v2] ", "Re: ", ""][n % 4]));
        if n % 4 == 2 {
            draft = draft.below(&[format!("m{}", n % 12 / 4)]);
        }
        if n.is_multiple_of(3) {
            draft = draft.text(format!("From: Author <p{}@example.org>\n", n % 5));
        }
        draft = draft.text(["use after free", "free after use", "after all"][n / 2 % 3]).text("");
        for (place, role) in
            ["Reviewed", "Acked", "Tested", "Reported", "Signed-off"].iter().enumerate()
        {
            for person in 0..(n + place) % 3 {
                draft = draft
                    .text(format!("{role}-by: R{person} <r{}@example.org>", n / 3 * person % 4));
            }
        }
        if n % 4 < 2 {
            let line = format!("+kfree(p{});", n % 3);
            draft = draft.diff(paths[n % 5], &[line]).diff(paths[n / 5 % 5], &["-old"]);
        }
        draft
    };
    let mails: Vec<Draft> = (0..150).map(one).collect();
    let archive = TestArchive::of(&mails[..100]);
    archive.add("other", &mails[90..]);
    archive.add("third", &mails[5..9]);
    archive
}

fn groups_of(archive: &TestArchive, hit: &Hit, by: &str) -> BTreeSet<String> {
    let Message { mail, row, lists, .. } = &hit.message;
    let date = Timestamp::from_second(row.date.into()).unwrap().to_string();
    let paths = mail.files().flat_map(|file| file.paths());
    let people = |name: &str| {
        let named = mail.trailers.iter().filter(|trailer| trailer.name == name);
        named.map(|trailer| trailer.person.clone().unwrap().address).collect()
    };
    let folder = |path: &str| path.rfind('/').map_or("/", |end| &path[..=end]).to_owned();
    match by {
        "list" => lists.iter().cloned().collect(),
        "sender" => [mail.sender.address.clone()].into(),
        "file" => paths.map(str::to_owned).collect(),
        "directory" => paths.map(folder).collect(),
        "day" => [date[..10].to_owned()].into(),
        "month" => [date[..7].to_owned()].into(),
        "year" => [date[..4].to_owned()].into(),
        "reviewer" => people("reviewed-by"),
        "acker" => people("acked-by"),
        "tester" => people("tested-by"),
        "reporter" => people("reported-by"),
        "signer" => people("signed-off-by"),
        "tag" => mail.subject.tags.iter().map(|tag| tag.to_lowercase()).collect(),
        "kind" => [("patch", mail.is_patch()), ("reply", mail.is_reply())]
            .iter()
            .filter(|(_, holds)| *holds)
            .map(|(kind, _)| kind.to_string())
            .collect(),
        "thread" => {
            let thread = archive.snapshot().thread_of(hit.message.doc).unwrap();
            let rows = thread
                .iter()
                .map(|id| archive.snapshot().metadata().row(klmcp_datadir::DocId(id)).unwrap());
            [rows.min_by_key(|row| row.date).unwrap().key.to_string()].into()
        }
        _ => BTreeSet::new(),
    }
}

#[test]
fn every_grouping_adds_up_to_the_naive_count_whatever_the_budget() {
    let archive = varied();
    let snapshot = archive.snapshot();
    let mut stops = 0;
    for query in [
        "rt:all",
        "is:patch",
        "b:\"after free\" rt:all",
        "-b:\"use after\" rt:all",
        r"(/kfree\(p[01]/ OR f:p3@example.org) d:2020..",
        "thread:{b:\"after use\"}",
        "l:third rt:all",
        "absent",
    ] {
        let hits = archive.search(query).unwrap().hits;
        assert_eq!(hits.is_empty(), query == "absent");
        for by in By::CHOICES {
            let (mut expected, mut ungrouped) = (BTreeMap::<String, u64>::new(), 0);
            for groups in hits.iter().map(|hit| groups_of(&archive, hit, by)) {
                ungrouped += u64::from(groups.is_empty() && *by != "none");
                groups.into_iter().for_each(|group| *expected.entry(group).or_default() += 1);
            }
            let mut request = CountRequest::new(query);
            request.by = By::named(by);
            let whole = snapshot.count(&request, &Budget::unlimited()).unwrap();
            assert_eq!(
                (whole.total, whole.ungrouped),
                (hits.len() as u64, ungrouped),
                "{query} {by}"
            );
            assert_eq!(whole.next(whole.groups.len()), None);
            assert_eq!(BTreeMap::from_iter(whole.groups), expected, "{query} {by}");

            request.limit = 9;
            let mut sum = BTreeMap::<String, u64>::new();
            let last = loop {
                let page = snapshot.count(&request, &Budget::messages(20)).unwrap();
                assert!((page.total..=page.at_most).contains(&whole.total));
                stops += usize::from(!page.complete);
                request.after = page.next(page.groups.len());
                page.groups
                    .iter()
                    .for_each(|(key, count)| *sum.entry(key.clone()).or_default() += count);
                if request.after.is_none() {
                    break page;
                }
            };
            assert_eq!(
                (last.complete, last.total, sum),
                (true, whole.total, expected),
                "{query} {by}"
            );
        }
    }
    assert!(stops > 20, "{stops}");
}

#[test]
fn a_cover_counts_for_the_files_of_its_patches_as_it_matches_them() {
    let cover = mail("cover").subject("[PATCH 0/1] docs").text("All of it.");
    let archive = TestArchive::of(&[cover]);
    archive.add(
        "dev",
        &[mail("one").subject("[PATCH 1/1] doc").below(&["cover"]).diff("README", &["+x"])],
    );
    for (query, count) in [("rt:all", "2"), ("is:cover rt:all", "1"), ("is:patch rt:all", "1")] {
        assert_eq!(
            archive.run(&["count", query, "--by", "file"]).stdout,
            format!("{count} | README\n")
        );
    }
}

#[test]
fn many_groups_are_paged_until_the_archive_changes() {
    let sender = |(n, draft): (usize, Draft)| {
        draft.from(&format!("{}{}@example.org", "x".repeat(90), n % 300))
    };
    let archive =
        TestArchive::of(&numbered(0..310).into_iter().enumerate().map(sender).collect::<Vec<_>>());
    let mut client = archive.serve();
    let mut arguments = json!({ "query": "rt:all", "by": "sender", "limit": 1000 });
    let pages = client.pages(COUNT, &arguments);
    let groups: Vec<&Value> =
        pages.iter().flat_map(|page| page["groups"].as_array().unwrap()).collect();
    assert!(
        pages.len() > 1
            && pages.iter().all(|page| page["total"] == 310 && page["complete"] == true)
    );
    let counts = groups.iter().map(|group| group["count"].as_u64().unwrap());
    assert_eq!(counts.collect::<Vec<_>>(), [vec![2; 10], vec![1; 290]].concat());
    assert_eq!(
        groups.iter().map(|group| group["key"].as_str()).collect::<BTreeSet<_>>().len(),
        300
    );

    archive.add("dev", &numbered([400]));
    arguments["cursor"] = pages[0]["next_cursor"].clone();
    assert!(client.refusal(COUNT, &arguments, "bad_cursor").contains("archive has changed"));
}

#[test]
fn the_command_prints_the_number_and_names_the_window() {
    let archive = TestArchive::of(&[mail("old").at(time("2001-01-01")).text("word -x")]);
    let run = archive.run(&["count", "word"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, "0\n"));
    assert!(run.stderr.contains("within the default rt:5y"), "{run:?}");
    assert!(run.stderr.contains("1 more match; add rt:all"), "{run:?}");
    let run = archive.run(&["count", "word", "-is:patch", "rt:all"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, "1\n"));
    let counted = archive.run(&["count", "rt:all", "--by", "year", "--format", "json"]).json();
    assert_eq!(counted["groups"], json!([{ "key": "2001", "count": 1 }]));
    assert_eq!(archive.run(&["count", "rt:all", "--by", "colour"]).status, 2);
}

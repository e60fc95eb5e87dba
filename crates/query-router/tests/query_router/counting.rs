//! Counts, against a naive count over the hits of a search.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use klmcp_query_router::{Budget, By, CountRequest, Hit, Message, State};
use klmcp_testkit::{Draft, TestArchive, mail, time};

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
        "state" => {
            let snapshot = archive.snapshot();
            let has = |state: &&State| {
                let query = format!("state:{} rt:all", state.name());
                let found = snapshot.select(&query, snapshot.now(), &Budget::unlimited());
                found.unwrap().contains(hit.message.doc.0)
            };
            State::ALL.iter().filter(has).map(|state| state.name().to_owned()).collect()
        }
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
    for (query, count) in [("rt:all", 2), ("is:cover rt:all", 1), ("is:patch rt:all", 1)] {
        let mut request = CountRequest::new(query);
        request.by = By::named("file");
        let counted = archive.snapshot().count(&request, &Budget::unlimited()).unwrap();
        assert_eq!(counted.groups, [("README".to_owned(), count)]);
    }
}

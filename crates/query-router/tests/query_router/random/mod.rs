//! Random queries over random mail, against a linear scan.

mod model;
mod query;

use std::cell::Cell;

use klmcp_query_router::{Request, Sort};
use klmcp_testkit::{TestArchive, names, pages, seeded};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;

use self::model::{LISTS, MESSAGES, Message, drafts};
use self::query::queries;

/// Random mail, in a segment or two for each list.
fn archive() -> (Vec<Message>, TestArchive) {
    let messages = model::messages().new_tree(&mut seeded(1)).unwrap().current();
    let archive = TestArchive::new();
    for list in LISTS {
        for part in drafts(&messages, list).chunks(25) {
            archive.add(list, part);
        }
    }
    (messages, archive)
}

fn sorted(names: &[String]) -> Vec<usize> {
    let mut numbers: Vec<usize> = names.iter().map(|name| name.parse().unwrap()).collect();
    numbers.sort();
    numbers
}

#[test]
fn every_query_equals_a_linear_scan() {
    const CASES: u32 = 400;
    let (messages, archive) = archive();
    let telling = Cell::new(0);
    let outcome = seeded(CASES).run(&queries(), |query| {
        let expected = Vec::from_iter(query.answer(&messages));
        let page = archive.search(&query.to_string()).unwrap();
        prop_assert_eq!(&sorted(&names(&page.hits)), &expected, "{}", query);
        prop_assert_eq!((page.total, page.total_is_exact), (expected.len() as u64, true));
        prop_assert!(page.hits.is_sorted_by_key(|hit| hit.message.row.date));
        // Not empty, and well short of even the default window.
        telling.update(|count| count + u32::from((1..MESSAGES / 2).contains(&expected.len())));
        Ok(())
    });
    outcome.unwrap();
    assert!(telling.get() > CASES / 2, "only {} answers tell much", telling.get());
}

#[test]
fn pages_joined_equal_the_whole_answer() {
    let (messages, archive) = archive();
    let snapshot = archive.snapshot();
    let (capped, bounded) = (Cell::new(0), Cell::new(0));
    let sorts = select(&[Sort::Relevance, Sort::Newest, Sort::Oldest][..]);
    let paging = (select(&[1, 2, 5, 20][..]), select(&[0, 3, 30, u64::MAX][..]));
    let outcome = seeded(100).run(&(queries(), sorts, paging), |(query, sort, (limit, work))| {
        let text = query.to_string();
        let mut request = Request::new(&text);
        (request.sort, request.limit) = (sort, usize::MAX);
        let whole = names(&pages(&snapshot, request, u64::MAX)[0].hits);
        prop_assert_eq!(sorted(&whole), Vec::from_iter(query.answer(&messages)), "{}", text);

        request.limit = limit;
        let pages = pages(&snapshot, request, work);
        prop_assert_eq!(&names(pages.iter().flat_map(|page| &page.hits)), &whole, "{}", text);
        for page in &pages {
            prop_assert!(page.hits.len() <= limit && page.total >= whole.len() as u64);
            prop_assert!(!page.total_is_exact || page.total == whole.len() as u64);
            prop_assert_eq!(page.complete, page.hits.len() == limit || page.next.is_none());
            prop_assert!(page.complete || work != u64::MAX);
            capped.update(|count| count + u32::from(!page.complete));
            bounded.update(|count| count + u32::from(page.total > whole.len() as u64));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(capped.get() > 10 && bounded.get() > 10, "{capped:?} capped, {bounded:?} bounded");
}

#[test]
fn ingest_order_and_reindex_change_no_answer() {
    let (messages, reference) = archive();
    let [together, backwards] = [(); 2].map(|()| TestArchive::new());
    for list in LISTS.iter().rev() {
        let mut mails = drafts(&messages, list);
        together.shard(list, 0).add(&mails);
        mails.reverse();
        for part in mails.chunks(7) {
            backwards.add(list, part);
        }
    }
    together.ingest();
    let (_, rebuilt) = archive();
    rebuilt.writer().segment_copies(5).reindex().unwrap();

    let shown = |archive: &TestArchive, query: &str| -> Vec<_> {
        let messages = archive.search(query).unwrap().hits.into_iter().map(|hit| hit.message);
        messages.map(|m| (m.row.key, m.row.received, m.lists, m.mail.subject.raw)).collect()
    };
    let others = [&together, &backwards, &rebuilt];
    let all = shown(&reference, "rt:all");
    assert_eq!(all.len(), MESSAGES);
    others.iter().for_each(|other| assert_eq!(shown(other, "rt:all"), all));
    let outcome = seeded(60).run(&queries(), |query| {
        let expected = shown(&reference, &query.to_string());
        for other in others {
            prop_assert_eq!(&shown(other, &query.to_string()), &expected, "{}", query);
        }
        Ok(())
    });
    outcome.unwrap();
}

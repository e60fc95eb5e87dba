//! Random histories. At each run, a watch delivers what a plain search finds for the first time.

use std::collections::BTreeSet;

use klmcp_ingest::Takedown;
use klmcp_testkit::watches::take;
use klmcp_testkit::{Draft, mail, names, numbered, seeded};
use proptest::prelude::*;

use super::{deliver, ingest, save, with_old_segment};

const LISTS: [&str; 2] = ["dev", "relay"];

const MAILS: usize = 8;

const QUERIES: [&str; 10] = [
    "even",
    "l:relay",
    "f:voss -l:relay",
    "dfn:f1.c",
    r"/^\+line[15]/ OR s:relay",
    "thread:{odd l:dev} -is:patch",
    "thread:n0@example.org",
    "even -thread:{odd}",
    "even -thread:n3@example.org",
    "state:unanswered OR state:discussed",
];

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The list adds its copy of that mail, or removes the one that it has.
    Toggle(usize, usize),
    Redact(usize),
    Compact,
    Reindex,
    Run,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        16 => (0..LISTS.len(), 0..MAILS).prop_map(|(list, n)| Step::Toggle(list, n)),
        1 => (0..MAILS).prop_map(Step::Redact),
        1 => Just(Step::Compact),
        1 => Just(Step::Reindex),
        10 => Just(Step::Run),
    ];
    prop::collection::vec(step, 20..40)
}

/// Two threads of a cover, its patch and two replies. The second list alters its copies.
fn copy(list: usize, n: usize) -> Draft {
    let draft = mail(&format!("n{n}")).text(["even", "odd"][n % 2]);
    let parent = [format!("n{}", n.saturating_sub(1))];
    let draft = match n % 4 {
        0 => draft.subject(&format!("[PATCH 0/1] series {n}")),
        1 => (draft.subject(&format!("[PATCH 1/1] patch {n}")).below(&parent))
            .diff(&format!("f{n}.c"), &[format!("+line{n}")]),
        _ => draft.subject("Re: it").from("Bo Lind <bo@example.org>").below(&parent),
    };
    if list == 0 { draft } else { draft.relayed_by(LISTS[list]) }
}

#[test]
fn a_watch_delivers_what_a_search_finds_for_the_first_time() {
    let outcome = seeded(3).run(&steps(), |steps| {
        let archive = with_old_segment(&[]);
        let mut shards = LISTS.map(|list| archive.shard(list, 0));
        // Each list stays known.
        shards[0].add(&numbered(0..1)).add(&[copy(0, 0), copy(0, 3), copy(0, 6)]);
        shards[1].add(&numbered(1..2));
        ingest(&archive);
        let mut held = BTreeSet::from([(0, 0), (0, 3), (0, 6)]);
        let found = |query| BTreeSet::from_iter(names(&archive.search(query).unwrap().hits));
        let mut known = QUERIES.map(found);
        QUERIES.iter().enumerate().for_each(|(at, query)| save(&archive, &format!("w{at}"), query));

        for step in steps.into_iter().chain([Step::Run]) {
            match step {
                Step::Toggle(list, n) => {
                    if held.remove(&(list, n)) || !held.insert((list, n)) {
                        shards[list].remove(&copy(list, n))
                    } else {
                        shards[list].add(&[copy(list, n)])
                    };
                    ingest(&archive);
                }
                Step::Redact(n) => {
                    let takedown = Takedown::MessageId(format!("n{n}@example.org"));
                    archive.writer().redact(&takedown, true).unwrap();
                }
                Step::Compact => drop(archive.writer().compact().unwrap()),
                Step::Reindex => drop(archive.writer().reindex().unwrap()),
                Step::Run => {
                    deliver(&archive, "2025-07-01");
                    for (at, query) in QUERIES.into_iter().enumerate() {
                        let new = Vec::from_iter(&found(query) - &known[at]);
                        prop_assert_eq!(
                            take(&archive, &format!("w{at}")),
                            new.join(" "),
                            "{}",
                            query
                        );
                        known[at].extend(new);
                    }
                }
            }
        }
        Ok(())
    });
    outcome.unwrap();
}

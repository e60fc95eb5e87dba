//! Random histories of two lists and one operator, against a model that is a few sets.

use std::collections::BTreeSet;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::{Ingest, Result, Source, Takedown};
use proptest::prelude::*;

use super::store;
use crate::support::{Draft, Shard, TestArchive, mail, names, seeded};

const LISTS: [&str; 2] = ["dev", "relay"];
const MAILS: usize = 6;

#[derive(Clone, Debug)]
enum Step {
    Add(usize, usize),
    Remove(usize, usize),
    Purge(usize, usize),
    NewEpoch(usize),
    /// It crashes at this change to the disk, if it makes that many.
    Run(Job, u64),
}

#[derive(Clone, Copy, Debug)]
enum Job {
    Ingest,
    Compact,
    Reindex,
    Redact(usize),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let copy = || (0..LISTS.len(), 0..MAILS);
    let job = prop_oneof![
        8 => Just(Job::Ingest),
        2 => Just(Job::Compact),
        1 => Just(Job::Reindex),
        1 => (0..MAILS).prop_map(Job::Redact),
    ];
    let step = prop_oneof![
        8 => copy().prop_map(|(list, n)| Step::Add(list, n)),
        3 => copy().prop_map(|(list, n)| Step::Remove(list, n)),
        2 => copy().prop_map(|(list, n)| Step::Purge(list, n)),
        1 => (0..LISTS.len()).prop_map(Step::NewEpoch),
        8 => (job, prop_oneof![0..60u64, Just(u64::MAX)]).prop_map(|(job, at)| Step::Run(job, at)),
    ];
    prop::collection::vec(step, 10..40)
}

/// Mail `n` answers mail `n - 1`, and the second list alters its copies.
fn copy(list: usize, n: usize) -> Draft {
    let parent = Vec::from_iter(n.checked_sub(1).map(|parent| format!("m{parent}")));
    let draft = mail(&format!("m{n}")).below(&parent).text("word").diff("a.c", &["+code"]);
    if list == 0 { draft } else { draft.relayed_by(LISTS[list]) }
}

#[derive(Default)]
struct Model {
    /// What the lists show, and what they did when they were last read to the end.
    upstream: [BTreeSet<usize>; 2],
    ingested: Option<[BTreeSet<usize>; 2]>,
    redacted: BTreeSet<usize>,
}

struct World {
    archive: TestArchive,
    shards: [Vec<Shard>; 2],
    model: Model,
}

impl World {
    fn step(&mut self, step: &Step) {
        let upstream = &mut self.model.upstream;
        match *step {
            // public-inbox neither stores a mail twice nor removes one that it lacks.
            Step::Add(list, n) if upstream[list].insert(n) => {
                self.shards[list].last_mut().unwrap().add(&[copy(list, n)]);
            }
            Step::Remove(list, n) if upstream[list].remove(&n) => {
                self.shards[list].last_mut().unwrap().remove(&copy(list, n));
            }
            Step::Purge(list, n) => {
                upstream[list].remove(&n);
                for shard in &mut self.shards[list] {
                    shard.purge(&copy(list, n));
                }
            }
            Step::NewEpoch(list) => {
                let epoch = self.shards[list].len() as u32;
                self.shards[list].push(self.archive.shard(LISTS[list], epoch));
            }
            Step::Run(job, at) => self.run(job, at),
            Step::Add(..) | Step::Remove(..) => {}
        }
    }

    fn run(&mut self, job: Job, crash: u64) {
        let root = self.archive.dir.root();
        let outcome = with_failures(root, crash..u64::MAX, || self.try_job(job)).0;
        let has_crashed =
            outcome.inspect_err(|e| assert!(e.to_string().contains("make room"), "{e}")).is_err();
        match job {
            // Part of the news may be in, so the model knows nothing until the next full read.
            Job::Ingest => {
                self.model.ingested = (!has_crashed).then(|| self.model.upstream.clone())
            }
            Job::Redact(n) => {
                // The operator sees the failure, and tries again.
                self.try_job(job).unwrap();
                self.model.redacted.insert(n);
            }
            Job::Compact | Job::Reindex => {}
        }
        self.check();
    }

    fn try_job(&self, job: Job) -> Result<()> {
        let writer: Ingest = self.archive.writer().segment_copies(4);
        match job {
            Job::Ingest => {
                let report = writer.run(&Source::discover(&self.archive.mirror, None)?)?;
                assert!(report.problems.is_empty() && report.damage.is_none(), "{report:?}");
                Ok(())
            }
            Job::Compact => writer.compact().map(drop),
            Job::Reindex => writer.reindex().map(drop),
            Job::Redact(n) => {
                writer.redact(&Takedown::MessageId(format!("m{n}@example.org")), true).map(drop)
            }
        }
    }

    fn found(&self, query: &str) -> Vec<usize> {
        let names = names(&self.archive.search(query).unwrap().hits);
        let mut numbers: Vec<usize> = names.iter().map(|name| name[1..].parse().unwrap()).collect();
        numbers.sort();
        numbers
    }

    fn check(&self) {
        assert!(self.archive.dir.verify().unwrap().faults.is_empty());
        let all = self.found("rt:all");
        for query in ["word", "dfb:code", "dfn:a.c", "f:voss"] {
            assert_eq!(self.found(query), all, "{query}");
        }
        assert!(all.iter().all(|n| !self.model.redacted.contains(n)));
        let Some(ingested) = &self.model.ingested else { return };
        let shown = ingested.clone().map(|list| &list - &self.model.redacted);
        assert_eq!(all, Vec::from_iter(&shown[0] | &shown[1]));

        for (list, shown) in LISTS.iter().zip(&shown).filter(|(_, shown)| !shown.is_empty()) {
            assert_eq!(self.found(&format!("l:{list}")), Vec::from_iter(shown.clone()));
        }
        // A mail refers to its parent alone, so a thread ends wherever one is missing.
        for thread in all.chunk_by(|one, next| one + 1 == *next) {
            assert_eq!(self.found(&format!("thread:m{}@example.org", thread[0])), thread);
        }
        let copies = |n: usize| {
            let doc = self.archive.only(&format!("mid:m{n}@example.org")).message.doc;
            self.archive.snapshot().metadata().copies(doc).unwrap()
        };
        let store = store(&self.archive);
        for &n in &all {
            let lists = shown.iter().filter(|shown| shown.contains(&n)).count();
            assert_eq!(copies(n).len(), lists, "m{n} is doubled");
            assert!(copies(n).iter().all(|&id| !store.copy(id).unwrap().is_erased));
        }
    }
}

#[test]
fn nothing_is_lost_doubled_or_resurrected() {
    let outcome = seeded(32).run(&steps(), |steps| {
        let archive = TestArchive::new();
        let shards = LISTS.map(|list| vec![archive.shard(list, 0)]);
        let mut world = World { archive, shards, model: Model::default() };
        world.run(Job::Ingest, u64::MAX);
        steps.iter().for_each(|step| world.step(step));
        for job in [Job::Ingest, Job::Compact, Job::Reindex] {
            world.run(job, u64::MAX);
        }
        Ok(())
    });
    outcome.unwrap();
}

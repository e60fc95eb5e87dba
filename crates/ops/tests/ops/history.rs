//! Random histories of two lists, a stale mirror, one operator and a replica, against a model that
//! is a few sets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::{Error, Ingest, Report, Result, Source, Takedown};
use klmcp_ops::Location;
use klmcp_testkit::tiers::store;
use klmcp_testkit::{Draft, Shard, TestArchive, Traces, copy_folder, mail, names, seeded};
use proptest::prelude::*;

const LISTS: [&str; 2] = ["dev", "relay"];

const MAILS: usize = 5;

/// A mail's number, and how many edits of any mail had been made when it got this text.
type Text = (usize, usize);

/// The numbers are a list and a mail.
#[derive(Clone, Debug)]
enum Step {
    Add(usize, usize),
    Remove(usize, usize),
    /// Its commit may or may not name the mail.
    Purge(usize, usize, bool),
    Edit(usize, usize),
    NewEpoch(usize),
    /// The stale mirror catches up.
    Mirror,
    /// It crashes at this change to the disk, if it makes that many.
    Run(Job, u64),
}

#[derive(Clone, Copy, Debug)]
enum Job {
    Ingest,
    /// Each shard lacks an object of the commit so far below its head.
    IngestWithGap(Object, usize),
    IngestStale,
    Compact,
    Reindex,
    Redact(usize),
    PublishAndPull,
}

#[derive(Clone, Copy, Debug)]
enum Object {
    Commit,
    Tree,
    Blob,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let copy = || (0..LISTS.len(), 0..MAILS);
    let object = prop_oneof![Just(Object::Commit), Just(Object::Tree), Just(Object::Blob)];
    let job = prop_oneof![
        8 => Just(Job::Ingest),
        4 => (object, 1..4usize).prop_map(|(object, depth)| Job::IngestWithGap(object, depth)),
        3 => Just(Job::IngestStale),
        1 => Just(Job::Compact),
        1 => Just(Job::Reindex),
        1 => (0..MAILS).prop_map(Job::Redact),
        3 => Just(Job::PublishAndPull),
    ];
    let crash = prop_oneof![1 => 0..120u64, 2 => Just(u64::MAX)];
    let step = prop_oneof![
        10 => copy().prop_map(|(list, n)| Step::Add(list, n)),
        3 => copy().prop_map(|(list, n)| Step::Remove(list, n)),
        3 => (copy(), any::<bool>()).prop_map(|((list, n), says)| Step::Purge(list, n, says)),
        4 => copy().prop_map(|(list, n)| Step::Edit(list, n)),
        1 => (0..LISTS.len()).prop_map(Step::NewEpoch),
        2 => Just(Step::Mirror),
        11 => (job, crash).prop_map(|(job, at)| Step::Run(job, at)),
    ];
    prop::collection::vec(step, 20..60)
}

/// Found in this text alone, down to its last three letters.
fn word((n, edits): Text) -> String {
    format!("wombat{}{edits:02}", char::from(b'q' + n as u8))
}

/// Mail `n` answers mail `n - 1`, and the second list alters its copies.
fn copy(list: usize, text @ (n, _): Text) -> Draft {
    let parent = Vec::from_iter(n.checked_sub(1).map(|parent| format!("m{parent}")));
    let draft = mail(&format!("m{n}")).below(&parent).subject(&word(text)).text("word");
    let draft = draft.diff(&format!("{}/a.c", word(text)), &["+code", &format!("+{}", word(text))]);
    if list == 0 { draft } else { draft.relayed_by(LISTS[list]) }
}

#[derive(Default)]
struct Model {
    /// What each list shows.
    upstream: [BTreeSet<Text>; 2],
    /// The text in which a mail is sent again to a list that has edited it.
    latest: BTreeMap<(usize, usize), Text>,
    edits: usize,
    /// The epochs from which each list has purged the latest text of a mail.
    purged_in: BTreeMap<(usize, usize), Vec<usize>>,
    ever: BTreeSet<Text>,
    redacted: BTreeSet<usize>,
    /// What the lists showed when they were last read in full, if nothing else was read since.
    ingested: Option<[BTreeSet<Text>; 2]>,
    /// Since that full read: what a list has shown all the time, what one has shown at any time,
    /// and what one has had in its history at any time.
    always_shown: [BTreeSet<Text>; 2],
    ever_shown: BTreeSet<Text>,
    ever_held: BTreeSet<Text>,
    /// The stale mirror has been read since, and may have been the last to bring news.
    has_read_stale: bool,
}

struct World {
    archive: TestArchive,
    replica: TestArchive,
    shards: [Vec<Shard>; 2],
    model: Model,
}

impl World {
    fn step(&mut self, step: &Step) {
        let model = &mut self.model;
        // In another epoch the very same bytes would pass for a stale import.
        if let Step::Add(list, n) = *step
            && let Some(epochs) = model.purged_in.get(&(list, n))
            && !model.upstream[list].iter().any(|text| text.0 == n)
            && epochs.iter().any(|&epoch| epoch + 1 < self.shards[list].len())
        {
            model.edits += 1;
            model.latest.insert((list, n), (n, model.edits));
            model.purged_in.remove(&(list, n));
        }
        let text_of = |list, n| model.latest.get(&(list, n)).copied().unwrap_or((n, 0));
        match *step {
            // public-inbox neither stores a mail twice nor removes or edits one that it lacks.
            Step::Add(list, n) if model.upstream[list].insert(text_of(list, n)) => {
                self.shards[list].last_mut().unwrap().add(&[copy(list, text_of(list, n))]);
            }
            Step::Remove(list, n) if model.upstream[list].remove(&text_of(list, n)) => {
                self.shards[list].last_mut().unwrap().remove(&copy(list, text_of(list, n)));
            }
            Step::Purge(list, n, says_so) => {
                model.upstream[list].remove(&text_of(list, n));
                let mail = copy(list, text_of(list, n));
                for (epoch, shard) in
                    self.shards[list].iter_mut().enumerate().filter(|it| it.1.holds(&mail))
                {
                    model.purged_in.entry((list, n)).or_default().push(epoch);
                    _ = if says_so { shard.purge_and_say_so(&mail) } else { shard.purge(&mail) };
                }
            }
            Step::Edit(list, n) if model.upstream[list].remove(&text_of(list, n)) => {
                let (old, new) = (copy(list, text_of(list, n)), (n, model.edits + 1));
                for shard in self.shards[list].iter_mut().filter(|shard| shard.holds(&old)) {
                    shard.edit(&old, &copy(list, new));
                }
                model.edits += 1;
                model.latest.insert((list, n), new);
                model.upstream[list].insert(new);
            }
            Step::NewEpoch(list) => {
                let epoch = self.shards[list].len() as u32;
                self.shards[list].push(self.archive.shard(LISTS[list], epoch));
            }
            Step::Mirror => {
                let stale = self.archive.scratch("stale");
                copy_folder(&self.archive.mirror, &stale);
                // An empty repository has folders with no files in them.
                for shard in self.shards.iter().flatten() {
                    let path = stale.join(shard.path.strip_prefix(&self.archive.mirror).unwrap());
                    for name in ["objects", "refs"] {
                        std::fs::create_dir_all(path.join(name)).unwrap();
                    }
                }
            }
            Step::Run(job, at) => self.run(job, at),
            Step::Add(..) | Step::Remove(..) | Step::Edit(..) => {}
        }
        let model = &mut self.model;
        for (list, always) in model.upstream.iter().zip(&mut model.always_shown) {
            always.retain(|text| list.contains(text));
            for all in [&mut model.ever, &mut model.ever_shown, &mut model.ever_held] {
                all.extend(list);
            }
        }
    }

    fn run(&mut self, job: Job, crash: u64) {
        let root = self.archive.dir.root();
        let outcome = with_failures(root, crash..u64::MAX, || self.try_job(job)).0;
        let has_crashed = outcome.inspect_err(|e| assert!(e.contains("make room"), "{e}")).is_err();
        let model = &mut self.model;
        match job {
            Job::Ingest if !has_crashed => {
                model.ingested = Some(model.upstream.clone());
                model.always_shown = model.upstream.clone();
                model.ever_shown = &model.upstream[0] | &model.upstream[1];
                let is_held = |list: usize, text| {
                    self.shards[list].iter().any(|it| it.holds(&copy(list, text)))
                };
                model.ever_held.retain(|&text| is_held(0, text) || is_held(1, text));
            }
            // Part of the news may be in, so the model knows less until the next full read.
            Job::Ingest | Job::IngestWithGap(..) => model.ingested = None,
            Job::IngestStale => (model.ingested, model.has_read_stale) = (None, true),
            Job::Redact(n) => {
                model.redacted.insert(n);
                // The operator sees the failure, and tries again.
                self.try_job(job).unwrap();
            }
            Job::Compact | Job::Reindex | Job::PublishAndPull => {}
        }
        self.check(&self.archive);
        // What a crash cuts short may be no whole file.
        if !has_crashed && !matches!(job, Job::PublishAndPull) {
            self.check_erased(self.archive.dir.root());
        }
        if !has_crashed && matches!(job, Job::PublishAndPull) {
            self.check_erased(&self.archive.scratch("storage"));
            self.check_erased(self.replica.dir.root());
            self.check(&self.replica);
        }
    }

    fn try_job(&self, job: Job) -> std::result::Result<(), String> {
        let writer = self.writer();
        let outcome = match job {
            Job::Ingest => {
                self.ingest_upstream().map(|report| assert!(report.gaps.is_empty(), "{report}"))
            }
            Job::IngestWithGap(object, depth) => {
                let deep = self.shards.iter().flatten().filter(|shard| shard.commits() > depth);
                let _missing: Vec<_> = deep
                    .filter_map(|shard| match object {
                        Object::Commit => Some(shard.without(&format!("master~{depth}"))),
                        Object::Tree => Some(shard.without(&format!("master~{depth}^{{tree}}"))),
                        Object::Blob => Some(shard.without(&shard.file_at(depth)?)),
                    })
                    .collect();
                self.ingest(&self.archive.mirror, false).map(drop)
            }
            Job::IngestStale => self.ingest(&self.archive.scratch("stale"), false).map(drop),
            Job::Compact => writer.compact().map(drop),
            Job::Reindex => writer.reindex().map(drop),
            Job::Redact(n) => {
                writer.redact(&Takedown::MessageId(format!("m{n}@example.org")), true).map(drop)
            }
            Job::PublishAndPull => {
                return self.publish_and_pull().map_err(|error| error.to_string());
            }
        };
        outcome.map_err(|error| error.to_string())
    }

    fn writer(&self) -> Ingest<'_> {
        self.archive.writer().segment_copies(4)
    }

    /// It may be refused as stale, but for no other reason.
    fn ingest(&self, mirror: &Path, accepts_edits: bool) -> Result<Report> {
        let sources = Source::discover(mirror, None)?.into_iter();
        let sources: Vec<_> = sources.map(|one| one.accepting_edits(accepts_edits)).collect();
        let report = self.writer().run(&sources)?;
        let is_refusal = |error: &Error| {
            matches!(error, Error::StaleShard | Error::OutdatedText | Error::UnknownOrder { .. })
        };
        assert!(
            report.problems.iter().all(|it| is_refusal(&it.error)) && report.damage.is_none(),
            "{report:?}"
        );
        Ok(report)
    }

    /// The right mirror is never called stale. Only if another was read is the operator asked.
    fn ingest_upstream(&self) -> Result<Report> {
        let mut report = self.ingest(&self.archive.mirror, false)?;
        let is_question = |error: &Error| matches!(error, Error::UnknownOrder { .. });
        if self.model.has_read_stale && report.problems.iter().any(|it| is_question(&it.error)) {
            report = self.ingest(&self.archive.mirror, true)?;
        }
        assert!(report.problems.is_empty() && report.outdated == 0, "{report:?}");
        Ok(report)
    }

    fn publish_and_pull(&self) -> klmcp_ops::Result<()> {
        let storage = self.archive.scratch("storage");
        let place = Location::parse(storage.to_str().unwrap(), &|_| None)?;
        klmcp_ops::publish(&self.archive.dir, &place, Default::default(), &|_| ())?;
        klmcp_ops::pull(&self.replica.dir, &place, Default::default(), &|_| ()).map(drop)
    }

    fn check_erased(&self, folder: &Path) {
        let Model { ever, ever_held, redacted, .. } = &self.model;
        let traces = Traces::in_folder(folder);
        for &text in ever.iter().filter(|it| !ever_held.contains(it) || redacted.contains(&it.0)) {
            assert_eq!(traces.of(&word(text)), [""; 0], "{text:?} in {}", folder.display());
        }
    }

    fn check(&self, archive: &TestArchive) {
        let model = &self.model;
        let found = |query: &str| -> Vec<Text> {
            let hits = archive.search(query).unwrap().hits;
            let text_of =
                |title: &str| *model.ever.iter().find(|&&it| title.ends_with(&word(it))).unwrap();
            let titles = hits.iter().map(|hit| &hit.message.mail.subject.title);
            let mut texts: Vec<Text> =
                titles.filter(|title| *title != "untitled").map(|it| text_of(it)).collect();
            texts.sort();
            texts
        };
        let allowed = |texts: &BTreeSet<Text>| -> Vec<Text> {
            texts.iter().copied().filter(|(n, _)| !model.redacted.contains(n)).collect()
        };
        assert!(archive.dir.verify().unwrap().faults.is_empty());
        let all = found("rt:all");
        for query in ["word", "dfb:code", "dfn:a.c", "f:voss"] {
            assert_eq!(found(query), all, "{query}");
        }
        assert!(
            all.iter().all(|text| allowed(&model.ever_shown).contains(text)),
            "{all:?} is revived"
        );
        let lost = model.always_shown.iter().flat_map(allowed).find(|text| !all.contains(text));
        assert_eq!(lost, None);

        let Some(ingested) = &model.ingested else { return };
        let shown = ingested.each_ref().map(allowed);
        assert_eq!(all, allowed(&(&ingested[0] | &ingested[1])));
        for (list, shown) in LISTS.iter().zip(&shown).filter(|(_, shown)| !shown.is_empty()) {
            assert_eq!(&found(&format!("l:{list}")), shown);
        }
        // A mail refers to its parent alone, so a thread ends wherever one is missing.
        for thread in all.chunk_by(|one, next| one.0 + 1 >= next.0) {
            assert_eq!(found(&format!("thread:m{}@example.org", thread[0].0)), thread);
        }
        let store = store(archive);
        for text in &all {
            let hit = archive.only(&format!("s:{}", word(*text)));
            let copies = archive.snapshot().metadata().copies(hit.message.doc).unwrap();
            let lists = shown.iter().filter(|shown| shown.contains(text)).count();
            assert_eq!(copies.len(), lists, "{:?} is doubled", names([&hit]));
            assert!(copies.iter().all(|&id| !store.copy(id).unwrap().is_erased));
        }
    }
}

#[test]
fn nothing_is_lost_doubled_resurrected_or_left_unerased() {
    let cases = std::env::var("HISTORY_CASES").map_or(16, |cases| cases.parse().unwrap());
    let outcome = seeded(cases).run(&steps(), |steps| {
        // So that there is always something to publish.
        let (archive, replica) = (TestArchive::new(), TestArchive::new());
        archive.add("other", &[mail("other")]);
        let shards = LISTS.map(|list| vec![archive.shard(list, 0)]);
        let mut world = World { archive, replica, shards, model: Model::default() };
        world.step(&Step::Mirror);
        steps.iter().for_each(|step| world.step(step));
        for job in [Job::Ingest, Job::PublishAndPull, Job::Compact, Job::Reindex] {
            world.run(job, u64::MAX);
        }
        Ok(())
    });
    outcome.unwrap();
}

//! The pairs of mail that are known to belong together, as questions with their answers.

use std::collections::BTreeSet;

use klmcp_datadir::DocId;
use klmcp_graph::{FixSign, Graph, Label, Reporter, fixed_commits};
use klmcp_metadata::{Kind, Lookup, Measure, ThreadId};
use klmcp_query_router::{Budget, Snapshot};
use roaring::RoaringBitmap;

/// Mail that is so much older than a report is hardly ever about the same bug.
const LONG_BEFORE: u32 = 365 * 86_400;

/// What is asked with, and what is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Task {
    /// Among all patches.
    ReportToFix,
    /// Among all earlier mail.
    FixToReport,
    /// Among all earlier patches.
    FixToCulprit,
    /// Among all reports.
    Duplicate,
    /// A report among far older mail, where nothing is to be found.
    Novel,
}

pub(crate) struct Case {
    pub(crate) task: Task,
    pub(crate) asked: DocId,
    /// The mail that is linked to it.
    pub(crate) linked: Vec<DocId>,
    /// The threads of that mail, and of its revisions.
    pub(crate) answers: BTreeSet<ThreadId>,
}

/// Up to `count` cases of each task, whose question is one of `drawn`, in that order.
pub(crate) fn draw(
    snapshot: &Snapshot,
    drawn: &[DocId],
    count: usize,
) -> anyhow::Result<Vec<Case>> {
    let (graph, index) = (snapshot.graph(&Budget::unlimited())?, snapshot.metadata());
    let (reports, patches) = (graph.labelled(&Label::Report)?, originals(snapshot)?);
    let mut cases: Vec<Case> = Vec::new();
    let mut titles: BTreeSet<(Task, String)> = BTreeSet::new();
    let mut counts: [usize; 5] = [0; 5];
    let with_fixes = snapshot.select("fixes:* rt:all", snapshot.now(), &Budget::unlimited())?;
    let with_links =
        snapshot.select("link:* OR closes:* rt:all", snapshot.now(), &Budget::unlimited())?
            & &patches;
    for &doc in drawn {
        let mut found: Vec<(Task, DocId, Vec<DocId>)> = Vec::new();
        let bug = reports.contains(doc.0).then(|| graph.bug(doc)).transpose()?.flatten();
        if let Some(bug) = bug.filter(|bug| bug.reporter != Reporter::TestRobot) {
            let fixes = stated_fixes(graph, doc)?;
            found.extend(fixes.first().map(|&fix| (Task::FixToReport, fix, vec![doc])));
            found.extend((!fixes.is_empty()).then(|| (Task::Novel, doc, Vec::new())));
            found.push((Task::ReportToFix, doc, fixes));
            found.push((Task::Duplicate, doc, Vec::from_iter(graph.original_report(&bug, index)?)));
        } else if counts[Task::FixToCulprit as usize] < count
            && patches.contains(doc.0)
            && with_fixes.contains(doc.0)
        {
            let mail = snapshot.message(doc)?.mail;
            let titles =
                fixed_commits(&mail).map(|(_, title)| title).filter(|title| !title.is_empty());
            let mut culprits = RoaringBitmap::new();
            for title in titles {
                culprits |= titled(snapshot, title)? & &patches;
            }
            found.push((Task::FixToCulprit, doc, culprits.iter().map(DocId).collect()));
        }
        if counts[Task::ReportToFix as usize] < count && with_links.contains(doc.0) {
            for report in linked_mail(snapshot, doc, &patches)?.into_iter().take(1) {
                found.extend([
                    (Task::FixToReport, doc, vec![report]),
                    (Task::ReportToFix, report, vec![doc]),
                ]);
            }
        }
        for (task, asked, linked) in found {
            if counts[task as usize] == count || (linked.is_empty() && task != Task::Novel) {
                continue;
            }
            let case = Case::new(snapshot, task, asked, linked)?;
            let is_open = task == Task::Novel || case.can_be_answered(snapshot)?;
            if is_open && titles.insert((task, snapshot.message(asked)?.mail.subject.title)) {
                counts[task as usize] += 1;
                cases.push(case);
            }
        }
    }
    Ok(cases)
}

/// The patches whose own trailers or links say that they fix `report`.
fn stated_fixes(graph: &Graph, report: DocId) -> anyhow::Result<Vec<DocId>> {
    const STATED: [FixSign; 4] =
        [FixSign::Closes, FixSign::SyzbotId, FixSign::Links, FixSign::CreditsReporter];
    let fixes = graph.bug(report)?.into_iter().flat_map(|bug| bug.fixes);
    let stated = fixes
        .filter(|fix| STATED.contains(&fix.sign) && fix.confidence < klmcp_graph::Confidence::Low);
    Ok(stated.filter_map(|fix| fix.patch).collect())
}

/// The discussion that the trailers of `patch` link to. Bugs are also reported in replies, and under
/// subjects that name no fault. A patch's link to its own earlier review does not count.
fn linked_mail(
    snapshot: &Snapshot,
    patch: DocId,
    patches: &RoaringBitmap,
) -> anyhow::Result<Vec<DocId>> {
    let own = snapshot.message(patch)?;
    let links =
        own.mail.trailers.iter().filter(|trailer| ["link", "closes"].contains(&&*trailer.name));
    let mut linked: Vec<DocId> = Vec::new();
    for id in
        links.filter_map(|link| klmcp_mail::message_id_from_url(link.value.split(' ').next()?))
    {
        for doc in snapshot.metadata().lookup(&Lookup::MessageId(id))? - patches {
            let other = snapshot.message(DocId(doc))?;
            let is_apart =
                other.row.date < own.row.date && other.mail.subject.title != own.mail.subject.title;
            linked.extend(
                (is_apart && !other.mail.is_cover() && !other.mail.is_bot()).then_some(other.doc),
            );
        }
    }
    Ok(linked)
}

/// The mail with `title` that is no reply.
fn titled(snapshot: &Snapshot, title: &str) -> anyhow::Result<RoaringBitmap> {
    let words = klmcp_mail::Subject::parse(title).title_words();
    Ok(snapshot.metadata().lookup(&Lookup::Title(words))?)
}

fn originals(snapshot: &Snapshot) -> anyhow::Result<RoaringBitmap> {
    let of_kind = |kind: Kind| snapshot.metadata().lookup(&Lookup::Kind(kind));
    Ok(of_kind(Kind::Patch)? - of_kind(Kind::Backport)?)
}

impl Case {
    fn new(
        snapshot: &Snapshot,
        task: Task,
        asked: DocId,
        linked: Vec<DocId>,
    ) -> anyhow::Result<Self> {
        let index = snapshot.metadata();
        let mut answers: BTreeSet<ThreadId> = BTreeSet::new();
        for &doc in &linked {
            answers.insert(index.row(doc)?.thread);
            if task == Task::ReportToFix {
                let title = snapshot.message(doc)?.mail.subject.title;
                for revision in titled(snapshot, &title)? & originals(snapshot)? {
                    answers.insert(index.row(DocId(revision))?.thread);
                }
            }
        }
        // A fix in the report's own thread is no riddle.
        if answers.contains(&index.row(asked)?.thread) {
            answers.clear();
        }
        Ok(Self { task, asked, linked, answers })
    }

    fn can_be_answered(&self, snapshot: &Snapshot) -> anyhow::Result<bool> {
        let within = self.within(snapshot, true)?;
        Ok(!self.answers.is_empty() && self.linked.iter().any(|doc| within.contains(doc.0)))
    }

    /// The threads of the other revisions of the asked mail. They are no answers, and yet a user would
    /// want them, so a fit must not learn to avoid them.
    pub(crate) fn revisions(&self, snapshot: &Snapshot) -> anyhow::Result<RoaringBitmap> {
        let graph = snapshot.graph(&Budget::unlimited())?;
        let mut docs = titled(snapshot, &snapshot.message(self.asked)?.mail.subject.title)?;
        if let Some(place) = graph.place(self.asked)?
            && let Some(revision) = graph.revision(place.revision)?
        {
            docs.extend(graph.series(revision.series)?.into_iter().map(|lead| lead.0));
        }
        let linked = self.linked.iter().map(|doc| doc.0).collect();
        Ok(snapshot.metadata().whole_threads(&docs)?
            - snapshot.metadata().whole_threads(&linked)?)
    }

    /// The mail to search. Where a patch is to be found, it may have `only_patches`.
    pub(crate) fn within(
        &self,
        snapshot: &Snapshot,
        only_patches: bool,
    ) -> anyhow::Result<RoaringBitmap> {
        let index = snapshot.metadata();
        let date = index.row(self.asked)?.date;
        let patches = if only_patches {
            index.lookup(&Lookup::Kind(Kind::Patch))?
        } else {
            index.live().clone()
        };
        let before =
            |end: u32, docs: &RoaringBitmap| index.in_range(Measure::Date, &(0..=end), docs);
        let docs = match self.task {
            Task::ReportToFix => patches,
            Task::FixToReport => before(date, index.live())?,
            Task::FixToCulprit => before(date, &patches)?,
            Task::Duplicate => snapshot.graph(&Budget::unlimited())?.labelled(&Label::Report)?,
            Task::Novel => before(date.saturating_sub(LONG_BEFORE), index.live())?,
        };
        Ok(docs - snapshot.thread_of(self.asked)?)
    }
}

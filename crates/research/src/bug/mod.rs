//! The story of a bug: from its report, through its fix, to its CVE and the stable branches.

mod aftermath;
mod fix;

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_graph::{Bug, CveStanding, Reporter, fixed_commits, is_same_commit};
use klmcp_mail::Ticket;
use klmcp_query_router::{BugState, Message, Resolved, Result, State};

pub use aftermath::{Cve, OnBranch};
pub use fix::Fix;

use crate::{Confidence, FixSign, FollowUp, Research};

/// So many reports of one fix, and so many fixes of a ticket without a report, are read.
const MAX_READ: usize = 200;

/// All that the archive knows of one bug.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Story {
    /// The first state that holds.
    pub state: BugState,
    /// How sure that is; `None` for an open bug.
    pub confidence: Option<Confidence>,
    /// Its reports, each with who sent it. The one that was asked for is first.
    pub reports: Vec<(Arc<Message>, Reporter)>,
    /// The surest first.
    pub fixes: Vec<Fix>,
    /// The words or the command that closed it without naming a fix, or gave up on it.
    pub closing: Option<(Arc<Message>, String)>,
    /// The commits that brought it in, the surest first.
    pub introduced_by: Vec<Introduced>,
    /// The report that it is a duplicate of, and the state of that.
    pub duplicate_of: Option<(Arc<Message>, BugState)>,
    /// The reports that were marked as duplicates of it.
    pub duplicates: Vec<Arc<Message>>,
    /// The first mail with a reproducer.
    pub reproducer: Option<Arc<Message>>,
    /// Its CVEs. The one that was asked for is first.
    pub cves: Vec<Cve>,
    /// The branches that have its first applied fix, the newest first.
    pub fixed_in: Vec<OnBranch>,
    /// The other branches that this fix was proposed for, or failed on.
    pub not_in: Vec<OnBranch>,
    /// The later fixes and the reverts of its fixes.
    pub later: Vec<FollowUp>,
    /// The CVEs that its fixes have brought in.
    pub caused: Vec<Cve>,
}

/// A commit that is said to have brought a bug in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Introduced {
    /// Its id, perhaps abbreviated.
    pub commit: String,
    /// Its title; empty if it is not known.
    pub title: String,
    /// The first release that has it.
    pub version: Option<String>,
    /// How sure it is.
    pub confidence: Confidence,
    /// The mail that says so.
    pub said_in: Arc<Message>,
    /// Its posting.
    pub posting: Option<Arc<Message>>,
}

impl Story {
    /// A commit that a reply merely names is a candidate, unless a surer fix blames or reverts it.
    fn drop_culprits_from_candidates(&mut self) {
        let sure = self.fixes.iter().filter(|fix| fix.counts());
        let reverted: Vec<String> = sure
            .filter_map(|fix| klmcp_graph::reverted_title(&fix.title).map(str::to_owned))
            .collect();
        let is_blamed =
            |id: &String| self.introduced_by.iter().any(|it| is_same_commit(&it.commit, id));
        self.fixes.retain(|fix| {
            fix.counts() || !(reverted.contains(&fix.title) || fix.commits.iter().any(is_blamed))
        });
    }

    /// The id in mainline of the first fix that was applied.
    pub fn commit(&self) -> Option<&str> {
        let announced = self.fixed_in.iter().find(|on| on.branch.as_deref() == Some("mainline"));
        let applied =
            self.fixes.iter().filter(|fix| fix.counts() && fix.state == Some(State::Applied));
        let mut ids = announced.and_then(|on| on.commit.as_ref()).into_iter();
        // A CVE of a stable branch alone has no commit in mainline.
        let is_announced = self.fixed_in.iter().any(|on| on.stage.is_none());
        ids.next()
            .or(applied.filter(|_| !is_announced).find_map(|fix| fix.commits.first()))
            .map(String::as_str)
    }
}

impl Research<'_> {
    /// The story of the bug that a mail reports, discusses, fixes, backports or announces.
    pub fn story_of_mail(&self, message: &Message) -> Result<Option<Story>> {
        let graph = self.graph()?;
        if let Some(announcement) = klmcp_graph::Announcement::read(&message.mail) {
            return self.story_of_cve(&announcement.id);
        }
        if let Some(report) = graph.report_of(message.doc)? {
            return self.story_of_report(report);
        }
        let (commit, titled) = graph.original_of(message.doc, self.index())?;
        // Another person's crash in the review of a patch is as likely to be caused by it.
        let answered = if graph.is_reply_with_trace(message.doc)? {
            self.own_patch_above(message.doc)?
        } else {
            graph.place(message.doc)?.map(|place| place.member)
        };
        let is_offer = graph.verdict(message.doc)?.is_some();
        let patch =
            titled.or(is_offer.then_some(message.doc)).or(answered).filter(|_| commit.is_none());
        if patch.is_none() && commit.is_none() {
            return Ok(None);
        }
        self.story_of_fixes(vec![self.fix(patch, commit.as_deref())?], Vec::new()).map(Some)
    }

    /// The cover or patch that `reply` is about, if both are from one person.
    pub(crate) fn own_patch_above(&self, reply: DocId) -> Result<Option<DocId>> {
        let graph = self.graph()?;
        let Some(member) = graph.place(reply)?.map(|place| place.member) else { return Ok(None) };
        Ok(graph.head(member)?.sender.is(graph.head(reply)?.sender).then_some(member))
    }

    /// The story of a tracker's bug. The archive may have its fix, and not its report.
    pub fn story_of_ticket(&self, ticket: &Ticket) -> Result<Option<Story>> {
        let graph = self.graph()?;
        if let Some(report) = graph.report_of_ticket(ticket, self.index())? {
            return self.story_of_report(report);
        }
        let sign =
            if matches!(ticket, Ticket::Syzbot(_)) { FixSign::SyzbotId } else { FixSign::Closes };
        let mut fixes: Vec<Fix> = Vec::new();
        for doc in graph.closing_ticket(ticket, self.index())?.into_iter().rev().take(MAX_READ) {
            let (commit, titled) = graph.original_of(doc, self.index())?;
            let patch = titled.or(Some(doc)).filter(|_| commit.is_none());
            let (link, shown_by) = (Some((sign, Confidence::High)), Some(self.message(doc)?));
            let fix = Fix { link, shown_by, ..self.fix(patch, commit.as_deref())? };
            if !fixes.iter().any(|known| known.is_same(&fix) || known.title == fix.title) {
                fixes.push(fix);
            }
        }
        (!fixes.is_empty()).then(|| self.story_of_fixes(fixes, Vec::new())).transpose()
    }

    /// The story of the CVE `id`, which is in upper case.
    pub fn story_of_cve(&self, id: &str) -> Result<Option<Story>> {
        let Some(cve) = self.cve(id)? else { return Ok(None) };
        let (announced, mut fixes) = (&cve.announcement, Vec::<Fix>::new());
        let mainline = announced.fixed.iter().filter(|release| release.is_mainline).count();
        for release in announced.fixed.iter().take(mainline.max(1)) {
            let mut fix = self.fix(None, Some(&release.commit))?;
            // Its posting is found by title, where no mail has tied that to the commit.
            let titled = self.graph()?.last_titled(&announced.title, u32::MAX, self.index())?;
            if fix.posting.is_none() && mainline == 1 && titled.is_some() {
                fix = self.fix(titled, Some(&release.commit))?;
            }
            fixes.push(Fix { shown_by: Some(Arc::clone(&cve.message)), ..fix });
        }
        let is_rejected = cve.standing == CveStanding::Rejected;
        let mut story = self.story_of_fixes(fixes, vec![cve])?;
        let state = if is_rejected { BugState::Invalid } else { BugState::Fixed };
        (story.state, story.confidence) = (state, Some(Confidence::High));
        Ok(Some(story))
    }

    /// The story of the bug that the commit `id` fixes, on whichever branch.
    pub fn story_of_commit(&self, id: &str) -> Result<Story> {
        self.story_of_fixes(vec![self.fix(None, Some(id))?], Vec::new())
    }

    fn story_of_report(&self, report: DocId) -> Result<Option<Story>> {
        let Some(bug) = self.graph()?.bug(report)? else { return Ok(None) };
        let (state, confidence, fixes) = (bug.state, bug.confidence, self.fixes_of_bug(&bug)?);
        let closing = bug
            .closing
            .as_ref()
            .map(|it| self.message(it.mail).map(|mail| (mail, it.quote.clone())));
        let mut story =
            Story { state, confidence, fixes, closing: closing.transpose()?, ..Story::default() };
        if let Some(original) = self.graph()?.original_report(&bug, self.index())? {
            let state = self.graph()?.bug(original)?.map(|bug| bug.state).unwrap_or_default();
            story.duplicate_of = Some((self.message(original)?, state));
        }
        self.add_aftermath(&mut story)?;
        self.add_culprits_of_fixes(&mut story)?;
        self.add_report(report, &bug, &mut story)?;
        story.drop_culprits_from_candidates();
        Ok(Some(story))
    }

    fn story_of_fixes(&self, fixes: Vec<Fix>, cves: Vec<Cve>) -> Result<Story> {
        let has = |state: State| fixes.iter().any(|fix| fix.state == Some(state));
        let state = if has(State::Applied) {
            BugState::Fixed
        } else if fixes.iter().any(|fix| fix.state != Some(State::Rejected)) {
            BugState::FixPosted
        } else {
            BugState::Open
        };
        let mut story = Story { state, fixes, cves, ..Story::default() };
        self.add_aftermath(&mut story)?;
        self.add_culprits_of_fixes(&mut story)?;
        let mut reports: Vec<DocId> = Vec::new();
        for Fix { posting, commits, .. } in &story.fixes {
            reports.extend(
                self.graph()?.reports_fixed_by(posting.as_ref().map(|it| it.doc), commits)?,
            );
        }
        for report in reports.into_iter().take(MAX_READ) {
            if let Some(bug) = self.graph()?.bug(report)? {
                self.add_report(report, &bug, &mut story)?;
            }
        }
        Ok(story)
    }

    fn add_report(&self, report: DocId, bug: &Bug, story: &mut Story) -> Result<()> {
        let graph = self.graph()?;
        for &doc in [&report].into_iter().chain(&bug.other_reports) {
            if story.reports.iter().all(|(known, _)| known.doc != doc) {
                let reporter = graph.bug(doc)?.map_or(bug.reporter, |own| own.reporter);
                story.reports.push((self.message(doc)?, reporter));
            }
        }
        for doc in graph.duplicates_of(report, self.index())?.into_iter().take(MAX_READ) {
            story.duplicates.push(self.message(doc)?);
        }
        if story.reproducer.is_none() {
            story.reproducer = bug.reproducer.map(|doc| self.message(doc)).transpose()?;
        }
        for culprit in &bug.culprits {
            let (id, said_in) = (&culprit.commit, self.message(culprit.mail)?);
            self.add_culprit(
                Introduced::new(id, &culprit.title, culprit.confidence, said_in),
                story,
            )?;
        }
        Ok(())
    }

    /// Whoever wrote the fix knows better than a bisection where the bug came in.
    fn add_culprits_of_fixes(&self, story: &mut Story) -> Result<()> {
        let mut all: Vec<Introduced> = Vec::new();
        for Cve { announcement, message, .. } in story.cves.iter().take(1) {
            all.extend(announcement.introduced.iter().map(|release| Introduced {
                version: release.version.clone(),
                ..Introduced::new(&release.commit, "", Confidence::High, Arc::clone(message))
            }));
        }
        for fix in story.fixes.iter().filter(|fix| fix.counts()) {
            let confidence = fix.link.map_or(Confidence::High, |(_, confidence)| confidence);
            let is_copy = |mail: &&Arc<Message>| mail.mail.is_backport();
            for patch in fix.posting.iter().chain(fix.shown_by.iter().filter(is_copy)).take(1) {
                let named = fixed_commits(&patch.mail).take(MAX_READ);
                all.extend(
                    named.map(|(id, title)| {
                        Introduced::new(id, title, confidence, Arc::clone(patch))
                    }),
                );
            }
        }
        all.into_iter().take(MAX_READ).try_for_each(|culprit| self.add_culprit(culprit, story))
    }

    fn add_culprit(&self, mut culprit: Introduced, story: &mut Story) -> Result<()> {
        // Words may take the fix for the culprit, but a fix is never its own.
        let fixes = story.fixes.iter().filter(|fix| fix.counts()).flat_map(|fix| &fix.commits);
        if fixes.into_iter().any(|id| is_same_commit(id, &culprit.commit)) {
            return Ok(());
        }
        let known =
            story.introduced_by.iter_mut().find(|it| is_same_commit(&it.commit, &culprit.commit));
        match known {
            Some(known) if known.title.is_empty() => known.title = culprit.title,
            Some(_) => {}
            None => {
                if let Resolved::Posted(postings) =
                    self.snapshot.resolve(&culprit.commit, self.budget)?
                {
                    culprit.posting = postings.first().map(|&doc| self.message(doc)).transpose()?;
                }
                story.introduced_by.push(culprit);
            }
        }
        Ok(())
    }
}

impl Introduced {
    fn new(commit: &str, title: &str, confidence: Confidence, said_in: Arc<Message>) -> Self {
        let (commit, title) = (commit.to_owned(), title.to_owned());
        Self { commit, title, version: None, confidence, said_in, posting: None }
    }
}

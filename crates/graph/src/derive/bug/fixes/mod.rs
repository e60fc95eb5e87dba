//! Finds the patches and commits that fix a reported bug.

mod inferred;
mod named;
mod people;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

pub(super) use self::inferred::MENDING;
use self::named::trials;
pub(super) use self::people::CREDIT_TIME;
use super::report::{MAX_LINKED, Report};
use crate::Confidence::{Low, Medium};
use crate::derive::context::{Context, Node};
use crate::facts::{Key, NO_TITLE, Title, title_of};
use crate::{
    Closing, Confidence, Culprit, DAY, Fix, FixSign, Relation, Reporter, Result, Sign, State,
    is_same_commit,
};

/// A fix may be waiting already when a bug is reported, but for no longer than this.
const HEAD_START: u32 = 45 * DAY;
/// No more fixes of one bug are kept.
const MAX_FIXES: usize = 64;

/// The fixes of the bug of `report`, the surest first. None of them is one of its `culprits`: a command
/// that names one as the fix is returned beside them.
pub(super) fn find(
    context: &Context<'_>,
    report: &Report,
    culprits: &[Culprit],
) -> Result<(Vec<Fix>, Option<Closing>)> {
    let ids = report.mails.iter().filter(|mail| !mail.is_bot || mail.reporter().is_some());
    let ids = ids.map(|mail| mail.id).chain(report.own_ids.iter().copied()).collect();
    let mut finder = Finder {
        context,
        report,
        culprits,
        ids,
        trials: trials(report),
        found: Vec::new(),
        amendment: None,
    };
    finder.by_links()?;
    finder.by_sayings()?;
    finder.by_thread()?;
    finder.by_credits()?;
    finder.by_likely_reporters()?;
    finder.by_trials()?;
    finder.by_culprits()?;
    finder.by_trees()?;
    finder.doubt_what_did_not_help();
    let amendment = finder.amendment.take();
    Ok((finder.merged(), amendment))
}

struct Finder<'a> {
    context: &'a Context<'a>,
    report: &'a Report,
    culprits: &'a [Culprit],
    /// Those of the report and of all mail about it.
    ids: HashSet<u64>,
    /// For each mail that another person has tried the proposal of, whether that helped.
    trials: HashMap<u64, bool>,
    /// Each with its title, and a date and key that order it.
    found: Vec<(Fix, Title, (u32, Option<klmcp_metadata::CiteKey>))>,
    /// The command that names a culprit as the fix.
    amendment: Option<Closing>,
}

impl Finder<'_> {
    fn is_by_robot(&self) -> bool {
        matches!(self.report.reporter, Reporter::Syzbot | Reporter::TestRobot)
    }

    fn is_culprit(&self, title: Title, commit: Option<&str>) -> bool {
        let is_it = |culprit: &Culprit| {
            (title != NO_TITLE && title == title_of(&culprit.title))
                || commit.is_some_and(|id| is_same_commit(id, &culprit.commit))
        };
        self.report.answered == Some(title) || self.culprits.iter().any(is_it)
    }

    /// Adds `patch`, which may also be a cover or a copy of a commit, for the reason in `mail`.
    fn add(
        &mut self,
        patch: &Node,
        mail: DocId,
        sign: FixSign,
        confidence: Confidence,
    ) -> Result<()> {
        // A report may show the commit that broke something, or how to catch the fault.
        if patch.doc == self.report.lead.doc && !patch.is_signed {
            return Ok(());
        }
        let mut fix = Fix { mail: Some(mail), ..Fix::new(sign, confidence) };
        let mut title = if patch.is_reply { NO_TITLE } else { patch.title };
        let copied =
            patch.mentions.iter().find(|it| matches!(it.relation, Relation::Backport { .. }));
        let noticed = patch.notice.iter().filter(|it| it.sign.confidence().is_some());
        let noticed = noticed.flat_map(|notice| &notice.entries).next();
        let verdict = self.context.tiers.graph.verdict(patch.doc)?;
        if let Some(mention) = copied.filter(|mention| mention.commit.is_some()) {
            (fix.commit, fix.title) = (mention.commit.clone(), Some(mention.subject.clone()));
            (title, fix.is_applied, fix.mail) = (mention.title, true, Some(patch.doc));
        } else if let Some(entry) = noticed {
            (fix.commit, fix.title) = (entry.commit.clone(), Some(entry.subject.clone()));
            (title, fix.is_applied, fix.mail) = (entry.title, true, Some(patch.doc));
        } else if let Some(verdict) = &verdict {
            let revisions = verdict.evidence.iter().filter(|it| it.sign == Sign::Revision);
            let latest = revisions.filter_map(|it| it.mail).next_back();
            let applied = verdict.applied_instead.filter(|_| verdict.state != State::Applied);
            fix.patch = applied.or(latest).or(Some(patch.doc));
            fix.is_applied = verdict.state == State::Applied || applied.is_some();
            // A fix that was turned down or withdrawn leaves the bug open.
            let is_refused = verdict.state == State::Rejected && !fix.is_applied;
            fix.confidence = if is_refused { Low } else { confidence };
            let overtaken = verdict.evidence.first().filter(|it| it.sign == Sign::Overtaken);
            if let Some(rival) = overtaken.and_then(|it| it.mail) {
                let rival = self.context.node(rival)?;
                self.add(&rival, patch.doc, FixSign::Overtakes, confidence.max(Medium))?;
            }
        } else {
            fix.patch = Some(patch.doc);
        }
        let known = verdict.as_ref().and_then(|it| it.commits.first()).or(fix.commit.as_ref());
        if !self.is_culprit(title, known.map(String::as_str)) {
            self.found.push((fix, title, (patch.row.date, Some(patch.row.key))));
        }
        Ok(())
    }

    /// The latest mails with `key`.
    fn latest(&self, key: Key) -> Result<Vec<Arc<Node>>> {
        let holders = self.context.holders(key)?;
        holders.iter().rev().take(MAX_LINKED).map(|&(_, doc)| self.context.node(doc)).collect()
    }

    /// A fix of the culprit that is older than the report was made for another symptom. If it has not
    /// helped the reporter either, then the culprit has brought in two bugs.
    fn doubt_what_did_not_help(&mut self) {
        let in_vain = self.report.mails.iter().filter(|it| self.trials.get(&it.id) == Some(&false));
        let in_vain: HashSet<DocId> = in_vain.map(|mail| mail.doc).collect();
        let proposed = self.found.iter().filter(|(fix, ..)| {
            fix.sign == FixSign::Named && fix.mail.is_some_and(|mail| in_vain.contains(&mail))
        });
        let proposed: Vec<(Fix, Title)> =
            proposed.take(MAX_FIXES).map(|(fix, title, _)| (fix.clone(), *title)).collect();
        for (tried, tried_title) in &proposed {
            let mut same: Vec<_> = (self.found.iter_mut())
                .filter(|(fix, ..)| fix.sign == FixSign::FixesCulprit)
                .filter(|(fix, title, _)| is_same((fix, *title), (tried, *tried_title)))
                .collect();
            if same.iter().any(|(.., (date, _))| *date < self.report.lead.row.date) {
                same.iter_mut().for_each(|(fix, ..)| fix.confidence = Low);
            }
        }
    }

    /// The fixes, with each one listed once.
    fn merged(mut self) -> Vec<Fix> {
        self.found.sort_by_key(|(fix, title, order)| (fix.confidence, fix.sign, *order, *title));
        let mut fixes: Vec<(Fix, Title)> = Vec::new();
        for (fix, title, _) in self.found {
            match fixes.iter().position(|known| is_same((&known.0, known.1), (&fix, title))) {
                Some(at) => fixes[at].0.absorb(fix),
                None if fixes.len() < MAX_FIXES => fixes.push((fix, title)),
                None => {}
            }
        }
        fixes.into_iter().map(|(fix, _)| fix).collect()
    }
}

/// Whether two fixes have the same title, posting or commit.
fn is_same((one, title): (&Fix, Title), (other, other_title): (&Fix, Title)) -> bool {
    let commits = one.commit.as_ref().zip(other.commit.as_ref());
    (title != NO_TITLE && title == other_title)
        || (one.patch.is_some() && one.patch == other.patch)
        || commits.is_some_and(|(one, other)| is_same_commit(one, other))
}

impl Fix {
    fn new(sign: FixSign, confidence: Confidence) -> Self {
        let (mail, patch, commit, commit_from, title, is_applied) = Default::default();
        Self { confidence, sign, mail, patch, commit, commit_from, title, is_applied }
    }

    /// Takes what a less sure link to the same fix knows of it.
    fn absorb(&mut self, other: Self) {
        if other.patch.is_some() && (self.patch.is_none() || (other.is_applied && !self.is_applied))
        {
            self.patch = other.patch;
        }
        if other.commit.is_some() && self.commit.is_none() {
            (self.commit, self.commit_from) = (other.commit, other.mail);
        }
        self.is_applied |= other.is_applied;
    }
}

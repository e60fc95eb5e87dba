//! Finds the patches and commits that fix a reported bug.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_trees::{CommitLookup, TreeCommit};

use super::report::{MAX_LINKED, Report};
use crate::derive::context::{Context, Node};
use crate::facts::{
    BugVerdict, Identity, Key, NO_TITLE, Named, Pointer, SENT_PERIOD, Saying, Title, title_of,
};
use crate::{
    Confidence, Culprit, DAY, Fix, FixSign, Relation, Reporter, Result, Sign, State, is_same_commit,
};
use Confidence::{High, Low, Medium};

/// A patch that only credits the reporter is sent no longer after the report than this.
pub(super) const CREDIT_TIME: u32 = 100 * DAY;
/// A fix may be waiting already when a bug is reported, but for no longer than this.
const HEAD_START: u32 = 45 * DAY;
/// A patch that only names the culprit is likely to be for another bug if it comes later than this.
const SOON: u32 = 60 * DAY;
/// What a fix may do to the culprit, the most telling first.
pub(super) const MENDING: [Relation; 3] = [Relation::Revert, Relation::Fix, Relation::Citation];
/// No more fixes of one bug are kept.
const MAX_FIXES: usize = 64;

/// The fixes of the bug of `report`, the surest first. None of them is one of its `culprits`.
pub(super) fn find(
    context: &Context<'_>,
    report: &Report,
    culprits: &[Culprit],
) -> Result<Vec<Fix>> {
    let ids = report.mails.iter().filter(|mail| !mail.is_bot || mail.reporter().is_some());
    let ids = ids.map(|mail| mail.id).chain(report.own_ids.iter().copied()).collect();
    let mut finder =
        Finder { context, report, culprits, ids, trials: trials(report), found: Vec::new() };
    finder.by_links()?;
    finder.by_sayings()?;
    finder.by_thread()?;
    finder.by_credits()?;
    finder.by_culprits()?;
    finder.by_trees()?;
    Ok(finder.merged())
}

/// For each mail whose answer by another person says so, whether what it proposes has helped.
fn trials(report: &Report) -> HashMap<u64, bool> {
    let senders: HashMap<u64, Identity> =
        report.mails.iter().map(|it| (it.id, it.sender)).collect();
    let trial = |mail: &Arc<Node>| {
        let parent =
            mail.parent.filter(|id| senders.get(id).is_some_and(|it| !it.is(mail.sender)))?;
        let says = |saying: Saying| mail.sayings().contains(&saying);
        let works = |it: &Saying| {
            matches!(it, Saying::Confirms | Saying::Closes(BugVerdict::PatchWorks, ..))
        };
        let helps = mail.has_tested || (mail.sayings().iter().any(works) && !says(Saying::Denies));
        (helps || (says(Saying::Denies) && report.is_by_reporter(mail))).then_some((parent, helps))
    };
    report.mails.iter().filter_map(trial).collect()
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
            // A fix that was turned down leaves the bug open.
            fix.confidence = if verdict.state == State::Rejected { Low } else { confidence };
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

    /// The patches that link to the report, to its ticket, or to a mail of its thread.
    fn by_links(&mut self) -> Result<()> {
        let posted: HashSet<u64> =
            self.report.mails.iter().filter(|it| it.is_submission()).map(|it| it.id).collect();
        for id in self.ids.clone() {
            for patch in self.latest(Key::Closes(id))? {
                let link = patch.bug.iter().flat_map(|bug| &bug.closes).find(|link| link.0 == id);
                let Some(&(_, sign, confidence)) = link else { continue };
                let confidence = if self.report.own_ids.contains(&id) {
                    confidence
                } else if posted.contains(&id) {
                    // It is a revision or the commit of that patch, or builds on it.
                    continue;
                } else {
                    // A long thread may come to be about another bug.
                    confidence.max(Medium)
                };
                self.add(&patch, patch.doc, sign, confidence)?;
            }
        }
        Ok(())
    }

    /// What commands and words name as the fix.
    fn by_sayings(&mut self) -> Result<()> {
        let sayings: Vec<(&Arc<Node>, &Saying)> = self.report.sayings().collect();
        let replaces = |sign: FixSign, (_, saying): &(&Arc<Node>, &Saying)| match saying {
            Saying::Fix(_, own, _) => *own == sign,
            Saying::Unfix => sign == FixSign::SyzFix,
            _ => false,
        };
        // A later command replaces an earlier one.
        let standing = [FixSign::SyzFix, FixSign::RegzbotFix]
            .map(|sign| sayings.iter().rposition(|saying| replaces(sign, saying)));
        for (at, &(mail, saying)) in sayings.iter().enumerate() {
            match saying {
                Saying::Fix(_, sign, _)
                    if *sign <= FixSign::RegzbotFix && !standing.contains(&Some(at)) => {}
                Saying::Fix(named, sign, confidence) => {
                    self.add_named(mail, named, *sign, *confidence)?
                }
                Saying::PointsTo(id, pointer) => self.add_linked(mail, *id, *pointer)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_named(
        &mut self,
        mail: &Node,
        named: &Named,
        sign: FixSign,
        confidence: Confidence,
    ) -> Result<()> {
        let stated = confidence;
        let confidence = if sign == FixSign::Named { self.as_tried(mail, stated) } else { stated };
        let mut fix = Fix {
            mail: Some(mail.doc),
            commit: named.commit.clone(),
            title: Some(named.subject.clone()).filter(|title| !title.is_empty()),
            // regzbot is also told of a fix that has only been posted.
            is_applied: named.commit.is_some() || sign == FixSign::SyzFix,
            ..Fix::new(sign, confidence)
        };
        if named.title != NO_TITLE {
            for patch in self.latest(Key::Title(named.title))?.iter().filter(|it| it.is_offer()) {
                let verdict = self.context.tiers.graph.verdict(patch.doc)?;
                let is_applied = verdict.is_some_and(|verdict| verdict.state == State::Applied);
                fix.patch =
                    Some(patch.doc).filter(|_| is_applied).or(fix.patch).or(Some(patch.doc));
                if is_applied {
                    fix.is_applied = true;
                    break;
                }
            }
            fix.is_applied |=
                fix.patch.is_none() && !self.context.holders(Key::Names(named.title))?.is_empty();
        }
        // A command may name the culprit, if that was amended in linux-next. The bug is gone then,
        // though nothing is its fix.
        if self.is_culprit(named.title, named.commit.as_deref()) {
            if sign > FixSign::RegzbotFix {
                return Ok(());
            }
            (fix.patch, fix.commit, fix.title) = (None, None, None);
        }
        self.found.push((fix, named.title, (mail.row.date, Some(mail.row.key))));
        Ok(())
    }

    /// How sure a fix is that `mail` proposes, given how sure its own words are and what those who
    /// tried it have answered.
    fn as_tried(&self, mail: &Node, stated: Confidence) -> Confidence {
        // syzbot's own bugs are closed by commands, and many patches are sent to it only to try them.
        match self.trials.get(&mail.id) {
            _ if self.report.reporter == Reporter::Syzbot => Low,
            Some(true) => Medium,
            Some(false) => Low,
            None => stated,
        }
    }

    /// `mail` links to the mail `id`.
    fn add_linked(&mut self, mail: &Node, id: u64, pointer: Pointer) -> Result<()> {
        let since = self.report.lead.row.date.saturating_sub(HEAD_START);
        let Some(patch) = self.latest(Key::Id(id))?.into_iter().next() else {
            let stated = if pointer == Pointer::PostedFix { Medium } else { Low };
            if self.as_tried(mail, stated) == Medium && !self.ids.contains(&id) {
                let fix = Fix { mail: Some(mail.doc), ..Fix::new(FixSign::Named, Medium) };
                self.found.push((fix, id, (mail.row.date, Some(mail.row.key))));
            }
            return Ok(());
        };
        let is_work = patch.is_submission() || patch.is_offer();
        if is_work && patch.row.date >= since && patch.row.thread != mail.row.thread {
            let stated = if pointer < Pointer::Aside { Medium } else { Low };
            self.add(&patch, mail.doc, FixSign::Named, self.as_tried(mail, stated))?;
        }
        Ok(())
    }

    /// The patches in its thread, and the diffs there that are said to help.
    fn by_thread(&mut self) -> Result<()> {
        let diffs = self.report.mails.iter().filter(|mail| mail.diff.is_some() && !mail.is_bot);
        for mail in diffs.filter(|mail| mail.notice.is_none()).rev().take(MAX_LINKED) {
            // A report may show the commit that broke something.
            let is_shown = mail.doc == self.report.lead.doc && !mail.is_signed;
            if !is_shown && (mail.is_offer() || self.trials.get(&mail.id) == Some(&true)) {
                self.add(mail, mail.doc, FixSign::Answers, self.as_tried(mail, Medium))?;
            }
        }
        Ok(())
    }

    /// Whether `patch` says that it closes only other reports.
    fn is_for_another(&self, patch: &Node) -> bool {
        let links = patch.bug.iter().flat_map(|bug| &bug.closes);
        let mut closed = links.filter(|link| link.1 <= FixSign::SyzbotId).peekable();
        closed.peek().is_some() && !closed.any(|link| self.ids.contains(&link.0))
    }

    /// What `patch` does to one of the culprits: it fixes, reverts or only cites it.
    fn relation_to_culprit<'p>(&self, patch: &'p Node) -> Option<&'p Relation> {
        let named =
            patch.mentions.iter().filter(|it| self.is_culprit(it.title, it.commit.as_deref()));
        let relations = named.map(|mention| &mention.relation).filter(|it| MENDING.contains(it));
        relations.min_by_key(|relation| MENDING.iter().position(|it| it == *relation))
    }

    /// Whether the sender or the author of `patch` has written in the report's thread.
    fn is_by_participant(&self, patch: &Node) -> bool {
        let mut people = self.report.mails.iter().take(MAX_LINKED).map(|mail| mail.sender);
        people.any(|person| person.is(patch.sender) || person.is(patch.author))
    }

    /// The patches that name the reporter. One who reports much may be thanked for another bug.
    fn by_credits(&mut self) -> Result<()> {
        let lead = &self.report.lead;
        if lead.reporter() != Some(Reporter::Person) || (lead.is_reply && lead.parent.is_some()) {
            return Ok(());
        }
        let (context, date) = (self.context, lead.stated_date);
        let of_reporter = |kind: fn(u32, u32) -> Key,
                           first: u32,
                           last: u32|
         -> Result<Vec<Arc<Node>>> {
            let mut mails: Vec<Arc<Node>> = Vec::new();
            for key in Key::of_person(kind, lead.sender, first / SENT_PERIOD..=last / SENT_PERIOD) {
                for &(_, doc) in context.holders(key)?.iter().take(MAX_LINKED) {
                    mails.push(context.node(doc)?);
                }
            }
            mails.retain(|mail| (first..=last).contains(&mail.stated_date));
            Ok(mails)
        };
        let (before, after) = (date.saturating_sub(CREDIT_TIME), date.saturating_add(CREDIT_TIME));
        let mut rivals = of_reporter(Key::ReportedBy, before, after)?;
        rivals.retain(|other| other.title != lead.title && other.row.thread != lead.row.thread);
        for patch in of_reporter(Key::Credits, date.saturating_sub(DAY), after)? {
            let fixes_culprit = self.relation_to_culprit(&patch).is_some();
            let is_rival = |other: &Arc<Node>| {
                patch
                    .stated_date
                    .checked_sub(other.stated_date)
                    .is_some_and(|gap| gap <= CREDIT_TIME)
            };
            let is_soon = patch.stated_date <= date.saturating_add(SOON / 2);
            let is_alike = patch.words.overlap(&lead.words).shared > 0;
            let is_only = !rivals.iter().any(is_rival);
            let is_plain = !self.is_for_another(&patch)
                && ((is_only && (is_soon || is_alike))
                    || (is_soon && self.is_by_participant(&patch)));
            if fixes_culprit || is_plain {
                self.add(&patch, patch.doc, FixSign::CreditsReporter, Medium)?;
            }
        }
        Ok(())
    }

    /// The patches that fix or revert a culprit. A commit may have brought in several bugs.
    fn by_culprits(&mut self) -> Result<()> {
        let date = self.report.lead.row.date;
        let latest =
            self.report.mails.last().map_or(date, |mail| mail.row.date).saturating_add(SOON);
        for culprit in self.culprits {
            let Some(key) = Key::commit(&culprit.commit) else { continue };
            let holders = self.context.holders(key)?;
            let start =
                holders.partition_point(|&((sent, _), _)| sent < date.saturating_sub(HEAD_START));
            for &(_, doc) in holders[start..].iter().take(MAX_LINKED) {
                let patch = self.context.node(doc)?;
                let relation =
                    self.relation_to_culprit(&patch).filter(|_| patch.is_offer() && !patch.is_bot);
                let is_near = (date.saturating_sub(7 * DAY)..=latest).contains(&patch.row.date);
                let is_involved = self.is_by_participant(&patch);
                let (sign, is_likely) = match relation {
                    Some(Relation::Revert) => (FixSign::RevertsCulprit, patch.row.date <= latest),
                    Some(Relation::Fix) => (
                        FixSign::FixesCulprit,
                        is_near || (is_involved && patch.row.date <= latest),
                    ),
                    Some(_) if is_near && is_involved => (FixSign::FixesCulprit, true),
                    _ => continue,
                };
                // A commit that the report only names counts if the fix comes from its thread.
                let is_likely = is_likely
                    && !self.is_by_robot()
                    && (culprit.confidence < Low
                        || is_involved
                        || patch.row.date.abs_diff(date) <= 14 * DAY);
                self.add(&patch, doc, sign, if is_likely { Medium } else { Low })?;
            }
        }
        Ok(())
    }

    /// The commits that link to the report, or fix or revert a culprit.
    fn by_trees(&mut self) -> Result<()> {
        let trees = self.context.tiers.trees;
        if trees.is_empty() {
            return Ok(());
        }
        let keys = self.report.lead.bug.as_ref().map_or(&[][..], |bug| &bug.commit_keys);
        let mut commits: Vec<(TreeCommit, FixSign, Confidence)> = Vec::new();
        for commit in trees.with_keys(keys, None)? {
            let has = |id: &u64| commit.links.iter().any(|link| stable_hash(link) == *id);
            if self.report.lead.tickets().iter().any(has) {
                commits.push((commit, FixSign::Closes, High));
            } else if self.report.own_ids.iter().any(has) {
                commits.push((commit, FixSign::Links, Medium));
            }
        }
        for Culprit { commit: id, confidence, .. } in self.culprits {
            let is_likely = *confidence == High && !self.is_by_robot();
            let reverts = trees.commits(&CommitLookup::Reverts(id.clone()))?.into_iter();
            commits.extend(
                reverts
                    .map(|it| (it, FixSign::RevertsCulprit, if is_likely { Medium } else { Low })),
            );
            let fixes =
                trees.commits(&CommitLookup::Fixes(id.clone()))?.into_iter().take(MAX_FIXES);
            commits.extend(fixes.map(|it| (it, FixSign::FixesCulprit, Low)));
        }
        commits.sort_by(|one, other| one.0.id.cmp(&other.0.id));
        for (commit, sign, confidence) in commits {
            let (id, title) = (commit.original().unwrap_or(&commit.id), title_of(&commit.subject));
            if !self.is_culprit(title, Some(id)) {
                let (commit, title_text) = (Some(id.to_owned()), Some(commit.subject.clone()));
                let fix = Fix {
                    commit,
                    title: title_text,
                    is_applied: true,
                    ..Fix::new(sign, confidence)
                };
                self.found.push((fix, title, (0, None)));
            }
        }
        Ok(())
    }

    /// One fix for all that have the same posting, title or commit.
    fn merged(mut self) -> Vec<Fix> {
        self.found.sort_by_key(|(fix, title, order)| (fix.confidence, fix.sign, *order, *title));
        let mut fixes: Vec<(Fix, Title)> = Vec::new();
        for (fix, title, _) in self.found {
            let is_same = |(known, known_title): &(Fix, Title)| {
                let commits = known.commit.as_ref().zip(fix.commit.as_ref());
                (title != NO_TITLE && title == *known_title)
                    || (fix.patch.is_some() && fix.patch == known.patch)
                    || commits.is_some_and(|(one, other)| is_same_commit(one, other))
            };
            match fixes.iter().position(is_same) {
                Some(at) => fixes[at].0.absorb(fix),
                None if fixes.len() < MAX_FIXES => fixes.push((fix, title)),
                None => {}
            }
        }
        fixes.into_iter().map(|(fix, _)| fix).collect()
    }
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

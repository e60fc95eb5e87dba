//! The fixes that follow from the reporter's name, from the culprit, or from a git tree.

use std::sync::Arc;

use klmcp_mail::stable_hash;
use klmcp_trees::{CommitLookup, TreeCommit};

use super::{Finder, HEAD_START, MAX_FIXES};
use crate::Confidence::{High, Low, Medium};
use crate::derive::bug::report::MAX_LINKED;
use crate::derive::context::Node;
use crate::facts::{Key, SENT_PERIOD, title_of};
use crate::{Confidence, Culprit, DAY, Fix, FixSign, Relation, Reporter, Result};

/// A patch that only credits the reporter is sent no longer after the report than this.
pub(in crate::derive::bug) const CREDIT_TIME: u32 = 100 * DAY;
/// A patch that only names the culprit is likely to be for another bug if it comes later than this.
const SOON: u32 = 60 * DAY;
/// What a fix may do to the culprit, the most telling first.
pub(in crate::derive::bug) const MENDING: [Relation; 3] =
    [Relation::Revert, Relation::Fix, Relation::Citation];

impl Finder<'_> {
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
    pub(super) fn by_credits(&mut self) -> Result<()> {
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
            // What was sent before the report thanks its writer for something else.
            let is_plain = patch.stated_date >= date
                && !self.is_for_another(&patch)
                && ((is_only && (is_soon || is_alike))
                    || (is_soon && self.is_by_participant(&patch)));
            if fixes_culprit || is_plain {
                self.add(&patch, patch.doc, FixSign::CreditsReporter, Medium)?;
            }
        }
        Ok(())
    }

    /// The patches that fix or revert a culprit. A commit may have brought in several bugs.
    pub(super) fn by_culprits(&mut self) -> Result<()> {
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
    pub(super) fn by_trees(&mut self) -> Result<()> {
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
}

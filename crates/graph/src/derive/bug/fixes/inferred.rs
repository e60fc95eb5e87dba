//! The fixes that follow from the culprit, or from a git tree.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_trees::{CommitLookup, TreeCommit};

use super::{Finder, HEAD_START, MAX_FIXES};
use crate::Confidence::{High, Low, Medium};
use crate::derive::bug::report::MAX_LINKED;
use crate::derive::context::Node;
use crate::facts::{Key, NO_TITLE, title_of};
use crate::{Confidence, Culprit, DAY, Fix, FixSign, Relation, Result, is_same_commit};

/// A patch that only names the culprit is likely to be for another bug if it comes later than this.
pub(super) const SOON: u32 = 60 * DAY;
/// What a fix may do to the culprit, the most telling first.
pub(in crate::derive::bug) const MENDING: [Relation; 3] =
    [Relation::Revert, Relation::Fix, Relation::Citation];

impl Finder<'_> {
    /// What `patch` does to one of the culprits: it fixes, reverts or only cites it.
    pub(super) fn relation_to_culprit<'p>(&self, patch: &'p Node) -> Option<&'p Relation> {
        let named =
            patch.mentions.iter().filter(|it| self.is_culprit(it.title, it.commit.as_deref()));
        let relations = named.map(|mention| &mention.relation).filter(|it| MENDING.contains(it));
        relations.min_by_key(|relation| MENDING.iter().position(|it| it == *relation))
    }

    /// Whether the sender or the author of `patch` has written in the report's thread.
    pub(super) fn is_by_participant(&self, patch: &Node) -> bool {
        let mut people = self.report.mails.iter().take(MAX_LINKED).map(|mail| mail.sender);
        people.any(|person| person.is(patch.sender) || person.is(patch.author))
    }

    /// The patches that fix or revert a culprit. A commit may have brought in several bugs.
    pub(super) fn by_culprits(&mut self) -> Result<()> {
        let date = self.report.lead.row.date;
        let latest =
            self.report.mails.last().map_or(date, |mail| mail.row.date).saturating_add(SOON);
        for culprit in self.culprits {
            for patch in self.naming(culprit)? {
                let mut mended = patch.bug.iter().flat_map(|bug| &bug.mends);
                let relation = if mended.any(|id| is_same_commit(id, &culprit.commit)) {
                    Some(&Relation::Fix)
                } else if patch.is_offer() && !patch.is_bot {
                    self.relation_to_culprit(&patch)
                } else {
                    continue;
                };
                let is_near = (date.saturating_sub(7 * DAY)..=latest).contains(&patch.row.date);
                let is_involved = self.is_by_participant(&patch);
                let (sign, is_likely) = match relation {
                    // To revert a sure culprit ends the bug, however late that is.
                    Some(Relation::Revert) => (
                        FixSign::RevertsCulprit,
                        patch.row.date <= latest || culprit.confidence == High,
                    ),
                    Some(Relation::Fix) => {
                        // What others had reported before is as likely to be another fault.
                        let is_for_others = patch.row.date < date
                            && culprit.confidence != High
                            && patch.bug.as_ref().is_some_and(|bug| !bug.credits.is_empty());
                        (FixSign::FixesCulprit, is_near && !is_for_others)
                    }
                    Some(_) if is_near && is_involved => (FixSign::FixesCulprit, true),
                    _ => continue,
                };
                // A commit that the report only names counts if the fix comes from its thread.
                let is_likely = is_likely
                    && !self.is_by_robot()
                    && (culprit.confidence < Low
                        || is_involved
                        || patch.row.date.abs_diff(date) <= 14 * DAY);
                self.add(&patch, patch.doc, sign, if is_likely { Medium } else { Low })?;
            }
        }
        Ok(())
    }

    /// Whether the bug's own mail has the id of `culprit`. Only then does new mail with that id lead
    /// to the report, so only then may the id be followed.
    fn is_named_by_id(&self, culprit: &Culprit) -> bool {
        let mut blamed = self.report.sayings().filter_map(|(_, saying)| saying.culprit());
        blamed.any(|named| named.commit.as_ref() == Some(&culprit.commit))
    }

    /// The mail that names `culprit`, from shortly before the report on. A report about a stable kernel
    /// has the id of a backport, so that only its title is the same as in the fix.
    fn naming(&self, culprit: &Culprit) -> Result<Vec<Arc<Node>>> {
        let since = self.report.lead.row.date.saturating_sub(HEAD_START);
        let title = Some(title_of(&culprit.title)).filter(|&title| title != NO_TITLE);
        let digits =
            Key::digits(&culprit.commit).filter(|_| self.is_named_by_id(culprit)).into_iter();
        let keys = digits.flat_map(|it| [Key::Commit(it), Key::Mends(it)]);
        let mut docs: Vec<DocId> = Vec::new();
        for key in keys.chain(title.map(Key::Names)) {
            let holders = self.context.holders(key)?;
            let start = holders.partition_point(|&((sent, _), _)| sent < since);
            docs.extend(holders[start..].iter().take(MAX_LINKED).map(|&(_, doc)| doc));
        }
        docs.sort_unstable();
        docs.dedup();
        docs.into_iter().map(|doc| self.context.node(doc)).collect()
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
        for Culprit { commit: id, confidence, .. } in
            self.culprits.iter().filter(|it| self.is_named_by_id(it))
        {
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

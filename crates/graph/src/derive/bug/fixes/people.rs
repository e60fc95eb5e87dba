//! The fixes that follow from who has reported the bug, or has tried things on it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Finder;
use super::inferred::SOON;
use crate::Confidence::{Low, Medium};
use crate::derive::bug::report::MAX_LINKED;
use crate::derive::context::Node;
use crate::facts::{Identity, Key};
use crate::{DAY, FixSign, Reporter, Result};

/// A patch that only credits the reporter is sent no longer after the report than this.
pub(in crate::derive::bug) const CREDIT_TIME: u32 = 100 * DAY;
/// A patch that is sent this near to a report or a trial is likely to be for that.
const PROMPTLY: u32 = 10 * DAY;
/// So many of the last trials in a thread are followed to the patches that name their senders.
const MAX_TRIALS: usize = 16;
/// A `Tested-by:` in a longer series is more likely to be for a feature than for a fix.
const MAX_TESTED_PATCHES: u32 = 3;

impl Finder<'_> {
    /// Whether `patch` says that it closes only other reports.
    fn is_for_another(&self, patch: &Node) -> bool {
        let links = patch.bug.iter().flat_map(|bug| &bug.closes);
        let mut closed = links.filter(|link| link.1 <= FixSign::SyzbotId).peekable();
        closed.peek().is_some() && !closed.any(|link| self.ids.contains(&link.0))
    }

    /// The mail within `dates` that has a key of the `kind` for `person`.
    fn of_person(
        &self,
        kind: fn(u32, u32) -> Key,
        person: Identity,
        dates: RangeInclusive<u32>,
    ) -> Result<Vec<Arc<Node>>> {
        let mut mails: Vec<Arc<Node>> = Vec::new();
        for key in Key::of_person(kind, person, Key::periods(&dates)) {
            for &(_, doc) in self.context.holders(key)?.iter().take(MAX_LINKED) {
                mails.push(self.context.node(doc)?);
            }
        }
        mails.retain(|mail| dates.contains(&mail.stated_date));
        Ok(mails)
    }

    /// The patches that name the reporter. One who reports much may be thanked for another bug.
    pub(super) fn by_credits(&mut self) -> Result<()> {
        let lead = &self.report.lead;
        if lead.reporter() != Some(Reporter::Person) || (lead.is_reply && lead.parent.is_some()) {
            return Ok(());
        }
        let (person, date) = (lead.sender, lead.stated_date);
        let (before, after) = (date.saturating_sub(CREDIT_TIME), date.saturating_add(CREDIT_TIME));
        let mut rivals = self.of_person(Key::ReportedBy, person, before..=after)?;
        rivals.retain(|other| other.title != lead.title && other.row.thread != lead.row.thread);
        let patches = self.of_person(Key::Credits, person, date.saturating_sub(DAY)..=after)?;
        for patch in patches.into_iter().filter(|patch| thanks_as_reporter(patch, person)) {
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
                // The reporter may have told another list of another bug.
                let is_tied = fixes_culprit
                    || patch.stated_date.abs_diff(date) <= PROMPTLY
                    || patch.has_topic_of(lead)
                    || self.is_by_participant(&patch);
                let confidence = if is_tied { Medium } else { Low };
                self.add(&patch, patch.doc, FixSign::CreditsReporter, confidence)?;
            }
        }
        Ok(())
    }

    /// If the report is absent, its sender is likely to have written or received the first reply. These
    /// are the patches by somebody in the thread that name one of the two as their reporter.
    pub(super) fn by_likely_reporters(&mut self) -> Result<()> {
        let report = self.report;
        let date = report.lead.stated_date;
        for person in report.lead.correspondents().filter(|_| report.stands_in) {
            for patch in self.of_person(Key::Credits, person, date..=date.saturating_add(SOON))? {
                if thanks_as_reporter(&patch, person) && self.is_for_this(&patch, person) {
                    self.add(&patch, patch.doc, FixSign::CreditsReporter, Medium)?;
                }
            }
        }
        Ok(())
    }

    /// Whether `patch`, which thanks `person`, comes out of the report's thread.
    fn is_for_this(&self, patch: &Node, person: Identity) -> bool {
        !patch.author.is(person) && self.is_by_participant(patch) && !self.is_for_another(patch)
    }

    /// The patches by somebody in the thread that thank another there, who has tried things on the bug.
    pub(super) fn by_trials(&mut self) -> Result<()> {
        let report = self.report;
        if report.reporter != Reporter::Person {
            return Ok(());
        }
        for trial in report.mails.iter().rev().filter(|it| it.has_tried()).take(MAX_TRIALS) {
            let (person, date) = (trial.sender, trial.stated_date);
            let first = date.saturating_sub(SOON / 2).max(report.lead.stated_date);
            for patch in self.of_person(Key::Credits, person, first..=date.saturating_add(SOON))? {
                let is_short = patch.total.unwrap_or(1) <= MAX_TESTED_PATCHES;
                if (is_short || thanks_as_reporter(&patch, person))
                    && self.is_for_this(&patch, person)
                {
                    // Those who help in many threads are thanked for one thing after another.
                    let is_prompt = patch.stated_date.abs_diff(date) <= PROMPTLY;
                    let confidence = if is_prompt { Medium } else { Low };
                    self.add(&patch, patch.doc, FixSign::CreditsTester, confidence)?;
                }
            }
        }
        Ok(())
    }
}

fn thanks_as_reporter(patch: &Node, person: Identity) -> bool {
    patch.bug.iter().flat_map(|bug| &bug.credits).any(|credited| credited.is(person))
}

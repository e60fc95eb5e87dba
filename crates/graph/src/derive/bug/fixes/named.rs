//! The fixes that a trailer, a command or the report's thread names.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Finder, HEAD_START};
use crate::Confidence::{Low, Medium};
use crate::derive::bug::report::{MAX_LINKED, Report};
use crate::derive::context::Node;
use crate::facts::{Identity, Key, NO_TITLE, Named, Pointer, Resolution, Saying};
use crate::{Closing, Confidence, Fix, FixSign, Reporter, Result, State};

/// For each mail whose answer by another person says so, whether what it proposes has helped.
pub(super) fn trials(report: &Report) -> HashMap<u64, bool> {
    let senders: HashMap<u64, Identity> =
        report.mails.iter().map(|it| (it.id, it.sender)).collect();
    let trial = |mail: &Arc<Node>| {
        let parent =
            mail.parent.filter(|id| senders.get(id).is_some_and(|it| !it.is(mail.sender)))?;
        let says = |saying: Saying| mail.sayings().contains(&saying);
        let works = |it: &Saying| {
            matches!(it, Saying::Confirms | Saying::Closes(Resolution::PatchWorks, ..))
        };
        let helps = mail.has_tested || (mail.sayings().iter().any(works) && !says(Saying::Denies));
        let may_be_reporter = report.is_by_reporter(mail) || report.stands_in;
        (helps || (says(Saying::Denies) && may_be_reporter)).then_some((parent, helps))
    };
    report.mails.iter().filter_map(trial).collect()
}

impl Finder<'_> {
    /// The patches that link to the report, to its ticket, or to a mail of its thread.
    pub(super) fn by_links(&mut self) -> Result<()> {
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
    pub(super) fn by_sayings(&mut self) -> Result<()> {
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
        // If the mail also blames a commit, what has helped is as likely to be a revert of that.
        let is_aside =
            stated == Low && mail.sayings().iter().any(|it| matches!(it, Saying::Culprit(..)));
        let is_proposal = sign == FixSign::Named && !is_aside;
        let confidence = if is_proposal { self.as_tried(mail, stated) } else { stated };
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
        if self.is_culprit(named.title, named.commit.as_deref()) {
            // A command may name the culprit, if that was amended in linux-next. The bug is gone then,
            // though nothing is its fix.
            if sign <= FixSign::RegzbotFix {
                let quote = named.commit.clone().filter(|_| named.subject.is_empty());
                let quote = quote.unwrap_or_else(|| named.subject.clone());
                self.amendment = Some(Closing { mail: mail.doc, quote, original: None });
            }
            return Ok(());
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
    pub(super) fn by_thread(&mut self) -> Result<()> {
        let diffs = self.report.mails.iter().filter(|mail| mail.diff.is_some() && !mail.is_bot);
        for mail in diffs.filter(|mail| mail.notice.is_none()).rev().take(MAX_LINKED) {
            if mail.is_offer() || self.trials.get(&mail.id) == Some(&true) {
                self.add(mail, mail.doc, FixSign::Answers, self.as_tried(mail, Medium))?;
            }
        }
        Ok(())
    }
}

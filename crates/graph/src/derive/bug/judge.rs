//! From a report, its discussion and its fixes to the state of its bug.

use super::fixes;
use super::report::Report;
use crate::derive::context::{Context, Node};
use crate::facts::{Resolution, Saying, Verb};
use crate::{
    Bug, BugState, Closing, Confidence, Culprit, Fix, FixSign, Reporter, Result, is_same_commit,
};

/// No more are kept.
const MAX_CULPRITS: usize = 8;
const MAX_OTHER_REPORTS: usize = 16;

pub(super) fn bug(context: &Context<'_>, report: &Report) -> Result<Bug> {
    let culprits = culprits(report);
    let (mut fixes, amendment) = fixes::find(context, report, &culprits)?;
    let amended = amendment.map(|command| (Some(BugState::Fixed), Confidence::High, command));
    let closed = amended.or_else(|| last_closing(report));
    let by_closing = closed.iter().filter_map(|&(state, confidence, _)| Some((state?, confidence)));
    // What was said of this very bug outweighs a fix that is only inferred.
    let is_overruled = |fix: &Fix| {
        by_closing.clone().any(|(state, confidence)| match report.reporter {
            Reporter::Syzbot => state != BugState::Fixed && confidence < fix.confidence,
            _ => {
                state == BugState::Invalid
                    && [FixSign::CreditsReporter, FixSign::FixesCulprit].contains(&fix.sign)
            }
        })
    };
    for fix in fixes.iter_mut().filter(|fix| is_overruled(fix)) {
        fix.confidence = Confidence::Low;
    }
    let by_fixes = fixes.iter().filter(|fix| fix.confidence < Confidence::Low).map(|fix| {
        (if fix.is_applied { BugState::Fixed } else { BugState::FixPosted }, fix.confidence)
    });
    let decided = by_fixes.chain(by_closing).min();
    let has_reproducer = |mail: &&std::sync::Arc<Node>| {
        // A robot's mail without a ticket is about a patch in the thread, and not about this bug.
        let is_own = mail.doc == report.lead.doc
            || if mail.is_bot { !mail.tickets().is_empty() } else { mail.diff.is_none() };
        is_own && mail.bug.as_ref().is_some_and(|bug| bug.has_reproducer)
    };
    let others = report.mails.iter().filter(|mail| {
        mail.doc != report.lead.doc
            && mail.parent.is_none()
            && !mail.is_reply
            && mail.reporter().is_some()
    });
    Ok(Bug {
        state: decided.map_or(BugState::Open, |(state, _)| state),
        confidence: decided.map(|(_, confidence)| confidence),
        reporter: report.reporter,
        other_reports: others.map(|mail| mail.doc).take(MAX_OTHER_REPORTS).collect(),
        reproducer: report.mails.iter().find(has_reproducer).map(|mail| mail.doc),
        closing: closed.map(|(.., closing)| closing),
        fixes,
        culprits,
    })
}

/// Each commit once. Of equally sure ones the latest comes first, since a bisection is often redone.
fn culprits(report: &Report) -> Vec<Culprit> {
    let mut named: Vec<Culprit> = Vec::new();
    for (mail, saying) in report.sayings() {
        let Saying::Culprit(commit, confidence) = saying else { continue };
        let Some(id) = commit.commit.clone() else { continue };
        let title = commit.subject.clone();
        named.push(Culprit { confidence: *confidence, commit: id, title, mail: mail.doc });
    }
    named.reverse();
    named.sort_by_key(|culprit| culprit.confidence);
    let mut culprits: Vec<Culprit> = Vec::new();
    for culprit in named {
        match culprits.iter().position(|known| is_same_commit(&known.commit, &culprit.commit)) {
            // regzbot's command has no title, which another mail gives.
            Some(at) if culprits[at].title.is_empty() && !culprit.title.is_empty() => {
                culprits[at] = Culprit { confidence: culprits[at].confidence, ..culprit };
            }
            None if culprits.len() < MAX_CULPRITS => culprits.push(culprit),
            _ => {}
        }
    }
    culprits
}

/// What has closed the bug without naming a fix, and the state that this gives it, if any.
fn last_closing(report: &Report) -> Option<(Option<BugState>, Confidence, Closing)> {
    let last_word = report.mails.iter().rfind(|mail| report.is_by_reporter(mail)).map(|it| it.doc);
    let is_by_people = matches!(report.reporter, Reporter::Person | Reporter::Bugzilla);
    let mut all: Vec<(Option<BugState>, Confidence, Closing)> = Vec::new();
    for (mail, saying) in report.sayings() {
        let (resolution, confidence, quote) = match saying {
            Saying::Closes(resolution, confidence, quote) => (*resolution, *confidence, quote),
            Saying::Reopens => {
                all.clear();
                continue;
            }
            _ => continue,
        };
        // syzbot's bugs are closed by commands, and a report does not close itself.
        let is_own = mail.doc == report.lead.doc && !report.stands_in();
        if confidence > Confidence::High && (report.reporter == Reporter::Syzbot || is_own) {
            continue;
        }
        let (state, original) = match resolution {
            Resolution::Fixed => (Some(BugState::Fixed), None),
            Resolution::Duplicate(original) => (Some(BugState::Duplicate), original),
            Resolution::Invalid => (Some(BugState::Invalid), None),
            Resolution::Withdrawn
                if last_word == Some(mail.doc) && report.lead.tickets().is_empty() =>
            {
                (Some(BugState::Invalid), None)
            }
            Resolution::PatchWorks if report.is_by_reporter(mail) => {
                (Some(BugState::FixPosted), None)
            }
            Resolution::Withdrawn | Resolution::PatchWorks => continue,
            Resolution::GivenUp => (None, None),
        };
        all.push((state, confidence, Closing { mail: mail.doc, quote: quote.clone(), original }));
    }
    // "Applied to my fixes branch" closes a bug though the patch went elsewhere.
    for mail in report.mails.iter().filter(|mail| is_by_people && !report.is_by_reporter(mail)) {
        let is_taken = |it: &&crate::facts::Statement| {
            it.verb == Verb::Applied && (it.names_tree || !it.has_subject) && !mail.has_tested
        };
        if let Some(statement) =
            mail.statements.iter().find(is_taken).filter(|_| mail.title == report.lead.title)
        {
            let closing =
                Closing { mail: mail.doc, quote: statement.sentence.clone(), original: None };
            all.push((Some(BugState::Fixed), Confidence::Medium, closing));
        }
    }
    // The last command stands. Without one, the words that say most do.
    let command =
        all.iter().rposition(|&(state, sure, _)| sure == Confidence::High && state.is_some());
    let words = || (0..all.len()).rev().min_by_key(|&at| all[at].0.unwrap_or(BugState::Open));
    command.or_else(words).map(|at| all.swap_remove(at))
}

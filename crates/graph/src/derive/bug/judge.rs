//! From a report, its discussion and its fixes to the state of its bug.

use super::report::Report;
use super::{culprits, fixes};
use crate::derive::context::{Context, Node};
use crate::facts::{Resolution, Saying, Verb};
use crate::{Bug, BugState, Closing, Confidence, Fix, Reporter, Result};

/// No more are kept.
const MAX_OTHER_REPORTS: usize = 16;
/// A person's "not a bug" counts only in so many of the last mails of a thread.
const LAST_MAILS: usize = 4;

pub(super) fn bug(context: &Context<'_>, report: &Report) -> Result<Bug> {
    let culprits = culprits::find(context, report)?;
    let (mut fixes, amendment) = fixes::find(context, report, &culprits)?;
    let amended = amendment.map(|command| (Some(BugState::Fixed), Confidence::High, command));
    let closed = amended.or_else(|| last_closing(report));
    let by_closing = closed.iter().filter_map(|&(state, confidence, _)| Some((state?, confidence)));
    // What was said of this very bug outweighs a fix that is only inferred.
    let is_overruled = |fix: &Fix| {
        by_closing.clone().any(|(state, confidence)| match report.reporter {
            Reporter::Syzbot => state != BugState::Fixed && confidence < fix.confidence,
            _ => state == BugState::Invalid && fix.sign.is_circumstantial(),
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

/// What has closed the bug without naming a fix, and the state that this gives it, if any.
fn last_closing(report: &Report) -> Option<(Option<BugState>, Confidence, Closing)> {
    let last_word = report.mails.iter().rfind(|mail| report.is_by_reporter(mail)).map(|it| it.doc);
    let denials = report.sayings().filter(|&(_, saying)| *saying == Saying::Denies);
    let last_denial = denials.filter(|(mail, _)| report.is_by_reporter(mail)).last();
    let has_lasted = |mail: &Node| last_denial.is_none_or(|(it, _)| it.order() <= mail.order());
    let is_near_end =
        |mail: &Node| report.mails.iter().rev().take(LAST_MAILS).any(|it| it.doc == mail.doc);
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
        let is_own = mail.doc == report.lead.doc && !report.stands_in;
        if confidence > Confidence::High && (report.reporter == Reporter::Syzbot || is_own) {
            continue;
        }
        let (state, original) = match resolution {
            // Words that it is fixed yield to a reporter who still has it. A command does not.
            Resolution::Fixed if confidence > Confidence::High && !has_lasted(mail) => continue,
            Resolution::Fixed => (Some(BugState::Fixed), None),
            Resolution::Mended if report.is_answered_by(mail) && has_lasted(mail) => {
                (Some(BugState::Fixed), None)
            }
            Resolution::FixSent => (Some(BugState::FixPosted), None),
            Resolution::Duplicate(original) => (Some(BugState::Duplicate), original),
            // One opinion does not settle what the thread goes on to discuss.
            Resolution::Invalid if confidence > Confidence::High && !is_near_end(mail) => continue,
            Resolution::Invalid => (Some(BugState::Invalid), None),
            Resolution::Withdrawn
                if last_word == Some(mail.doc) && report.lead.tickets().is_empty() =>
            {
                (Some(BugState::Invalid), None)
            }
            // Nobody knows who has sent a report that is absent.
            Resolution::PatchWorks if report.is_by_reporter(mail) || report.stands_in => {
                (Some(BugState::FixPosted), None)
            }
            Resolution::Mended | Resolution::Withdrawn | Resolution::PatchWorks => continue,
            Resolution::GivenUp => (None, None),
        };
        all.push((state, confidence, Closing { mail: mail.doc, quote: quote.clone(), original }));
    }
    // "Applied to my fixes branch" closes a bug though the patch went elsewhere.
    for mail in report.mails.iter().filter(|mail| is_by_people && !report.is_by_reporter(mail)) {
        let is_taken = |it: &&crate::facts::Statement| {
            it.verb == Verb::Applied && (it.names_tree || it.is_curt()) && !mail.has_tested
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

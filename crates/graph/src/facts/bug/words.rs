//! What people say of a bug in their own words: which commit brought it in, and what became of it.

use std::cell::LazyCell;

use klmcp_mail::{Mail, stable_hash};

use super::{MAX_SAYINGS, Pointer, Resolution, Saying, commits, outcomes};
use crate::facts::Facts;
use crate::facts::pattern::Pattern;
use crate::{Confidence, Reporter};

static CALLS_IT_FIX: Pattern = Pattern::new(r"\b(fix(es|ed)?|revert|resolved?)\b|#regzbot monitor");
static WAS_FIXED: Pattern =
    Pattern::new(r"\b(already|been|patch|commit)\s+fixe[ds]\b|\bfixed(\s+\w+)?\s+already\b");
/// What says so plainly enough to trust a link to mail that the archive lacks.
static POSTED: Pattern = Pattern::new(
    r"\b(sent|posted|submitted)( \w+){0,3} (fix|patch|revert)|\b(fix|patch|revert)( \w+){0,3} (sent|posted|submitted)|
    \bfix (is|is out|should be|can be found) (here|in|at)|\bfixed( already)? (by|in|here)\W*(http|\[\d)",
);

/// A reply with no more words than this, and a link, says "see there".
const MAX_POINTER_BYTES: usize = 300;
/// Quotes are read in so many of a reply's first lines.
const MAX_QUOTING_LINES: usize = 200;

/// What `mail` says, which is a reply or has the form of a report by `reporter`.
pub(super) fn read(
    mail: &Mail,
    facts: &Facts,
    reporter: Option<Reporter>,
) -> impl Iterator<Item = Saying> {
    let is_written = !facts.is_bot || reporter == Some(Reporter::Bugzilla);
    let runs = move || mail.own_runs().map(|(_, run)| run).filter(move |_| is_written);
    // Bugzilla puts no `Re:` before the later comments of a ticket.
    let is_comment = facts.is_bot && reporter == Some(Reporter::Bugzilla) && facts.parent.is_some();
    let is_opening = !facts.is_reply && reporter.is_some() && !is_comment;
    let subject = is_opening.then_some(mail.subject.title.as_str()).filter(|_| is_written);
    let in_subject = subject.into_iter().flat_map(commits::in_subject);
    let links = if is_written && !is_opening { mail.linked_ids() } else { Vec::new() };
    let pointer = if links.is_empty() { Pointer::Aside } else { pointer(mail) };
    let links = links.into_iter().take(MAX_SAYINGS / 4);
    let answers_person = facts.is_reply && reporter == Some(Reporter::Person);
    // "It was fixed already, sorry for the noise" takes back the mail, and not the bug.
    let was_fixed = LazyCell::new(move || runs().any(|run| WAS_FIXED.is_in(run)));
    let holds = move |saying: &Saying| {
        !matches!(saying, Saying::Closes(Resolution::Withdrawn, ..)) || !*was_fixed
    };
    let outcomes = runs().filter(move |_| !is_opening).flat_map(outcomes::read).filter(holds);
    (commits::by_test_robot(mail).filter(|_| facts.is_bot).into_iter())
        .chain(links.map(move |id| Saying::PointsTo(stable_hash(id), pointer)))
        .chain(outcomes.take(MAX_SAYINGS / 4))
        .chain(in_subject.map(|named| Saying::Culprit(named, Confidence::Medium)))
        .chain(runs().flat_map(move |run| commits::read(run, is_opening)))
        .chain(answers_person.then(|| quoted_culprits(mail)).into_iter().flatten())
}

/// The culprits in what a reply has kept of the report: its subject, and the quoted lines.
fn quoted_culprits(reply: &Mail) -> Vec<Saying> {
    // A line of its own parts two quotes, as an empty line would.
    let lines = reply.text.lines().take(MAX_QUOTING_LINES);
    let lines =
        lines.map(|line| line.strip_prefix('>').unwrap_or_default().trim_start_matches(['>', ' ']));
    let quoted: String = lines.collect::<Vec<&str>>().join("\n");
    // What follows the first is most often the log of the bisection.
    let in_text = commits::read(&quoted, true).find_map(|saying| match saying {
        Saying::Culprit(named, confidence) if confidence < Confidence::Low => {
            Some(Saying::QuotedCulprit(named, confidence))
        }
        _ => None,
    });
    let in_subject = commits::in_subject(&reply.subject.title);
    let in_subject = in_subject.map(|named| Saying::QuotedCulprit(named, Confidence::Medium));
    in_text.into_iter().chain(in_subject).collect()
}

/// What a reply means by its links.
fn pointer(mail: &Mail) -> Pointer {
    let runs = || mail.own_runs().map(|(_, run)| run);
    if runs().any(|run| POSTED.is_in(run)) {
        Pointer::PostedFix
    } else if runs().any(|run| CALLS_IT_FIX.is_in(run))
        || runs().map(str::len).sum::<usize>() <= MAX_POINTER_BYTES
    {
        Pointer::Fix
    } else {
        Pointer::Aside
    }
}

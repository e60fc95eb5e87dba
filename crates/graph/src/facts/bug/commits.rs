//! Tells the commit that brought a bug in from the one that fixed it.
//!
//! A commit's id means what the nearest telling word before it says, in the same sentence. Failing
//! that, the words right after it decide.

use std::ops::Range;

use klmcp_mail::Mail;

use super::outcomes::{DOUBT, GONE};
use super::{Named, Saying};
use crate::facts::pattern::Pattern;
use crate::facts::spoken::sentences;
use crate::facts::{clipped, object_id};
use crate::{Confidence, FixSign};

/// A kernel address has 16 digits, so that length does not count.
static COMMIT: Pattern = Pattern::new(r"\b([0-9a-f]{40}|[0-9a-f]{7,15})\b");
/// What shows that digits are a commit's id, where no word says what it has done.
static CALLED_COMMIT: Pattern =
    Pattern::new(r"\b(commit|change|patch)( \w+){0,3}\W*$|(commit/\S*id=|/c/|/linus/)$");
static FIX_BEFORE: Pattern = Pattern::new(
    r"\b((fixed|resolved|solved|addressed|corrected)( \w+){0,3} (by|in|with|via)|
    fix\W? (is|was|for \w+ is|went|landed|made it)|bisect(ed|ing)? the fix|
    fix(ed)? (here|upstream|commit)|reverted( \w+){0,2} (in|by|with|as)|
    (landed|merged|queued|applied)( [\w/-]+){0,4} as|cherry.?pick(ing|ed)?|the fix:?\s*$|
    \w*\d will (contain|have|include))",
);
static FIX_AFTER: Pattern = Pattern::new(
    r"^\W*((which|that|it|this|commit|should|will|would|has|have|seems to|already|also) ){0,3}
    (fix(es|ed)?|resolve[sd]?|solve[sd]?) (it|this|that|the|my|your)\b",
);
static BISECTED: Pattern = Pattern::new(r"\bbisect|first bad commit");
const FAILED_BISECTION: &str = "first bad commit could be any of";
static CULPRIT_BEFORE: Pattern = Pattern::new(
    r"\b(bisect\w*|first bad commit|culprit|offending|guilty|blame|caused by|introduced|broken? (by|in|with|it|this|that|things)|
    regress\w*|revert(s|ing|ed)?( of)?|since|after|due to|started|(tracked|narrowed)( \w+)? down|triggered by|
    bad commit)\b|\bfixes:",
);
static CULPRIT_AFTER: Pattern = Pattern::new(
    r"^\W*((which|that|it|this|commit|has|have|seems to|appears to|is|the) ){0,3}(first bad commit|culprit|
    bro(ke|ken)|breaks?|caus(es?|ed|ing)|introduce[sd]?|regress|trigger|from \w+ \d+, \d+)",
);
static NEITHER_BEFORE: Pattern = Pattern::new(
    r"\b(good|head|base|based on|top of|tested on|start|before|up to|parent|skip|bisect bad|bisect start|merge)\b|
    \bbad:",
);
/// A fix that is spoken of before a colon or a link is the commit that follows, unless that is what
/// the fix is for.
static A_FIX: Pattern =
    Pattern::new(r"\b((the|an?|this|my) (\w+ )?(fix|fixes|revert)|to fix (this|it|that))\b");
static POINTS: Pattern = Pattern::new(r"(:( commit)?|http\S*)$");
static FOR_COMMIT: Pattern =
    Pattern::new(r"\b(for|to) (this |the )?(following )?(commit|patch|change|http)");
static YET_TO_COME: Pattern = Pattern::new(r"\b(will|needs?|should|please|want)\b|('|’)ll\b");
/// A commit that was tried is the fix if the bug is gone then, and the culprit if it came with it.
static TRIED: Pattern = Pattern::new(r"\b(appl(ying|ied)|backport(ing|ed))( commit)?$");
static UNDONE: Pattern = Pattern::new(r"revert|\b(remov|drop|without)");

/// How far from an id the words that explain it may be.
const WINDOW_BYTES: usize = 240;
/// So many ids of one run of text are looked at. A log can have thousands.
const MAX_IDS: usize = 256;

/// What a `run` of text makes of each commit in it, in a reply or in the report that `is_opening`.
pub(super) fn read(run: &str, is_opening: bool) -> impl Iterator<Item = Saying> {
    // A bisection that has failed lists many commits, and blames none.
    let run = run.split(FAILED_BISECTION).next().unwrap_or_default();
    COMMIT.find_all(run).take(MAX_IDS).filter_map(move |id| of_commit(run, id, is_opening))
}

/// The commits that a report's subject blames: by their ids, or by a title in quotation marks.
pub(super) fn in_subject(subject: &str) -> impl Iterator<Item = Named> {
    let ids = COMMIT.find_all(subject).filter_map(|id| {
        let commit = commit_at(subject, id.clone())?;
        Some(Named::new(Some(commit), title_at(&subject[id.end..]).0))
    });
    let quoted = subject.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
    let title = quoted.map(|(title, _)| title).filter(|title| title.contains(": "));
    let has_id = COMMIT.find_all(subject).any(|id| commit_at(subject, id).is_some());
    ids.chain(title.filter(|_| !has_id).map(|title| Named::new(None, title)))
}

/// The digits at `id`, unless they are a plain number, a word such as `deadbeef`, or a part of a
/// Message-ID. `git format-patch` starts those with the id of a commit in the author's own tree.
fn commit_at(text: &str, id: Range<usize>) -> Option<String> {
    let after: &str = &text[id.end..text.floor_char_boundary(id.end + WINDOW_BYTES)];
    let rest_of_word: &str = after.split(char::is_whitespace).next()?;
    if rest_of_word.contains('@') || rest_of_word.contains("%40") {
        return None;
    }
    object_id(&text[id])
        .filter(|id| id.contains(char::is_alphabetic) && id.contains(char::is_numeric))
}

/// The test robot has a line `commit: ID [3/7] TITLE`, or `commit: ID ("TITLE")`.
pub(super) fn by_test_robot(mail: &Mail) -> Option<Saying> {
    let mut lines = mail.own_runs().filter(|_| !mail.is_reply()).flat_map(|(_, run)| run.lines());
    let (id, title) = lines.find_map(|line| line.strip_prefix("commit: "))?.split_once(' ')?;
    let title = title.strip_prefix("(\"").map_or(title, |rest| rest.trim_end_matches("\")"));
    Some(Saying::Culprit(Named::new(Some(object_id(id)?), title), Confidence::High))
}

/// What the text around the commit at `id` makes of it, in a reply or in the report that `is_opening`.
fn of_commit(run: &str, id: Range<usize>, is_opening: bool) -> Option<Saying> {
    // A register dump is full of words of eight digits.
    let is_short = id.len() <= 8 && !run[id.end..].starts_with(" (\"");
    let has_word = || ["ommit ", "with: "].iter().any(|word| run[..id.start].ends_with(word));
    let commit = commit_at(run, id.clone()).filter(|_| !is_short || has_word())?;
    let before = clipped(sentence_before(run, id.start));
    let rest = &run[id.end..run.floor_char_boundary(id.end + 2 * WINDOW_BYTES)];
    let (title, rest) = title_at(rest);
    let after =
        clipped(rest.split("\n\n").find(|text| !text.trim().is_empty()).unwrap_or_default());
    let after = sentences(&after).next().unwrap_or_default();
    let last = |pattern: &Pattern| pattern.find_all(&before).last().map(|found| found.end);
    let (fix, culprit, neither) = (last(&FIX_BEFORE), last(&CULPRIT_BEFORE), last(&NEITHER_BEFORE));
    let is_pointed_at = !is_opening && POINTS.is_in(&before) && !CULPRIT_AFTER.is_in(after);
    let is_presented = |&end: &usize| {
        is_pointed_at && !YET_TO_COME.is_in(&before[..end]) && !FOR_COMMIT.is_in(&before[end..])
    };
    let fix = fix.max(last(&A_FIX).filter(is_presented));
    let has_helped = TRIED.is_in(&before)
        && GONE.is_in(after)
        && !(UNDONE.is_in(&before) || UNDONE.is_in(after));
    let is_fix = match fix.max(culprit) {
        _ if after.starts_with("is the first bad commit") => false,
        _ if has_helped => true,
        cue @ Some(_) if cue > neither => cue == fix,
        _ if FIX_AFTER.is_in(after) => true,
        _ if CULPRIT_AFTER.is_in(after) => false,
        // A commit that is only named is a suspect in a report, and something to try in a reply.
        None if neither.is_none() && (!title.is_empty() || CALLED_COMMIT.is_in(&before)) => {
            let named = Named::new(Some(commit), title);
            return Some(if is_opening {
                Saying::Culprit(named, Confidence::Low)
            } else {
                Saying::Fix(named, FixSign::Named, Confidence::Low)
            });
        }
        _ => return None,
    };
    let named = Named::new(Some(commit), title);
    Some(if is_fix {
        let is_unsure = DOUBT.is_in(&before) || (DOUBT.is_in(after) && !has_helped);
        Saying::Fix(
            named,
            FixSign::Named,
            if is_unsure { Confidence::Low } else { Confidence::Medium },
        )
    } else {
        let is_bisected = BISECTED.is_in(&before) || BISECTED.is_in(after);
        Saying::Culprit(named, if is_bisected { Confidence::High } else { Confidence::Medium })
    })
}

/// The start of the sentence that goes on at `end`. A commit is often set apart in a paragraph of
/// its own, so one that opens a paragraph belongs to the sentence before.
fn sentence_before(run: &str, end: usize) -> &str {
    let window = &run[run.ceil_char_boundary(end.saturating_sub(WINDOW_BYTES))..end];
    let (earlier, paragraph) = window.rsplit_once("\n\n").unwrap_or(("", window));
    let is_bare = |word: &str| {
        word.starts_with("http") || word.trim_matches(':').eq_ignore_ascii_case("commit")
    };
    let is_set_apart =
        paragraph.split_whitespace().all(is_bare) && !earlier.trim_end().ends_with(['.', '!']);
    let text = match earlier.trim_end().rsplit_once("\n\n") {
        _ if !is_set_apart => paragraph,
        Some((skipped, _)) => &window[skipped.len()..],
        None => window,
    };
    let mut ends = text.match_indices(['.', '!']).map(|(at, _)| at + 1);
    &text[ends.rfind(|&at| text[at..].starts_with(char::is_whitespace)).unwrap_or(0)..]
}

/// The title that follows an id as ` ("TITLE")` or as `git bisect` logs it, and the text after that.
fn title_at(rest: &str) -> (&str, &str) {
    let quoted = || rest.trim_start().strip_prefix("(\"")?.split_once("\")");
    let logged = || rest.strip_prefix("] ")?.split_once('\n');
    quoted().or_else(logged).unwrap_or(("", rest))
}

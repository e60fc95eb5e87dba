//! What people say of a bug in their own words: which commit brought it in, and what fixed it.
//!
//! A commit's id means what the nearest telling word before it says, in the same sentence. Failing
//! that, the words right after it decide.

use std::ops::Range;

use klmcp_mail::{Mail, stable_hash};

use super::{MAX_SAYINGS, Named, Pointer, Resolution, Saying};
use crate::facts::pattern::Pattern;
use crate::facts::spoken::sentences;
use crate::facts::{Facts, clipped, object_id};
use crate::{Confidence, FixSign, Reporter};

/// A kernel address has 16 digits, so that length does not count.
static COMMIT: Pattern = Pattern::new(r"\b([0-9a-f]{40}|[0-9a-f]{7,15})\b");
/// What shows that digits are a commit's id, where no word says what it has done.
static CALLED_COMMIT: Pattern =
    Pattern::new(r"\b(commit|change|patch)( \w+){0,3}\W*$|(commit/\S*id=|/c/|/linus/)$");
static FIX_BEFORE: Pattern = Pattern::new(
    r"\b((fixed|resolved|solved|addressed|corrected)( \w+){0,3} (by|in|with|via)|
    fix\W? (is|was|for \w+ is|went|landed|made it)|bisect(ed|ing)? the fix|
    fix(ed)? (here|upstream|commit)|reverted( \w+){0,2} (in|by|with|as)|
    (landed|merged|queued|applied)( [\w/-]+){0,4} as|cherry.?pick(ing|ed)?|the fix:?\s*$)",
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
static DOUBT: Pattern = Pattern::new(
    r"\?\s|\?$|n.t\b|\b(might|may|maybe|perhaps|whether|if|not|try|tried|still|unless)\b",
);
static FIXED: Pattern = Pattern::new(
    r"\b((is|was|been|got|be|seems?|appears?|now|already|it's)( \w+){0,2} (fixed|resolved|solved)|
    gone|disappeared|went away|no longer \w+|works( \w+)? again)( \w+){0,3}
    [ ](in|with|on|as of|since) (the )?(latest |current |today.s )?(kernel |linux.?)?
    (v?[3-9]\.\d|next|mainline|upstream|linus)|
    \b(i|we)(.ve| have)? (just |now )?(reverted|dropped) ((it|this|that|the \w+) (now|for now|from)|and pushed)|
    ^((all|both|now) )+reverted|\b(has been|have been|was|is now|got) (reverted|dropped) (in|upstream|by)|
    \bbeen fixed (with|by) (this|that|the) (patch|commit)|\d-rc\d.{0,30}\b(issue|problem) (disappeared|is gone)|
    \b(fix|revert)(es)? (is|are|has been|have been|was|were|has|just)( now| already)? (merged|applied|queued|landed|upstream|
    in (linus|mainline|(linux-|today.s -?)?next|v?[3-9]\.\d))|\bsent (it|the (fix|patch)) (upstream|to linus)",
);
static NO_BUG: Pattern = Pattern::new(
    r"\b(is|.s) not an? (kernel |linux |driver )?(bug|regression)|n.t (seem|look) like a regression|
    \bwork(s|ing) as (intended|designed)|
    \b(this|that|it)( is|.s) (the )?(expected|intended|by design)( behaviou?r)?\W*$",
);
static WITHDRAWN: Pattern = Pattern::new(
    r"sorry for the noise|\bmy bad\b|false alarm|user error|nothing to fix|(ignore|disregard) (this|my|the) (report|mail|email)|
    \b(can.?t|cannot|can no longer|unable to) reproduce (it|this|the \w+) (now|any ?more)",
);
static CONFIRMS: Pattern = Pattern::new(
    r"\b(fix(es|ed)?|solve[sd]?|resolve[sd]?) (it|this|that|the \w+|my \w+)|\bworks( now| for me| fine| again|\W*$)|
    \bno longer\b|\b(is|are) gone\b",
);
static PATCH_WORKS: Pattern = Pattern::new(
    r"\b(the|this|that|your) (\w+ )?(patch|fix|series)( \w+){0,3} (works|fixe[sd]|solve[sd]|resolve[sd])\b",
);
static DUPLICATE: Pattern = Pattern::new(
    r"\b(is|was|been) already reported|\breported here (too|already)|(\bis|'s|’s) a dup(licate)? of",
);
static DENIES: Pattern = Pattern::new(
    r"(n.t|\bnot) (seem to )?(fix|help|solve|resolve|make a|change any)|\bno (change|luck|difference)|
    \bstill (there|present|happen|see|hang|crash|fail|broken|occur|reproduc|get)",
);
/// A test for all these kinds of sentence, which spares most text the rest of the work.
static OUTCOME: Pattern = Pattern::new(
    "fix|solve|gone|disappear|went away|no longer|work|revert|dropped|bug|expected|intended|design|noise|my bad|alarm|
    user error|ignore|disregard|reproduce|regression|upstream|linus|help|still|change|luck|difference|reported|dup",
);
static CALLS_IT_FIX: Pattern = Pattern::new(r"\b(fix(es|ed)?|revert|resolved?)\b|#regzbot monitor");
/// What says so plainly enough to trust a link to mail that the archive lacks.
static POSTED: Pattern = Pattern::new(
    r"\b(sent|posted|submitted)( \w+){0,3} (fix|patch|revert)|\b(fix|patch|revert)( \w+){0,3} (sent|posted|submitted)|
    \bfix (is|can be found) (here|in|at)",
);

/// How far from an id the words that explain it may be.
const WINDOW_BYTES: usize = 240;
/// So many ids of one run of text are looked at. A log can have thousands.
const MAX_IDS: usize = 256;
/// A reply with no more words than this, and a link, says "see there".
const MAX_POINTER_BYTES: usize = 300;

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
    let in_subject = subject.into_iter().flat_map(|text| {
        let ids = COMMIT.find_all(text).filter_map(|id| commit_at(text, id));
        ids.map(|id| Saying::Culprit(Named::new(Some(id), ""), Confidence::Medium))
    });
    let commits = runs().flat_map(move |run| {
        // A bisection that has failed lists many commits, and blames none.
        let run = run.split(FAILED_BISECTION).next().unwrap_or_default();
        COMMIT.find_all(run).take(MAX_IDS).filter_map(move |id| of_commit(run, id, is_opening))
    });
    let paragraphs = runs().filter(move |_| !is_opening).flat_map(|run| run.split("\n\n"));
    let outcomes =
        paragraphs.filter(|text| OUTCOME.is_in(text)).flat_map(sentences).filter_map(outcome);
    let links = if is_written && !is_opening { mail.linked_ids() } else { Vec::new() };
    let pointer = if links.is_empty() { Pointer::Aside } else { pointer(mail) };
    let links = links.into_iter().take(MAX_SAYINGS / 4);
    (by_test_robot(mail).filter(|_| facts.is_bot).into_iter())
        .chain(links.map(move |id| Saying::PointsTo(stable_hash(id), pointer)))
        .chain(outcomes.take(MAX_SAYINGS / 4))
        .chain(in_subject)
        .chain(commits)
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
fn by_test_robot(mail: &Mail) -> Option<Saying> {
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
    let is_fix = match fix.max(culprit) {
        _ if after.starts_with("is the first bad commit") => false,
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
        let is_unsure = DOUBT.is_in(&before) || DOUBT.is_in(after);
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

/// What a sentence says became of the bug.
fn outcome(sentence: &str) -> Option<Saying> {
    let sentence = Some(sentence).filter(|text| text.len() <= 2 * WINDOW_BYTES).map(clipped)?;
    let is_sure = || !DOUBT.is_in(&sentence);
    let is_fixed = FIXED.find_all(&sentence).any(|found| !DOUBT.is_in(&sentence[..found.end]));
    let resolution = if is_fixed && !sentence.ends_with('?') {
        Resolution::Fixed
    } else if NO_BUG.is_in(&sentence) && !sentence.ends_with('?') {
        Resolution::Invalid
    } else if WITHDRAWN.is_in(&sentence) {
        Resolution::Withdrawn
    } else if DUPLICATE.is_in(&sentence) && is_sure() {
        Resolution::Duplicate(None)
    } else if PATCH_WORKS.is_in(&sentence) && is_sure() {
        Resolution::PatchWorks
    } else if DENIES.is_in(&sentence) {
        return (!sentence.ends_with('?')).then_some(Saying::Denies);
    } else {
        return (CONFIRMS.is_in(&sentence) && is_sure()).then_some(Saying::Confirms);
    };
    Some(Saying::Closes(resolution, Confidence::Medium, sentence))
}

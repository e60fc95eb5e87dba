//! What people say of a bug in their own words: which commit brought it in, and what fixed it.
//!
//! A commit's id means what the nearest telling word before it says, in the same sentence. Failing
//! that, the words right after it decide.

use std::ops::Range;

use klmcp_mail::{Mail, stable_hash};

use super::{MAX_SAYINGS, Named, Saying, Verdict};
use crate::facts::pattern::Pattern;
use crate::facts::spoken::sentences;
use crate::facts::{Facts, clipped, object_id};
use crate::{Confidence, FixSign, Reporter};

/// A kernel address has 16 digits, and a word of a register dump 8, so those lengths do not count.
static COMMIT: Pattern = Pattern::new(r"\b([0-9a-f]{40}|[0-9a-f]{9,15})\b");
static FIX_BEFORE: Pattern = Pattern::new(
    r"\b((fixed|resolved|solved|addressed|corrected)( \w+){0,3} (by|in|with|via)|fix (is|was|for \w+ is|went|landed)|
    fix (the|this|that|your|it)|fix(ed)? (here|upstream|commit)|reverted( \w+){0,2} (in|by|with|as)|
    (landed|merged|queued|applied)( [\w/-]+){0,4} as|cherry.?pick(ing|ed)?|backport(ing)?|the fix:?\s*$)",
);
static FIX_AFTER: Pattern = Pattern::new(
    r"^\W*((which|that|it|this|commit|should|will|would|has|have|seems to|already|also) ){0,3}
    (fix(es|ed)?|resolve[sd]?|solve[sd]?) (it|this|that|the|my|your)\b",
);
static BISECTED: Pattern = Pattern::new(r"\bbisect|first bad commit");
static CULPRIT_BEFORE: Pattern = Pattern::new(
    r"\b(bisect\w*|first bad commit|culprit|offending|guilty|blame|caused by|introduced|broken (by|in|with)|
    regress\w*|revert(s|ing|ed)?( of)?|since|after|due to|started|(tracked|narrowed)( \w+)? down|triggered by|
    bad commit)\b|\bfixes:",
);
static CULPRIT_AFTER: Pattern = Pattern::new(
    r"^\W*((which|that|it|this|commit|has|have|seems to|appears to|is|the) ){0,3}(first bad commit|culprit|
    bro(ke|ken)|breaks?|caus(es?|ed|ing)|introduce[sd]?|regress|trigger|from \w+ \d+, \d+)",
);
static NEITHER_BEFORE: Pattern = Pattern::new(
    r"\b(good|head|base|based on|top of|tested on|start|before|up to|parent|bad:|skip|bisect bad|bisect start|
    merge)\b",
);
static DOUBT: Pattern = Pattern::new(
    r"\?\s|\?$|n.t\b|\b(might|may|maybe|perhaps|whether|if|not|try|tried|still|unless|will be)\b",
);
static FIXED: Pattern = Pattern::new(
    r"\b((is|was|been|got|be|seems?|appears?|now|already|it's)( \w+){0,2} (fixed|resolved|solved)|
    (gone|disappeared|went away|no longer \w+|works( \w+)?))( \w+){0,3}
    [ ](in|with|on|as of|since) (the )?(latest |current |today.s )?(kernel |linux.?)?
    (v?[3-9]\.\d|next|mainline|upstream|linus)|
    \b(i|we)(.ve| have)? (just |now )?reverted (it|this|that|the \w+) (now|for now|in|from)|
    \b(has been|have been|was|is now|got) (reverted|dropped) (in|from|upstream|by)|
    \b(fix|revert)(es)? (is|are|has been|have been|was|were|has|just)( now| already)? (merged|applied|queued|landed|upstream|
    in (linus|mainline|(linux-|today.s -?)?next|v?[3-9]\.\d))",
);
static NO_BUG: Pattern = Pattern::new(
    r"\b(is|.s) not an? (kernel |linux |driver )?bug|\bwork(s|ing) as (intended|designed)|
    \b(this|that|it)( is|.s) (the )?(expected|intended|by design)( behaviou?r)?\W*$",
);
static WITHDRAWN: Pattern = Pattern::new(
    r"sorry for the noise|\bmy bad\b|false alarm|user error|(ignore|disregard) (this|my|the) (report|mail|email)",
);
static CONFIRMS: Pattern = Pattern::new(
    r"\b(fix(es|ed)?|solve[sd]?|resolve[sd]?) (it|this|that|the \w+|my \w+)|\bworks( now| for me| fine| again|\W*$)|
    \bno longer\b|\b(is|are) gone\b",
);
/// A test for all three kinds of sentence, which spares most text the rest of the work.
static OUTCOME: Pattern = Pattern::new(
    "fix|solve|gone|disappear|went away|no longer|work|revert|dropped|bug|expected|intended|design|noise|my bad|alarm|
    user error|ignore|disregard",
);
static CALLS_IT_FIX: Pattern =
    Pattern::new(r"\b(fix(es|ed)?|patch(es|set)?|revert|resolved?)\b|#regzbot monitor");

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
    let commits = runs().flat_map(|run| {
        COMMIT.find_all(run).take(MAX_IDS).filter_map(move |id| of_commit(run, id))
    });
    let is_opening = mail.parent.is_none();
    let paragraphs = runs().filter(move |_| !is_opening).flat_map(|run| run.split("\n\n"));
    let outcomes =
        paragraphs.filter(|text| OUTCOME.is_in(text)).flat_map(sentences).filter_map(outcome);
    let links = if is_written && !is_opening { mail.linked_ids() } else { Vec::new() };
    let is_called_fix = !links.is_empty()
        && (runs().any(|run| CALLS_IT_FIX.is_in(run))
            || runs().map(str::len).sum::<usize>() <= MAX_POINTER_BYTES);
    let links = links.into_iter().take(MAX_SAYINGS / 4);
    (by_test_robot(mail).filter(|_| facts.is_bot).into_iter())
        .chain(links.map(move |id| Saying::PointsTo { id: stable_hash(id), is_called_fix }))
        .chain(outcomes.take(MAX_SAYINGS / 4))
        .chain(commits)
}

/// The test robot has a line `commit: ID [3/7] TITLE`, or `commit: ID ("TITLE")`.
fn by_test_robot(mail: &Mail) -> Option<Saying> {
    let mut lines = mail.own_runs().filter(|_| !mail.is_reply()).flat_map(|(_, run)| run.lines());
    let (id, title) = lines.find_map(|line| line.strip_prefix("commit: "))?.split_once(' ')?;
    let title = title.strip_prefix("(\"").map_or(title, |rest| rest.trim_end_matches("\")"));
    Some(Saying::Culprit(Named::new(Some(object_id(id)?), title), Confidence::High))
}

/// What the text around the commit at `id` makes of it.
fn of_commit(run: &str, id: Range<usize>) -> Option<Saying> {
    let commit = object_id(&run[id.clone()]).filter(|id| id.contains(char::is_alphabetic))?;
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
    let verdict = if FIXED.is_in(&sentence) && is_sure() {
        Verdict::Fixed
    } else if NO_BUG.is_in(&sentence) && !sentence.ends_with('?') {
        Verdict::Invalid
    } else if WITHDRAWN.is_in(&sentence) {
        Verdict::Withdrawn
    } else {
        return (CONFIRMS.is_in(&sentence) && is_sure()).then_some(Saying::Confirms);
    };
    Some(Saying::Closes(verdict, Confidence::Medium, sentence))
}

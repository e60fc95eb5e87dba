//! The sentences that tell what became of a bug, or of a patch that was tried on it.

use super::{Resolution, Saying};
use crate::Confidence;
use crate::facts::clipped;
use crate::facts::pattern::Pattern;
use crate::facts::spoken::sentences_near;

pub(super) static DOUBT: Pattern = Pattern::new(
    r"\?\s|\?$|n('|’)t\b|\b(do|does|did|ca|wo|is|was|has|have)nt\b|
    \b(cannot|might|may|maybe|perhaps|whether|if|not|try|tried|still|unless)\b",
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
/// What only looks [`FIXED`]: a "next" that is not linux-next, and a revert that was made to try it.
static NOT_IN_TREE: Pattern = Pattern::new(
    r"\bnext (version|revision|spin|round|iteration)|
    \b(reverted|dropped)\b.*\b(locally|and (it|the \w+|everything) (boots|works|went away|is gone))",
);
/// Where a fix is now, or what a maintainer has done with it.
static LANDED: Pattern = Pattern::new(
    r"\b(the|a|this|that|my) (\w+ )?(fix|fixes|revert)( for (this|it|that)( \w+)?)?
    [ ](is|are|(has|have) (now |already )?been|was|were|should be|made it|went|(has )?landed)
    ( now| already| just| recently| backported| pushed| queued)* (in|into|to)
    [ ]((\w+('|’)s? |my |our )([\w/-]+ )?(tree|branch)|(my |our |the )?[\w/-]+-next|linus|mainline|upstream|-?next\b|
    stable|v?[3-9]\.\d)|
    \b(i|we)(('|’)ve| have)? (just |now |already )?(pushed|queued|folded|squashed|merged|committed)( in| up| out)?
    [ ](a|the|your|that|this) (\w+ )?(fix|fixup|revert)\b|
    (^|, |\b(this|it|that|error|warning|issue|problem) )(should be|is) (fixed|resolved|gone) (now|(in|for|by) tomorrow)",
);
/// How a maintainer answers the report of a fault in their tree: "Fixed up, thanks."
static MENDED: Pattern = Pattern::new(
    r"(^|, )(now |already |all |both )?fixed( it| this| that)?( up)?( now| already| yesterday| and pushed( out)?|
    [ ]in (my |our |the )?[\w/-]*(next|tree|branch))?(\W*$|, | \(|\W+thanks?\b)|
    ^(now )?(reverted|dropped)( now| for now)?(\W*$|\W+thanks?\b)|
    \b(i|we)(('|’)ve| have)? (just |now |already )?((fixed|amended) (it|this|that|these|them|the commit)( up)?
    (\W*$|, | (now|and)\b)|(reverted|dropped) the (\w+ )?(commit|patch)( \w+)? from (my|our) (\S+ )?(tree|branch))|
    \b(should be|is|have it) fixed (up )?in (my|our) ",
);
/// The same in a whole sentence, with the fault or its commit for a subject or an object.
static TOLD_MENDED: Pattern = Pattern::new(
    r"(^|, )(this|it|that|(th(is|e) )?(bug|issue|problem|typo|warning|error))
    ((('|’)s| is) (now|already)| has( now| already)? been| got) fixed( up)?( now)?
    (\W*$| upstream| by (remov|dropp)ing the (\w+ )?(commit|patch)| in (the )?\S+-next\b)|
    (^|, )(now )?fixed( up| now)? (in (\S+ ){0,2}(git|for-next)\b|for tomorrow|and (branch|new tree))|
    \b(i|we)(('|’)ve| have)? (just |now |already )?(fixed (it|this|that|the (\w+ )?(commit|typo))( up)?
    ( now| in (my|our) (tree|branch)| for linux-next| with the (following change|change below))?\W*$|
    dropped the (above|entire|offending|problematic) (commit|patch|series)|
    dropped (that|this) (commit|patch|series|change)( now| for now| from (the tree|my tree|\S+-next)( for now)?)?\W*$|
    reverted (it|them|the commit) (from|in) \S+-next\S*( today)?\W*$)|
    ^((the )?patch( is)?( already)? dropped|it has been dropped already|that.s been dropped from my tree)\W*$",
);
static FIX_SENT: Pattern = Pattern::new(
    r"\b(i|we)(('|’)ve| have)? (just |now |already )?(sent|posted|submitted)( out)? (a|the) (\w+ )?
    (fix|revert|patch (to fix|for (this|it|that)))|\bfix (just )?has (just |already )?been (sent|posted|submitted)",
);
/// The bug has ceased, by whatever means. It must be named, as a device can be gone too.
pub(super) static GONE: Pattern = Pattern::new(
    r"\bno longer (happen|occur|reproduc|crash|hang|trigger|(see|have|get) (it\b|this\b|(\w+ ){0,5}
    (issue|problem|bug|warning|error|hang|crash|splat|regression|failure|oops|panic)))|
    \b(issue|problem|bug|warning|error|hang|crash|splat|regression|failure|oops|panic)s?
    [ ]((is|are|has|have)( now)? (gone|disappeared|fixed|resolved)|(went|goes) away)",
);
static IN_RELEASE: Pattern = Pattern::new(
    r"\b(with|in|on|as of|since) (kernel |linux.?)?
    (v?[3-9]\.\d|(the )?(latest|current|today\S*) (\S+ )?(kernel|(linux)?-?next|mainline)|next-\d)",
);
static WORKAROUND: Pattern =
    Pattern::new(r"revert|patch|appl[iy]|disabl|downgrad|back to|without|=|\+");
static WITH_PATCH: Pattern =
    Pattern::new(r"\b(with|after applying) (this|that|the|your) (\w+ )?(patch|fix)\b");
/// A line of the kernel's log, where some drivers print "This is not a bug."
static LOGGED: Pattern = Pattern::new(r"\[\s*\d+\.\d+\]|kernel: ");
/// What is "not a regression" may well be an old bug.
static NO_BUG: Pattern = Pattern::new(
    r"\b(is|.s) not an? (kernel |linux |driver )?bug|
    \bwork(s|ing) as (intended|designed)\W*$|
    \b(this|that|it)( is|.s) (the )?(expected behaviou?r|intended( behaviou?r)?|by design)\W*$",
);
static WITHDRAWN: Pattern = Pattern::new(
    r"sorry for the noise|false alarm|user error|nothing to fix|(ignore|disregard) (this|my|the) (report|mail|email)|
    \b(can.?t|cannot|can no longer|unable to) reproduce (it|this|the \w+) (now|any ?more)",
);
static CONFIRMS: Pattern = Pattern::new(
    r"\b(fix(es|ed)?|solve[sd]?|resolve[sd]?) (it|this|that|the \w+|my \w+)|\bworks( now| for me| fine| again|\W*$)|
    \bno longer\b|\b(is|are) gone\b|\b(confirm( that)? (it|this)|patch|fix|revert) help(s|ed)\b",
);
static PATCH_WORKS: Pattern = Pattern::new(
    r"\b(the|this|that|your) (\w+ )?(patch|fix|series)( \w+){0,3} (works|fixe[sd]|solve[sd]|resolve[sd])\b",
);
static DUPLICATE: Pattern = Pattern::new(
    r"\b(is|was|been) already reported|\breported here (too|already)|(\bis|'s|’s) a dup(licate)? of",
);
static DENIES: Pattern = Pattern::new(
    r"(n('|’)t|\b(can)?not) (seem to )?(fix|help|solve|resolve|make a|change any)|\bno (change|luck|difference)|^same (problem|issue|error)|
    \bstill (there|present|persist|happen|see|hang|crash|fail|broken|occur|reproduc|get)",
);
/// A test for all these kinds of sentence, which spares most text the rest of the work.
static OUTCOME: Pattern = Pattern::new(
    r"fix|solve|gone|disappear|(went|goes)\s+away|no\s+longer|work|revert|dropped|bug|expected|intended|design|noise|alarm|
    user\s+error|ignore|disregard|reproduce|upstream|linus|help|still|change|luck|difference|reported|dup|
    amended|same|sent|posted|submitted",
);

/// What runs on for longer is code or a log.
const MAX_SENTENCE_BYTES: usize = 480;

/// What a `run` of a reply's own words says.
pub(super) fn read(run: &str) -> impl Iterator<Item = Saying> {
    sentences_near(run, &OUTCOME).filter(|sentence| OUTCOME.is_in(sentence)).filter_map(outcome)
}

/// What a sentence says became of the bug.
fn outcome(sentence: &str) -> Option<Saying> {
    let sentence = Some(sentence).filter(|text| text.len() <= MAX_SENTENCE_BYTES).map(clipped)?;
    let is_sure = || !DOUBT.is_in(&sentence);
    let states =
        |pattern: &Pattern| pattern.find_all(&sentence).any(|it| !DOUBT.is_in(&sentence[..it.end]));
    // "Not a bug" has a word of doubt itself, so only the text before it is searched for one.
    let says_no_bug = || NO_BUG.find_all(&sentence).any(|it| !DOUBT.is_in(&sentence[..it.start]));
    let is_fixed = (states(&FIXED) && !NOT_IN_TREE.is_in(&sentence))
        || (states(&LANDED) && !DENIES.is_in(&sentence))
        || (states(&GONE) && IN_RELEASE.is_in(&sentence) && !WORKAROUND.is_in(&sentence));
    let has_helped = || WITH_PATCH.is_in(&sentence) && GONE.is_in(&sentence);
    let resolution = if is_fixed && !sentence.ends_with('?') {
        Resolution::Fixed
    } else if (states(&MENDED) || states(&TOLD_MENDED)) && !sentence.ends_with('?') {
        Resolution::Mended
    } else if says_no_bug() && !LOGGED.is_in(&sentence) && !sentence.ends_with('?') {
        Resolution::Invalid
    } else if WITHDRAWN.is_in(&sentence) {
        Resolution::Withdrawn
    } else if DUPLICATE.is_in(&sentence) && is_sure() {
        Resolution::Duplicate(None)
    } else if (PATCH_WORKS.is_in(&sentence) || has_helped()) && is_sure() {
        Resolution::PatchWorks
    } else if states(&FIX_SENT) {
        Resolution::FixSent
    } else if DENIES.is_in(&sentence) {
        return (!sentence.ends_with('?')).then_some(Saying::Denies);
    } else {
        return (CONFIRMS.is_in(&sentence) && is_sure()).then_some(Saying::Confirms);
    };
    Some(Saying::Closes(resolution, Confidence::Medium, sentence))
}

//! The words that a patch is not needed: another has done the same, or its author takes it back.

use klmcp_mail::Mail;

use super::grammar::sentences_near;
use super::{Statement, Verb};
use crate::facts::pattern::Pattern;
use crate::facts::scope::Scope;
use crate::facts::{clipped, lines_of_substance};

/// Each sentence that the other patterns match has one of these. They are matched against a sentence
/// on one line.
static HINT: Pattern = Pattern::new(
    "already|same|similar|identical|equivalent|duplicate|beat|fixed|addressed|solved|
    ignor|disregard|discard|drop|withdraw|retract|abandon|forget|scrap|self.?na|needed|necessary|required",
);
static WAS_FIXED: Pattern = Pattern::new(
    r"(^|\bbut,? |\b(this|it|that|these|issue|bug|problem|warning|this one)s?(, however,)?
    (('|’)s| (is|are|was|were|has|have|got|should))( been| be)? )(already (been |be )?fixed|fixed already)\b|
    \b(this|issue|bug|problem)s? (is|was|has|have)( been)? already (been )?(addressed|resolved|solved)|
    \b(this|it|issue|bug|problem|warning) (was|got|(has|should have) been)( previously| recently| just)?
    [ ](fixed|addressed|solved|resolved|already done)( \w+){0,3} (by|in|with|here)
    (( (this|the|a|another|my|following|below|\w+'s))*( patch| change)?:|( \w+)? (commit|http|\[\d|[0-9a-f]{12}|\S*next\b))|
    \balready fixed (it|this|that)\b|\bfixed (it|this) already",
);
static WAS_SENT: Pattern = Pattern::new(
    r"(^|\bthere(('|’)s| is),? (however, )?)already (an? |another )?(\w+ )?
    (fix|patch|series|commit)( (for|to fix) (this|it)\b| (pending|posted|here|available|queued|on list|under))|
    \bthere(('|’)s| is) a (fix|patch)( for this)? already|
    \balready (have|got|sent|posted|submitted|applied|queued|picked|taken|took|merged)( out| up)?
    [ ]((an?|another) (\w+ )?(fix|variant)( (for|here|in|from|of)\b|\W*$|[,:])|(a patch|patches) (for|to \w+) (this|it)\b|one here|
    (an? |the )?(similar|identical|same|equivalent) (patch|fix|change)\b)|
    \b(a|another|alternative) (\w+ )?fix( for this)? (was|is|has|has been) already (been )?(sent|posted|available|merged|queued)|
    \b(similar|identical|same|equivalent) (fix|patch)(es)? ?(\[\d\] )?(has|have|was|is)( been)?
    ( already( been)? (applied|merged|queued|sent|posted|submitted|pushed)|
    [ ](applied|merged|queued|sent|posted|submitted|accepted)(\W*$|:| by \w| .*\balready))|
    \b(applied|queued|merged) (an identical|the exact same) (fix|patch)\b|
    \b(sent|posted|submitted) (an identical|the (exact )?same) (fix|patch)\b|
    \b(sent|posted|submitted) a (patch|fix) (for|with) this( \w+){0,2} already|
    (^|\bthis is a )duplicate of(:| http| \[\d)|\bbeat you to it",
);
/// With one of these, a sentence is unsure, tells what was done to this very patch or to a part of it,
/// or blames its author for sending it twice.
static NO_DUPLICATE: Pattern = Pattern::new(
    r"\?$|\b(not|never|if|thought|maybe|partly|partially|differently|twice|again|applying|local(ly)?|part|hunk|resend|rebase|sense|two|both)\b|n('|’)t\b|
    \b(it|this|that|fixed) up\b|\byou(('|’)ve)? ((have|just) )?(already|sent|posted|submitted)",
);
static NAK: Pattern = Pattern::new(r"\bnac?k");
static WITHDRAWS: Pattern = Pattern::new(
    r"(^|[,:-] |\b(please|pls|kindly|so|let('|’)?s|(i|we)(('|’)ll| will| hereby)?),? )(then |just |simply )?
    (ignore|disregard|discard|drop|withdraw|retract|abandon|forget about|scrap)
    [ ](this|the|my|these)( whole| entire| current)? (patch(es|set| set| series)?|series|posting|submission)
    ( (for now|then|entirely|completely|please|as|since|because|and|in favou?r)\b|\W*$|[,:;.] | -)|
    (^|\bi(('|’)m| am) )(withdrawing|dropping|abandoning|retracting) (this|the|my) (patch(set)?|series)(\W*$|,| for now)|
    \bself.?nac?k\b( (for|to) th\w+ (series|patch ?set))?|
    \b(this|my) (patch(set)?|series) (is|can be) (no longer (needed|necessary|required)|not needed|withdrawn|dropped|ignored)
    (\W*$|,| (any ?more|then|now)\b)",
);
/// It is matched against the start of a reply. After other words, "it" is whatever those name.
static OPENS_WITH_WITHDRAWAL: Pattern = Pattern::new(
    r"^((sorry|oops|apologies)[^.,!]{0,40}[.,!]+ |(actually|so|ah),? )*((please|pls|kindly|just),? )*
    (ignore|disregard|discard|drop)( (this|it)( one| e?mail| version| message)?)?( for now| please)?(\W*$|[,:;.!] | - | as\b)",
);
static NOT_WITHDRAWN: Pattern = Pattern::new(
    r"\?|\b(if|unless|until|when|once|in case|should you|free|either|or|otherwise|maybe|perhaps|could|would|might|my self)\b",
);
static SERIES: Pattern = Pattern::new(r"series|patch ?set|patches");

/// A longer mail is a review or the answer to one, in which such words are about some detail.
const MAX_REPLY_BYTES: usize = 700;

/// The sentences of `reply` that call a patch a duplicate or withdraw it. Who may say which is
/// decided when the verdicts are derived.
pub(super) fn statements(reply: &Mail) -> Vec<Statement> {
    let runs = || reply.own_runs().map(|(_, run)| run);
    if runs().map(str::len).sum::<usize>() > MAX_REPLY_BYTES {
        return Vec::new();
    }
    let sentences: Vec<String> =
        runs().flat_map(|run| sentences_near(run, &HINT)).map(clipped).collect();
    // With a NAK, another patch is named for having been refused too.
    let is_duplicate = |it: &&String| {
        (WAS_FIXED.is_in(it) || (WAS_SENT.is_in(it) && !runs().any(|run| NAK.is_in(run))))
            && !NO_DUPLICATE.is_in(it)
    };
    let duplicate = sentences.iter().find(is_duplicate).map(|it| about_parent(Verb::Duplicate, it));
    let withdrawal = sentences.iter().find_map(|it| withdrawal(it));
    let withdrawal = withdrawal.or_else(|| opening_withdrawal(reply, &sentences));
    duplicate.into_iter().chain(withdrawal).collect()
}

/// A statement that counts only for the mail which its reply directly answers.
fn about_parent(verb: Verb, sentence: &str) -> Statement {
    Statement { needs_direct_reply: true, ..Statement::bare(verb, sentence.to_owned()) }
}

/// "Please ignore this patch", or "this series".
fn withdrawal(sentence: &str) -> Option<Statement> {
    let words = WITHDRAWS.find_all(sentence).next().filter(|_| !NOT_WITHDRAWN.is_in(sentence))?;
    let scope = if SERIES.is_in(&sentence[words]) { Scope::whole() } else { Scope::default() };
    Some(Statement { scope, ..Statement::bare(Verb::Withdrawn, sentence.to_owned()) })
}

/// A bare "Please ignore", which is one of the `sentences` of `reply`.
fn opening_withdrawal(reply: &Mail, sentences: &[String]) -> Option<Statement> {
    let sentence =
        sentences.iter().find(|it| OPENS_WITH_WITHDRAWAL.is_in(it) && !NOT_WITHDRAWN.is_in(it))?;
    let lines: Vec<&str> = lines_of_substance(reply).collect();
    OPENS_WITH_WITHDRAWAL
        .is_in(&clipped(&lines.join(" ")))
        .then(|| about_parent(Verb::Withdrawn, sentence))
}

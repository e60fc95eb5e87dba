//! The words that a patch is not needed: another has done the same, or its author takes it back.

use klmcp_mail::Mail;

use super::grammar::sentences_near;
use super::{Statement, Verb};
use crate::facts::clipped;
use crate::facts::pattern::Pattern;
use crate::facts::scope::Scope;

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
    [ ]((an?|another) (\w+ )?(fix|variant)\b|(a patch|patches) (for|to \w+) (this|it)\b|one here|\w+'s (patch|fix)\b|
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
/// With one of these, a sentence is unsure, tells what was done to this very patch, or blames its
/// author for sending it twice.
static NO_DUPLICATE: Pattern = Pattern::new(
    r"\?$|\b(not|never|if|thought|maybe|partly|partially|differently|twice|again|applying|local(ly)?)\b|n('|’)t\b|
    \b(it|this|that|fixed) up\b|\byou(('|’)ve)? ((have|just) )?(already|sent|posted|submitted)",
);
static NAK: Pattern = Pattern::new(r"\bnac?k");
static WITHDRAWS: Pattern = Pattern::new(
    r"(^|[,:-] |\b(please|pls|kindly|so|let('|’)?s|(i|we)(('|’)ll| will| hereby)?),? )(then |just |simply )?
    (ignore|disregard|discard|drop|withdraw|retract|abandon|forget about|scrap)
    [ ](this|the|my|these)( whole| entire| current)? (patch(es|set| set| series)?|series|posting|submission)
    ( (for now|then|entirely|completely|please|as|since|because|and|in favou?r)\b|\W*$|[,:;.] | -)|
    (^|\bi(('|’)m| am) )(withdrawing|dropping|abandoning|retracting) (this|the|my) (patch(set)?|series)(\W*$|,| for now)|
    \bself.?nac?k\b|
    \b(this|my) (patch(set)?|series) (is|can be) (no longer (needed|necessary|required)|not needed|withdrawn|dropped|ignored)
    (\W*$|,| (any ?more|then|now)\b)",
);
/// Further down in a thread, this is said of a remark.
static WITHDRAWS_IT: Pattern = Pattern::new(
    r"(^|[,:-] |\b(please|pls|so),? )(just )?(ignore|disregard|discard|drop)
    ( (this|it)( one| e?mail| version| message)?)?( for now| please)?(\W*$|[,:;.] | - | as\b)",
);
static NOT_WITHDRAWN: Pattern = Pattern::new(
    r"\?|\b(if|unless|until|when|once|free|either|or|otherwise|maybe|perhaps|could|would|might)\b",
);
static SERIES: Pattern =
    Pattern::new(r"\b(this|the|my|these)( \w+)? (series|patch ?set|patches)\b");

/// A longer mail is a review or the answer to one, in which such words are about some detail.
const MAX_REPLY_BYTES: usize = 700;

/// What `reply` says to that effect: one statement at most for each verb. Whether its sender is the
/// one who can say so is not known here.
pub(super) fn statements(reply: &Mail) -> Vec<Statement> {
    let runs = || reply.own_runs().map(|(_, run)| run);
    if runs().map(str::len).sum::<usize>() > MAX_REPLY_BYTES {
        return Vec::new();
    }
    let sentences = runs().flat_map(|run| sentences_near(run, &HINT));
    let mut all: Vec<Statement> = sentences.map(clipped).filter_map(statement).collect();
    // With a NAK, another patch is named for having been refused too.
    let is_refusal =
        |it: &Statement| WAS_SENT.is_in(&it.sentence) && runs().any(|run| NAK.is_in(run));
    all.retain(|statement| !is_refusal(statement));
    all.sort_by_key(|statement| (statement.verb == Verb::Withdrawn, statement.is_vague));
    all.dedup_by_key(|statement| statement.verb);
    all
}

fn statement(sentence: String) -> Option<Statement> {
    let says = |pattern: &Pattern| pattern.is_in(&sentence);
    if (says(&WAS_FIXED) || says(&WAS_SENT)) && !says(&NO_DUPLICATE) {
        return Some(Statement { is_vague: true, ..Statement::bare(Verb::Duplicate, sentence) });
    }
    let is_vague = !says(&WITHDRAWS);
    if (is_vague && !says(&WITHDRAWS_IT)) || says(&NOT_WITHDRAWN) {
        return None;
    }
    let scope = if !is_vague && says(&SERIES) { Scope::whole() } else { Scope::default() };
    Some(Statement { is_vague, scope, ..Statement::bare(Verb::Withdrawn, sentence) })
}

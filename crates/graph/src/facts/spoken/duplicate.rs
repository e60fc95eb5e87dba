//! The words with which somebody tells an author that another patch has done the same already.

use klmcp_mail::Mail;

use super::grammar::sentences_near;
use crate::facts::pattern::Pattern;

/// Each sentence of [`DUPLICATE`] has one of these.
static HINT: Pattern = Pattern::new("already|same|identical|similar|duplicate|beat");
static DUPLICATE: Pattern = Pattern::new(
    r"(^|\bbut,?\s+|\b(this|it|issue|bug|problem|this\s+one)(('|’)s|\s+(is|was|has|got))(\s+been)?\s+)
    (already\s+(been\s+)?(fixed|addressed|resolved)|fixed\s+already)\b|
    \balready\s+fixed\s+(it|this)\b|\bfixed\s+(it|this)\s+already|
    \bthere(('|’)s|\s+is)\s+(already\s+(an?|another)\s+(\w+\s+)?(fix|patch)\s+(for|pending|posted|here|on)\b|
    a\s+fix\s+for\s+this\s+already)|
    \balready\s+(have|got|sent|posted|submitted|applied|queued|taken|merged)\s+
    ((an?|another)\s+(\w+\s+)?fix\b|a\s+patch\s+for\s+(this|it)\b|(an?|the)\s+(similar|identical|same)\s+patch\b)|
    \b(a|another)\s+(\w+\s+)?fix\s+(was|is|has|has\s+been)\s+already\s+(been\s+)?(sent|posted|available|merged)|
    \b(similar|identical|same)\s+(fix|patch)(\s*\[\d\])?\s+(has|was|is)(\s+already|\s+been)*\s+
    (applied|merged|queued|sent|posted|submitted|pushed)|
    \b(applied|queued|merged|sent|posted|submitted)\s+(an\s+identical|the\s+(exact\s+)?same)\s+(fix|patch)\b|
    (^|\bthis\s+is\s+a\s+)duplicate\s+of\b|\bbeat\s+you\s+to\s+it",
);
/// With one of these, a sentence is unsure, or blames the author for sending the patch twice.
static RESERVATION: Pattern = Pattern::new(
    r"\?$|\b(not|if|thought|maybe|partly|partially|differently|twice)\b|n('|’)t\b|
    \byou(('|’)ve)?\s+((have|just)\s+)?(already|sent|posted|submitted)",
);

/// A longer mail is a review, in which such words are about some detail.
const MAX_REPLY_BYTES: usize = 700;

/// The sentence of `reply` that calls the patch which it answers a duplicate.
pub(super) fn sentence(reply: &Mail) -> Option<&str> {
    let runs = || reply.own_runs().map(|(_, run)| run);
    if runs().map(str::len).sum::<usize>() > MAX_REPLY_BYTES {
        return None;
    }
    let mut sentences = runs().flat_map(|run| sentences_near(run, &HINT));
    sentences.find(|sentence| DUPLICATE.is_in(sentence) && !RESERVATION.is_in(sentence))
}

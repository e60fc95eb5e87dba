//! The words with which somebody tells an author that another patch has done the same already.

use klmcp_mail::Mail;

use super::grammar::sentences_near;
use crate::facts::clipped;
use crate::facts::pattern::Pattern;

/// Each sentence of [`DUPLICATE`] has one of these.
static HINT: Pattern = Pattern::new("already|same|identical|duplicate|beat");
/// It is matched against a sentence on one line.
static DUPLICATE: Pattern = Pattern::new(
    r"(^|\bbut,? |\b(this|it|issue|bug|problem|this one)(('|’)s| (is|was|has|got))( been)? )
    (already (been )?fixed|fixed already)\b|
    \b(this|issue|bug|problem) (is|was|has)( been)? already (been )?(addressed|resolved)|
    \balready fixed (it|this)\b|\bfixed (it|this) already|
    \bthere(('|’)s| is) (already (an?|another) (\w+ )?(fix|patch) (for (this|it)\b|pending|posted|here)|
    a fix for this already)|
    \balready (have|got|sent|posted|submitted|applied|queued|taken|merged)
    [ ]((an?|another) (\w+ )?fix\b|a patch for (this|it)\b|(an?|the) (similar|identical|same) patch\b)|
    \b(a|another) (\w+ )?fix (was|is|has|has been) already (been )?(sent|posted|available|merged)|
    \b(similar|identical|same) (fix|patch) ?(\[\d\] )?(has|was|is)( been)? already( been)?
    [ ](applied|merged|queued|sent|posted|submitted|pushed)|
    \b(applied|queued|merged|sent|posted|submitted) an identical (fix|patch)\b|
    (^|\bthis is a )duplicate of(:| http| \[\d)|\bbeat you to it",
);
/// With one of these, a sentence is unsure, tells what was done to this very patch, or blames its
/// author for sending it twice.
static RESERVATION: Pattern = Pattern::new(
    r"\?$|\b(not|if|thought|maybe|partly|partially|differently|twice|applying|locally)\b|n('|’)t\b|
    \b(it|this) up\b|\byou(('|’)ve)? ((have|just) )?(already|sent|posted|submitted)",
);

/// A longer mail is a review, in which such words are about some detail.
const MAX_REPLY_BYTES: usize = 700;

/// The sentence of `reply` that calls the patch which it answers a duplicate.
pub(super) fn sentence(reply: &Mail) -> Option<String> {
    let runs = || reply.own_runs().map(|(_, run)| run);
    if runs().map(str::len).sum::<usize>() > MAX_REPLY_BYTES {
        return None;
    }
    let mut sentences = runs().flat_map(|run| sentences_near(run, &HINT)).map(clipped);
    sentences.find(|sentence| DUPLICATE.is_in(sentence) && !RESERVATION.is_in(sentence))
}

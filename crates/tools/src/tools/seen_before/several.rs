//! `lore_seen_before` for a text with several patches, each of which is sought by itself.

use klmcp_research::{Change, Research, Seen};
use roaring::RoaringBitmap;

use super::{Entry, Output, Sought};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::{ErrorCode, Reply, ToolError};

/// Few series are longer.
const MAX_PATCHES: usize = 100;
/// A server ranks no more hits than this for one patch.
const MAX_HITS: usize = 40;

/// Up to `limit` hits for each of `changes`: those that are close, or else the best one.
pub(super) fn run(
    call: &Call<'_>,
    changes: &[Change],
    within: &RoaringBitmap,
    limit: usize,
    mut common: Common,
) -> Result<Reply<Output>, ToolError> {
    if changes.len() > MAX_PATCHES {
        let remedy =
            format!("the text has {} patches; give at most {MAX_PATCHES} at a time", changes.len());
        return Err(ToolError::new(ErrorCode::TooLarge, remedy));
    }
    let (mut hits, mut unseen, mut is_complete) = (Vec::<Entry>::new(), Vec::<usize>::new(), true);
    for (change, number) in changes.iter().zip(1..) {
        // Each has a research of its own, which frees the mail that it has read.
        let seen: Seen = Research::new(call.snapshot, call.budget)
            .within(within.clone())
            .seen_change(change, limit.min(common.cap(MAX_HITS)))?;
        let close = seen.sightings.iter().filter(|sighting| sighting.is_close).count();
        let shown = seen.sightings.iter().filter(|it| it.is_close || close == 0).take(close.max(1));
        hits.extend(shown.map(|sighting| Entry { patch: Some(number), ..Entry::diff(sighting) }));
        unseen.extend((close == 0).then_some(number));
        is_complete &= seen.unread == 0;
    }
    if !unseen.is_empty() {
        common.note(format!(
            "a patch without a close hit may still have been posted. {}",
            call.holdings()?
        ));
    }
    if !is_complete {
        common.note(
            "the cap on work left mail unread, so a better match may be missing for some patches",
        );
    }
    let sought = Sought { patches: Some(changes.len()), not_close: unseen, ..Sought::diff() };
    let mut output = Output { sought, hits: Vec::new() };
    output.hits = call.page(hits, &output, &mut common)?;
    let mut body = Body::default();
    for hits in output.hits.chunk_by(|one, next| one.patch == next.patch) {
        body.mark(Tone::Heading, format!("patch {} of the text:", hits[0].patch.unwrap_or(1)))
            .push('\n');
        hits.iter().for_each(|hit| hit.write(&mut body));
    }
    let summary = format!("{}\n", output.sought);
    let mut reply = Reply::new(output, common, body, &summary);
    reply.common.complete = is_complete;
    Ok(reply)
}

//! Finds the applied patch that has done the work of one which still waits.
//!
//! Several people often mend the same fault, and only one of them gets an answer. This is the only
//! rule that reads a verdict from outside its family. It never changes which patches are
//! applied, so a second round of deriving corrects whatever the first has read too early.

use klmcp_datadir::DocId;

use super::assemble::ONE_SENDING;
use super::context::{Context, Node};
use crate::facts::{Edit, Words};
use crate::{DAY, Result};

/// A rival may be this much older, since authors work on a release that lacks the latest fixes.
const HEAD_START: u32 = 90 * DAY;
/// A rival makes the same change if it has this share of the patch's changed words.
const SAME_WORDS: f32 = 0.7;
/// Fewer words, such as a lone `0`, are in too many changes.
const MIN_WORDS: u32 = 2;
/// The likeness of their topics at which two patches to the same lines are for the same fault.
const SAME_TOPIC: f32 = 0.4;

/// The first applied patch that has overtaken `patch`.
pub(super) fn find(context: &Context<'_>, patch: &Node) -> Result<Option<DocId>> {
    let mut rivals = Vec::new();
    for doc in context.few_of_any(patch.spot_keys())? {
        if doc != patch.doc && context.tiers.graph.upkeep(doc)?.is_surely_applied {
            rivals.push((context.tiers.metadata.date_and_key(doc)?, doc));
        }
    }
    rivals.sort_unstable();
    for (_, doc) in rivals {
        if has_overtaken(&*context.node(doc)?, patch) {
            return Ok(Some(doc));
        }
    }
    Ok(None)
}

/// Whether `rival` leaves nothing for `patch` to do.
fn has_overtaken(rival: &Node, patch: &Node) -> bool {
    let Some((ours, theirs)) = patch.diff.as_ref().zip(rival.diff.as_ref()) else { return false };
    let is_sibling =
        rival.sender.is(patch.sender) && rival.row.date.abs_diff(patch.row.date) <= ONE_SENDING;
    let is_too_old = rival.row.date < patch.row.date.saturating_sub(HEAD_START);
    if is_sibling || is_too_old || ours.builds_on(theirs) || theirs.builds_on(ours) {
        return false;
    }
    let is_shared = |edit: &&Edit| ours.edits.iter().any(|own| own.spot == edit.spot);
    let shared: Vec<&Edit> = theirs.edits.iter().filter(is_shared).collect();
    if 2 * shared.len() < ours.edits.len() {
        return false;
    }
    let words: Words = ours.edits.iter().map(|edit| edit.words).collect();
    let share: f32 = words.share_in(shared.iter().map(|edit| edit.words).collect());
    if ours.edits.iter().any(|edit| edit.removes) {
        (share >= SAME_WORDS && words.count() >= MIN_WORDS)
            || patch.topic().overlap(&rival.topic()).likeness() >= SAME_TOPIC
    } else {
        // Two devices that are added to the end of one table differ in nothing but their ids.
        share >= 1.0 && words.count() >= MIN_WORDS
    }
}

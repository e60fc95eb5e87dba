//! What `lore_seen_before` says beside its hits.

use klmcp_query_router::Note;
use klmcp_research::{Description, Seen};

use super::target::Target;
use crate::ToolError;
use crate::call::Call;
use crate::common::Common;

/// Notes on how far the answer can be trusted.
pub(super) fn explain(
    call: &Call<'_>,
    target: &Target,
    seen: &Seen,
    common: &mut Common,
) -> Result<(), ToolError> {
    match target {
        Target::Crash(crash, _) if crash.is_doubtful() => {
            common.note(
                "the trace has only frames with a ?, generic code or held locks, so no hit is close by its trace",
            );
        }
        Target::Crash(crash, _) if crash.functions().nth(1).is_none() => {
            common.note("only one function was there to compare, and different bugs can share it");
        }
        Target::Change(change) if !change.has_telling_lines() => {
            common.note(
                "the diff changes no line long enough to look up; only its patch-id was sought",
            );
        }
        _ => {}
    }
    if let Some(words) = target.words() {
        if call.snapshot.vectors().is_none() {
            common.note(
                "the archive has no word vectors, so only shared words ranked these; an ingest trains them once it has \
                 a few thousand mails",
            );
        }
        if words.len() > Description::MAX_WORDS {
            common.note(format!(
                "only about the first {} words were compared",
                Description::MAX_WORDS
            ));
        }
    }
    if call.snapshot.is_reindex_advised() {
        common.note(Note::ReindexAdvised);
    }
    if seen.unread > 0 {
        common.note(format!(
            "the cap on work left {} mails unread that could score up to {:.2}, so a better match may \
             be missing; give more of the trace or diff, or narrow it down with lore_search",
            seen.unread, seen.best_unread
        ));
    }
    if !seen.sightings.iter().any(|sighting| sighting.is_close) {
        let verdict = if seen.sightings.is_empty() {
            "nothing like it was found"
        } else if target.words().is_some() {
            "none of these is close; read the first few all the same, as other words may mean the same"
        } else {
            "none of these is close; they only share some code with it"
        };
        common.note(format!(
            "{verdict}. That does not show that it is new: quoted text, signatures, attachments \
             that are not text, linked logs, bug trackers and private lists are not searched (see \
             blind-spots://coverage). {}",
            call.holdings()?
        ));
    }
    Ok(())
}

//! One call, as a tool sees it.

use klmcp_query_router::{Budget, Snapshot};
use klmcp_research::Maintainers;
use serde::Serialize;

use crate::common::Common;
use crate::cursor::Signer;
use crate::question::Question;
use crate::room::{Room, size_of_notes};
use crate::{ErrorCode, Reply, ToolError};

/// The context in which a tool runs. The whole call sees one generation of the archive.
pub struct Call<'a> {
    pub(crate) question: &'a Question,
    pub(crate) signer: &'a Signer,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) maintainers: Option<&'a Maintainers>,
    pub(crate) budget: &'a Budget,
    /// The cap on the reply's size; `usize::MAX` if it has none.
    pub(crate) reply_bytes: usize,
    /// Whether its reader sees which parts of a hit have matched. A model does not.
    pub(crate) marks_matches: bool,
}

impl Call<'_> {
    /// Whether the reply has no size cap, as on a terminal.
    pub(crate) fn is_uncapped(&self) -> bool {
        self.reply_bytes == usize::MAX
    }

    /// The common fields of a reply that is complete and has no notes yet.
    pub(crate) fn common(&self) -> Common {
        if self.is_uncapped() { Common::uncapped() } else { Common::new(true) }
    }

    pub(crate) fn is_first_page(&self) -> bool {
        self.question.cursor().is_none()
    }

    /// The state in the caller's cursor, if it gave one.
    pub(crate) fn resume<T>(
        &self,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ToolError> {
        let Some(cursor) = self.question.cursor() else { return Ok(None) };
        let state = self.signer.open(self.question.binding(), cursor);
        state.and_then(|state| parse(&state)).map(Some).ok_or_else(|| {
            let remedy = "this cursor was altered, or comes from other arguments or an earlier server; \
                          repeat the arguments exactly, or call again without it";
            ToolError::new(ErrorCode::BadCursor, remedy)
        })
    }

    /// A cursor for the same call, which will [resume](Self::resume) with `state`.
    pub(crate) fn cursor(&self, state: impl ToString) -> String {
        self.signer.seal(self.question.binding(), &state.to_string())
    }

    /// Adds a note to the reply for each cap that cut the tool's work short. If a cap was hit, a
    /// "not found" error may be wrong, so it becomes "too large".
    pub(crate) fn with_cuts<T>(
        &self,
        outcome: Result<Reply<T>, ToolError>,
    ) -> Result<Reply<T>, ToolError> {
        let cuts = self.budget.cuts();
        let mut reply = match outcome {
            Err(error) if error.code == ErrorCode::NotFound && !cuts.is_empty() => {
                let message = format!("{cuts}; short of that, {}", error.message);
                return Err(ToolError::new(ErrorCode::TooLarge, message));
            }
            outcome => outcome?,
        };
        cuts.notes().for_each(|note| reply.cut_short(note));
        Ok(reply)
    }

    /// The bytes left for the reply, after the notes on the caps that were hit so far.
    pub(crate) fn room(&self) -> usize {
        self.reply_bytes.saturating_sub(size_of_notes(self.budget.cuts().notes()))
    }

    /// How many of `items` still fit in the reply with `frame` and the notes on caps that were hit.
    pub(crate) fn fitting(&self, items: &[impl Serialize], frame: &impl Serialize) -> usize {
        if self.room() == self.reply_bytes {
            return items.len();
        }
        let mut room = Room::beside(frame, self.room());
        items.iter().take_while(|item| room.take(item)).count()
    }
}

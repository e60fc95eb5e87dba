//! One call, as a tool sees it.

use klmcp_query_router::{Budget, Snapshot};
use klmcp_research::Maintainers;
use serde::Serialize;

use crate::arguments::{Arguments, CURSOR};
use crate::cursor::Signer;
use crate::reply::{Room, json_size};
use crate::service::without_panic;
use crate::tools::Tool;
use crate::{ErrorCode, Reply, ToolError};

/// All that a tool has to work with. It sees one generation from start to end.
pub(crate) struct Call<'a> {
    pub(crate) tool: &'static str,
    pub(crate) signer: &'a Signer,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) maintainers: Option<&'a Maintainers>,
    pub(crate) arguments: Arguments,
    pub(crate) budget: &'a Budget,
    pub(crate) reply_bytes: usize,
}

impl Call<'_> {
    /// The state in the caller's cursor, if it gave one.
    pub(crate) fn resume<T>(
        &self,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ToolError> {
        let Some(cursor) = self.arguments.optional(CURSOR.name) else { return Ok(None) };
        let state: Option<T> =
            self.signer.open(self.binding(), cursor).and_then(|state| parse(&state));
        state.map(Some).ok_or_else(|| {
            let remedy = "this cursor was altered, or comes from other arguments or an earlier server; \
                                repeat the arguments exactly, or call again without it";
            ToolError::new(ErrorCode::BadCursor, remedy)
        })
    }

    /// A cursor for the same call, which will [resume](Self::resume) with `state`.
    pub(crate) fn cursor(&self, state: impl ToString) -> String {
        self.signer.seal(self.binding(), &state.to_string())
    }

    /// Calls another tool, on the same snapshot and within the same budget.
    pub(crate) fn nested(
        &self,
        tool: &'static Tool,
        arguments: Arguments,
        reply_bytes: usize,
    ) -> Result<Reply, ToolError> {
        let budget: &Budget = &self.budget.part();
        let call = Call { tool: tool.name, arguments, reply_bytes, budget, ..*self };
        // A long thread has megabytes of keys, which only a terminal needs.
        Ok(Reply { cite_keys: Vec::new(), ..without_panic(|| call.run(tool))? })
    }

    /// Runs `tool`. Whichever it is, each cap that cut its work short is named in what comes back.
    pub(crate) fn run(&self, tool: &Tool) -> Result<Reply, ToolError> {
        let outcome: Result<Reply, ToolError> = (tool.run)(self);
        let cuts = self.budget.cuts();
        let mut reply: Reply = match outcome {
            Err(error) if error.code == ErrorCode::NotFound && !cuts.is_empty() => {
                return Err(ToolError::new(
                    ErrorCode::TooLarge,
                    format!("{cuts}; short of that, {}", error.message),
                ));
            }
            outcome => outcome?,
        };
        cuts.notes().for_each(|note| reply.cut_short(note));
        Ok(reply)
    }

    /// The bytes that the reply may have beside the notes on the caps that were met so far.
    pub(crate) fn room(&self) -> usize {
        let notes: usize = self.budget.cuts().notes().map(|note| json_size(&note) + 16).sum();
        self.reply_bytes.saturating_sub(notes)
    }

    /// How many of `items` fit beside `frame`, now that all caps that made them have their notes.
    pub(crate) fn fitting(&self, items: &[impl Serialize], frame: &impl Serialize) -> usize {
        if self.room() == self.reply_bytes {
            return items.len();
        }
        let mut room = Room::beside(frame, self.room());
        items.iter().take_while(|item| room.take(item)).count()
    }

    fn binding(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.tool).chain(self.arguments.binding())
    }
}

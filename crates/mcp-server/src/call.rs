//! One call, as a tool sees it.

use klmcp_query_router::{Budget, Snapshot};
use klmcp_research::Maintainers;

use crate::arguments::{Arguments, CURSOR};
use crate::cursor::Signer;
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
            let remedy: &str = "this cursor was altered, or comes from other arguments or an earlier server; \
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
        without_panic(|| (tool.run)(&Call { tool: tool.name, arguments, reply_bytes, ..*self }))
    }

    fn binding(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.tool).chain(self.arguments.binding())
    }
}

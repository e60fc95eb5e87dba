//! The limits on a plan's size, and the error for an invalid plan.

use crate::{ErrorCode, ToolError};

/// The longest plan, as JSON.
pub const MAX_BYTES: usize = 256 << 10;
pub(super) const MAX_STEPS: usize = 16;
pub(super) const MAX_CALLS: usize = 100;

pub(super) fn refuse<T>(message: impl ToString) -> Result<T, ToolError> {
    Err(ToolError::new(ErrorCode::BadArgument, message))
}

//! Errors as HTTP replies.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use klmcp_tools::ToolError;

/// An error as an HTTP reply.
pub(super) struct Failure(ToolError);

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        // The message may quote the query, so browsers must not sniff it as HTML.
        let headers = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
        (crate::status::of(self.0.code), headers, format!("{}\n", self.0)).into_response()
    }
}

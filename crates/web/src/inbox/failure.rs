//! Errors as HTTP replies.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use klmcp_tools::{ErrorCode, ToolError};

/// An error as an HTTP reply. b4 and lei take 404, and only 404, to mean "there is no such mail".
pub(super) struct Failure(ToolError);

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        use ErrorCode as Code;
        let status = match self.0.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::BadArgument
            | Code::QueryParse
            | Code::RegexComplexity
            | Code::TooLarge
            | Code::BadCursor => StatusCode::BAD_REQUEST,
            Code::Deadline | Code::Busy | Code::NoArchive | Code::BadArchive | Code::Drift => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // The message may quote the query, so browsers must not sniff it as HTML.
        let headers = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
        (status, headers, format!("{}\n", self.0)).into_response()
    }
}

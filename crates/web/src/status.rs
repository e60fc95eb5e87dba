//! The HTTP status for each kind of failed call.

use axum::http::StatusCode;
use klmcp_tools::ErrorCode as Code;

/// b4 and lei take 404, and only 404, to mean "there is no such mail".
pub(crate) fn of(code: Code) -> StatusCode {
    match code {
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
    }
}

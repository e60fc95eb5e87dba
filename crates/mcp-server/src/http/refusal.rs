//! The replies to a request that exceeds a limit.

use std::time::Duration;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("busy: too many requests from your address")]
    Rate(Duration),
    #[error("busy: too many connections from your address")]
    OwnConnections,
    #[error("busy: the server has too many connections")]
    Connections,
    #[error("busy: the server is reading too many large requests")]
    Bodies,
    #[error("too_large: a request may have {0} bytes")]
    TooLarge(usize),
    #[error("too_large: a request may have {0} JSON values")]
    TooManyValues(usize),
    #[error("the request did not arrive whole and in time")]
    Slow,
}

impl Refusal {
    /// Its label in the metrics.
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Rate(_) => "rate",
            Self::OwnConnections | Self::Connections => "connections",
            Self::Bodies => "bodies",
            Self::TooLarge(_) | Self::TooManyValues(_) => "too_large",
            Self::Slow => "slow",
        }
    }

    fn status(self) -> StatusCode {
        match self {
            Self::Rate(_) | Self::OwnConnections => StatusCode::TOO_MANY_REQUESTS,
            Self::Connections | Self::Bodies => StatusCode::SERVICE_UNAVAILABLE,
            Self::TooLarge(_) | Self::TooManyValues(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Slow => StatusCode::REQUEST_TIMEOUT,
        }
    }

    fn retry_seconds(self) -> Option<u64> {
        match self {
            Self::Rate(wait) => Some(wait.as_secs_f64().ceil() as u64),
            Self::OwnConnections | Self::Connections | Self::Bodies => Some(1),
            Self::TooLarge(_) | Self::TooManyValues(_) | Self::Slow => None,
        }
    }

    /// The body repeats the retry time, since clients show a model the body and not the headers.
    fn body(self) -> String {
        match self.retry_seconds() {
            Some(seconds) => format!("{self}; retry after {seconds} s\n"),
            None => format!("{self}\n"),
        }
    }

    /// The raw HTTP response, for a connection that is refused before its request is read.
    pub(super) fn on_the_wire(self) -> String {
        let (status, body) = (self.status(), self.body());
        format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\nretry-after: {}\r\n\
             content-type: text/plain\r\ncontent-length: {}\r\n\r\n{body}",
            self.retry_seconds().unwrap_or_default(),
            body.len()
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry =
            self.retry_seconds().map(|wait| [(header::RETRY_AFTER, HeaderValue::from(wait))]);
        (self.status(), retry, self.body()).into_response()
    }
}

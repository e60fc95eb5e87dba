//! Interprets the status and headers of an HTTP reply, whether we or git received it.

use jiff::Timestamp;
use reqwest::Response;

use crate::Error;
use crate::backoff::retry_after;

/// For a 429 that does not say how long to wait.
const DEFAULT_RETRY_AFTER: &str = "60";

/// The parts of a reply that explain a refusal.
#[derive(Default)]
pub(crate) struct Head {
    status: u16,
    is_html: bool,
    retry_after: Option<String>,
}

impl Head {
    pub(crate) fn of(response: &Response) -> Self {
        let mut head = Self { status: response.status().as_u16(), ..Self::default() };
        for (name, value) in response.headers() {
            head.note(name.as_str(), value.to_str().unwrap_or_default());
        }
        head
    }

    /// The last reply in the output of `GIT_TRACE_CURL`, git's only way to show `Retry-After`.
    pub(crate) fn last_in_trace(trace: &str) -> Option<Self> {
        let mut last: Option<Self> = None;
        for (_, line) in trace.lines().filter_map(|line| line.split_once("<= Recv header: ")) {
            if line.starts_with("HTTP/") {
                let status: Option<u16> = line.split(' ').nth(1).and_then(|code| code.parse().ok());
                last = status.map(|status| Self { status, ..Self::default() });
            } else if let (Some(head), Some((name, value))) = (&mut last, line.split_once(':')) {
                head.note(&name.to_ascii_lowercase(), value.trim());
            }
        }
        last
    }

    fn note(&mut self, name: &str, value: &str) {
        match name {
            "content-type" => self.is_html = value.starts_with("text/html"),
            "retry-after" => self.retry_after = Some(value.to_owned()),
            _ => {}
        }
    }

    /// The error that the status and headers of the reply to `url` indicate, if any.
    pub(crate) fn refusal(&self, url: &str) -> Option<Error> {
        let (url, status) = (url.to_owned(), self.status);
        let asked = |value: &str| retry_after(value, Timestamp::now());
        let until: Option<Timestamp> = self.retry_after.as_deref().and_then(asked);
        Some(match status {
            429 => Error::Busy { url, status, until: until.or_else(|| asked(DEFAULT_RETRY_AFTER)) },
            503 => Error::Busy { url, status, until },
            200 | 403 if self.is_html => Error::BotWall(url),
            200 => return None,
            400.. if until.is_some() => Error::Busy { url, status, until },
            _ => Error::Status { url, status },
        })
    }
}

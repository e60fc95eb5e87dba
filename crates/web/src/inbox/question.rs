//! What a request asks for.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use klmcp_tools::{ErrorCode, ToolError};

/// The inbox that has the mail of every list.
pub(super) const ALL: &str = "all";

pub(super) struct Question {
    /// The list to answer from, or `None` for all lists.
    pub(super) list: Option<String>,
    pub(super) wanted: Wanted,
}

pub(super) enum Wanted {
    /// No mail: only check that the inbox exists.
    Nothing,
    Message(String),
    Thread(String),
    Search(Search),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Search {
    pub(super) query: String,
    pub(super) whole_threads: bool,
    /// If set, only the thread of this Message-ID is searched.
    pub(super) thread_of: Option<String>,
}

impl Question {
    pub(super) fn new(inbox: String, wanted: Wanted) -> Self {
        Self { list: Some(inbox).filter(|inbox| inbox != ALL), wanted }
    }

    /// The name that logs and metrics use in place of a tool's name.
    pub(super) fn name(&self) -> &'static str {
        match self.wanted {
            Wanted::Nothing => "public-inbox/probe",
            Wanted::Message(_) => "public-inbox/raw",
            Wanted::Thread(_) => "public-inbox/thread",
            Wanted::Search(_) => "public-inbox/search",
        }
    }

    /// What the audit log records in place of a tool's arguments.
    pub(super) fn arguments(&self) -> Value {
        let inbox = self.list.as_deref().unwrap_or(ALL);
        match &self.wanted {
            Wanted::Nothing => json!({ "inbox": inbox }),
            Wanted::Message(id) | Wanted::Thread(id) => json!({ "inbox": inbox, "message_id": id }),
            Wanted::Search(Search { query, whole_threads, thread_of }) => json!({
                "inbox": inbox,
                "query": query,
                "threads": whole_threads,
                "message_id": thread_of,
            }),
        }
    }
}

impl Search {
    /// Parses a URL's query string and a request's body as public-inbox does. Like public-inbox, it
    /// ignores the parameters `r`, `l` and `o`: a mailbox has every hit, in a fixed order.
    pub(super) fn read(
        parameters: &str,
        body: &[u8],
        thread_of: Option<String>,
    ) -> Result<Self, ToolError> {
        let refuse = |reason: &str| ToolError::new(ErrorCode::BadArgument, reason);
        let value_of = |name: &str| {
            let pairs = parameters.split('&').map(|it| it.split_once('=').unwrap_or((it, "")));
            pairs.rev().find_map(|(key, value)| (key == name).then_some(value))
        };
        if value_of("x") != Some("m") {
            return Err(refuse("a search is answered only as a mailbox; add x=m to the URL"));
        }
        let query = percent_decode_str(&value_of("q").unwrap_or_default().replace('+', " "))
            .decode_utf8()
            .map_err(|_| refuse("the query is not in UTF-8"))?
            .into_owned();
        // The "full threads" button on lore's page posts a body of `x=...`, and b4 always sends it.
        let whole_threads = value_of("t").is_some_and(|value| value != "0")
            || matches!(body, [b'x', b'=', first, ..] if *first != b'0');
        Ok(Self { query, whole_threads, thread_of })
    }
}

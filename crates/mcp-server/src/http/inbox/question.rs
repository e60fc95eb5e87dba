//! What a request asks for.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::{ErrorCode, ToolError};

/// The inbox that has the mail of every list.
pub(super) const ALL: &str = "all";

pub(super) struct Question {
    /// The one list to answer from, unless it is all of them.
    pub(super) list: Option<String>,
    pub(super) wanted: Wanted,
}

pub(super) enum Wanted {
    /// Only whether the inbox is there.
    Nothing,
    Message(String),
    Thread(String),
    Search(Search),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Search {
    pub(super) query: String,
    pub(super) whole_threads: bool,
    /// A message whose thread alone is searched.
    pub(super) thread_of: Option<String>,
}

impl Question {
    pub(super) fn new(inbox: String, wanted: Wanted) -> Self {
        Self { list: Some(inbox).filter(|inbox| inbox != ALL), wanted }
    }

    /// What stands for a tool's name in logs and metrics.
    pub(super) fn name(&self) -> &'static str {
        match self.wanted {
            Wanted::Nothing => "public-inbox/probe",
            Wanted::Message(_) => "public-inbox/raw",
            Wanted::Thread(_) => "public-inbox/thread",
            Wanted::Search(_) => "public-inbox/search",
        }
    }

    /// What stands for a tool's arguments in the audit log.
    pub(super) fn arguments(&self) -> Value {
        let inbox: &str = self.list.as_deref().unwrap_or(ALL);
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
    /// Reads a URL's query string and a request's body as public-inbox does. Like it, this passes
    /// over `r`, `l` and `o`: a mailbox has every hit, in one order.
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
        // The body is that of the button "full threads" on lore's page, and b4 always sends it.
        let whole_threads = value_of("t").is_some_and(|value| value != "0")
            || matches!(body, [b'x', b'=', first, ..] if *first != b'0');
        Ok(Self { query, whole_threads, thread_of })
    }
}

//! `lore_count`.

use klmcp_query_router::{By, CountCursor, CountRequest, Counts, Error as QueryError};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::Body;
use crate::call::Call;
use crate::reply::{Common, Room};
use crate::schema::output_schema;
use crate::text::MailText;
use crate::{ErrorCode, Reply, ToolError};

/// No group is smaller, so naming more than a reply holds at this size would be in vain.
const MIN_GROUP_BYTES: usize = 22;

pub(super) static TOOL: Tool = Tool {
    name: "lore_count",
    description: || {
        "Count exactly the messages that match a query, in all or by group: who sends or reviews most, \
         which files are busiest, a trend by month. Only the last 5 years count unless the query has a \
         date or an id; rt:all lifts that. A cross-post counts once in total, and a message once in each \
         of its groups."
            .to_owned()
    },
    parameters: &[
        Parameter { name: "query", kind: Kind::RequiredText, description: "As in lore_search." },
        Parameter {
            name: "by",
            kind: Kind::Choice(By::CHOICES),
            description: "reviewer to signer go by the trailers in each mail.",
        },
        Parameter {
            name: "limit",
            kind: Kind::PageSize { default: 100, max: 1000 },
            description: "Groups per page, largest first; dates in order.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    /// Matching messages. Exact if complete; else those found so far, earlier replies included.
    total: u64,
    /// After a deadline, each call counts further messages: add up the counts of equal keys.
    groups: Vec<Group>,
    /// Groups on all pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    group_count: Option<usize>,
    /// Matches that are in no group.
    #[serde(skip_serializing_if = "Option::is_none")]
    ungrouped: Option<u64>,
    /// Terms that were added to the query.
    default_applied: Vec<String>,
    #[serde(flatten)]
    common: Common,
}

#[derive(Serialize, JsonSchema)]
struct Group {
    /// For a thread, the cite_key of its first message.
    key: MailText,
    count: u64,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut request = CountRequest::new(call.arguments.text("query"));
    request.by = By::named(call.arguments.text("by"));
    request.limit = call.arguments.limit.min(call.reply_bytes / MIN_GROUP_BYTES);
    request.after = call.resume(CountCursor::parse)?;
    let counts: Counts =
        call.snapshot.count(&request, call.budget).map_err(|error| match error {
            QueryError::StaleCursor => ToolError::new(
                ErrorCode::BadCursor,
                "the archive has changed since this count began; call again without the cursor",
            ),
            other => other.into(),
        })?;

    let mut common = Common::new(counts.complete);
    if !counts.is_last {
        let at_most: u64 = counts.at_most;
        common.note(format!(
            "total is only the count so far, of at most {at_most}; next_cursor goes on"
        ));
    }
    if counts.is_partial && request.by.is_some() {
        common.note(
            "the count takes several calls, and groups, group_count and ungrouped cover only this \
             call's share of the messages; add up the counts of equal keys over all replies",
        );
    }
    counts.notes.iter().for_each(|note| common.note(note));
    let mut output = Output {
        total: counts.total,
        groups: Vec::new(),
        group_count: request.by.map(|_| counts.group_count),
        ungrouped: request.by.map(|_| counts.ungrouped),
        default_applied: counts.default_applied.clone(),
        common,
    };
    let mut room = Room::beside(&output, call.room());
    let groups =
        counts.groups.iter().map(|(key, count)| Group { key: MailText::field(key), count: *count });
    output.groups = groups.take_while(|group| room.take(group)).collect();
    output.common.next_cursor = counts.next(output.groups.len()).map(|next| call.cursor(next));

    let width = counts.total.to_string().len();
    let line = |Group { key, count }: &Group| format!("{count:>width$} | {key}\n");
    let mut body = Body::default();
    body.extend(output.groups.iter().map(line));
    reply(&output, body, output.remarks(!call.budget.cuts().is_empty()))
}

impl Output {
    /// A verdict that a cap has cut short may err either way.
    fn remarks(&self, is_cut: bool) -> String {
        let inexact: &str = if is_cut { "about " } else { "at least " };
        let bound: &str = if self.common.complete { "" } else { inexact };
        let noun: &str = if self.total == 1 { "match" } else { "matches" };
        let mut text = format!("{bound}{} {noun}", self.total);
        text.extend(self.default_applied.iter().map(|term| format!(" within the default {term}")));
        text.extend(self.group_count.map(|count| format!("; groups: {count}")));
        text.extend(
            self.ungrouped.filter(|&count| count > 0).map(|count| format!("; in none: {count}")),
        );
        format!("{text}\n{}", self.common.remarks())
    }
}

//! `lore_count`: how many messages match a query, in all or by group.

use std::fmt;

use klmcp_datadir::DocId;
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_query_router::{By, CountCursor, CountRequest, Counts, Error as QueryError};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::body::Body;
use crate::call::Call;
use crate::common::Common;
use crate::room::Room;
use crate::text::MailText;
use crate::tool::Tool;
use crate::{ErrorCode, Reply, ToolError};

/// The least size of a group in a reply. It bounds how many groups are worth fetching for a page.
const MIN_GROUP_BYTES: usize = 22;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// As in lore_search.
    pub query: String,
    /// reviewer to signer go by the trailers in each mail; state groups patches and reports.
    #[serde(default, serialize_with = "write_by", deserialize_with = "read_by")]
    #[schemars(schema_with = "by_schema")]
    pub by: Option<By>,
    /// Groups per page, largest first; dates in order.
    #[serde(default = "default_limit")]
    #[schemars(range(max = 1000))]
    pub limit: usize,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

fn write_by<S: Serializer>(by: &Option<By>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(by.map_or(By::CHOICES[0], By::name))
}

fn read_by<'de, D: Deserializer<'de>>(input: D) -> Result<Option<By>, D::Error> {
    let name = String::deserialize(input)?;
    if By::CHOICES.contains(&name.as_str()) {
        Ok(By::named(&name))
    } else {
        Err(serde::de::Error::unknown_variant(&name, By::CHOICES))
    }
}

fn by_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "enum": By::CHOICES })
}

fn default_limit() -> usize {
    100
}

impl Default for Request {
    fn default() -> Self {
        Self { query: String::new(), by: None, limit: default_limit(), cursor: None }
    }
}

impl Request {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// Matching messages. Exact if complete; else those found so far, earlier replies included.
    pub total: u64,
    /// After a deadline, each call counts further messages: add up the counts of equal keys.
    pub groups: Vec<Group>,
    /// Groups on all pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_count: Option<usize>,
    /// Matches that are in no group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ungrouped: Option<u64>,
    /// Terms that were added to the query.
    pub default_applied: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// For a thread, the cite_key of its first message.
    pub key: MailText,
    pub count: u64,
    /// For a thread, that of its first message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<MailText>,
}

impl fmt::Display for Group {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.key)?;
        self.subject.iter().try_for_each(|subject| write!(out, " {subject}"))
    }
}

impl Tool for Request {
    const NAME: &'static str = "lore_count";
    type Output = Output;

    fn description() -> String {
        "Count exactly the messages that match a query, in all or by group: who sends or reviews most, \
         which files are busiest, a trend by month. Only the last 5 years count unless the query has a \
         date or an id; rt:all lifts that. A cross-post counts once in total, and a message once in each \
         of its groups."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut request = CountRequest::new(&self.query);
        request.by = self.by;
        request.limit = self.limit.min(call.reply_bytes / MIN_GROUP_BYTES);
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
            let at_most = counts.at_most;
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
        };
        let mut room = Room::beside(&common.around(&output), call.room());
        let is_thread = request.by.is_some_and(By::is_thread);
        for (key, count) in &counts.groups {
            // The count may have used up the time, and must not be lost for want of a subject.
            let wants_subject = is_thread && !call.budget.is_out_of_time();
            let subject = if wants_subject { subject_of(call, key)? } else { None };
            match (Group { key: MailText::field(key), count: *count, subject }) {
                group if room.take(&group) => output.groups.push(group),
                _ => break,
            }
        }
        common.next_cursor = counts.next(output.groups.len()).map(|next| call.cursor(next));

        let width = counts.total.to_string().len();
        let line = |group: &Group| format!("{:>width$} | {group}\n", group.count);
        let mut body = Body::default();
        body.extend(output.groups.iter().map(line));
        let summary = output.summary(common.complete, !call.budget.cuts().is_empty());
        let default_applied = counts.default_applied;
        Ok(Reply { default_applied, ..Reply::new(output, common, body, &summary) })
    }
}

/// The subject of the message with the cite key `key`.
fn subject_of(call: &Call<'_>, key: &str) -> Result<Option<MailText>, ToolError> {
    let Some(key) = CiteKey::parse(key) else { return Ok(None) };
    let Some(doc) = call.snapshot.metadata().lookup(&Lookup::Key(key))?.min() else {
        return Ok(None);
    };
    match call.snapshot.header_of(DocId(doc), call.budget) {
        Err(error) if error.is_over_budget() => Ok(None),
        header => Ok(Some(MailText::field(&header?.mail.subject.raw))),
    }
}

impl Output {
    /// `is_cut` means that a cap cut short the reading of a mail. The total may then be too
    /// high as well as too low.
    fn summary(&self, is_complete: bool, is_cut: bool) -> String {
        let inexact = if is_cut { "about " } else { "at least " };
        let bound = if is_complete { "" } else { inexact };
        let noun = if self.total == 1 { "match" } else { "matches" };
        let mut text = format!("{bound}{} {noun}", self.total);
        text.extend(self.default_applied.iter().map(|term| format!(" within the default {term}")));
        text.extend(self.group_count.map(|count| format!("; groups: {count}")));
        text.extend(
            self.ungrouped.filter(|&count| count > 0).map(|count| format!("; in none: {count}")),
        );
        text + "\n"
    }
}

//! `lore_search`.

use klmcp_datadir::DocId;
use klmcp_query_router::{Cursor, Highlighter, Note, PREFIXES, Page, Prefix, Request, Sort};
use klmcp_research::Research;
use schemars::JsonSchema;
use serde::Serialize;

use super::hit::Hit;
use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::Body;
use crate::call::Call;
use crate::reply::{Common, Room};
use crate::schema::output_schema;
use crate::{Reply, ToolError};

/// No hit is smaller, so reading more than a reply holds at this size would be in vain.
const MIN_HIT_BYTES: usize = 500;
/// A longer query is not repeated in a suggestion.
const MAX_SUGGESTED_BYTES: usize = 300;

pub(super) static TOOL: Tool = Tool {
    name: "lore_search",
    description,
    parameters: &[
        Parameter {
            name: "query",
            kind: Kind::RequiredText,
            description: "Terms as in the tool's description.",
        },
        Parameter {
            name: "limit",
            kind: Kind::PageSize { default: 20, max: 200 },
            description: "Hits per page; the size cap may shorten a page.",
        },
        Parameter {
            name: "sort",
            kind: Kind::Choice(&["relevance", "newest", "oldest"]),
            description: "Default relevance, which is newest if the query has no words.",
        },
        Parameter {
            name: "group",
            kind: Kind::Choice(&["message", "thread", "series"]),
            description: "One hit for each thread, or for each series with all its revisions and replies.",
        },
        Parameter {
            name: "threads",
            kind: Kind::Flag,
            description: "Return all of each thread that holds a match.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

fn description() -> String {
    let names = |prefix: &Prefix| prefix.names[0].to_owned() + ":";
    let prefixes = PREFIXES.chunk_by(|one, next| one.summary == next.summary).map(|alike| {
        format!(
            "{} {}",
            alike.iter().map(names).collect::<Vec<String>>().join(" "),
            alike[0].summary
        )
    });
    format!(
        "Search Linux kernel mailing lists: prose, diffs and headers, in lei's syntax. Examples:\n\
         dfn:fs/smb/server/ b:\"out of bounds\" rt:all\n\
         dfb:kfree_rcu f:ada@example.org d:2025-01..2025-06\n\
         /^\\+.*copy_from_user\\(.*len\\)/ -is:backport\n\
         Terms are ANDed; also OR, NOT, -term, (groups), s:(a OR b), \"phrases\", prefix*. No stemming. \
         A bare word matches subject or prose, and diffs too if it looks like code; ids and lore URLs are \
         recognised. /regex/ or /regex/i matches one diff line with its + or - in front. Only the last 5 years \
         are searched unless the query has a date or an id; rt:all lifts that. Dates: 2025-01-31, 2025-01, \
         2.weeks.ago, 90d, A..B.\n{}.",
        prefixes.collect::<Vec<String>>().join("; ")
    )
}

#[derive(Serialize, JsonSchema)]
struct Output {
    hits: Vec<Hit>,
    /// Matching messages on all pages; an upper bound unless total_is_exact.
    total: u64,
    total_is_exact: bool,
    /// Terms that were added to the query.
    default_applied: Vec<String>,
    #[serde(flatten)]
    common: Common,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let research = Research::new(call.snapshot, call.budget);
    let by_thread = |doc: DocId| call.snapshot.thread_of(doc);
    let by_series = |doc: DocId| research.series_group(doc);
    let mut request = Request::new(call.arguments.text("query"));
    request.group = match call.arguments.text("group") {
        "thread" => Some(&by_thread),
        "series" => Some(&by_series),
        _ => None,
    };
    request.limit = call.arguments.limit.min(call.reply_bytes / MIN_HIT_BYTES);
    request.whole_threads = call.arguments.flag("threads");
    request.after = call.resume(Cursor::parse)?;
    request.sort = match call.arguments.text("sort") {
        "newest" => Sort::Newest,
        "oldest" => Sort::Oldest,
        _ => Sort::Relevance,
    };
    let Page { hits, total, total_is_exact, complete, mut next, default_applied, notes, .. } =
        call.snapshot.search(&request, call.budget)?;

    let mut common = Common::new(complete);
    notes.iter().for_each(|note| common.note(note));
    if notes.iter().any(|note| matches!(note, Note::OlderMail { .. }))
        && request.query.len() <= MAX_SUGGESTED_BYTES
    {
        common.suggest(
            TOOL.name,
            &[("query", &format!("{} rt:all", request.query))],
            "to include older mail",
        );
    }
    if let Some(first) = hits.first().filter(|_| request.after.is_none()) {
        let key = first.message.row.key.to_string();
        common.suggest("lore_thread", &[("message_id", &key)], "for the first hit's discussion");
    }
    let mut output = Output { hits: Vec::new(), total, total_is_exact, default_applied, common };
    let mut room = Room::beside(&output, call.room());
    // A model is shown no marks, so it does not wait for these.
    let highlighter: Option<Highlighter> = (call.is_uncapped())
        .then(|| call.snapshot.highlighter(request.query, call.budget))
        .transpose()?;
    let shown = hits.iter().map(|hit| Hit::new(hit, highlighter.as_ref()));
    output.hits = shown.take_while(|hit| room.take(hit)).collect();
    if output.hits.len() < hits.len() {
        next = Some(hits[output.hits.len() - 1].cursor);
    }
    output.common.next_cursor = next.map(|next| call.cursor(next));

    let mut body = Body::default();
    for hit in &output.hits {
        hit.write(&mut body);
        body.push('\n');
    }
    // A verdict that was cut short may err either way.
    let inexact: &str = if call.budget.cuts().is_empty() { "at most " } else { "about " };
    let bound: &str = if total_is_exact { "" } else { inexact };
    let window: String =
        output.default_applied.iter().map(|term| format!(" within the default {term}")).collect();
    let noun: &str = if total == 1 { "match" } else { "matches" };
    let grouped: String = match request.group {
        Some(_) => format!(", of which one is shown for each {}", call.arguments.text("group")),
        None => String::new(),
    };
    let remarks = format!("{bound}{total} {noun}{window}{grouped}\n{}", output.common.remarks());
    let cite_keys: Vec<String> = output.hits.iter().map(|hit| hit.cite_key.clone()).collect();
    Ok(Reply { cite_keys, ..reply(&output, body, remarks)? })
}

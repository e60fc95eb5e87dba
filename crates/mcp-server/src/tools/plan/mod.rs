//! `lore_plan`. It knows the other tools only through their table.

mod argument;
mod calls;
mod check;
mod entry;
mod path;
mod run;
mod step;

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::calls::Calls;
use self::check::Plan;
use self::entry::Entry;
use self::run::{Row, Run, State};
use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::Body;
use crate::call::Call;
use crate::reply::{Common, Room};
use crate::schema::output_schema;
use crate::{ErrorCode, Reply, ToolError};

/// The longest plan, as JSON.
pub const MAX_BYTES: usize = 256 << 10;
const MAX_STEPS: usize = 16;
const MAX_CALLS: usize = 100;
/// A page's own fields, with every note and a cursor.
const FRAME_BYTES: usize = 1200;
/// An entry without its result.
const ENTRY_BYTES: usize = 800;

pub(super) static TOOL: Tool = Tool {
    name: "lore_plan",
    description: || {
        format!(
            "Make several calls of the other tools in one, passing results on. Example steps:\n\
             [{{\"id\":\"s\",\"tool\":\"lore_search\",\"args\":{{\"query\":\"s:leak is:patch\",\"limit\":5}}}},\
             {{\"tool\":\"lore_thread\",\"for_each\":\"${{s.hits}}\",\"args\":{{\"message_id\":\"${{item.cite_key}}\"}},\
             \"select\":[\"total\",\"messages.from_addr\"],\"on_error\":\"continue\"}},\
             {{\"tool\":\"lore_count\",\"args\":{{\"query\":\"f:${{s.hits[0].from_addr}}\"}}}}]\n\
             In a query, a value is quoted for you, and a list is ORed. Only `select`ed fields come back; by \
             default all, or none if another step uses the result. At most {MAX_STEPS} steps and {MAX_CALLS} calls."
        )
    },
    parameters: &[
        Parameter {
            name: "steps",
            kind: Kind::RequiredList(step::schema),
            description: "Independent steps run in parallel.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    /// One for each call, or for a step that made none. A step comes after those that it refers to.
    results: Vec<Entry>,
    /// A step failed, and so the steps that had not started were skipped.
    stopped: bool,
    /// The calls made for this page; equal ones are made once.
    calls: usize,
    #[serde(flatten)]
    common: Common,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let plan = Plan::parse(call.arguments.text("steps"))?;
    let resumed: Option<(usize, Option<usize>, String)> = call.resume(parse_cursor)?;
    let (given, stopped_in) = resumed.as_ref().map_or((0, None), |cursor| (cursor.0, cursor.1));
    // The tools know an uncapped reply by this very number.
    let less = |bytes: usize| match call.reply_bytes {
        usize::MAX => usize::MAX,
        cap => cap - bytes,
    };
    let calls = Calls::new(call, less(FRAME_BYTES + ENTRY_BYTES));
    let run = Run::new(&plan, calls, given, stopped_in)?;
    if !run.is_complete && run.rows.len() <= given {
        let remedy = "the deadline came before the plan had a new result; narrow its steps, make them as single calls, or let a slow one fail with on_error=continue";
        return Err(ToolError::new(ErrorCode::Deadline, remedy));
    }
    if resumed.is_some_and(|(.., expected)| run.rows.get(..given).map(digest) != Some(expected)) {
        let remedy =
            "new mail has changed the calls that were already given; call again without the cursor";
        return Err(ToolError::new(ErrorCode::BadCursor, remedy));
    }

    let entry = |row: &Row<'_>| {
        let reply: Option<&Reply> = match row.state {
            State::Called(number) => run.calls.outcome(number).ok(),
            _ => None,
        };
        Entry::new(row, reply, plan.needs(row.step)).within(less(FRAME_BYTES))
    };
    let entries: Vec<Entry> = run.rows.iter().map(entry).collect();
    let is_late = |row: &Row<'_>| matches!(&row.state, State::Failed(error) if error.code == ErrorCode::Deadline);
    let is_cut_short =
        run.rows.iter().any(is_late) || entries.iter().any(|entry| entry.has_caveat("complete"));
    let mut common = Common::new(run.is_complete && !is_cut_short);
    let mut paged: Vec<&str> = Vec::new();
    for (row, entry) in run.rows.iter().zip(&entries) {
        paged.extend(
            (plan.needs(row.step) && entry.has_caveat("next_cursor")).then_some(&*row.step.id),
        );
    }
    paged.dedup();
    if !paged.is_empty() {
        common.note(format!(
            "later steps saw only one page of these, which have more: {}",
            paged.join(", ")
        ));
    }
    let stopped = run.stopped_in.is_some();
    let mut output = Output { results: Vec::new(), stopped, calls: run.calls.count(), common };
    let mut room = Room::beside(&output, call.reply_bytes);
    output.results = entries.into_iter().skip(given).take_while(|entry| room.take(entry)).collect();
    let given = given + output.results.len();
    output.common.next_cursor = (given < run.rows.len() || !run.is_complete).then(|| {
        let stopped_in: String = run.stopped_in.map(|stage| stage.to_string()).unwrap_or_default();
        call.cursor(format!("{given}.{stopped_in}.{}", digest(&run.rows[..given])))
    });

    let mut body = Body::default();
    output.results.iter().for_each(|entry| entry.write(&mut body));
    let stop: &str = if stopped { "; a failure stopped the plan" } else { "" };
    reply(&output, body, format!("calls made: {}{stop}\n{}", output.calls, output.common.remarks()))
}

/// The rows that were given, the stage in which the plan stopped, and their [`digest`].
fn parse_cursor(state: &str) -> Option<(usize, Option<usize>, String)> {
    let [given, stopped_in, digest] = state.split('.').collect::<Vec<&str>>()[..] else {
        return None;
    };
    Some((given.parse().ok()?, stopped_in.parse().ok(), digest.to_owned()))
}

/// Of what was asked, not of what was answered: a later page does not ask it again.
fn digest(rows: &[Row<'_>]) -> String {
    let mut digest = Sha256::new();
    for Row { step, arguments, .. } in rows {
        // A cursor holds the time of its making.
        let asked = arguments.iter().filter(|(name, _)| *name != CURSOR.name);
        digest
            .update(serde_json::to_vec(&(&step.id, asked.collect::<Vec<_>>())).unwrap_or_default());
    }
    data_encoding::HEXLOWER.encode(&digest.finalize()[..6])
}

fn refuse<T>(message: impl ToString) -> Result<T, ToolError> {
    Err(ToolError::new(ErrorCode::BadArgument, message))
}

#[test]
fn a_plan_that_runs_out_of_budget_gets_further_with_each_page()
-> Result<(), Box<dyn std::error::Error>> {
    use klmcp_query_router::{Archive, Budget};
    use serde_json::{Value, json};

    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/format-1");
    let service = crate::Service::new(Archive::new(root))?;
    let limits: Vec<String> = (1..=MAX_CALLS).map(|limit| limit.to_string()).collect();
    let mut arguments = json!({ "steps": [{
        "tool": "lore_search", "for_each": limits, "select": ["total"],
        "args": { "query": "rt:all", "limit": "${item}" },
    }] });
    let (mut given, mut calls, mut pages) = (Vec::<Value>::new(), 0, 0);
    while pages == 0 || !arguments["cursor"].is_null() {
        let page = service.run(&TOOL, &arguments, &Budget::messages(1))?.structured;
        given.extend(
            page["results"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|one| one["args"]["limit"].clone()),
        );
        (calls, pages) = (calls + page["calls"].as_u64().unwrap_or(0), pages + 1);
        assert_eq!(page["complete"], given.len() == MAX_CALLS);
        arguments["cursor"] = page["next_cursor"].clone();
    }
    assert_eq!((json!(given), calls), (json!(limits), MAX_CALLS as u64));
    assert!(pages > 1);
    Ok(())
}

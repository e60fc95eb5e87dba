//! `lore_plan`: several calls in one. It knows the other tools only through their table.

mod argument;
mod calls;
mod check;
mod entry;
mod limits;
mod path;
mod run;
mod step;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::calls::Calls;
use self::check::Plan;
pub use self::entry::{Caveats, Entry};
pub use self::limits::MAX_BYTES;
use self::limits::{MAX_CALLS, MAX_STEPS};
use self::run::{Row, Run, State};
use crate::body::Body;
use crate::call::Call;
use crate::common::Common;
use crate::question::CURSOR;
use crate::room::Room;
use crate::tool::Tool;
use crate::{ErrorCode, Reply, ToolError};

/// Bytes reserved for a page's own fields, including all notes and a cursor.
const FRAME_BYTES: usize = 1200;
/// Bytes reserved for an entry's fields other than its result.
const ENTRY_BYTES: usize = 800;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// Independent steps run in parallel.
    #[schemars(schema_with = "step::list_schema")]
    pub steps: String,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    /// `steps` is the JSON text of a list of steps.
    pub fn new(steps: impl Into<String>) -> Self {
        Self { steps: steps.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// One for each call, or for a step that made none. A step comes after those that it refers to.
    pub results: Vec<Entry>,
    /// A step failed, and so the steps that had not started were skipped.
    pub stopped: bool,
    /// The calls made for this page; equal ones are made once.
    pub calls: usize,
}

impl Tool for Request {
    const NAME: &'static str = step::PLAN;
    type Output = Output;

    fn description() -> String {
        format!(
            "Make several calls of the other tools in one, passing results on. Example steps:\n\
             [{{\"id\":\"s\",\"tool\":\"lore_search\",\"args\":{{\"query\":\"s:leak is:patch\",\"limit\":5}}}},\
             {{\"tool\":\"lore_thread\",\"for_each\":\"${{s.hits}}\",\"args\":{{\"message_id\":\"${{item.cite_key}}\"}},\
             \"select\":[\"total\",\"messages.from_addr\"],\"on_error\":\"continue\"}},\
             {{\"tool\":\"lore_count\",\"args\":{{\"query\":\"f:${{s.hits[0].from_addr}}\"}}}}]\n\
             In a query, a value is quoted for you, and a list is ORed. Only `select`ed fields come back; by \
             default all, or none if another step uses the result. At most {MAX_STEPS} steps and {MAX_CALLS} calls."
        )
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let plan = Plan::parse(&self.steps)?;
        let resumed: Option<(usize, Option<usize>, String)> = call.resume(parse_cursor)?;
        let (given, stopped_in) = resumed.as_ref().map_or((0, None), |cursor| (cursor.0, cursor.1));
        // `usize::MAX` means "no cap", so nothing may be subtracted from it.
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
        if resumed.is_some_and(|(.., expected)| run.rows.get(..given).map(digest) != Some(expected))
        {
            let remedy = "new mail has changed the calls that were already given; call again without the cursor";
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
        let is_cut_short = run.rows.iter().any(is_late)
            || entries.iter().any(|entry| entry.caveats.complete == Some(false));
        let mut common = Common::new(run.is_complete && !is_cut_short);
        let mut paged: Vec<&str> = Vec::new();
        for (row, entry) in run.rows.iter().zip(&entries) {
            paged.extend(
                (plan.needs(row.step) && entry.caveats.next_cursor.is_some())
                    .then_some(&*row.step.id),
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
        let mut output = Output { results: Vec::new(), stopped, calls: run.calls.count() };
        let mut room = Room::beside(&common.around(&output), call.reply_bytes);
        output.results =
            entries.into_iter().skip(given).take_while(|entry| room.take(entry)).collect();
        let given = given + output.results.len();
        common.next_cursor = (given < run.rows.len() || !run.is_complete).then(|| {
            let stopped_in: String =
                run.stopped_in.map(|stage| stage.to_string()).unwrap_or_default();
            call.cursor(format!("{given}.{stopped_in}.{}", digest(&run.rows[..given])))
        });

        let mut body = Body::default();
        output.results.iter().for_each(|entry| entry.write(&mut body));
        let stop = if stopped { "; a failure stopped the plan" } else { "" };
        let summary = format!("calls made: {}{stop}\n", output.calls);
        Ok(Reply::new(output, common, body, &summary))
    }
}

/// The number of rows already returned, the stage where the plan stopped, and the rows' [`digest`].
fn parse_cursor(state: &str) -> Option<(usize, Option<usize>, String)> {
    let [given, stopped_in, digest] = state.split('.').collect::<Vec<&str>>()[..] else {
        return None;
    };
    Some((given.parse().ok()?, stopped_in.parse().ok(), digest.to_owned()))
}

/// A digest of the rows' steps and arguments. It omits results, as later pages do
/// not recompute them.
fn digest(rows: &[Row<'_>]) -> String {
    let mut digest = Sha256::new();
    for Row { step, arguments, .. } in rows {
        // A cursor argument is left out: it holds its creation time, so it differs between runs.
        let asked = arguments.iter().filter(|(name, _)| *name != CURSOR);
        digest
            .update(serde_json::to_vec(&(&step.id, asked.collect::<Vec<_>>())).unwrap_or_default());
    }
    data_encoding::HEXLOWER.encode(&digest.finalize()[..6])
}

//! The one table of tools.

mod activity;
mod comparison;
mod count;
mod fate;
mod hit;
mod lookup;
mod mailbox;
mod member;
mod message;
mod paging;
mod parts;
mod patch;
mod patch_diff;
mod people;
mod plan;
mod remark;
mod scope;
mod search;
mod seen_before;
mod series;
mod sighting;
mod status;
mod thread;

use serde::Serialize;
use serde_json::{Map, Value};

pub use mailbox::Mailbox;
pub use plan::MAX_BYTES as MAX_PLAN_BYTES;
pub use seen_before::MAX_PASTED_BYTES;

use crate::arguments::{Kind, Parameter};
use crate::body::Body;
use crate::call::Call;
use crate::{ErrorCode, Reply, ToolError};

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) description: fn() -> String,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) output_schema: fn() -> Map<String, Value>,
    pub(crate) run: fn(&Call<'_>) -> Result<Reply, ToolError>,
}

pub(crate) static TOOLS: &[&Tool] = &[
    &search::TOOL,
    &message::TOOL,
    &thread::TOOL,
    &patch::TOOL,
    &series::TOOL,
    &patch_diff::TOOL,
    &activity::TOOL,
    &status::TOOL,
    &seen_before::TOOL,
    &count::TOOL,
    &plan::TOOL,
];

pub(crate) fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().copied().find(|tool| tool.name == name)
}

/// The values that a tool's parameter takes, the default first; none if it is no such choice.
///
/// ```
/// assert_eq!(klmcp_server::choices("lore_thread", "view"), ["outline", "text"]);
/// ```
pub fn choices(tool: &str, parameter: &str) -> &'static [&'static str] {
    let mut parameters = named(tool).into_iter().flat_map(|tool| tool.parameters);
    match parameters.find(|known| known.name == parameter) {
        Some(Parameter { kind: Kind::Choice(choices), .. }) => choices,
        _ => &[],
    }
}

fn reply(output: &impl Serialize, body: Body, remarks: String) -> Result<Reply, ToolError> {
    let structured: Value =
        serde_json::to_value(output).map_err(|cause| ToolError::new(ErrorCode::Internal, cause))?;
    Ok(Reply {
        structured,
        body: body.text,
        marks: body.marks,
        cite_keys: Vec::new(),
        remarks,
        cuts: Vec::new(),
    })
}

/// The day of a Unix time.
fn day(second: u32) -> String {
    timestamp(second).split('T').take(1).collect()
}

/// A Unix time as replies write it.
fn timestamp(second: u32) -> String {
    jiff::Timestamp::from_second(second.into()).unwrap_or_default().to_string()
}

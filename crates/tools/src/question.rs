//! A request in a form that does not depend on its tool, for cursors and for comparing requests.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// The argument that continues a call. Every tool has it.
pub(crate) const CURSOR: &str = "cursor";
/// The argument for the size of a page, which may change from one page to the next.
const LIMIT: &str = "limit";

/// A tool's name and arguments. Requests that mean the same give equal questions.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Question {
    pub(crate) tool: &'static str,
    /// Without absent arguments and flags that are not set.
    pub(crate) arguments: BTreeMap<String, String>,
}

impl Question {
    pub(crate) fn new(tool: &'static str, request: &impl Serialize) -> Self {
        let fields = match serde_json::to_value(request) {
            Ok(Value::Object(fields)) => fields,
            _ => serde_json::Map::new(),
        };
        let as_text = |(name, value): (String, Value)| match value {
            Value::Null | Value::Bool(false) => None,
            Value::String(text) => Some((name, text)),
            other => Some((name, other.to_string())),
        };
        Self { tool, arguments: fields.into_iter().filter_map(as_text).collect() }
    }

    pub(crate) fn cursor(&self) -> Option<&str> {
        self.arguments.get(CURSOR).map(String::as_str)
    }

    /// The parts of the question that a cursor's signature covers, so that it fits
    /// no other question.
    pub(crate) fn binding(&self) -> impl Iterator<Item = &str> {
        let bound = self.arguments.iter().filter(|(name, _)| ![CURSOR, LIMIT].contains(&&name[..]));
        std::iter::once(self.tool).chain(bound.flat_map(|(name, value)| [&name[..], value]))
    }
}

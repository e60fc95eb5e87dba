//! One step of a plan, as it is written.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::argument::{Argument, Reference};
use super::limits::refuse;
use super::path::{self, Part};
use crate::ToolError;
use crate::tool::AnyTool;
use crate::tools::TABLE;

/// The name of the tool that runs plans.
pub(super) const PLAN: &str = "lore_plan";
/// What a reference calls the current item of a for-each.
pub(super) const ITEM: &str = "item";
const MAX_ID_BYTES: usize = 32;
const MAX_SELECTED: usize = 64;

pub(super) struct Step {
    pub(super) id: String,
    pub(super) tool: &'static AnyTool,
    pub(super) arguments: Vec<Argument>,
    pub(super) for_each: Option<ForEach>,
    pub(super) select: Option<Vec<Vec<Part>>>,
    pub(super) may_fail: bool,
}

pub(super) enum ForEach {
    Found(Reference),
    Given(Vec<Value>),
}

pub(super) fn list_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": schema() })
}

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "id": { "type": "string" },
            "tool": { "type": "string" },
            "args": { "type": "object" },
            "for_each": { "type": "string" },
            "select": { "type": "array", "items": { "type": "string" } },
            "on_error": { "type": "string", "enum": ["stop", "continue"] },
        },
        "required": ["tool", "args"],
    })
}

impl Step {
    /// Parses a step. One without an id is named after its `number`, as in `step1`.
    pub(super) fn parse(number: usize, written: &Value) -> Result<Self, ToolError> {
        let Value::Object(mut fields) = decoded(written.clone()) else {
            return refuse("a step is an object with `tool` and `args`");
        };
        let mut take =
            |name: &str| fields.remove(name).map(decoded).filter(|value| !is_blank(value));
        let id: String = take("id").map_or(Ok(format!("step{number}")), |id| name(&id))?;
        let tool: &'static AnyTool = tool(&take("tool").unwrap_or_default())?;
        // `arguments` is accepted too, since `next_actions` uses that name.
        let given: Option<Value> = take("args").or_else(|| take("arguments"));
        let is_query_an_item = given.as_ref().is_some_and(|given| given["query"] == "${item}");
        let arguments: Vec<Argument> = match given {
            Some(Value::Object(given)) => arguments(tool, &given)?,
            None => arguments(tool, &Map::new())?,
            Some(_) => return refuse("`args` is an object, as the tool takes it"),
        };
        let for_each: Option<ForEach> = match take("for_each") {
            Some(Value::Array(items)) => Some(ForEach::Given(items)),
            Some(Value::String(text)) => {
                let inside = text.trim().trim_start_matches(['$', '{']).trim_end_matches('}');
                Some(ForEach::Found(Reference::parse(inside)))
            }
            Some(_) => return refuse("`for_each` is a reference to a list, such as ${found.hits}"),
            None => None,
        };
        if let Some(ForEach::Given(items)) = &for_each
            && is_query_an_item
            && items.iter().filter_map(Value::as_str).any(|item| item.contains([':', ' ']))
        {
            return refuse(
                "a value in a query is quoted, so these would be taken for phrases; give each query a step of its own, or write \"${item}\" in quotes",
            );
        }
        let select: Option<Vec<Vec<Part>>> = take("select").as_ref().map(selection).transpose()?;
        let may_fail = match take("on_error") {
            Some(choice) if choice == "continue" => true,
            Some(choice) if choice != "stop" => return refuse("`on_error` is stop or continue"),
            _ => false,
        };
        if let Some(unknown) = fields.keys().next() {
            return refuse(format!(
                "`{unknown}` does not belong here; a step has id, tool, args, for_each, select and on_error"
            ));
        }
        Ok(Self { id, tool, arguments, for_each, select, may_fail })
    }

    /// Every reference in it.
    pub(super) fn references(&self) -> impl Iterator<Item = &Reference> {
        let list: Option<&Reference> = match &self.for_each {
            Some(ForEach::Found(list)) => Some(list),
            _ => None,
        };
        list.into_iter().chain(self.arguments.iter().flat_map(|argument| &argument.references))
    }
}

/// Decodes a list or an object that was sent as JSON text, as some clients do.
fn decoded(value: Value) -> Value {
    let json: Option<&str> =
        value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
    json.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| ["", "null"].contains(&text.trim()))
}

fn name(id: &Value) -> Result<String, ToolError> {
    let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
    let is_word = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if !is_word || id.len() > MAX_ID_BYTES || id == ITEM {
        return refuse(format!(
            "`id` is up to {MAX_ID_BYTES} letters, digits, _ and -, and not `{ITEM}`"
        ));
    }
    Ok(id)
}

fn tool(name: &Value) -> Result<&'static AnyTool, ToolError> {
    match TABLE.iter().find(|tool| name == tool.name()) {
        Some(tool) => Ok(tool),
        None if name == PLAN => refuse("a plan cannot hold a plan"),
        None => {
            let names: Vec<&str> = TABLE.iter().map(AnyTool::name).collect();
            refuse(format!("`tool` is one of {}", names.join(", ")))
        }
    }
}

/// Checks all that can be checked without the values of the references.
fn arguments(tool: &AnyTool, given: &Map<String, Value>) -> Result<Vec<Argument>, ToolError> {
    let mut known = given.clone();
    for (name, value) in &mut known {
        if !tool.parameters.is_required(name)
            && value.as_str().is_some_and(|text| text.contains("${"))
        {
            *value = Value::Null;
        }
    }
    tool.read(&known.into())?;
    given.iter().map(|(name, value)| Argument::parse(name, value)).collect()
}

fn selection(written: &Value) -> Result<Vec<Vec<Part>>, ToolError> {
    let texts: Option<Vec<&str>> = match written {
        Value::String(text) => Some(text.split(',').collect()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    };
    match texts.filter(|texts| texts.len() <= MAX_SELECTED) {
        Some(texts) => Ok(texts.into_iter().map(path::parse).collect()),
        None => refuse(format!("`select` lists up to {MAX_SELECTED} fields, such as hits.subject")),
    }
}

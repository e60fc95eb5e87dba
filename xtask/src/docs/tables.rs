//! The reference tables, each from the definitions that the program itself runs on.

use std::fmt::Write;

use klmcp_query_router::{PREFIXES, Prefix};
use serde_json::Value;
use tempfile::TempDir;

use super::cell;
use crate::session::Session;

pub(super) fn prefixes() -> String {
    let row = |Prefix { names, summary, example, .. }: &Prefix| {
        format!("| `{}:` | {summary} | `{example}` |\n", names.join(":` `"))
    };
    let rows: String = PREFIXES.iter().map(row).collect();
    format!("| Prefix | Matches | Example |\n|---|---|---|\n{rows}")
}

/// Every argument but `cursor`, which all tools have.
pub(super) fn tools() -> anyhow::Result<String> {
    let mut table = "| Tool | Argument | Value | Meaning |\n|---|---|---|---|\n".to_owned();
    for tool in Session::start(TempDir::new()?.path())?.tools()? {
        let mut name = format!("`{}`", text(&tool["name"]));
        let schema: &Value = &tool["inputSchema"];
        let properties = schema["properties"].as_object().into_iter().flatten();
        for (argument, property) in properties.filter(|(argument, _)| *argument != "cursor") {
            let is_required = items(&schema["required"]).any(|one| one == argument);
            let need = if is_required { ", required" } else { "" };
            let (name, meaning) = (std::mem::take(&mut name), cell(text(&property["description"])));
            writeln!(table, "| {name} | `{argument}` | {}{need} | {meaning} |", value(property))?;
        }
    }
    Ok(table)
}

fn value(property: &Value) -> String {
    match property {
        _ if property["enum"].is_array() => {
            let choices = items(&property["enum"]).map(|choice| format!("`{}`", text(choice)));
            choices.collect::<Vec<String>>().join(", ")
        }
        _ if property["maximum"].is_number() => {
            format!("up to {}; by default {}", property["maximum"], property["default"])
        }
        _ => text(&property["type"]).to_owned(),
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}

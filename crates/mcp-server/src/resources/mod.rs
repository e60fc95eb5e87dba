//! The resources: two fixed pages, and tools' replies under a URI.

mod blind_spots;
mod syntax;

use klmcp_query_router::Budget;
use rmcp::model::{Resource, ResourceTemplate};
use serde_json::{Value, json};

use crate::text::printable;
use crate::tools::{self, Tool};
use crate::{ErrorCode, Reply, Service, ToolError};

pub(crate) const MIME_TYPE: &str = "text/plain";
const COVERAGE: &str = "blind-spots://coverage";
/// A scheme cannot hold `_`, and strict clients refuse a whole list over one bad URI.
const COVERAGE_UNLISTED: &str = "blind_spots://coverage";
const SYNTAX: &str = "lore://query-syntax";

/// `lore://NAME/{message_id}`: the first page of a tool's reply.
struct Template {
    name: &'static str,
    description: &'static str,
    tool: &'static str,
    view: Option<&'static str>,
}

static TEMPLATES: &[Template] = &[
    Template {
        name: "message",
        description: "One mail, by Message-ID or cite_key.",
        tool: "lore_message",
        view: None,
    },
    Template {
        name: "thread",
        description: "The text of the thread that holds a mail, by Message-ID or cite_key.",
        tool: "lore_thread",
        view: Some("text"),
    },
    Template {
        name: "patch",
        description: "A patch's commit message and diff, by Message-ID or cite_key.",
        tool: "lore_patch",
        view: None,
    },
];

pub(crate) fn listed() -> Vec<Resource> {
    let pages: [(&str, &str, &str); 2] = [
        (COVERAGE, "coverage", "The lists and dates held, and what no public archive shows."),
        (SYNTAX, "query-syntax", "The query language of lore_search, with every prefix."),
    ];
    Vec::from(pages.map(|(uri, name, description)| {
        Resource::new(uri, name).with_description(description).with_mime_type(MIME_TYPE)
    }))
}

pub(crate) fn templates() -> Vec<ResourceTemplate> {
    let describe = |Template { name, description, .. }: &Template| {
        ResourceTemplate::new(format!("lore://{name}/{{message_id}}"), *name)
            .with_description(*description)
            .with_mime_type(MIME_TYPE)
    };
    TEMPLATES.iter().map(describe).collect()
}

/// The text at `uri`. It blocks.
pub(crate) fn read(service: &Service, uri: &str, budget: &Budget) -> Result<String, ToolError> {
    match uri {
        COVERAGE | COVERAGE_UNLISTED => blind_spots::page(service.archive(), budget),
        SYNTAX => Ok(syntax::page()),
        _ => first_page(service, uri, budget),
    }
}

fn first_page(service: &Service, uri: &str, budget: &Budget) -> Result<String, ToolError> {
    let (tool, mut arguments): (&Tool, Value) = call_for(uri).ok_or_else(|| {
        let remedy = "no such resource; see resources/list and resources/templates/list";
        ToolError::new(ErrorCode::NotFound, remedy)
    })?;
    let reply: Reply = service.run(tool, &arguments, budget)?;
    let mut text: String = reply.text();
    // A URI takes no cursor, so the reader needs the call that this one is bound to.
    if let Some(cursor) = reply.structured.get("next_cursor") {
        arguments["cursor"] = cursor.clone();
        let arguments: String = printable(&arguments.to_string());
        text.push_str(&format!("next: {} {arguments} for the next page\n", tool.name));
    }
    Ok(text)
}

/// The id is all that follows the template's name, and stays as it is: `%` and `/` are legal in a
/// Message-ID, so only the archive can tell whether it was percent-encoded.
fn call_for(uri: &str) -> Option<(&'static Tool, Value)> {
    let (name, id) =
        uri.strip_prefix("lore://")?.split_once('/').filter(|(_, id)| !id.is_empty())?;
    let template: &Template = TEMPLATES.iter().find(|template| template.name == name)?;
    let mut arguments: Value = json!({ "message_id": id });
    if let Some(view) = template.view {
        arguments["view"] = view.into();
    }
    Some((tools::named(template.tool)?, arguments))
}

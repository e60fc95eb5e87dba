//! The resources: two fixed pages, and tools' replies under a URI.

use klmcp_query_router::Budget;
use klmcp_tools::{ErrorCode, Service, Tool, ToolError, guides, message, patch, printable, thread};
use rmcp::model::{Resource, ResourceTemplate};
use serde_json::{Value, json};

pub(crate) const MIME_TYPE: &str = "text/plain";
const COVERAGE: &str = "blind-spots://coverage";
/// An alias that is accepted but not listed. `_` is invalid in a URI scheme, and strict clients
/// reject the whole resource list if one URI is invalid.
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
        tool: message::Request::NAME,
        view: None,
    },
    Template {
        name: "thread",
        description: "The text of the thread that holds a mail, by Message-ID or cite_key.",
        tool: thread::Request::NAME,
        view: Some("text"),
    },
    Template {
        name: "patch",
        description: "A patch's commit message and diff, by Message-ID or cite_key.",
        tool: patch::Request::NAME,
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
        COVERAGE | COVERAGE_UNLISTED => guides::coverage(service, budget),
        SYNTAX => Ok(guides::syntax()),
        _ => first_page(service, uri, budget),
    }
}

fn first_page(service: &Service, uri: &str, budget: &Budget) -> Result<String, ToolError> {
    let (tool, mut arguments) = call_for(uri).ok_or_else(|| {
        let remedy = "no such resource; see resources/list and resources/templates/list";
        ToolError::new(ErrorCode::NotFound, remedy)
    })?;
    let reply = service.call_within(tool, &arguments, budget)?;
    let mut text = reply.text();
    // A URI cannot carry a cursor, so give the tool call that fetches the next page.
    if let Some(cursor) = reply.common.next_cursor {
        arguments["cursor"] = cursor.into();
        let arguments = printable(&arguments.to_string());
        text.push_str(&format!("next: {tool} {arguments} for the next page\n"));
    }
    Ok(text)
}

/// The tool call for `uri`. The id is everything after the template's name, and is not decoded: `%`
/// and `/` are legal in a Message-ID, so only the archive can tell whether it was percent-encoded.
fn call_for(uri: &str) -> Option<(&'static str, Value)> {
    let (name, id) =
        uri.strip_prefix("lore://")?.split_once('/').filter(|(_, id)| !id.is_empty())?;
    let template = TEMPLATES.iter().find(|template| template.name == name)?;
    let mut arguments: Value = json!({ "message_id": id });
    if let Some(view) = template.view {
        arguments["view"] = view.into();
    }
    Some((template.tool, arguments))
}

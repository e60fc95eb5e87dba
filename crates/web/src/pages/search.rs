//! The front page, and the hits of a search.

use askama::Template;
use klmcp_query_router::By;
use klmcp_tools::{ToolError, choices, count, guides, search, seen_before};

use super::chart::Chart;
use super::lines::{Lines, Marked};
use super::shown;
use super::visit::{Frame, Visit, render};

/// Where the index cannot tell the matches, the chart has to read each. It is left out beyond so many.
const MAX_READ_FOR_CHART: u64 = 300;
const MAX_MONTHS: usize = 1000;
const ALIKE: usize = 10;

const EXAMPLES: [(&str, &str); 6] = [
    ("b:\"use after free\" dfn:fs/", "a phrase, in patches to a folder"),
    ("is:report bug:open has:repro", "bugs with a reproducer and no known fix"),
    ("is:patch state:unanswered d:90d", "patches of the last 90 days that nobody has answered"),
    ("fixes:* state:applied -stable:any", "fixes that no stable branch is known to have"),
    ("dfb:kfree", "patches that add a line with this in it"),
    (r"/^-.*mutex_lock\(/", "a regex for one line of a diff"),
];

#[derive(Template)]
#[template(path = "front.html")]
struct Front {
    frame: Frame,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Page {
    frame: Frame,
    found: search::Output,
    chart: Option<Chart>,
    /// What is most like the words, if nothing matches.
    alike: Vec<seen_before::Entry>,
    /// Each with its label.
    switches: [(&'static str, Vec<Choice>); 2],
}

struct Choice {
    name: String,
    /// `None` if it is the current one.
    address: Option<String>,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let Some(query) = visit.given("q") else { return render(&Front { frame: visit.frame() }) };
    let mut request = search::Request::new(&query);
    (request.sort, request.group) = (visit.choice("sort")?, visit.choice("group")?);
    let found = visit.paged(&request)?;
    let alike = if found.total == 0 { alike(visit, &query)? } else { Vec::new() };
    let has_chart = found.total > 1 && (found.total_is_exact || found.total <= MAX_READ_FOR_CHART);
    let chart = if has_chart { chart(visit, &query)? } else { None };
    let switches = [
        ("Order", switch(visit, "sort", choices::<search::Sort>())),
        ("One hit for each", switch(visit, "group", choices::<search::Group>())),
    ];
    render(&Page { frame: visit.frame(), found, chart, alike, switches })
}

fn chart(visit: &mut Visit<'_>, query: &str) -> Result<Option<Chart>, ToolError> {
    let mut request = count::Request::new(query);
    (request.by, request.limit) = (By::named("month"), MAX_MONTHS);
    Ok(visit.optional(&request)?.and_then(|counts| Chart::new(query, &counts.groups)))
}

fn alike(visit: &mut Visit<'_>, query: &str) -> Result<Vec<seen_before::Entry>, ToolError> {
    // Of a term with a prefix, only prose is worth a likeness.
    let words = query.split_whitespace().filter_map(|term| match term.split_once(':') {
        Some(("s" | "b" | "bs" | "nq", words)) => Some(words),
        Some((_, value)) if !value.is_empty() => None,
        _ => Some(term).filter(|term| !term.starts_with(['-', '/'])),
    });
    let mut request = seen_before::Request::new(words.collect::<Vec<&str>>().join(" "));
    request.limit = ALIKE;
    Ok(visit.best(&request)?.map(|seen| seen.hits).unwrap_or_default())
}

/// `names` has the default first.
fn switch(visit: &Visit<'_>, parameter: &str, names: Vec<String>) -> Vec<Choice> {
    let current = visit.given(parameter).or_else(|| names.first().cloned()).unwrap_or_default();
    let choice = |name: String| Choice {
        address: (name != current).then(|| visit.parameters.with(parameter, &name)),
        name,
    };
    names.into_iter().map(choice).collect()
}

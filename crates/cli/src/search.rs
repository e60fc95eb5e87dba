//! `klmcp search`: the pages of `lore_search`, printed as they come.

use klmcp_query_router::join_arguments;
use klmcp_server::{Reply, Service};
use serde_json::{Value, json};

use crate::arguments::{Search, SearchFormat};
use crate::{Outcome, output};

/// Each hit of a page is in memory, as a parsed mail.
const PAGE: usize = 2000;

pub(crate) fn run(service: &Service, search: &Search) -> anyhow::Result<Outcome> {
    let limit: usize = if search.limit == 0 { usize::MAX } else { search.limit };
    let mut arguments: Value = json!({ "query": join_arguments(&search.query), "sort": search.sort, "group": search.group, "threads": search.threads });
    let mut gathered: Vec<Value> = Vec::new();
    let mut shown: usize = 0;
    let mut last: Reply = loop {
        arguments["limit"] = PAGE.min(limit - shown).into();
        let mut page: Reply = service.call("lore_search", &arguments)?;
        let hits: Vec<Value> = serde_json::from_value(page.structured["hits"].take())?;
        shown += hits.len();
        match search.format {
            SearchFormat::Text => output::text(&page.body)?,
            SearchFormat::Json => gathered.extend(hits),
            SearchFormat::Jsonl => hits.iter().try_for_each(output::json)?,
            SearchFormat::Mboxrd => hits.iter().try_for_each(|hit| -> anyhow::Result<()> {
                Ok(output::mail(&klmcp_mail::mboxrd(&output::raw_mail(service, hit)?))?)
            })?,
        }
        arguments["cursor"] = page.structured.get("next_cursor").cloned().unwrap_or_default();
        if shown == limit || arguments["cursor"].is_null() {
            break page;
        }
    };

    if search.format == SearchFormat::Json {
        last.structured["hits"] = gathered.into();
        output::json(&last.structured)?;
    } else {
        output::remark(&last.remarks);
        if !arguments["cursor"].is_null() {
            output::remark(&format!("note: {shown} shown; --limit 0 shows all\n"));
        }
    }
    Ok(if shown == 0 { Outcome::NothingFound } else { Outcome::Done })
}

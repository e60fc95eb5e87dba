//! `klmcp search`: the pages of `lore_search`, printed as they come.

use std::collections::BTreeSet;

use clap::Args;
use clap::builder::{ArgPredicate, FalseyValueParser};
use klmcp_query_router::{PREFIXES, join_arguments};
use klmcp_server::{Reply, Service, choices};
use serde_json::{Value, json};

use super::limit;
use super::mail::Destination;
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::Screen;

const TOOL: &str = "lore_search";
/// Each hit of a page is in memory, as a parsed mail.
const PAGE: usize = 2000;
/// So many notes on caps are kept from one page to the next.
const MAX_CUTS: usize = 8;

pub(crate) const COMBINING_TERMS: &str = "Combine them with OR, NOT, -term and parentheses. Without \
    a date or an id, a query covers\nthe last five years; rt:all covers everything.";

#[derive(Args)]
#[command(after_help = help())]
pub(crate) struct Arguments {
    /// Words and prefix:value terms; all must match
    #[arg(required = true)]
    query: Vec<String>,
    /// The most hits to print; 0 for all, which is the default with --maildir
    #[arg(default_value_if("maildir", ArgPredicate::IsPresent, "0"))]
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "20", value_parser = limit)]
    limit: usize,
    /// The order of the hits
    #[arg(long, env = "KLMCP_SORT", default_value = choices(TOOL, "sort")[0])]
    #[arg(value_parser = choices(TOOL, "sort").to_vec())]
    sort: String,
    /// One hit for each message, thread, or series with all its revisions
    #[arg(long, env = "KLMCP_GROUP", default_value = choices(TOOL, "group")[0])]
    #[arg(value_parser = choices(TOOL, "group").to_vec())]
    group: String,
    /// Print all of each thread that holds a match
    #[arg(long, env = "KLMCP_THREADS", value_parser = FalseyValueParser::new())]
    threads: bool,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { query, limit, sort, group, threads, to } = arguments;
    let mut request: Value =
        json!({ "query": join_arguments(query), "sort": sort, "group": group, "threads": threads });
    let mut outlet = to.outlet(service);
    let mut gathered: Vec<Value> = Vec::new();
    let mut shown: usize = 0;
    // The notes of pages that a cap cut short, which hold for the whole answer.
    let mut cuts: BTreeSet<String> = BTreeSet::new();
    loop {
        request["limit"] = PAGE.min(limit - shown).into();
        let mut page: Reply = service.call(TOOL, &request)?;
        carry_cuts(&mut page, &mut cuts);
        shown += page.cite_keys.len();
        request["cursor"] = page.structured.get("next_cursor").cloned().unwrap_or_default();
        let is_last = shown == *limit || request["cursor"].is_null();
        if to.prints(MailFormat::Json) {
            // It is one object, however many pages it takes.
            gathered.extend(
                page.structured["hits"].as_array_mut().map(std::mem::take).into_iter().flatten(),
            );
            if !is_last {
                continue;
            }
            page.structured["hits"] = std::mem::take(&mut gathered).into();
        } else if let Some(fields) = page.structured.as_object_mut().filter(|_| shown < *limit) {
            // What follows is about to be printed, and needs no remark.
            fields.remove("next_cursor");
        }
        outlet.send(screen, &page, "hits")?;
        if is_last {
            return Ok(if shown == 0 { Outcome::NothingFound } else { Outcome::Done });
        }
    }
}

/// Only the last page's remarks are printed, so each takes over the cuts of those before it.
fn carry_cuts(page: &mut Reply, earlier: &mut BTreeSet<String>) {
    for note in earlier.iter().filter(|note| !page.cuts.contains(note)).cloned().collect::<Vec<_>>()
    {
        page.cut_short(note);
    }
    earlier.extend(page.cuts.iter().take(MAX_CUTS.saturating_sub(earlier.len())).cloned());
}

/// An example of each kind of term, and what it matches.
pub(crate) fn terms() -> impl Iterator<Item = (&'static str, &'static str)> {
    let prefixed = PREFIXES.iter().map(|prefix| (prefix.example, prefix.summary));
    prefixed.chain([(r"/^\+.*kfree\(/", "one diff line")])
}

fn help() -> String {
    let rows = terms().map(|(example, summary)| format!("  {example:<40}{summary}\n"));
    format!("Terms:\n{}\n{COMBINING_TERMS}", rows.collect::<String>())
}

//! `klmcp search`: the pages of `lore_search`, printed as they come.

use std::collections::BTreeSet;

use clap::Args;
use clap::builder::{ArgPredicate, FalseyValueParser};
use klmcp_query_router::{PREFIXES, join_arguments};
use klmcp_tools::search::{Group, Output, Request, Sort};
use klmcp_tools::{Reply, Service};

use super::mail::Destination;
use super::options::{choice, default_choice, limit};
use super::target::with_commit_ids;
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::Screen;

/// The hits per page. It limits memory, since each hit of a page is held as a parsed mail.
const PAGE: usize = 2000;
/// At most this many notes that a cap truncated the result are carried to the next page.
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
    #[arg(long, env = "KLMCP_SORT", default_value = default_choice::<Sort>())]
    #[arg(value_parser = choice::<Sort>())]
    sort: Sort,
    /// One hit for each message, thread, or series with all its revisions
    #[arg(long, env = "KLMCP_GROUP", default_value = default_choice::<Group>())]
    #[arg(value_parser = choice::<Group>())]
    group: Group,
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
    let mut request = Request::new(join_arguments(&with_commit_ids(query)?));
    (request.sort, request.group, request.threads) = (*sort, *group, *threads);
    let mut outlet = to.outlet(service);
    let mut gathered = Vec::new();
    let mut shown: usize = 0;
    // The notes on caps that cut earlier pages short. They apply to the whole answer.
    let mut cuts: BTreeSet<String> = BTreeSet::new();
    loop {
        request.limit = PAGE.min(limit - shown);
        let mut page = service.run(&request)?;
        carry_cuts(&mut page, &mut cuts);
        shown += page.output.hits.len();
        request.cursor = page.common.next_cursor.clone();
        let is_last = shown == *limit || request.cursor.is_none();
        if to.prints(MailFormat::Json) {
            // JSON output is a single object, so gather the hits of all pages.
            gathered.append(&mut page.output.hits);
            if !is_last {
                continue;
            }
            page.output.hits = std::mem::take(&mut gathered);
        } else if shown < *limit {
            // The next page is about to be printed, so don't say that there is more.
            page.common.next_cursor = None;
        }
        outlet.send(screen, &page, &page.output.hits)?;
        if is_last {
            return Ok(Outcome::found(shown > 0));
        }
    }
}

/// Only the last page's remarks are printed, so each page inherits the earlier
/// pages' notes on caps.
fn carry_cuts(page: &mut Reply<Output>, earlier: &mut BTreeSet<String>) {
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

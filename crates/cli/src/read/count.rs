//! `klmcp count`.

use clap::Args;
use klmcp_query_router::{By, join_arguments};
use klmcp_server::{Reply, Service, choices};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{limit, print, remarking};
use crate::Outcome;
use crate::format::{Format, Print};
use crate::terminal::{Screen, chart};

const TOOL: &str = "lore_count";

#[derive(Args)]
pub(crate) struct Arguments {
    /// As for `klmcp search`; without a date or an id, it covers the last five years
    #[arg(required = true)]
    query: Vec<String>,
    /// What to group by
    #[arg(long, env = "KLMCP_BY", default_value = choices(TOOL, "by")[0])]
    #[arg(value_parser = choices(TOOL, "by").to_vec())]
    by: String,
    /// The most groups to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "100", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { query, by, limit, print: Print { format } } = arguments;
    let request: Value = json!({ "query": join_arguments(query), "by": by, "limit": limit });
    let reply: Reply = service.call(TOOL, &request)?;
    let total: &Value = &reply.structured["total"];
    match (*format, By::named(by)) {
        (Format::Text, None) => remarking(screen, &reply).json(total)?,
        (Format::Text, Some(_)) if screen.is_watched() => {
            let groups: Vec<chart::Group> = Vec::deserialize(&reply.structured["groups"])?;
            let chart: String = chart::draw(&groups, screen);
            remarking(screen, &reply).text(&chart)?;
        }
        (format, _) => print(screen, format, &reply)?,
    }
    Ok(if *total == 0 { Outcome::NothingFound } else { Outcome::Done })
}

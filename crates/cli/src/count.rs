//! `klmcp count`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use klmcp_query_router::{By, join_arguments};
use klmcp_server::{Reply, Service};
use serde_json::{Value, json};

use crate::tool::{Format, Print};
use crate::{Outcome, output};

#[derive(Args)]
pub(crate) struct Count {
    /// As for `klmcp search`; without a date or an id, it covers the last five years
    #[arg(required = true)]
    query: Vec<String>,
    /// What to group by
    #[arg(long, env = "KLMCP_BY", default_value = "none", value_parser = PossibleValuesParser::new(By::CHOICES))]
    by: String,
    /// The most groups to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    print: Print,
}

pub(crate) fn run(service: &Service, count: &Count) -> anyhow::Result<Outcome> {
    let limit: usize = if count.limit == 0 { usize::MAX } else { count.limit };
    let arguments: Value =
        json!({ "query": join_arguments(&count.query), "by": count.by, "limit": limit });
    let reply: Reply = service.call("lore_count", &arguments)?;
    let total: &Value = &reply.structured["total"];
    match (count.print.format, By::named(&count.by)) {
        (Format::Json, _) => output::json(&reply.structured)?,
        (Format::Text, None) => output::json(total)?,
        (Format::Text, Some(_)) => output::text(&reply.body)?,
    }
    if count.print.format == Format::Text {
        output::remark(&reply.remarks);
        if reply.structured.get("next_cursor").is_some() {
            output::remark("note: there is more; --limit 0 shows all\n");
        }
    }
    Ok(if *total == 0 { Outcome::NothingFound } else { Outcome::Done })
}

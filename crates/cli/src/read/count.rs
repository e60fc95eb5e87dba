//! `klmcp count`.

use clap::Args;
use klmcp_query_router::{By, join_arguments};
use klmcp_tools::Service;
use klmcp_tools::count::Request;

use super::options::limit;
use super::print::{print, with_remarks};
use super::target::with_commit_ids;
use crate::Outcome;
use crate::format::{PrintReply, ReplyFormat};
use crate::terminal::{Screen, chart};

#[derive(Args)]
pub(crate) struct Arguments {
    /// As for `klmcp search`; without a date or an id, it covers the last five years
    #[arg(required = true)]
    query: Vec<String>,
    /// What to group by
    #[arg(long, env = "KLMCP_BY", default_value = By::CHOICES[0])]
    #[arg(value_parser = By::CHOICES.to_vec())]
    by: String,
    /// The most groups to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "100", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { query, by, limit, print: PrintReply { format } } = arguments;
    let mut request = Request::new(join_arguments(&with_commit_ids(query)?));
    (request.by, request.limit) = (By::named(by), *limit);
    let reply = service.run(&request)?;
    match (*format, request.by) {
        (ReplyFormat::Text | ReplyFormat::Markdown, None) => {
            with_remarks(screen, &reply).json(&reply.output.total)?
        }
        (ReplyFormat::Text, Some(_)) if screen.is_for_human() => {
            let chart = chart::draw(&reply.output.groups, screen);
            with_remarks(screen, &reply).text(&chart)?;
        }
        (format, _) => print(screen, format, &reply)?,
    }
    Ok(Outcome::found(reply.output.total > 0))
}

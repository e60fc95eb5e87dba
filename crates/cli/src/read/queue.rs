//! `klmcp queue`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::queue::{Group, Request};

use super::options::{choice, default_choice, limit};
use super::print::print;
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A mailing list
    #[arg(long, env = "KLMCP_LIST")]
    list: Option<String>,
    /// A path, directory or glob
    #[arg(long)]
    file: Option<String>,
    /// An author's address or name
    #[arg(long)]
    person: Option<String>,
    /// As 90d, 2y, 2025-01-31, 2024..2025 or all. Unlike d:2025 in a query, 2025 means from then on;
    /// 2025..2025 is that year alone [default: 6m]
    #[arg(long, env = "KLMCP_SINCE")]
    since: Option<String>,
    /// Only the series of this group
    #[arg(long, default_value = default_choice::<Group>(), value_parser = choice::<Group>())]
    group: Group,
    /// The most series to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "50", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { list, file, person, since, group, limit, print: PrintReply { format } } =
        arguments;
    let mut request = Request::default();
    (request.list, request.file, request.person) = (list.clone(), file.clone(), person.clone());
    (request.since, request.group, request.limit) = (since.clone(), *group, *limit);
    let reply = service.run(&request)?;
    print(screen, *format, &reply)?;
    Ok(Outcome::found(!reply.output.series.is_empty()))
}

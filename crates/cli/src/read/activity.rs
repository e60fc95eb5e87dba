//! `klmcp activity`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::activity::Request;

use super::options::limit;
use super::print::print;
use crate::Outcome;
use crate::format::Print;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A path, directory or glob
    #[arg(long, required_unless_present_any = ["function", "person", "path"])]
    file: Option<String>,
    /// The same as --file
    #[arg(conflicts_with = "file")]
    path: Option<String>,
    /// A function's or struct's name
    #[arg(long)]
    function: Option<String>,
    /// An author's address or name
    #[arg(long)]
    person: Option<String>,
    /// As 90d, 2y, 2025-01-31, 2024..2025 or all [default: 6m]
    #[arg(long, env = "KLMCP_SINCE")]
    since: Option<String>,
    /// Only this mailing list
    #[arg(long, env = "KLMCP_LIST")]
    list: Option<String>,
    /// The most series to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "20", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { file, path, function, person, since, list, limit, .. } = arguments;
    let mut request = Request::default();
    request.file = file.clone().or(path.clone());
    request.function = function.clone();
    request.person = person.clone();
    request.since = since.clone();
    request.list = list.clone();
    request.limit = *limit;
    let reply = service.run(&request)?;
    print(screen, arguments.print.format, &reply)?;
    Ok(Outcome::found(!reply.output.series.is_empty()))
}

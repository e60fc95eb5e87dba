//! `klmcp activity`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::activity::Request;
use klmcp_tools::seen_before::MAX_PASTED_BYTES;

use super::input;
use super::options::limit;
use super::print::print;
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A path, directory or glob
    #[arg(long, required_unless_present_any = ["function", "person", "path", "diff"])]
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
    /// A file with a patch, or - for standard input: who should review it
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// As 90d, 2y, 2025-01-31, 2024..2025 or all. Unlike d:2025 in a query, 2025 means from then on;
    /// 2025..2025 is that year alone [default: 6m; 2y with --diff]
    #[arg(long, env = "KLMCP_SINCE")]
    since: Option<String>,
    /// Only this mailing list
    #[arg(long, env = "KLMCP_LIST")]
    list: Option<String>,
    /// The most series to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "20", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: PrintReply,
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
    let read = |path| input::text(Some(path), MAX_PASTED_BYTES, "a patch");
    request.diff = arguments.diff.as_deref().map(read).transpose()?;
    ensure!(request.diff.as_ref().is_none_or(|diff| !diff.trim().is_empty()), "the diff is empty");
    request.since = since.clone();
    request.list = list.clone();
    request.limit = *limit;
    let reply = service.run(&request)?;
    print(screen, arguments.print.format, &reply)?;
    Ok(Outcome::found(!reply.output.series.is_empty()))
}

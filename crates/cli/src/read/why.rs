//! `klmcp why`.

use std::path::Path;

use anyhow::Context;
use clap::Args;
use klmcp_tools::{ErrorCode, Service, ToolError};

use super::print::print;
use crate::Outcome;
use crate::checkout::{Blame, Checkout};
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A line of a file in a git checkout, as fs/smb/server/smbacl.c:120
    #[arg(value_name = "FILE:LINE")]
    place: String,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let (file, line) =
        parse(&arguments.place).context("give a file and a line, as lib/sort.c:120")?;
    let file = Path::new(file);
    let folder = file.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let name = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
    let uncommitted = || ToolError::new(ErrorCode::NotFound, "that line has not been committed");
    let Blame { commit, path, line } =
        Checkout::at(folder)?.blame(&name, line)?.ok_or_else(uncommitted)?;
    let reply = service.why(&commit, &path, line)?;
    print(screen, arguments.print.format, &reply)?;
    Ok(Outcome::found(reply.output.commit.posting.is_some()))
}

/// Reads `FILE:LINE`, also with the column or the colon that compilers and grep add.
fn parse(place: &str) -> Option<(&str, usize)> {
    let (file, rest) = place.trim().split_once(':')?;
    Some((file, rest.split(':').next()?.parse().ok().filter(|&line| line > 0)?))
}

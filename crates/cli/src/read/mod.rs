//! The commands that read. Each is a tool of the server, called without its caps.

mod activity;
mod count;
mod diff;
mod fate;
mod input;
mod mail;
mod patch;
mod plan;
mod search;
mod seen;
mod series;
mod show;
mod thread;

use std::io;
use std::num::ParseIntError;

use clap::{Args, Subcommand};
use klmcp_server::{ErrorCode, Reply, Service, ToolError};

pub(crate) use self::search::{COMBINING_TERMS, terms};
use crate::format::Format;
use crate::terminal::Screen;
use crate::{Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Read {
    /// Find mail
    Search(search::Arguments),
    /// Show one mail
    Show(show::Arguments),
    /// Show a mail's thread
    Thread(thread::Arguments),
    /// Show a mail's patch; `git apply` takes what goes to a pipe
    Patch(patch::Arguments),
    /// List every revision of a series, or give one to `git am`
    Series(series::Arguments),
    /// Show what changed between two revisions of a patch or series
    Diff(diff::Arguments),
    /// Show who worked on a file or function, or what a person sent
    Activity(activity::Arguments),
    /// Show what became of a patch, a series or a commit
    Fate(fate::Arguments),
    /// Find earlier reports of a crash, or postings of a diff
    Seen(seen::Arguments),
    /// Count mail exactly, in all or by group
    Count(count::Arguments),
    /// Make several calls of the tools, passing results on
    Plan(plan::Arguments),
}

#[derive(Args)]
struct Target {
    /// A Message-ID, lore URL or cite key
    message_id: String,
}

pub(crate) fn run(service: &Service, mut screen: Screen, job: &Read) -> anyhow::Result<Outcome> {
    let mut outcome: anyhow::Result<Outcome> = match job {
        Read::Search(arguments) => search::run(service, &mut screen, arguments),
        Read::Show(arguments) => show::run(service, &mut screen, arguments),
        Read::Thread(arguments) => thread::run(service, &mut screen, arguments),
        Read::Patch(arguments) => patch::run(service, &mut screen, arguments),
        Read::Series(arguments) => series::run(service, &mut screen, arguments),
        Read::Diff(arguments) => diff::run(service, &mut screen, arguments),
        Read::Activity(arguments) => activity::run(service, &mut screen, arguments),
        Read::Fate(arguments) => fate::run(service, &mut screen, arguments),
        Read::Seen(arguments) => seen::run(service, &mut screen, arguments),
        Read::Count(arguments) => count::run(service, &mut screen, arguments),
        Read::Plan(arguments) => plan::run(service, &mut screen, arguments),
    };
    let refusal: Option<&ToolError> = outcome.as_ref().err().and_then(|error| error.downcast_ref());
    if let Some(error) = refusal.filter(|error| error.code == ErrorCode::NotFound) {
        screen.remarks = format!("klmcp: {error}\n");
        outcome = Ok(Outcome::NothingFound);
    }
    screen.close(outcome.as_ref().is_err_and(output::is_cut_off));
    outcome
}

/// Reads `--limit`, where 0 stands for all.
fn limit(typed: &str) -> Result<usize, ParseIntError> {
    typed.parse().map(|limit| if limit == 0 { usize::MAX } else { limit })
}

/// Prints a reply as the tool gives it.
fn print(screen: &mut Screen, format: Format, reply: &Reply) -> io::Result<()> {
    match format {
        Format::Json => screen.json(&reply.structured),
        Format::Text => remarking(screen, reply).body(reply),
    }
}

/// `screen`, to end with the remarks on `reply`. Its JSON has them itself.
fn remarking<'a>(screen: &'a mut Screen, reply: &Reply) -> &'a mut Screen {
    screen.remarks.clone_from(&reply.remarks);
    if reply.structured.get("next_cursor").is_some() {
        screen.remarks.push_str("note: there is more; --limit 0 shows all\n");
    }
    screen
}

/// How a command ends whose results are the list `field` of `reply`.
fn outcome(reply: &Reply, field: &str) -> Outcome {
    match reply.structured[field].get(0) {
        Some(_) => Outcome::Done,
        None => Outcome::NothingFound,
    }
}

//! The commands that read. Each is a tool, called without its caps.

mod activity;
mod commands;
mod count;
mod diff;
mod fate;
mod input;
mod mail;
mod options;
mod patch;
mod plan;
mod print;
mod search;
mod seen;
mod series;
mod show;
mod thread;

use clap::Subcommand;
use klmcp_tools::{ErrorCode, Service, ToolError};

pub(crate) use self::search::{COMBINING_TERMS, terms};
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
    let mut refusal: Option<&mut ToolError> =
        outcome.as_mut().err().and_then(|error| error.downcast_mut());
    // A plan names tools, so its errors do too.
    if let Some(error) = refusal.as_mut().filter(|_| !matches!(job, Read::Plan(_))) {
        error.message = commands::with_commands(&error.message);
    }
    if let Some(error) = refusal.filter(|error| error.code == ErrorCode::NotFound) {
        screen.remarks = format!("klmcp: {error}\n");
        outcome = Ok(Outcome::NothingFound);
    }
    screen.close(outcome.as_ref().is_err_and(output::is_cut_off));
    outcome
}

//! The commands that read. Each is a tool, called without its caps.

mod activity;
mod bug;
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
mod queue;
mod review;
mod search;
mod seen;
mod series;
mod show;
mod target;
mod thread;
mod why;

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
    /// Show what reviewers said about a series, and what is still open
    Review(review::Arguments),
    /// List the series of a list, a path or a person, by who must act next
    Queue(queue::Arguments),
    /// Show who worked on a file or function, who should review a patch, or what a person sent
    Activity(activity::Arguments),
    /// Show what became of a patch, a series, a commit or a range of commits
    Fate(fate::Arguments),
    /// Show a bug, from its report to its fix, its CVE and every stable branch
    Bug(bug::Arguments),
    /// Show the commit, the posting and the review behind a line of a checkout
    Why(why::Arguments),
    /// Find mail that is like a description, a crash, a diff or another mail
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
        Read::Review(arguments) => review::run(service, &mut screen, arguments),
        Read::Queue(arguments) => queue::run(service, &mut screen, arguments),
        Read::Why(arguments) => why::run(service, &mut screen, arguments),
        Read::Activity(arguments) => activity::run(service, &mut screen, arguments),
        Read::Fate(arguments) => fate::run(service, &mut screen, arguments),
        Read::Bug(arguments) => bug::run(service, &mut screen, arguments),
        Read::Seen(arguments) => seen::run(service, &mut screen, arguments),
        Read::Count(arguments) => count::run(service, &mut screen, arguments),
        Read::Plan(arguments) => plan::run(service, &mut screen, arguments),
    };
    let mut refusal: Option<&mut ToolError> =
        outcome.as_mut().err().and_then(|error| error.downcast_mut());
    // A plan names tools, so its errors and notes do too.
    if !matches!(job, Read::Plan(_)) {
        screen.remarks = commands::for_terminal(&screen.remarks);
        refusal.iter_mut().for_each(|error| error.message = commands::for_terminal(&error.message));
    }
    if let Some(error) = refusal.filter(|error| error.code == ErrorCode::NotFound) {
        screen.remarks = format!("klmcp: {error}\n");
        outcome = Ok(Outcome::NothingFound);
    }
    screen.close(outcome.as_ref().is_err_and(output::is_cut_off));
    outcome
}

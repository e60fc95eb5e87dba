//! `klmcp watch`, and the deliveries after the commands that bring mail.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use clap::{ArgGroup, Args, Subcommand, value_parser};
use klmcp_datadir::DataDir;
use klmcp_ops::{Deliveries, Destination, Error, SaveOptions, SavedSearch, SavedSearches};
use klmcp_query_router::join_arguments;
use klmcp_tools::printable;

use super::remark;
use crate::arguments::expanded;
use crate::format::{Format, Print};
use crate::{Outcome, output};

const NO_WATCH: &str =
    "klmcp: there is no watch; `klmcp watch add NAME QUERY --maildir DIR` adds one";

#[derive(Subcommand)]
pub(crate) enum Job {
    /// Save a search; after each sync, ingest or pull, its new matches are delivered once each
    Add(Add),
    /// List the saved searches, and how they are doing
    List(Print),
    /// Forget a saved search; the mail that it has delivered stays
    Remove {
        /// Its name
        name: String,
    },
    /// Deliver what is new, and what has failed before
    Run {
        /// The searches to run [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("destination").required(true))]
pub(crate) struct Add {
    /// What to call it
    name: String,
    /// Words and prefix:value terms, as for search, but with no default window
    #[arg(required = true)]
    query: Vec<String>,
    /// Deliver to this Maildir, which is made if need be
    #[arg(long, value_name = "DIR", group = "destination")]
    maildir: Option<PathBuf>,
    /// Run this with `sh -c` for each mail, which is its standard input
    #[arg(long, group = "destination")]
    command: Option<String>,
    /// Deliver the mail that matches already, too
    #[arg(long)]
    existing: bool,
    /// How long the command may take for one mail, and a search by state
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    #[arg(default_value_t = SaveOptions::default().timeout.as_secs())]
    timeout: u64,
}

pub(super) fn run(dir: &DataDir, job: &Job) -> anyhow::Result<Outcome> {
    let searches = SavedSearches::of(dir);
    match job {
        Job::Add(arguments) => add(&searches, arguments),
        Job::List(print) => list(&searches, print.format),
        Job::Remove { name } => match searches.remove(name) {
            Err(error @ Error::NoSuchSearch(_)) => {
                remark(&format!("klmcp: {error}"));
                Ok(Outcome::NothingFound)
            }
            outcome => Ok(outcome.map(|()| Outcome::Done)?),
        },
        Job::Run { names } if names.is_empty() => run_now(&searches, &searches.names()?),
        Job::Run { names } => run_now(&searches, names),
    }
}

/// Runs a job that may bring mail, and then delivers: even a job that fails may have brought some.
pub(crate) fn delivering<T>(dir: &DataDir, job: impl FnOnce() -> T) -> T {
    let outcome: T = job();
    deliver(dir);
    outcome
}

/// Runs every saved search. Failures are reported, but do not fail the command that added the mail.
pub(super) fn deliver(dir: &DataDir) {
    let searches = SavedSearches::of(dir);
    let names: Vec<String> = searches
        .names()
        .inspect_err(|error| remark(&format!("klmcp: {error}")))
        .unwrap_or_default();
    for done in searches.run(&names) {
        complain(&done);
        if done.delivered + done.waiting > 0 || done.is_left_to_another {
            remark(&summary(&done));
        }
    }
}

fn add(searches: &SavedSearches, arguments: &Add) -> anyhow::Result<Outcome> {
    let Add { name, query, maildir, command, existing, timeout } = arguments;
    let destination: Destination = match maildir {
        Some(path) => Destination::maildir(&expanded(path)?)?,
        None => Destination::command(command.as_deref().unwrap_or_default())?,
    };
    let mut options = SaveOptions::default();
    (options.existing, options.timeout) = (*existing, Duration::from_secs(*timeout));
    let saved: SavedSearch = searches.add(name, &join_arguments(query), destination, options)?;
    searches.notes_on(&saved.query)?.iter().for_each(|note| remark(&format!("note: {note}")));
    let fate = match existing {
        true => "for `klmcp watch run` or the next sync to deliver",
        false => "which only --existing would deliver",
    };
    let SavedSearch { destination, existing, .. } = saved;
    let text = format!(
        "watch {name}: new matches go to {destination}\nmatches so far, {fate}: {existing}\n"
    );
    output::text(&printable(&text))?;
    Ok(Outcome::Done)
}

fn list(searches: &SavedSearches, format: Format) -> anyhow::Result<Outcome> {
    let names = searches.names()?;
    let get =
        |name: &String| searches.get(name).inspect_err(|error| remark(&format!("klmcp: {error}")));
    let sound: Vec<SavedSearch> = names.iter().flat_map(get).collect();
    match format {
        Format::Json => output::json(&serde_json::json!({ "watches": sound }))?,
        Format::Text if names.is_empty() => remark(NO_WATCH),
        Format::Text => output::text(&printable(&sound.iter().map(describe).collect::<String>()))?,
    }
    ensure!(sound.len() == names.len(), "not every watch could be read");
    Ok(if names.is_empty() { Outcome::NothingFound } else { Outcome::Done })
}

fn describe(search: &SavedSearch) -> String {
    let SavedSearch { name, query, destination, delivered, waiting, last_error, .. } = search;
    let error: String = last_error.iter().map(|error| format!("  last run: {error}\n")).collect();
    format!(
        "{name}: {query}\n  to {destination}\n  {delivered} delivered, {waiting} waiting\n{error}"
    )
}

fn run_now(searches: &SavedSearches, names: &[String]) -> anyhow::Result<Outcome> {
    if names.is_empty() {
        remark(NO_WATCH);
        return Ok(Outcome::NothingFound);
    }
    let all: Vec<Deliveries> = searches.run(names);
    all.iter().for_each(complain);
    let text: String = all.iter().map(|done| summary(done) + "\n").collect();
    let printed: std::io::Result<()> = output::text(&printable(&text));
    // Fail on problems before returning a write error, since a closed pipe counts as success.
    ensure!(
        all.iter().all(|done| done.problems.is_empty()),
        "not every watch could do all its work"
    );
    Ok(printed.map(|()| Outcome::Done)?)
}

fn complain(done: &Deliveries) {
    done.problems.iter().for_each(|error| remark(&format!("klmcp: watch {}: {error}", done.name)));
}

fn summary(Deliveries { name, delivered, waiting, is_left_to_another, .. }: &Deliveries) -> String {
    match waiting {
        _ if *is_left_to_another => format!("watch {name}: left to the klmcp that is running it"),
        0 => format!("watch {name}: {delivered} delivered"),
        _ => format!("watch {name}: {delivered} delivered, {waiting} waiting"),
    }
}

//! Development jobs: `cargo xtask JOB`.

mod b4;
mod bench;
mod corpus;
mod costly;
mod docs;
mod fate;
mod flip;
mod flood;
mod fuzz;
mod grow;
mod inbox;
mod kill;
mod layers;
mod lot;
mod package;
mod program;
mod questions;
mod related;
mod reviewers;
mod seen;
mod served;
mod session;
mod shard;
mod snapshot;
mod times;
mod trickle;
mod variant;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Development jobs
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Job {
    /// The same as `klmcp ingest`
    Ingest(Forwarded),
    /// The same as `klmcp reindex`
    Reindex(Forwarded),
    /// Check that every crate depends only on lower layers
    Layers,
    /// Rewrite the parts of the manual that come from the code
    Docs(docs::Options),
    /// Install from git and from packages, and try the programs outside the checkout
    Package(package::Options),
    /// Compare series and their trailers with what `b4 am` makes of the same threads
    B4(b4::Options),
    /// Compare what `b4 am` gets from our server and from public-inbox-httpd
    StandIn(b4::stand_in::Options),
    /// Measure ingest and searches, beside git, ripgrep, public-inbox and notmuch
    Bench(bench::Options),
    /// Flip bits of an archive, and check that no hidden mail shows and no answer changes silently
    Flip(flip::Options),
    /// Measure searches over HTTP while another client floods the server with scans
    Flood(flood::Options),
    /// Put every tool to costly mail, and check that it keeps its deadline and its cap on memory
    Costly(costly::Options),
    /// Fuzz the parsers for panics, hangs and runaway memory
    Fuzz(fuzz::Options),
    /// Make a large mirror in lore's shape, of new mail derived from a small one
    Grow(grow::Options),
    /// Measure many small ingests, and searches after them
    Trickle(trickle::Options),
    /// Measure publishing an archive, pulling it, and small updates of a replica
    Snapshot(snapshot::Options),
    /// Kill ingests at random moments, and check what they leave
    Kill(kill::Options),
    /// Measure how often `lore_seen_before` finds a mirror's own crash reports and patches
    Seen(seen::Options),
    /// Measure how often a description finds the report or the fix that it is linked to, or fit the ranking
    Related(related::Options),
    /// Measure how often `lore_patch_status` agrees with a mirror's own notices
    Fate(fate::Options),
    /// Measure how often the reviewers that `lore_activity` suggests reply, beside those of MAINTAINERS
    Reviewers(reviewers::Options),
    /// For the other jobs, which run it as a child
    #[command(hide = true)]
    Klmcp(Forwarded),
}

#[derive(Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> anyhow::Result<ExitCode> {
    let forward = |start: &[&str], Forwarded { arguments }: Forwarded| {
        klmcp::run(start.iter().map(OsString::from).chain(arguments))
    };
    match Job::parse() {
        Job::Ingest(arguments) => return Ok(forward(&["klmcp", "ingest"], arguments)),
        Job::Reindex(arguments) => return Ok(forward(&["klmcp", "reindex"], arguments)),
        Job::Klmcp(arguments) => return Ok(forward(&["klmcp"], arguments)),
        Job::B4(options) => b4::compare(&options)?,
        Job::Bench(options) => bench::run(&options)?,
        Job::Costly(options) => costly::run(&options)?,
        Job::Docs(options) => docs::write(&options)?,
        Job::Fate(options) => fate::run(&options)?,
        Job::Flip(options) => flip::run(&options)?,
        Job::Flood(options) => flood::run(&options)?,
        Job::Fuzz(options) => fuzz::run(&options)?,
        Job::Grow(options) => grow::run(&options)?,
        Job::Kill(options) => kill::run(&options)?,
        Job::Layers => layers::check()?,
        Job::Package(options) => package::run(&options)?,
        Job::Related(options) => related::run(&options)?,
        Job::Reviewers(options) => reviewers::run(&options)?,
        Job::Seen(options) => seen::run(&options)?,
        Job::Snapshot(options) => snapshot::run(&options)?,
        Job::StandIn(options) => b4::stand_in::compare(&options)?,
        Job::Trickle(options) => trickle::run(&options)?,
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn every_job_has_sound_options() {
    <Job as clap::CommandFactory>::command().debug_assert();
}

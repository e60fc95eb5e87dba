//! Development jobs: `cargo xtask JOB`.

mod b4;
mod docs;
mod layers;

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
    Docs,
    /// Compare series and their trailers with what `b4 am` makes of the same threads
    B4(b4::Options),
}

#[derive(Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> anyhow::Result<ExitCode> {
    let forward = |command: &str, Forwarded { arguments }: Forwarded| {
        klmcp::run(["klmcp", command].map(OsString::from).into_iter().chain(arguments))
    };
    match Job::parse() {
        Job::Ingest(arguments) => Ok(forward("ingest", arguments)),
        Job::Reindex(arguments) => Ok(forward("reindex", arguments)),
        Job::B4(options) => b4::compare(&options).map(|()| ExitCode::SUCCESS),
        Job::Docs => docs::write().map(|()| ExitCode::SUCCESS),
        Job::Layers => layers::check().map(|()| ExitCode::SUCCESS),
    }
}

//! The `klmcp` command: arguments, terminal output and progress, and no logic of its own.
//!
//! It is a library so that `cargo xtask` runs the very same commands.
//!
//! ```
//! let arguments = ["klmcp", "search", "--demo", "--config=/dev/null", "is:patch"];
//! let status = klmcp::run(arguments.map(Into::into));
//! assert_eq!(status, std::process::ExitCode::SUCCESS);
//! ```

mod arguments;
mod checkout;
mod demo;
mod format;
mod manual;
mod operate;
mod output;
mod progress;
mod read;
mod setup;
mod terminal;
mod tree;
mod write;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::bail;
use klmcp_datadir::DataDir;
use klmcp_tools::{Service, printable};
use tempfile::TempDir;

use crate::arguments::{Arguments, Command};
use crate::terminal::Screen;

/// How a command ended, if not in an error.
enum Outcome {
    Done,
    NothingFound,
}

impl Outcome {
    fn found(is_found: bool) -> Self {
        if is_found { Self::Done } else { Self::NothingFound }
    }
}

/// Runs a command line, whose first item is the program's name. The exit status is 0 on success, 1
/// if nothing was found and 2 on an error.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    match Arguments::read(arguments).map_err(anyhow::Error::from).and_then(dispatch) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::NothingFound) => ExitCode::from(1),
        Err(error) if output::is_cut_off(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::remark(&format!("klmcp: {}\n", printable(&format!("{error:#}"))));
            ExitCode::from(2)
        }
    }
}

/// For `cargo xtask docs`, and no part of the crate's interface.
#[doc(hidden)]
pub fn command() -> clap::Command {
    klmcp_config::command::<Arguments>()
}

fn dispatch(arguments: Arguments) -> anyhow::Result<Outcome> {
    let Arguments { archive: options, demo, terminal, command } = arguments;
    if demo && matches!(command, Command::Setup(_) | Command::Operate(_) | Command::Write(_)) {
        bail!("this command works on your own archive; leave out --demo");
    }
    let demo: Option<TempDir> = demo.then(demo::build).transpose()?;
    let service = || -> anyhow::Result<Service> {
        Ok(options.service(match &demo {
            Some(folder) => options.open(folder.path().to_owned()).with_clock(demo::NOW),
            None => options.open(options.data_dir()?),
        })?)
    };
    match command {
        Command::Operate(job) => operate::run(&DataDir::new(options.data_dir()?), &job),
        Command::Setup(job) => setup::run(&DataDir::new(options.data_dir()?), &job),
        Command::Write(job) => write::run(&DataDir::new(options.data_dir()?), &job),
        Command::Read(job) => read::run(&service()?.unbounded(), Screen::new(&terminal), &job),
        Command::Manual(job) => manual::run(&job),
        Command::Serve(serve) => {
            Ok(klmcp_server::serve(service()?, &serve).map(|()| Outcome::Done)?)
        }
    }
}

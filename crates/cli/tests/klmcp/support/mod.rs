//! The binary as its users run it.

mod operating;
mod pty;

use std::process::Command;

use klmcp_testkit::{Client, Run, TestArchive, program, run};

pub(crate) use operating::{Syncing, Transfers};
pub(crate) use pty::Pty;

/// `klmcp`, deaf to the options in the developer's environment and configuration file.
pub(crate) fn klmcp() -> Command {
    program(env!("CARGO_BIN_EXE_klmcp"))
}

pub(crate) trait Binary {
    /// The binary, pointed at this archive.
    fn command(&self) -> Command;

    fn run(&self, arguments: &[&str]) -> Run {
        run(self.command().args(arguments))
    }

    fn serve(&self) -> Client {
        Client::start(self.command().arg("serve"))
    }
}

impl Binary for TestArchive {
    fn command(&self) -> Command {
        let mut command = klmcp();
        command.arg("--data-dir").arg(self.dir.root());
        command
    }
}

#[track_caller]
pub(crate) fn done(run: Run) -> String {
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout
}

#[track_caller]
pub(crate) fn refused(run: Run, complaint: &str) -> Run {
    assert!(run.status == 2 && run.stderr.contains(complaint), "{complaint}: {run:?}");
    run
}

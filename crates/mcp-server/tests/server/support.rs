//! The real binary.

use std::process::Command;

use klmcp_testkit::{Client, Run, TestArchive, program, run};

pub(crate) trait Binary {
    /// The binary, pointed at this archive.
    fn command(&self) -> Command;

    fn run(&self, arguments: &[&str]) -> Run {
        run(self.command().args(arguments))
    }

    fn serve(&self) -> Client {
        Client::start(&mut self.command())
    }
}

impl Binary for TestArchive {
    fn command(&self) -> Command {
        let mut command = program(env!("CARGO_BIN_EXE_klmcp-server"));
        command.arg("--data-dir").arg(self.dir.root());
        command
    }
}

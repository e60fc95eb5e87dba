//! `klmcp sync`, `publish` and `pull`. No sync here goes without `--upstream`.

use std::process::Command;

use klmcp_testkit::{Fleet, MANIFEST, Run, World, run};
use serde_json::Value;

use super::{Binary, done, refused};

pub(crate) trait Syncing {
    fn command(&self, arguments: &[&str]) -> Command;

    /// A sync that must succeed.
    #[track_caller]
    fn sync(&self, arguments: &[&str]) -> Run {
        let run = run(&mut self.command(arguments));
        assert_eq!(run.status, 0, "{run:?}");
        run
    }

    /// A sync that must fail, and say `complaint`.
    #[track_caller]
    fn fails(&self, arguments: &[&str], complaint: &str) -> Run {
        refused(run(&mut self.command(arguments)), complaint)
    }

    fn check_nothing_new_costs_one_request(&self);

    fn status(&self) -> Value;
}

impl Syncing for World {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.archive.command();
        command.args(["sync", "--upstream", &self.site.url]).args(arguments);
        command
    }

    #[track_caller]
    fn check_nothing_new_costs_one_request(&self) {
        self.site.requests();
        assert_eq!(self.sync(&[]).stdout, "nothing new\n");
        assert_eq!(self.site.paths(), [MANIFEST]);
    }

    fn status(&self) -> Value {
        self.archive.run(&["status", "--format", "json"]).json()
    }
}

/// Each must succeed, and returns what it printed.
pub(crate) trait Transfers {
    fn publish(&self, options: &[&str]) -> String;

    fn pull(&self, options: &[&str]) -> String;
}

impl Transfers for Fleet {
    #[track_caller]
    fn publish(&self, options: &[&str]) -> String {
        done(self.writer.run(&[&["publish", self.url()], options].concat()))
    }

    #[track_caller]
    fn pull(&self, options: &[&str]) -> String {
        done(self.replica.run(&[&["pull", self.url()], options].concat()))
    }
}

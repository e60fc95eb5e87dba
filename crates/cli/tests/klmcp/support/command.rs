//! The real binary.

use std::process::Command;

use serde_json::Value;

/// What a command did.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// `klmcp`, deaf to the options in the developer's environment and configuration file.
pub(crate) fn klmcp() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klmcp"));
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("KLMCP_") {
            command.env_remove(name);
        }
    }
    command.env("KLMCP_CONFIG", "/dev/null");
    command
}

pub(crate) fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        status: output.status.code().expect("a signal ended it"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

//! Running programs, ours and other people's.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

/// What a command did.
#[derive(Debug)]
pub struct Run {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Run {
    /// Its output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// A command for one of our programs that ignores the developer's `KLMCP_*` variables and
/// configuration file.
pub fn program(path: &str) -> Command {
    let mut command = Command::new(path);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("KLMCP_") {
            command.env_remove(name);
        }
    }
    command.env("KLMCP_CONFIG", "/dev/null");
    command
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        status: output.status.code().expect("a signal ended it"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A command whose environment has only `PATH`, so that the developer's settings do not affect it.
pub fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// The output of a program that must succeed.
#[track_caller]
pub fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The output of git in a bare repository.
#[track_caller]
pub fn git(repository: &Path, arguments: &[&str]) -> String {
    let output = pipe(isolated("git").env("GIT_DIR", repository).args(arguments), b"");
    String::from_utf8_lossy(&output).into_owned()
}

/// False if one of `programs` is missing, so that the test must be skipped. In CI
/// it panics instead.
pub fn has_programs(programs: &[&str]) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_missing = |name: &&&str| !env::split_paths(&path).any(|bin| bin.join(name).is_file());
    let Some(missing) = programs.iter().find(is_missing) else { return true };
    assert!(env::var_os("CI").is_none(), "{missing} is missing; .ci/install installs it");
    // Not `eprintln!`, which the harness hides when a test passes.
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    writeln!(io::stderr(), "SKIPPED {test}: {missing} is missing; .ci/install installs it").ok();
    false
}

/// Waits for `is_done`. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

//! Runs `git` as a subprocess that ignores the user's configuration and never prompts.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::error::quoted;
use crate::process::{self, Finished};
use crate::{Error, Result};

/// Enough to clone or repack a full epoch, which is about 1 GiB.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);
/// Time to unlock a keychain.
const HELPER_TIMEOUT: Duration = Duration::from_secs(60);

const SETTINGS: &[(&str, &str)] = &[
    // A detached gc would outlive our lock.
    ("gc.autoDetach", "false"),
    ("maintenance.autoDetach", "false"),
    // These only help a busy server, and go stale when history is cut.
    ("gc.writeCommitGraph", "false"),
    ("repack.writeBitmaps", "false"),
];

/// One run of git.
pub(crate) struct Git {
    command: Command,
    settings: usize,
    input: String,
    timeout: Duration,
}

impl Git {
    /// A git that ignores the user's configuration, where hooks, `insteadOf` or `fsckObjects` would
    /// change what a fetch does.
    pub(crate) fn new(arguments: &[&str]) -> Self {
        let git = Self::keeping(&["GIT_SSL_CA", "GIT_EXEC_PATH"], arguments)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        SETTINGS.iter().fold(git, |git, (key, value)| git.set(key, value))
    }

    /// A git that reads the user's configuration, for the credential helper, but no repository's.
    pub(crate) fn with_user_config(arguments: &[&str]) -> Self {
        Self::keeping(&["GIT_CONFIG_", "GIT_EXEC_PATH"], arguments)
            .outside_any_repository()
            .timeout(HELPER_TIMEOUT)
    }

    /// Removes all `GIT_*` environment variables except those that start with one of `kept`.
    fn keeping(kept: &[&str], arguments: &[&str]) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            let starts_with = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
            if starts_with(&"GIT_") && !kept.iter().any(starts_with) {
                command.env_remove(&name);
            }
        }
        // An empty GIT_ASKPASS also overrides `core.askPass` and SSH_ASKPASS.
        command.args(arguments).envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_ASKPASS", ""),
            ("GCM_INTERACTIVE", "never"),
            ("LC_ALL", "C"),
        ]);
        Self { command, settings: 0, input: String::new(), timeout: TIMEOUT }
    }

    pub(crate) fn inside(self, repository: &Path) -> Self {
        self.env("GIT_DIR", repository)
    }

    /// Keeps git from reading the configuration of whatever repository we were started in.
    pub(crate) fn outside_any_repository(self) -> Self {
        self.inside(Path::new("/dev/null"))
    }

    pub(crate) fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets a config value for this run. Unlike `-c`, it does not show in the process list.
    pub(crate) fn set(mut self, key: &str, value: &str) -> Self {
        let index = self.settings;
        self.settings += 1;
        self.env(&format!("GIT_CONFIG_KEY_{index}"), key)
            .env(&format!("GIT_CONFIG_VALUE_{index}"), value)
            .env("GIT_CONFIG_COUNT", (index + 1).to_string())
    }

    pub(crate) fn input(self, input: String) -> Self {
        Self { input, ..self }
    }

    pub(crate) fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs git, and returns its standard output if it succeeds.
    pub(crate) fn run(self) -> Result<String> {
        let Finished { is_success, stdout, stderr } = self.finish()?;
        if is_success { Ok(stdout) } else { Err(complaint(&stderr)) }
    }

    pub(crate) fn finish(mut self) -> Result<Finished> {
        process::run(&mut self.command, self.input.as_bytes(), self.timeout)
            .map_err(Error::NoGit)?
            .ok_or(Error::Timeout(self.timeout.as_secs()))
    }
}

/// Builds an error from git's own `fatal:` and `error:` lines, without traces or server messages.
pub(crate) fn complaint(stderr: &str) -> Error {
    let own = |line| str::strip_prefix(line, "fatal: ").or(str::strip_prefix(line, "error: "));
    let lines: Vec<&str> = stderr.lines().filter_map(own).collect();
    Error::Git(if lines.is_empty() { "no reason given".into() } else { quoted(&lines.join("; ")) })
}

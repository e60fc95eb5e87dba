//! The user's pager, chosen and started as git does it.

use std::env;
use std::io::{self, ErrorKind, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;

use crate::output;

/// Runs the pager, and falls back to `cat` if it is not found (127) or cannot be run (126),
/// since it has then read no input. The trap keeps the shell alive when Ctrl-C only cancels a
/// search in the pager.
const SCRIPT: &str =
    r#"trap : INT; eval "$1"; set -- $?; case $1 in 126|127) exec cat;; esac; exit $1"#;
/// Default options. less and lv show colours; less also exits at once if the text fits on one
/// screen, and leaves the text on screen.
const DEFAULTS: [(&str, &str); 2] = [("LESS", "FRX"), ("LV", "-c")];

/// A pager process. It starts on the first write, and is waited for on drop.
pub(super) struct Pager {
    command: String,
    child: Option<Child>,
    is_interrupted: Arc<AtomicBool>,
}

impl Pager {
    /// `None` if the user wants none.
    pub(super) fn chosen(own: Option<String>) -> Option<Self> {
        let command = own.or(env::var("PAGER").ok()).unwrap_or_else(|| "less".to_owned());
        let is_wanted = !["", "cat"].contains(&command.trim());
        is_wanted.then(|| Self { command, child: None, is_interrupted: Arc::default() })
    }

    /// Fails with `BrokenPipe` once the user has quit the pager, or pressed Ctrl-C.
    pub(super) fn write(&mut self, text: &str) -> io::Result<()> {
        if self.child.is_none() && !text.is_empty() {
            self.child = Some(self.start()?);
        }
        match self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            _ if self.is_interrupted.load(Ordering::Relaxed) => Err(ErrorKind::BrokenPipe.into()),
            Some(input) => input.write_all(text.as_bytes()),
            None => Ok(()),
        }
    }

    fn start(&self) -> io::Result<Child> {
        // Catch SIGINT. Dying of it would return the terminal to the shell while the pager uses it.
        signal_hook::flag::register(SIGINT, Arc::clone(&self.is_interrupted))?;
        Command::new("/bin/sh")
            .args(["-c", SCRIPT, "klmcp", &self.command])
            .envs(DEFAULTS.into_iter().filter(|(name, _)| env::var_os(name).is_none()))
            .stdin(Stdio::piped())
            .spawn()
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        // `wait` first closes the pager's stdin.
        if let Some(Ok(status)) = self.child.as_mut().map(Child::wait)
            && !status.success()
            && !self.is_interrupted.load(Ordering::Relaxed)
        {
            output::remark(&format!(
                "note: the pager failed ({status}); --no-pager shows the results without it\n"
            ));
        }
    }
}

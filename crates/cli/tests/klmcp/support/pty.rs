//! A command on a real pseudo-terminal, which `script` of util-linux provides.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

/// A terminal on which one command runs.
pub(crate) struct Pty {
    script: Child,
    seen: Vec<u8>,
}

impl Pty {
    /// The developer's own pager and colour settings do not count.
    pub(crate) fn start(command: &Command, columns: usize) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let quoted =
            words.map(|word| format!(" '{}'", word.display().to_string().replace('\'', r"'\''")));
        let line = format!("stty cols {columns} rows 24 -echo; exec{}", quoted.collect::<String>());
        // A program that waits for a key must fail its test, and not stall all of them.
        let script = Command::new("timeout")
            .args(["--kill-after=5", "120", "script"])
            .args(["--quiet", "--return", "--command", &line, "/dev/null"])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("TERM", "xterm"), ("SHELL", "/bin/sh"), ("LESSHISTFILE", "-")])
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the tests need script");
        Self { script, seen: Vec::new() }
    }

    /// Waits until the terminal has been sent `text`, and then types `keys`.
    #[track_caller]
    pub(crate) fn answer(&mut self, text: &str, keys: &str) {
        while !self.seen.ends_with(text.as_bytes()) {
            let mut byte = [0];
            let read = self.script.stdout.as_mut().unwrap().read(&mut byte).unwrap();
            assert_eq!(read, 1, "no {text:?} in {:?}", String::from_utf8_lossy(&self.seen));
            self.seen.extend(byte);
        }
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// The exit status, and all that the terminal was sent.
    pub(crate) fn finish(mut self) -> (i32, String) {
        self.script.stdout.take().unwrap().read_to_end(&mut self.seen).unwrap();
        let status = self.script.wait().unwrap().code().unwrap();
        (status, String::from_utf8(self.seen).unwrap().replace("\r\n", "\n"))
    }
}

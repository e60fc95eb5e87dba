//! Runs a program so that neither it nor its children outlive the deadline or this process.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

/// The bytes kept of stdout and of stderr. Real output is a few kilobytes.
const MAX_OUTPUT: u64 = 16 << 20;

/// The result of a program that finished within its timeout.
pub(crate) struct Finished {
    pub(crate) is_success: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A process group that is killed when this is dropped, or when this process dies.
///
/// git runs helper processes for the network, so killing git alone would leave a download running.
/// But Ctrl-C does not reach a separate group, and no handler of ours runs after `kill -9`. So the
/// group's leader is a shell that waits for a pipe from us to close, and then kills the group.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    /// Starts a group with no program in it yet.
    pub fn new() -> io::Result<Self> {
        let leader: Child = Command::new("/bin/sh")
            // The trap keeps the leader running if a member's terminal access stops the group.
            .args(["-c", "trap '' TTIN TTOU; read -r line; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader })
    }

    /// Starts a program in the group.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id().cast_signed()).spawn()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        self.leader.wait().ok();
    }
}

/// Runs `command` with `input`. `None` if it exceeded `timeout` and was killed.
pub(crate) fn run(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
) -> io::Result<Option<Finished>> {
    let group = ProcessGroup::new()?;
    let mut child =
        group.spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    thread::scope(|scope| {
        let stdin = child.stdin.take();
        // Write errors are ignored: if the program stops reading, its exit status says why.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (stdout, stderr) = (scope.spawn(|| drain(stdout)), scope.spawn(|| drain(stderr)));
        let (exited, exit) = channel::<()>();
        let watchdog = scope.spawn(move || {
            let is_late = exit.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
            drop(group);
            is_late
        });
        let is_success = child.wait()?.success();
        drop(exited);

        let lost = |_| io::Error::other("a thread that watched it has failed");
        let finished = Finished {
            is_success,
            stdout: stdout.join().map_err(lost)??,
            stderr: stderr.join().map_err(lost)??,
        };
        Ok((!watchdog.join().map_err(lost)?).then_some(finished))
    })
}

/// Reads to the end, so that the writer never blocks, and keeps the start.
fn drain(stream: Option<impl Read>) -> io::Result<String> {
    let mut bytes: Vec<u8> = Vec::new();
    if let Some(mut stream) = stream {
        stream.by_ref().take(MAX_OUTPUT).read_to_end(&mut bytes)?;
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

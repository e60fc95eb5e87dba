//! Pipes one mail to a program, and checks whether the program accepted it.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use klmcp_mirror::ProcessGroup;

/// How many bytes of a program's standard error are quoted in an error.
const MAX_QUOTED: u64 = 300;
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for standard error: a daemon that the program started may keep it open.
const WAIT_FOR_COMPLAINT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("it cannot be run: {0}")]
    Io(#[from] io::Error),
    #[error("it took too long")]
    Late,
    /// The program failed. Its standard error may quote the mail, and so is escaped.
    #[error("{status}{}", if .said.is_empty() { String::new() } else { format!(", saying {:?}", .said) })]
    Status { status: ExitStatus, said: String },
    #[error("it did not read its standard input")]
    Unread,
}

/// Runs `command` with `mail` as its input. Neither it nor its children outlive this call or this
/// process. A program that reads only part of `mail` and succeeds, like `head`, has accepted it.
pub(super) fn feed(mut command: Command, mail: Vec<u8>, timeout: Duration) -> Result<(), Fault> {
    // A write to a pipe succeeds even if nobody reads, so keep a read end to count unread bytes.
    let (mut left, mut input) = io::pipe()?;
    let (complaints, stderr) = io::pipe()?;
    let group = ProcessGroup::new()?;
    command.stdin(left.try_clone()?).stdout(Stdio::null()).stderr(stderr);
    let mut child = group.spawn(&mut command)?;
    // `command` holds copies of the pipe ends, which would keep the pipes open.
    drop(command);
    let size = mail.len() as u64;
    thread::spawn(move || input.write_all(&mail));
    let complaint: Receiver<String> = listen(complaints);

    let status = wait(&mut child, timeout)?;
    drop(group);
    let unread = io::copy(&mut left, &mut io::sink())?;
    match status.ok_or(Fault::Late)? {
        status if !status.success() => Err(Fault::Status {
            status,
            said: complaint.recv_timeout(WAIT_FOR_COMPLAINT).unwrap_or_default(),
        }),
        _ if unread == size && size > 0 => Err(Fault::Unread),
        _ => Ok(()),
    }
}

/// Waits for `child`; `None` if it timed out. It is killed directly, as it may have left the group.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep((started.elapsed() / 8).min(MAX_POLL_INTERVAL));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// Sends the start of `stream` on the channel, then drains the rest so that the
/// writer never blocks.
fn listen(mut stream: PipeReader) -> Receiver<String> {
    let (sender, receiver) = channel::<String>();
    thread::spawn(move || {
        let mut start: Vec<u8> = Vec::new();
        Read::by_ref(&mut stream).take(MAX_QUOTED).read_to_end(&mut start)?;
        sender.send(String::from_utf8_lossy(&start).trim().to_owned()).ok();
        io::copy(&mut stream, &mut io::sink())
    });
    receiver
}

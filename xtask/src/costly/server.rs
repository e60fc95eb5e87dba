//! A server over HTTP, and what it does during one call and after it.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::process::{ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Context;
use serde_json::Value;

use super::calls::Call;
use crate::program::Running;

/// Any other outcome means that the call did not do what it was meant to.
pub(super) const SOUND_OUTCOMES: [&str; 5] =
    ["complete", "incomplete", "deadline", "too_large", "not_found"];
const SAMPLE_EVERY: Duration = Duration::from_millis(5);
/// The server counts as idle after this many samples in a row with no runnable thread.
const IDLE_SAMPLES: usize = 6;

pub(super) struct Server {
    process: Running,
    address: String,
    max_megabytes: f64,
    megabytes: f64,
    _log: BufReader<ChildStderr>,
}

pub(super) struct Watched {
    pub(super) outcome: String,
    /// When the reply came, or began if it is a download; else when the client hung up.
    pub(super) answered: Duration,
    /// How long the server kept working after that.
    pub(super) idle: Duration,
    /// The most anonymous memory that a sample saw.
    pub(super) megabytes: f64,
}

impl Server {
    pub(super) fn start(
        mut klmcp: Command,
        deadline: Duration,
        max_megabytes: f64,
    ) -> anyhow::Result<Self> {
        klmcp.args(["serve", "--http", "--port=0", "--public-inbox"]);
        klmcp.arg(format!("--deadline={}", deadline.as_secs_f64())).stderr(Stdio::piped());
        let mut process = Running::start(&mut klmcp)?;
        let mut log = BufReader::new(process.0.stderr.take().context("no pipe")?);
        let mut greeting = String::new();
        log.read_line(&mut greeting)?;
        let url = greeting.split_once("listening on http://").context(greeting.clone())?.1;
        let address: String = url.split('/').take(1).collect();
        Ok(Self { process, address, max_megabytes, megabytes: 0.0, _log: log })
    }

    /// Makes `call`, and hangs up at its reply or after `patience`. Then waits until the server is
    /// idle, or for a little over `max_busy`. The server is killed at the end, or at its cap on
    /// memory.
    pub(super) fn watch(
        mut self,
        call: &Call,
        patience: Duration,
        max_busy: Duration,
    ) -> anyhow::Result<Watched> {
        let mut stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(SAMPLE_EVERY))?;
        let started = Instant::now();
        stream.write_all(call.request.as_bytes())?;
        let (mut reply, mut buffer) = (Vec::new(), vec![0; 1 << 16]);
        while started.elapsed() < patience && self.is_within_cap()? {
            match stream.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => reply.extend_from_slice(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                Err(error) => return Err(error.into()),
            }
            if call.is_download {
                break;
            }
        }
        drop(stream);
        let answered = started.elapsed();

        let (mut idle, mut quiet) = (Duration::ZERO, 0);
        while quiet < IDLE_SAMPLES && idle <= max_busy && self.is_within_cap()? {
            quiet += 1;
            if self.is_at_work()? {
                (idle, quiet) = (started.elapsed() - answered, 0);
            }
            thread::sleep(SAMPLE_EVERY);
        }
        let outcome = outcome(&String::from_utf8_lossy(&reply), call.is_download);
        Ok(Watched { outcome, answered, idle, megabytes: self.megabytes })
    }

    fn is_within_cap(&mut self) -> anyhow::Result<bool> {
        self.megabytes = self.megabytes.max(self.process.megabytes().context("the server died")?);
        Ok(self.megabytes <= self.max_megabytes)
    }

    /// Whether any thread is running or waiting for a processor. CPU time would miss
    /// the waiting ones.
    fn is_at_work(&self) -> anyhow::Result<bool> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.0.id()))?;
        // A thread may end meanwhile.
        let mut stats =
            threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("stat")).ok());
        Ok(stats.any(|stat| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('R'))))
    }
}

/// `complete`, `incomplete`, or the code of an error.
fn outcome(reply: &str, is_download: bool) -> String {
    let Some((head, body)) = reply.split_once("\r\n\r\n") else { return "no reply".to_owned() };
    let code = |message: &str| message.split(':').take(1).collect::<String>();
    if is_download {
        return if head.starts_with("HTTP/1.1 200") { "complete".to_owned() } else { code(body) };
    }
    let Ok(json) = serde_json::from_str::<Value>(body) else { return "no JSON".to_owned() };
    let result: &Value = &json["result"];
    let failure = result["content"][0]["text"].as_str().filter(|_| result["isError"] == true);
    match failure.or(json["error"]["message"].as_str()) {
        Some(message) => code(message),
        None if result["structuredContent"]["complete"] == false => "incomplete".to_owned(),
        None => "complete".to_owned(),
    }
}

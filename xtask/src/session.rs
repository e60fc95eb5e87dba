//! An MCP client on stdio that times its calls.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::program::{Running, klmcp};
use crate::questions::Question;
use crate::times::Times;

/// How often each question is asked. The server caches no answers, so repeats only gain
/// from the page cache.
const PASSES: usize = 5;
/// The soonest that the server's default deadline stops a call: a grouped count gets half of its 5 s.
const DEADLINE: Duration = Duration::from_millis(2500);

pub(crate) struct Session {
    server: Running,
    /// The most anonymous memory that the server had after any call.
    pub(crate) megabytes: f64,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Session {
    pub(crate) fn start(dir: &Path) -> anyhow::Result<Self> {
        Self::with(klmcp(dir)?.arg("serve"))
    }

    /// Starts a session with the server that `command` runs.
    pub(crate) fn with(command: &mut Command) -> anyhow::Result<Self> {
        let mut server = Running::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) =
            server.0.stdin.take().zip(server.0.stdout.take()).context("no pipes")?;
        let mut session =
            Self { server, megabytes: f64::NAN, input, output: BufReader::new(output) };
        let client: Value = json!({ "name": "xtask", "version": "1" });
        let hello: Value =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        session.exchange(&request("initialize", &hello))?;
        writeln!(session.input, r#"{{"jsonrpc":"2.0","method":"notifications/initialized"}}"#)?;
        Ok(session)
    }

    /// The first page's structured content. The time runs until its last byte has been read.
    pub(crate) fn ask(&mut self, question: &Question, times: &mut Times) -> anyhow::Result<Value> {
        let call = call(question);
        let reply = times.measure(|| self.exchange(&call))?;
        self.megabytes = self.megabytes.max(self.server.megabytes().unwrap_or(f64::NAN));
        content(&reply).context(call)
    }

    /// How much the server has read from disk so far, on Linux.
    pub(crate) fn megabytes_read(&self) -> anyhow::Result<f64> {
        let counts = std::fs::read_to_string(format!("/proc/{}/io", self.server.0.id()))?;
        let bytes = counts.lines().find_map(|line| line.strip_prefix("read_bytes: "));
        Ok(bytes.context("no read_bytes")?.parse::<f64>()? / 1e6)
    }

    /// The tools, as `tools/list` returns them.
    pub(crate) fn tools(&mut self) -> anyhow::Result<Vec<Value>> {
        let reply = self.exchange(&request("tools/list", &json!({})))?;
        Ok(serde_json::from_value(
            serde_json::from_str::<Value>(&reply)?["result"]["tools"].take(),
        )?)
    }

    /// The times of each kind of question.
    pub(crate) fn time(
        &mut self,
        questions: &[Question],
    ) -> anyhow::Result<BTreeMap<String, Times>> {
        let mut kinds: BTreeMap<String, Times> = BTreeMap::new();
        for question in std::iter::repeat_n(questions, PASSES).flatten() {
            let started = Instant::now();
            let page: Value =
                self.ask(question, kinds.entry(question.kind.clone()).or_default())?;
            // A call that meets a cap on work has done all that it ever will, so its time counts.
            let is_done = page["complete"] != false || started.elapsed() < DEADLINE;
            ensure!(is_done, "{} met the deadline", question.arguments);
            let is_all_years = question.arguments["query"] != question.query();
            ensure!(page["total"] != 0 || !is_all_years, "{} finds nothing", question.arguments);
        }
        Ok(kinds)
    }

    fn exchange(&mut self, request: &str) -> anyhow::Result<String> {
        self.input.write_all(request.as_bytes())?;
        let mut reply = String::new();
        ensure!(self.output.read_line(&mut reply)? > 0, "the server ended");
        Ok(reply)
    }
}

fn request(method: &str, params: &Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string() + "\n"
}

pub(crate) fn call(question: &Question) -> String {
    request("tools/call", &json!({ "name": question.tool, "arguments": question.arguments }))
}

/// Fails on an error of the protocol or of the tool.
fn content(reply: &str) -> anyhow::Result<Value> {
    let mut result: Value = serde_json::from_str::<Value>(reply)?["result"].take();
    ensure!(result["isError"] != true && result["structuredContent"].is_object(), "{reply}");
    Ok(result["structuredContent"].take())
}

//! A server on a free port of loopback, and clients for it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{ChildStderr, Stdio};

use anyhow::Context;
use ureq::Agent;

use crate::program::{Running, klmcp};

pub(crate) struct Served {
    pub(crate) process: Running,
    url: String,
    _log: BufReader<ChildStderr>,
}

/// It keeps one connection open.
pub(crate) struct Client<'a> {
    agent: Agent,
    url: &'a str,
    address: &'a str,
}

impl Served {
    pub(crate) fn start(dir: &Path, options: &[&str]) -> anyhow::Result<Self> {
        let serve: [&str; 3] = ["serve", "--http", "--port=0"];
        let mut process =
            Running::start(klmcp(dir)?.args(serve).args(options).stderr(Stdio::piped()))?;
        let mut log: BufReader<ChildStderr> =
            BufReader::new(process.0.stderr.take().context("no pipe")?);
        let mut greeting = String::new();
        log.read_line(&mut greeting)?;
        let url = greeting.split_once("listening on ").context(greeting.clone())?.1.trim();
        Ok(Self { process, url: url.to_owned(), _log: log })
    }

    /// Its URL, without a path.
    pub(crate) fn site(&self) -> &str {
        self.url.trim_end_matches("/mcp")
    }

    /// A client that passes for `address`, where the server takes loopback for a proxy.
    pub(crate) fn client<'a>(&'a self, address: &'a str) -> Client<'a> {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false);
        Client { agent: config.build().new_agent(), url: &self.url, address }
    }
}

impl Client<'_> {
    /// The body of the reply, whatever its status.
    pub(crate) fn post(&self, call: &str) -> anyhow::Result<String> {
        let request = self.agent.post(self.url).content_type("application/json");
        let request = request.header("Accept", "application/json, text/event-stream");
        let request = request.header("X-Forwarded-For", self.address);
        Ok(request.send(call)?.body_mut().read_to_string()?)
    }
}

/// Whether a reply has hits and was not cut short. Parsing would take the server's cores. In mail's
/// text, these quotes would be escaped.
pub(crate) fn is_whole(reply: &str) -> bool {
    reply.contains(r#""complete":true"#) && reply.contains(r#""hits":[{"#)
}

//! A server on a free port of loopback, and clients for it.

use std::io::{BufRead, BufReader};
use std::process::{ChildStderr, Command, Stdio};

use anyhow::Context;
use tokio::runtime::{Builder, Runtime};

use crate::program::Running;

pub(crate) struct Served {
    pub(crate) process: Running,
    url: String,
    _log: BufReader<ChildStderr>,
}

/// An HTTP client that keeps one connection open.
pub(crate) struct Client<'a> {
    http: reqwest::Client,
    /// Runs on the caller's thread, so that no hand-over to another thread is measured.
    runtime: Runtime,
    url: &'a str,
    address: &'a str,
}

impl Served {
    pub(crate) fn start(mut klmcp: Command, options: &[&str]) -> anyhow::Result<Self> {
        let serve: [&str; 3] = ["serve", "--http", "--port=0"];
        let mut process = Running::start(klmcp.args(serve).args(options).stderr(Stdio::piped()))?;
        let mut log = BufReader::new(process.0.stderr.take().context("no pipe")?);
        let mut greeting = String::new();
        log.read_line(&mut greeting)?;
        let url = greeting.split_once("listening on ").context(greeting.clone())?.1.trim();
        Ok(Self { process, url: url.to_owned(), _log: log })
    }

    /// Its URL, without a path.
    pub(crate) fn site(&self) -> &str {
        self.url.trim_end_matches("/mcp")
    }

    /// A client that sends `address` as `X-Forwarded-For`, for a server that trusts
    /// loopback as a proxy.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and no TLS is spoken")]
    pub(crate) fn client<'a>(&'a self, address: &'a str) -> anyhow::Result<Client<'a>> {
        rustls::crypto::ring::default_provider().install_default().ok();
        Ok(Client {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
            runtime: Builder::new_current_thread().enable_all().build()?,
            url: &self.url,
            address,
        })
    }
}

impl Client<'_> {
    /// The page at `url`, on any server. It fails unless the status is a success.
    pub(crate) fn get(&self, url: &str) -> anyhow::Result<String> {
        let request = self.http.get(url);
        Ok(self
            .runtime
            .block_on(async { request.send().await?.error_for_status()?.text().await })?)
    }

    /// The body of the reply, whatever its status.
    pub(crate) fn post(&self, call: &str) -> anyhow::Result<String> {
        let request = self.http.post(self.url).header("Content-Type", "application/json");
        let request = request.header("Accept", "application/json, text/event-stream");
        let request = request.header("X-Forwarded-For", self.address);
        Ok(self
            .runtime
            .block_on(async { request.body(call.to_owned()).send().await?.text().await })?)
    }
}

/// Whether a reply has hits and was not cut short. It matches substrings, since parsing would take
/// processor time from the server. Mail text cannot match, as its quotes would be escaped.
pub(crate) fn is_whole(reply: &str) -> bool {
    reply.contains(r#""complete":true"#) && reply.contains(r#""hits":[{"#)
}

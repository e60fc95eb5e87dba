//! A server process that a test can watch and signal, and a minimal HTTP client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

/// A server process. It is killed when this is dropped, if it still runs.
pub struct Server {
    process: Child,
    log: Mutex<Receiver<String>>,
    endpoint: Endpoint,
}

/// Where a server listens.
pub struct Endpoint {
    /// The host and port. It is empty on stdio.
    pub address: String,
}

/// An HTTP response, read to the end of its connection.
#[derive(Debug)]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The status line and headers, in lower case.
    pub head: String,
    /// All that follows the head.
    pub body: String,
}

impl Server {
    /// Starts a server, by default with a deadline so long that even a loaded
    /// machine never hits it.
    pub fn stdio(command: &mut Command) -> Self {
        for (option, default) in [("KLMCP_DEADLINE", "3600"), ("KLMCP_LOG", "info")] {
            if command.get_envs().all(|(name, value)| name != option || value.is_none()) {
                command.env(option, default);
            }
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        // The log is read as it comes, or a server under load would fill the pipe and block.
        let (lines, (sender, log)) =
            (BufReader::new(process.stderr.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, log: Mutex::new(log), endpoint: Endpoint { address: String::new() } }
    }

    /// A server on stdio that has answered `initialize`, as request 0, and one call, as request 1.
    pub fn in_session(command: &mut Command) -> Self {
        let mut server = Self::stdio(command);
        let hello = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": { "name": "tests", "version": "0" },
        });
        server
            .write(&json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }));
        server.write(&search_request(1, "rt:all"));
        server.await_log("lore_search: ok");
        server
    }

    /// Starts a server over HTTP on a free port, and waits until it listens.
    pub fn http(command: &mut Command) -> Self {
        let mut server = Self::stdio(command.envs([("KLMCP_HTTP", "1"), ("KLMCP_PORT", "0")]));
        let url = server.await_log("listening on http://");
        server.endpoint.address = url.split_once("/mcp").unwrap().0.to_owned();
        server
    }

    /// Reads the log up to `text`, and returns the rest of that line.
    #[track_caller]
    pub fn await_log(&mut self, text: &str) -> String {
        let mut lines = self.log.get_mut().unwrap().iter();
        let rest = lines.find_map(|line| Some(line.split_once(text)?.1.to_owned()));
        rest.expect("the server ended first")
    }

    /// Sends SIGTERM, and returns the part of the log that was not read yet.
    pub fn stop_and_read_log(&mut self) -> String {
        self.signal("TERM");
        self.log.get_mut().unwrap().iter().map(|line| line + "\n").collect()
    }

    /// Sends a message on its standard input.
    pub fn write(&mut self, message: &Value) {
        let line = format!("{message}\n");
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    /// Closes its standard input, as a client does when it leaves.
    pub fn close_input(&mut self) {
        self.process.stdin = None;
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for a clean exit, and returns the messages on stdout.
    #[track_caller]
    pub fn finish(mut self) -> Vec<Value> {
        let lines: Vec<_> = BufReader::new(self.process.stdout.take().unwrap()).lines().collect();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
        lines.into_iter().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }
}

impl Deref for Server {
    type Target = Endpoint;

    fn deref(&self) -> &Endpoint {
        &self.endpoint
    }
}

impl Endpoint {
    /// Sends a request such as `GET /status`, with the usual Host unless `headers` have one.
    pub fn send(&self, request: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut head = vec![format!("{request} HTTP/1.1")];
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            head.push(format!("Host: {}", self.address));
        }
        head.extend(headers.iter().map(ToString::to_string));
        let text = format!(
            "{}\r\nAccept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            head.join("\r\n"),
            body.len()
        );
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Sends a request with no body, and reads the response.
    pub fn ask(&self, request: &str, headers: &[&str]) -> Response {
        Response::read(self.send(request, headers, ""))
    }

    /// Sends a JSON-RPC message to `/mcp`.
    pub fn post(&self, message: &Value) -> TcpStream {
        self.send("POST /mcp", &[], &message.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Response {
    /// Reads a response until the server hangs up.
    #[track_caller]
    pub fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("a response");
        Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
    }

    /// Its body, which must be JSON and say so.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.head.contains("content-type: application/json"), "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }
}

/// A request that calls `lore_search`.
pub fn search_request(id: u64, query: &str) -> Value {
    let params = json!({ "name": "lore_search", "arguments": { "query": query } });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

/// A client that uses no proxy, follows no redirect and has no time limit.
#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and no TLS is spoken")]
pub fn http_client() -> reqwest::blocking::Client {
    rustls::crypto::ring::default_provider().install_default().ok();
    let builder = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).timeout(None).build().unwrap()
}

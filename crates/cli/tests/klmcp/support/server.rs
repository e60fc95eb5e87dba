//! A server process that a test can watch and signal, and HTTP by hand to reach it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

/// It is killed when this is dropped, if it still runs.
pub(crate) struct Server {
    process: Child,
    log: Box<dyn BufRead + Send + Sync>,
    /// Empty on stdio.
    pub(crate) address: String,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    /// In lower case.
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Server {
    /// Runs `command serve`, by default with a deadline that no loaded machine reaches.
    pub(crate) fn stdio(command: &mut Command) -> Self {
        command.arg("serve");
        for (option, default) in [("KLMCP_DEADLINE", "3600"), ("KLMCP_LOG", "info")] {
            if command.get_envs().all(|(name, value)| name != option || value.is_none()) {
                command.env(option, default);
            }
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let log = Box::new(BufReader::new(process.stderr.take().unwrap()));
        Self { process, log, address: String::new() }
    }

    pub(crate) fn http(command: &mut Command) -> Self {
        let mut server = Self::stdio(command.envs([("KLMCP_HTTP", "1"), ("KLMCP_PORT", "0")]));
        let url = server.await_log("listening on http://");
        server.address = url.split_once("/mcp").unwrap().0.to_owned();
        server
    }

    /// Reads the log up to `text`, and returns the rest of that line.
    #[track_caller]
    pub(crate) fn await_log(&mut self, text: &str) -> String {
        let mut lines = (&mut self.log).lines().map(Result::unwrap);
        let rest = lines.find_map(|line| Some(line.split_once(text)?.1.to_owned()));
        rest.expect("the server ended first")
    }

    /// For a server under load, whose log would fill the pipe.
    pub(crate) fn discard_log(&mut self) {
        let mut log = std::mem::replace(&mut self.log, Box::new(std::io::empty()));
        std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
    }

    /// All that was not yet read of it.
    pub(crate) fn stop_and_read_log(&mut self) -> String {
        self.signal("TERM");
        std::io::read_to_string(&mut self.log).unwrap()
    }

    pub(crate) fn write(&mut self, message: &Value) {
        let line = format!("{message}\n");
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub(crate) fn close_input(&mut self) {
        self.process.stdin = None;
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for a clean exit, and returns the messages on stdout.
    #[track_caller]
    pub(crate) fn finish(mut self) -> Vec<Value> {
        let lines: Vec<_> = BufReader::new(self.process.stdout.take().unwrap()).lines().collect();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
        lines.into_iter().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }

    /// Sends a request such as `GET /status`, with the usual Host unless `headers` have one.
    pub(crate) fn send(&self, request: &str, headers: &[&str], body: &str) -> TcpStream {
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

    pub(crate) fn ask(&self, request: &str, headers: &[&str]) -> Response {
        Response::read(self.send(request, headers, ""))
    }

    pub(crate) fn post(&self, message: &Value) -> TcpStream {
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
    #[track_caller]
    pub(crate) fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("a response");
        Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert!(self.head.contains("content-type: application/json"), "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }
}

/// A request that calls `lore_search`.
pub(crate) fn search_request(id: u64, query: &str) -> Value {
    let params = serde_json::json!({ "name": "lore_search", "arguments": { "query": query } });
    serde_json::json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

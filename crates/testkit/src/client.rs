//! Calls of tools, and an MCP client on stdio that shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::short_name;

/// The cap on the structured content of any tool's reply.
const REPLY_BYTES: usize = 24_000;

/// How calls reach the tools.
pub trait Transport {
    /// The structured form and the text form of a reply, or the text of an error.
    fn call_tool(&mut self, tool: &str, arguments: &Value) -> Result<(Value, String), String>;
}

/// Calls tools, and checks the invariants of every reply.
pub struct Client<T = StdioServer>(pub T);

/// A session with a server, which ends when this is dropped.
pub struct StdioServer {
    /// The result of `initialize`.
    pub greeting: Value,
    server: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Client {
    /// Runs `serve`, with a deadline so long that even a loaded machine never hits it.
    pub fn start(serve: &mut Command) -> Self {
        serve.envs([("KLMCP_DEADLINE", "3600"), ("KLMCP_LOG", "error")]);
        let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut session = StdioServer { greeting: Value::Null, server, replies, requests: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "tests", "version": "0" },
        });
        session.greeting = session.request("initialize", hello)["result"].take();
        session.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        Self(session)
    }

    /// Sends a JSON-RPC request, and returns the whole response with its `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.0.request(method, params)
    }
}

impl<T: Transport> Client<T> {
    /// The structured content of a call that must succeed and stay within the size cap.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        let content = self.reply(tool, arguments).0;
        let size = content.to_string().len();
        assert!(size <= REPLY_BYTES, "a reply of {size} bytes");
        content
    }

    /// As [`call`](Self::call), but follows the cursors and returns every page.
    #[track_caller]
    pub fn pages(&mut self, tool: &str, arguments: &Value) -> Vec<Value> {
        let mut arguments = arguments.clone();
        let mut pages = vec![self.call(tool, &arguments)];
        while let Some(cursor) = pages.last().unwrap().get("next_cursor") {
            assert_ne!(arguments["cursor"], *cursor, "the cursor stands still");
            arguments["cursor"] = cursor.clone();
            pages.push(self.call(tool, &arguments));
        }
        pages
    }

    /// The text form of a call that must succeed.
    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: &Value) -> String {
        self.reply(tool, arguments).1
    }

    /// The message of a call that must fail with `code`.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: &Value, code: &str) -> String {
        let outcome = self.0.call_tool(tool, arguments);
        assert!(outcome.is_err(), "{arguments}: {outcome:?}");
        let message = outcome.unwrap_err();
        assert!(message.starts_with(&format!("{code}: ")), "{message}");
        message
    }

    #[track_caller]
    fn reply(&mut self, tool: &str, arguments: &Value) -> (Value, String) {
        let outcome = self.0.call_tool(tool, arguments);
        assert!(outcome.is_ok(), "{arguments}: {outcome:?}");
        outcome.unwrap()
    }
}

impl Transport for StdioServer {
    fn call_tool(&mut self, tool: &str, arguments: &Value) -> Result<(Value, String), String> {
        let mut response =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(response["result"]["isError"].is_boolean(), "{arguments}: {response}");
        let mut result = response["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true {
            Err(text)
        } else {
            Ok((result["structuredContent"].take(), text))
        }
    }
}

impl StdioServer {
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let response: Value = serde_json::from_str(&line).expect("stdout holds only JSON-RPC");
        assert_eq!(response["id"], id);
        response
    }

    fn send(&mut self, message: Value) {
        let line = format!("{message}\n");
        self.server.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }
}

impl Drop for StdioServer {
    fn drop(&mut self) {
        // `wait` closes the server's stdin, which ends the session.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the server ended with {status}");
    }
}

/// The short names of the hits of `pages`, in order.
pub fn hit_names<'a>(pages: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let hits = pages.into_iter().flat_map(|page| page["hits"].as_array().unwrap());
    hits.map(|hit| short_name(hit["message_id"].as_str().unwrap())).collect()
}

//! An MCP client on stdio that shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{klmcp, short_name};

/// The cap on the structured content of any tool's reply.
const REPLY_BYTES: usize = 24_000;

/// A session with a server, which ends when this is dropped.
pub(crate) struct Client {
    /// The result of `initialize`.
    pub(crate) greeting: Value,
    server: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Client {
    pub(crate) fn demo() -> Self {
        Self::start(klmcp().args(["serve", "--demo"]))
    }

    /// Runs `serve`, with a deadline that no loaded machine reaches.
    pub(crate) fn start(serve: &mut Command) -> Self {
        serve.envs([("KLMCP_DEADLINE", "3600"), ("KLMCP_LOG", "error")]);
        let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { greeting: Value::Null, server, replies, requests: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "tests", "version": "0" },
        });
        client.greeting = client.request("initialize", hello)["result"].take();
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    /// The whole response, with its `result` or `error`.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let response: Value = serde_json::from_str(&line).expect("stdout holds only JSON-RPC");
        assert_eq!(response["id"], id);
        response
    }

    /// The structured content of a call that must succeed, and keep to the cap.
    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        let content = self.result(tool, arguments, false)["structuredContent"].take();
        let size = content.to_string().len();
        assert!(size <= REPLY_BYTES, "a reply of {size} bytes");
        content
    }

    /// As [`call`](Self::call), and then along the cursors to the last page.
    #[track_caller]
    pub(crate) fn pages(&mut self, tool: &str, arguments: &Value) -> Vec<Value> {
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
    pub(crate) fn text(&mut self, tool: &str, arguments: &Value) -> String {
        self.result(tool, arguments, false)["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The message of a call that must fail with `code`.
    #[track_caller]
    pub(crate) fn refusal(&mut self, tool: &str, arguments: &Value, code: &str) -> String {
        let result = self.result(tool, arguments, true);
        let message = result["content"][0]["text"].as_str().unwrap();
        assert!(message.starts_with(&format!("{code}: ")), "{message}");
        message.to_owned()
    }

    #[track_caller]
    fn result(&mut self, tool: &str, arguments: &Value, is_error: bool) -> Value {
        let mut response =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(response["result"]["isError"], is_error, "{arguments}: {response}");
        response["result"].take()
    }

    fn send(&mut self, message: Value) {
        let line = format!("{message}\n");
        self.server.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, which is how a client says goodbye.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the server ended with {status}");
    }
}

/// The short names of the hits of `pages`, in order.
pub(crate) fn hit_names<'a>(pages: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let hits = pages.into_iter().flat_map(|page| page["hits"].as_array().unwrap());
    hits.map(|hit| short_name(hit["message_id"].as_str().unwrap())).collect()
}

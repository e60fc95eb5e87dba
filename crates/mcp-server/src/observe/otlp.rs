//! Sends a span for each call to an OpenTelemetry collector, as OTLP over HTTP in JSON.
//!
//! This needs only one small JSON document, while the SDK would pull in protobuf and many crates.

use std::str::FromStr;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant, SystemTime};

use axum::http::Uri;
use reqwest::blocking::{Client, Response};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use serde_json::{Value, json};

use super::Record;
use super::request_id::random;
use crate::ServeError;

/// Spans are dropped when the queue is full, so that no call waits for the collector.
const MAX_QUEUED: usize = 4096;
const MAX_IN_BATCH: usize = 512;
const BATCH_TIME: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);
const PATH: &str = "/v1/traces";
/// Enum values that OTLP defines.
const SPAN_KIND_SERVER: u8 = 2;
const STATUS_CODE_ERROR: u8 = 2;

/// The URL to which spans are posted.
#[derive(Clone, Debug)]
pub(super) struct Endpoint(String);

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = format!("{}{PATH}", text.trim_end_matches('/').trim_end_matches(PATH));
        let is_plain = |uri: Uri| uri.scheme_str() == Some("http") && uri.query().is_none();
        (url.parse().is_ok_and(is_plain) && !url.contains('@')).then_some(Self(url)).ok_or(
            "give a collector's plain address, such as http://localhost:4318; it can add TLS and \
             credentials on the way out",
        )
    }
}

enum Task {
    Send(Record),
    /// The exporter drops this sender once it has sent all earlier spans, which wakes the flusher.
    Flush(SyncSender<()>),
}

pub(super) struct Exporter(SyncSender<Task>);

impl Exporter {
    pub(super) fn start(endpoint: Endpoint) -> Result<Self, ServeError> {
        let (queue, tasks) = mpsc::sync_channel(MAX_QUEUED);
        std::thread::Builder::new()
            .spawn(move || export(&endpoint, &tasks))
            .map_err(|cause| ServeError::Io("start a thread".to_owned(), cause))?;
        Ok(Self(queue))
    }

    pub(super) fn add(&self, record: Record) {
        self.0.try_send(Task::Send(record)).ok();
    }

    pub(super) fn flush(&self) {
        let (flush, flushed) = mpsc::sync_channel(0);
        // The queue may be full, and the exporter stuck, so wait for room on another thread.
        let tasks = self.0.clone();
        std::thread::spawn(move || tasks.send(Task::Flush(flush)).ok());
        flushed.recv_timeout(TIMEOUT).ok();
    }
}

fn export(Endpoint(url): &Endpoint, tasks: &Receiver<Task>) {
    let client = match client() {
        Ok(client) => client,
        Err(cause) => return tracing::error!("no traces are sent: {cause}"),
    };
    let mut is_failing = false;
    while let Ok(first) = tasks.recv() {
        let due = Instant::now() + BATCH_TIME;
        let next = || tasks.recv_timeout(due.saturating_duration_since(Instant::now())).ok();
        let (mut spans, mut _waiting): (Vec<Value>, Option<SyncSender<()>>) = Default::default();
        for task in std::iter::once(first).chain(std::iter::from_fn(next)).take(MAX_IN_BATCH) {
            match task {
                Task::Send(record) => spans.push(span(&record)),
                Task::Flush(sender) => {
                    _waiting = Some(sender);
                    break;
                }
            }
        }
        if spans.is_empty() {
            continue;
        }
        let request = client.post(url).header(CONTENT_TYPE, "application/json");
        let sent = request.body(document(spans)).send().and_then(Response::error_for_status);
        if let (Err(cause), false) = (&sent, is_failing) {
            tracing::warn!("traces are lost until the collector answers again: {cause}");
        }
        is_failing = sent.is_err();
    }
}

#[allow(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and no TLS is spoken here"
)]
fn client() -> reqwest::Result<Client> {
    // reqwest needs a crypto provider even for plain HTTP. One that is already installed is fine.
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .tls_certs_only([])
        .timeout(TIMEOUT)
        .build()
}

fn document(spans: Vec<Value>) -> String {
    let service: [Value; 2] =
        [text("service.name", "klmcp"), text("service.version", env!("CARGO_PKG_VERSION"))];
    let scopes: Value = json!([{ "scope": { "name": "klmcp" }, "spans": spans }]);
    json!({ "resourceSpans": [{ "resource": { "attributes": service }, "scopeSpans": scopes }] })
        .to_string()
}

fn span(record: &Record) -> Value {
    let start: Duration = record.came.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let mut attributes =
        vec![json!({ "key": "klmcp.scan", "value": { "boolValue": record.is_scan } })];
    attributes.extend(record.tier.map(|tier| text("klmcp.tier", tier.name())));
    attributes.extend(record.error.map(|code| text("error.type", code)));
    json!({
        "traceId": record.request.to_string(),
        "spanId": format!("{:016x}", random()),
        "name": record.tool,
        "kind": SPAN_KIND_SERVER,
        "startTimeUnixNano": start.as_nanos().to_string(),
        "endTimeUnixNano": (start + record.time).as_nanos().to_string(),
        "attributes": attributes,
        "status": { "code": record.error.map_or(0, |_| STATUS_CODE_ERROR) },
    })
}

fn text(key: &str, value: &str) -> Value {
    json!({ "key": key, "value": { "stringValue": value } })
}

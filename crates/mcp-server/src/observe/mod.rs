//! What the operator learns of each call: in the log, in metrics and in traces.
//!
//! What someone searches for can give away an embargoed bug. So a [`Record`] has nothing that the
//! caller wrote, and only the audit log is ever handed the arguments.

mod audit;
mod log;
mod metrics;
mod otlp;
mod request_id;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use klmcp_datadir::Tier;
use klmcp_tools::ToolError;
use serde_json::Value;

use self::audit::AuditLog;
pub(crate) use self::log::{LogFormat, start_log, tell};
use self::metrics::Metrics;
use self::otlp::Exporter;
pub(crate) use self::request_id::RequestId;
use crate::ServeError;
use crate::client::Caller;
use crate::options::LogOptions;
use crate::scheduler::Ended;

pub(crate) struct Observer {
    pub(crate) metrics: Metrics,
    audit: Option<AuditLog>,
    traces: Option<Exporter>,
}

/// One call that has ended.
#[derive(Clone, Copy)]
struct Record {
    request: RequestId,
    tool: &'static str,
    tier: Option<Tier>,
    came: SystemTime,
    time: Duration,
    error: Option<&'static str>,
    is_scan: bool,
}

impl Observer {
    pub(crate) fn new(options: &LogOptions) -> Result<Self, ServeError> {
        let start = |url: &str| Exporter::start(url.parse().map_err(ServeError::Collector)?);
        Ok(Self {
            metrics: Metrics::new(),
            audit: options.audit_log.as_deref().map(AuditLog::open).transpose()?,
            traces: options.otlp_endpoint.as_deref().map(start).transpose()?,
        })
    }

    pub(crate) fn start(
        self: &Arc<Self>,
        caller: &Caller,
        tool: &'static str,
        arguments: &Value,
    ) -> Timer {
        if let Some(audit) = &self.audit {
            audit.write(caller, tool, arguments);
        }
        let record = Record {
            request: caller.request,
            tool,
            tier: arguments["query"].as_str().and_then(klmcp_query_router::most_expensive_tier),
            came: SystemTime::now(),
            time: Duration::ZERO,
            error: Some("cancelled"),
            is_scan: false,
        };
        Timer { observer: Arc::clone(self), started: Some(Instant::now()), record }
    }

    /// Sends the queued spans. Call it before the process ends.
    pub(crate) fn flush(&self) {
        self.traces.iter().for_each(Exporter::flush);
    }
}

/// Times one call. The call is recorded on drop, so it counts even if its caller has left.
pub(crate) struct Timer {
    observer: Arc<Observer>,
    /// `None` once the clock is stopped.
    started: Option<Instant>,
    record: Record,
}

impl Timer {
    pub(crate) fn finish<T>(mut self, ended: &Ended<T>) {
        self.stop_clock(ended.is_scan);
        self.end(&ended.outcome);
    }

    /// Stops timing before the reply is sent, since the time that sending takes
    /// depends on the client.
    pub(crate) fn stop_clock(&mut self, is_scan: bool) {
        if let Some(started) = self.started.take() {
            (self.record.time, self.record.is_scan) = (started.elapsed(), is_scan);
        }
    }

    pub(crate) fn end<T>(mut self, outcome: &Result<T, ToolError>) {
        self.record.error = outcome.as_ref().err().map(|error| error.code.name());
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.stop_clock(false);
        let record = self.record;
        let Record { request, tool, tier, time, is_scan, .. } = record;
        let outcome = record.error.unwrap_or("ok");
        self.observer.metrics.count(&record);
        self.observer.traces.iter().for_each(|traces| traces.add(record));
        tracing::info!(
            request_id = %request,
            tool,
            tier = tier.map(Tier::name),
            outcome,
            scan = is_scan,
            seconds = time.as_secs_f64(),
            "{tool}: {outcome} after {time:.1?}"
        );
    }
}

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
use serde_json::Value;

use self::audit::AuditLog;
pub(crate) use self::log::{LogFormat, start_log, tell};
use self::metrics::Metrics;
use self::otlp::Exporter;
pub(crate) use self::request_id::RequestId;
use crate::client::Caller;
use crate::options::LogOptions;
use crate::scheduler::Ended;
use crate::{ServeError, ToolError};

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
            tier: arguments["query"].as_str().and_then(klmcp_query_router::dearest_tier),
            came: SystemTime::now(),
            time: Duration::ZERO,
            error: Some("cancelled"),
            is_scan: false,
        };
        Timer { observer: Arc::clone(self), started: Some(Instant::now()), record }
    }

    /// Sends what is still to be sent, before the process ends.
    pub(crate) fn flush(&self) {
        self.traces.iter().for_each(Exporter::flush);
    }
}

/// One call. It is recorded when dropped, so that a call whose caller left counts too.
pub(crate) struct Timer {
    observer: Arc<Observer>,
    /// Until the clock is stopped.
    started: Option<Instant>,
    record: Record,
}

impl Timer {
    pub(crate) fn finish<T>(mut self, ended: &Ended<T>) {
        self.stop_clock(ended.is_scan);
        self.end(&ended.outcome);
    }

    /// For a call whose reply is yet to be sent: the time that this takes is up to the caller.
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
        let record: Record = self.record;
        let Record { request, tool, tier, time, is_scan, .. } = record;
        let outcome: &str = record.error.unwrap_or("ok");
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

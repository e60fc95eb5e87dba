//! Counts and times tool calls, for Prometheus and the log.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use klmcp_query_router::Snapshot;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::ToolError;

const BUCKET_SECONDS: [f64; 11] = [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0];

/// Every value is a constant of ours, so no caller can add to the number of series.
type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    calls: Family<Labels<1>, Counter>,
    errors: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            calls: Family::default(),
            errors: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)),
        }
    }

    pub(crate) fn start(&self, tool: &'static str) -> Timer<'_> {
        Timer { metrics: self, tool, started: Instant::now(), error: Some("cancelled") }
    }

    /// In the OpenMetrics text format. Without a snapshot, the archive's gauges are absent.
    pub(crate) fn encode(&self, snapshot: Option<&Snapshot>) -> Result<String, fmt::Error> {
        let mut registry: Registry = Registry::with_prefix("klmcp");
        registry.register("calls", "Tool calls that have ended", self.calls.clone());
        registry.register("errors", "Tool calls that failed", self.errors.clone());
        registry.register("call_duration_seconds", "Time taken by a call", self.seconds.clone());
        if let Some(snapshot) = snapshot {
            for (name, help, value) in [
                ("generation", "The number of the archive's last commit", snapshot.generation()),
                ("messages", "Distinct messages held", snapshot.metadata().live().len()),
            ] {
                let gauge: Gauge<u64, AtomicU64> = Gauge::default();
                gauge.set(value);
                registry.register(name, help, gauge);
            }
        }
        let mut text: String = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }
}

/// One call. It is recorded when dropped, so that a call whose caller left counts too.
pub(crate) struct Timer<'a> {
    metrics: &'a Metrics,
    tool: &'static str,
    started: Instant,
    error: Option<&'static str>,
}

impl Timer<'_> {
    pub(crate) fn finish(mut self, error: Option<&ToolError>) {
        self.error = error.map(|error| error.code.name());
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let Self { metrics, tool, started, error } = *self;
        let time: Duration = started.elapsed();
        metrics.calls.get_or_create(&[("tool", tool)]).inc();
        metrics.seconds.get_or_create(&[("tool", tool)]).observe(time.as_secs_f64());
        if let Some(code) = error {
            metrics.errors.get_or_create(&[("tool", tool), ("code", code)]).inc();
        }
        // No arguments: what someone searches for can give away an embargoed bug.
        tracing::info!("{tool}: {} after {time:.1?}", error.unwrap_or("ok"));
    }
}

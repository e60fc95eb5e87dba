//! Counts and times calls, for Prometheus.

use std::fmt;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::Record;

const BUCKET_SECONDS: [f64; 12] =
    [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

/// Label values are static strings, so no caller can increase the number of time series.
type Labels<const N: usize> = [(&'static str, &'static str); N];

/// The current gauges: each has a name, a help text and, if known, a value.
type Readings = [(&'static str, &'static str, Option<u64>)];

pub(crate) struct Metrics {
    calls: Family<Labels<1>, Counter>,
    scans: Family<Labels<1>, Counter>,
    errors: Family<Labels<2>, Counter>,
    refusals: Family<Labels<1>, Counter>,
    by_tool: Family<Labels<1>, Histogram>,
    by_tier: Family<Labels<1>, Histogram>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        Self {
            calls: Family::default(),
            scans: Family::default(),
            errors: Family::default(),
            refusals: Family::default(),
            by_tool: Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)),
            by_tier: Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)),
        }
    }

    pub(super) fn count(&self, &Record { tool, tier, time, error, is_scan, .. }: &Record) {
        self.calls.get_or_create(&[("tool", tool)]).inc();
        self.scans.get_or_create(&[("tool", tool)]).inc_by(is_scan.into());
        self.by_tool.get_or_create(&[("tool", tool)]).observe(time.as_secs_f64());
        match (error, tier) {
            (Some(code), _) => {
                self.errors.get_or_create(&[("tool", tool), ("code", code)]).inc();
            }
            (None, Some(tier)) => {
                self.by_tier.get_or_create(&[("tier", tier.name())]).observe(time.as_secs_f64());
            }
            (None, None) => {}
        }
    }

    pub(crate) fn count_refusal(&self, reason: &'static str) {
        self.refusals.get_or_create(&[("reason", reason)]).inc();
    }

    /// In the OpenMetrics text format.
    pub(crate) fn encode(&self, readings: &Readings) -> Result<String, fmt::Error> {
        let mut registry = Registry::with_prefix("klmcp");
        registry.register("calls", "Calls that have ended", self.calls.clone());
        registry.register("scans", "Calls that outlasted their allowance", self.scans.clone());
        registry.register("errors", "Calls that failed", self.errors.clone());
        registry.register("refusals", "Requests that met a limit", self.refusals.clone());
        registry.register("call_duration_seconds", "Time taken by a call", self.by_tool.clone());
        let help = "Time taken by an answered query, by the dearest tier that it names";
        registry.register("tier_duration_seconds", help, self.by_tier.clone());
        for &(name, help, value) in readings {
            let Some(value) = value else { continue };
            let gauge: Gauge<u64, AtomicU64> = Gauge::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }
}

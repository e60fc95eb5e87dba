//! The log on stderr.

use std::io::Write;
use std::sync::OnceLock;

use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::layer;
use tracing_subscriber::prelude::*;

use crate::options::LogOptions;

/// The log target for notices, which are logged whatever `--log` is.
const NOTICE: &str = "klmcp::notice";

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum LogFormat {
    /// For people
    Text,
    /// One object to a line
    Json,
}

pub(crate) fn start_log(options: &LogOptions) {
    let is_audited = options.audit_log.is_some();
    let mut filter: Targets =
        Targets::new().with_target("klmcp", options.log).with_target(NOTICE, Level::INFO);
    // Libraries log the contents of requests, rmcp even at error level. So their logs are enabled
    // only at debug level, and only if the operator has opted to see queries with an audit log.
    if is_audited && options.log >= Level::DEBUG {
        filter = filter.with_default(options.log);
    }
    let lines = match options.log_format {
        LogFormat::Text => layer().with_writer(std::io::stderr).boxed(),
        LogFormat::Json => layer().json().flatten_event(true).with_writer(std::io::stderr).boxed(),
    };
    // A program that embeds the server may have its own subscriber, which then stays.
    if tracing_subscriber::registry().with(lines).with(filter).try_init().is_err() {
        return;
    }
    FORMAT.get_or_init(|| options.log_format);
    // A panic's message may quote a query or mail, so it is logged only with an audit log.
    std::panic::set_hook(Box::new(move |panic| {
        let place: String = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!(cause = panic.payload_as_str().filter(|_| is_audited), "panic at {place}");
    }));
}

/// Tells the operator, at any log level. Unlike `eprintln!`, it does not panic on a closed stderr.
pub(crate) fn tell(line: &str) {
    match FORMAT.get() {
        Some(LogFormat::Json) => tracing::info!(target: NOTICE, "{line}"),
        _ => drop(writeln!(std::io::stderr(), "{line}")),
    }
}

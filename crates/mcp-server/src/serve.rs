//! Starts a server, and runs it until its client leaves or a signal stops it.

use tokio::runtime::{Builder, Runtime};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::handler::Handler;
use crate::signals::Signals;
use crate::{ErrorCode, ServeError, ServeOptions, Service, http, lock, stdio};

/// Serves on stdin and stdout or over HTTP, as `options` say. The archive need not exist yet.
///
/// It takes over SIGINT and SIGTERM for the rest of the process, and returns when one arrives.
pub fn serve(service: Service, options: &ServeOptions) -> Result<(), ServeError> {
    start_log(options.log);
    let mut service: Service = service.with_deadline(options.deadline);
    if let Some(secret) = options.cursor_key.as_ref().filter(|secret| !secret.is_empty()) {
        service = service.with_cursor_key(secret.as_bytes());
    }
    service = lock::apply(service, options)?;
    match service.snapshot() {
        Err(error) if error.code == ErrorCode::Drift => {
            return Err(ServeError::Drift(error.message));
        }
        Err(error) => tracing::warn!("{}", error.message),
        Ok(_) => {}
    }

    let mut builder: Builder = if options.http.is_on {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime: Runtime = builder
        .enable_all()
        .build()
        .map_err(|cause| ServeError::Io("start the runtime".to_owned(), cause))?;
    let outcome: Result<(), ServeError> = runtime.block_on(async {
        let (handler, signals): (Handler, Signals) =
            (Handler::new(service, options.http.is_on), Signals::catch()?);
        match options.http.is_on {
            true => http::serve(handler, options, signals).await,
            false => stdio::serve(handler, signals).await,
        }
    });
    // A read of stdin cannot be interrupted, and must not be waited for.
    runtime.shutdown_background();
    outcome
}

fn start_log(level: Level) {
    // rmcp warns of every caller's mistake, and quotes it, so it is heard only when debugging.
    let protocol: Level = if level >= Level::DEBUG { level } else { Level::ERROR };
    let filter: Targets = Targets::new().with_default(level).with_target("rmcp", protocol);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    // A program that embeds the server may have its own subscriber, which then stays.
    tracing_subscriber::registry().with(lines).with(filter).try_init().ok();
}

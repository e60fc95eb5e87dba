//! Starts a server, and runs it until its client leaves or a signal stops it.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use crate::handler::Handler;
use crate::observe::{Observer, start_log};
use crate::scheduler::{Limits, cores};
use crate::scrub::ScrubThread;
use crate::signals::Signals;
use crate::{ErrorCode, ServeError, ServeOptions, Service, http, lock, stdio};

/// On stdio there is nobody to protect, and this only keeps the threads within reason.
const OWNERS_SCANS: usize = 64;

/// Serves on stdin and stdout or over HTTP, as `options` say. The archive need not exist yet.
///
/// It takes over SIGINT and SIGTERM for the rest of the process, and returns when one arrives.
pub fn serve(service: Service, options: &ServeOptions) -> Result<(), ServeError> {
    start_log(&options.logs);
    let observer: Arc<Observer> = Arc::new(Observer::new(&options.logs)?);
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
            (Handler::new(service, Arc::clone(&observer), limits(options)), Signals::catch()?);
        let scrub_rate = u64::from(options.scrub_rate) * 1_000_000;
        let _scrub = ScrubThread::start(Arc::clone(&handler.service), scrub_rate)?;
        if options.http.is_on {
            http::serve(handler, options, signals).await
        } else {
            stdio::serve(handler, signals).await
        }
    });
    // A read of stdin cannot be interrupted, and must not be waited for.
    runtime.shutdown_background();
    observer.flush();
    outcome
}

fn limits(ServeOptions { deadline, http, limits, .. }: &ServeOptions) -> Limits {
    let slots: usize = if http.is_on { cores().clamp(4, 16) } else { OWNERS_SCANS };
    Limits {
        // Half of these keep every core busy, with one to spare.
        turns: limits.max_calls.map_or(2 * cores() + 2, usize::from),
        slots: limits.max_scans.map_or(slots, usize::from),
        allowance: limits.allowance,
        deadline: *deadline,
        is_shared: http.is_on,
    }
}

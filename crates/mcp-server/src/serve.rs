//! Starts a server, and runs it until its client leaves or a signal stops it.

use std::sync::Arc;

use klmcp_config::expand_home;
use klmcp_provenance::Inventory;
use klmcp_tools::{ErrorCode, Service};
use tokio::runtime::Builder;

use crate::handler::Handler;
use crate::observe::{Observer, start_log};
use crate::scheduler::{Limits, cores};
use crate::scrub::ScrubThread;
use crate::signals::Signals;
use crate::{ServeError, ServeOptions, http, stdio};

/// The limit on scans on stdio. There are no other clients to protect, so it only
/// bounds the threads.
const MAX_STDIO_SCANS: usize = 64;

/// Serves on stdin and stdout or over HTTP, as `options` say. The archive need not exist yet.
///
/// It takes over SIGINT and SIGTERM for the rest of the process, and returns when one arrives.
pub fn serve(service: Service, options: &ServeOptions) -> Result<(), ServeError> {
    start_log(&options.logs);
    let observer = Arc::new(Observer::new(&options.logs)?);
    let mut service = service.with_deadline(options.deadline);
    if let Some(secret) = options.cursor_key.as_ref().filter(|secret| !secret.is_empty()) {
        service = service.with_cursor_key(secret.as_bytes());
    }
    if let Some(Some(url)) = &options.http.public_url {
        service = service.with_public_url(&url.to_string());
    }
    service = with_lock(service, options)?;
    match service.snapshot() {
        Err(error) if error.code == ErrorCode::Drift => {
            return Err(ServeError::Drift(error.message));
        }
        Err(error) => tracing::warn!("{}", error.message),
        Ok(_) => {}
    }

    let mut builder = if options.http.is_on {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime = builder
        .enable_all()
        .build()
        .map_err(|cause| ServeError::Io("start the runtime".to_owned(), cause))?;
    let outcome: Result<(), ServeError> = runtime.block_on(async {
        let (handler, signals) =
            (Handler::new(service, Arc::clone(&observer), limits(options)), Signals::catch()?);
        let scrub_rate = u64::from(options.scrub_rate) * 1_000_000;
        let _scrub = ScrubThread::start(Arc::clone(&handler.service), scrub_rate)?;
        if options.http.is_on {
            http::serve(handler, options, signals).await
        } else {
            stdio::serve(handler, signals).await
        }
    });
    // A blocking read of stdin cannot be interrupted, so don't wait for the runtime's threads.
    runtime.shutdown_background();
    observer.flush();
    outcome
}

/// Makes `service` check the archive against the lock file in `options`, if there is one.
fn with_lock(service: Service, options: &ServeOptions) -> Result<Service, ServeError> {
    let Some(given) = &options.lock else {
        return if options.strict { Err(ServeError::NoLock) } else { Ok(service) };
    };
    let inventory = Inventory::read(&expand_home(given).ok_or(ServeError::NoHome)?)?;
    Ok(service.with_lock(inventory, options.strict))
}

fn limits(ServeOptions { deadline, http, limits, .. }: &ServeOptions) -> Limits {
    let slots: usize = if http.is_on { cores().clamp(4, 16) } else { MAX_STDIO_SCANS };
    Limits {
        // One client may use half of these, which is one for every core and one to spare.
        turns: limits.max_calls.map_or(2 * cores() + 2, usize::from),
        slots: limits.max_scans.map_or(slots, usize::from),
        allowance: limits.allowance,
        deadline: *deadline,
        is_shared: http.is_on,
    }
}

//! The thread that scrubs the archive. It also releases replaced files while the server is idle.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

use klmcp_datadir::Error as FileError;
use klmcp_query_router::{ScrubTurn, Scrubber};
use klmcp_tools::Service;

use crate::ServeError;

/// The thread ends soon after this is dropped.
pub(crate) struct ScrubThread {
    _stop: Sender<()>,
}

impl ScrubThread {
    pub(crate) fn start(service: Arc<Service>, bytes_per_second: u64) -> Result<Self, ServeError> {
        let (stop, stopped) = mpsc::channel();
        let work = move || {
            let archive = service.archive();
            let mut scrubber = Scrubber::new(archive, bytes_per_second);
            let mut was_behind = false;
            loop {
                let ScrubTurn { wait, error, .. } = scrubber.turn(Instant::now());
                match error {
                    Some(error @ FileError::Io { .. }) => tracing::warn!("cannot scrub {error}"),
                    Some(error) => tracing::error!("{error}"),
                    None => {}
                }
                let is_behind = archive.scrub_report().unchecked_files > Some(0);
                if std::mem::replace(&mut was_behind, is_behind) && !is_behind {
                    tracing::info!("the scrub has checked every file");
                }
                if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        };
        let started = thread::Builder::new().name("scrub".to_owned()).spawn(work);
        started.map_err(|cause| ServeError::Io("start the scrub".to_owned(), cause))?;
        Ok(Self { _stop: stop })
    }
}

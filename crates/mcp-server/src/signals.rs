//! The signals that ask a server to stop.

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::ServeError;

/// SIGINT and SIGTERM. Once this exists they no longer kill the process, so destructors run.
pub(crate) struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub(crate) fn catch() -> Result<Self, ServeError> {
        let catch = |kind: SignalKind| {
            signal(kind).map_err(|cause| ServeError::Io("catch signals".to_owned(), cause))
        };
        Ok(Self {
            interrupt: catch(SignalKind::interrupt())?,
            terminate: catch(SignalKind::terminate())?,
        })
    }

    pub(crate) async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

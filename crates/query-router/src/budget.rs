//! How much work one call may do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// A deadline, a cap on work and a way to cancel. Clones share the last two.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    most_work: u64,
    state: Arc<State>,
}

#[derive(Debug, Default)]
struct State {
    work: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Budget {
    /// Ends only if it is cancelled.
    pub fn unlimited() -> Self {
        Self { deadline: None, most_work: u64::MAX, state: Arc::default() }
    }

    /// Ends `time` from now.
    pub fn time(time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), ..Self::unlimited() }
    }

    /// Ends once this many messages were examined: a cap that is the same on every machine.
    pub fn messages(messages: u64) -> Self {
        Self { most_work: messages, ..Self::unlimited() }
    }

    /// Ends it now, from any thread.
    pub fn cancel(&self) {
        self.state.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Counts messages that were examined.
    pub(crate) fn spend(&self, messages: usize) {
        self.state.work.fetch_add(messages as u64, Ordering::Relaxed);
    }

    /// Whether to stop, and hand back what there is.
    pub fn is_spent(&self) -> bool {
        self.is_out_of_time() || self.state.work.load(Ordering::Relaxed) >= self.most_work
    }

    /// For work that cannot be resumed, and so must fail rather than stop.
    pub fn check_time(&self) -> Result<()> {
        if self.is_out_of_time() { Err(Error::OutOfTime) } else { Ok(()) }
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        self.state.is_cancelled.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

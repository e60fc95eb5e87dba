//! Keeps cheap calls quick while others scan.
//!
//! What a call costs cannot be told from its text, so each starts as a cheap one, in one of a few
//! *turns*. One that uses up its *allowance* of processor time is a scan. If a *slot* for scans is
//! free, it gives up its turn and goes on. If not, it is stopped, waits for a slot and starts
//! again: a call only reads, so that is safe. No client gets more than half of the turns or of the
//! slots.

mod call;
mod clock;
mod pool;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use klmcp_query_router::{Budget, Error as QueryError};
use klmcp_tools::{ToolError, catch_panic};
use tokio::sync::{OwnedSemaphorePermit as Permit, Semaphore};
use tokio::time::timeout;

use self::call::Call;
use self::pool::IdlePools;
pub(crate) use self::pool::cores;
use crate::client::{Caller, PerClient};

/// Work stops by itself well before this. But on a busy machine a scan may get no processor to stop
/// with, and its caller is not to wait for that.
const MAX_OVERRUN: Duration = Duration::from_millis(450);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) turns: usize,
    pub(crate) slots: usize,
    pub(crate) allowance: Duration,
    pub(crate) deadline: Duration,
    /// Whether there are several clients. Otherwise the only one may take every permit.
    pub(crate) is_shared: bool,
}

pub(crate) struct Scheduler {
    limits: Limits,
    turns: Arc<Semaphore>,
    slots: Arc<Semaphore>,
    shares: PerClient<Share>,
    pools: IdlePools,
}

/// What one client may have at once.
struct Share {
    turns: Arc<Semaphore>,
    /// All turns but one, which is kept for connections whose last call was cheap. So a flood does
    /// not shut out those who share its address.
    unproven_turns: Arc<Semaphore>,
    slots: Arc<Semaphore>,
}

/// How a call ended, and whether it was a scan.
pub(crate) struct Ended<T> {
    pub(crate) outcome: Result<T, ToolError>,
    pub(crate) is_scan: bool,
}

impl Scheduler {
    pub(crate) fn new(limits: Limits) -> Self {
        let (turns, slots) = (semaphore(limits.turns), semaphore(limits.slots));
        Self { limits, turns, slots, shares: PerClient::new(), pools: IdlePools::new() }
    }

    pub(crate) fn scans_running(&self) -> usize {
        self.limits.slots - self.slots.available_permits()
    }

    /// Runs `work` within the deadline, perhaps twice. Dropping the future cancels it.
    pub(crate) async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        work: impl Fn(&Budget) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> Ended<T> {
        let share = self.shares.get(caller.client, || self.share());
        let call = Call::new(Arc::clone(self), share, Arc::new(work));
        let attempts = async {
            match call.as_cheap(caller.was_cheap.load(Ordering::Relaxed)).await? {
                Some(ended) => Ok(ended),
                None => Ok(Ended { outcome: Arc::clone(&call).as_scan().await, is_scan: true }),
            }
        };
        let ended: Ended<T> =
            match timeout(self.limits.deadline.saturating_add(MAX_OVERRUN), attempts).await {
                Ok(Ok(ended)) => ended,
                Ok(Err(error)) => return Ended { outcome: Err(error), is_scan: false },
                Err(_) => Ended { outcome: Err(QueryError::OutOfTime.into()), is_scan: true },
            };
        caller.was_cheap.store(!ended.is_scan, Ordering::Relaxed);
        ended
    }

    /// Runs one short step of a long reply. The steps add up to a scan, so each runs as one. It waits
    /// for its slot however long that takes, since it is too late to refuse.
    pub(crate) async fn carry_on<T: Send + 'static>(
        &self,
        caller: &Caller,
        step: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let share = self.shares.get(caller.client, || self.share());
        let mut slots: Vec<Permit> = Vec::new();
        for permits in [&share.slots, &self.slots] {
            slots.push(
                Arc::clone(permits).acquire_owned().await.map_err(|_| crate::error::stopping())?,
            );
        }
        let pool = self.pools.take(false)?;
        let running = pool.start(move || {
            let _until_the_end = (slots, share);
            catch_panic(step)
        });
        running.await.unwrap_or_else(|_| Err(crate::error::stopping()))
    }

    fn share(&self) -> Share {
        let part = |all: usize| if self.limits.is_shared { all.div_ceil(2) } else { all };
        Share {
            turns: semaphore(part(self.limits.turns)),
            unproven_turns: semaphore((part(self.limits.turns) - 1).max(1)),
            slots: semaphore(part(self.limits.slots)),
        }
    }
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits))
}

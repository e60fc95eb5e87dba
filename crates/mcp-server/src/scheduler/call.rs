//! One call's way through the scheduler.

use std::sync::Arc;
use std::time::{Duration, Instant};

use klmcp_query_router::Budget;
use klmcp_tools::{ErrorCode, ToolError, catch_panic};
use tokio::sync::{OwnedSemaphorePermit as Permit, Semaphore, oneshot};
use tokio::time::timeout;

use super::pool::Pool;
use super::{Ended, Scheduler, Share};
use crate::blocking::CancelOnDrop;

/// A call that waits for the disk uses no processor, and is a scan after so many allowances.
const ALLOWANCES_OF_WAITING: u32 = 10;
const MIN_PAUSE: Duration = Duration::from_millis(2);
/// A very short deadline is not to turn every wait into a refusal.
const MIN_WAIT: Duration = Duration::from_secs(1);
/// But no wait goes further past the deadline than this.
const MAX_LATE_WAIT: Duration = Duration::from_millis(400);

type Work<T> = Arc<dyn Fn(&Budget) -> Result<T, ToolError> + Send + Sync>;
type Running<T> = oneshot::Receiver<Result<T, ToolError>>;

/// Permits are held by tasks of their own, until the work has really ended. Otherwise a caller
/// could pass the limits by hanging up.
pub(super) struct Call<T> {
    scheduler: Arc<Scheduler>,
    share: Arc<Share>,
    work: Work<T>,
    came: Instant,
}

impl<T: Send + 'static> Call<T> {
    pub(super) fn new(scheduler: Arc<Scheduler>, share: Arc<Share>, work: Work<T>) -> Arc<Self> {
        Arc::new(Self { scheduler, share, work, came: Instant::now() })
    }

    /// Nothing, if it was stopped for want of a slot.
    pub(super) async fn as_cheap(
        self: &Arc<Self>,
        is_proven: bool,
    ) -> Result<Option<Ended<T>>, ToolError> {
        let Share { turns, unproven_turns, .. } = &*self.share;
        let mut own: Vec<Permit> = Vec::new();
        if !is_proven {
            own.push(self.wait_for(unproven_turns, "calls").await?);
        }
        own.push(self.wait_for(turns, "calls").await?);
        let turn: Permit = self.wait_for(&self.scheduler.turns, "calls").await?;
        let stop = CancelOnDrop(self.budget());
        let watched = Arc::clone(self).watch(stop.0.clone(), turn, own);
        tokio::spawn(watched).await.map_err(|_| crate::error::stopping())?
    }

    async fn watch(
        self: Arc<Self>,
        budget: Budget,
        turn: Permit,
        own: Vec<Permit>,
    ) -> Result<Option<Ended<T>>, ToolError> {
        let Scheduler { limits, turns, slots, pools, .. } = &*self.scheduler;
        let pool = pools.take(turns.available_permits() + 1 == limits.turns)?;
        let before = pool.busy_time();
        let mut running = self.start(&pool, budget.clone());
        if let Some(outcome) = within(limits.allowance, &pool, before, &mut running).await {
            pools.put_back(pool);
            return Ok(Some(Ended { outcome, is_scan: false }));
        }

        let free = |slots: &Arc<Semaphore>| Arc::clone(slots).try_acquire_owned().ok();
        let Some(_slot) = free(&self.share.slots).and_then(|own| Some((own, free(slots)?))) else {
            budget.cancel();
            drop(turn);
            // Work that is slow to stop costs only its own client's turns.
            running.await.ok();
            pools.put_back(pool);
            return Ok(None);
        };
        drop((turn, own));
        Ok(Some(Ended { outcome: outcome_of(&mut running).await, is_scan: true }))
    }

    pub(super) async fn as_scan(self: Arc<Self>) -> Result<T, ToolError> {
        let own: Permit = self.wait_for(&self.share.slots, "scans").await?;
        let slot: Permit = self.wait_for(&self.scheduler.slots, "scans").await?;
        let pool = self.scheduler.pools.take(true)?;
        let stop = CancelOnDrop(self.budget());
        let mut running = self.start(&pool, stop.0.clone());
        let held = async move {
            let _until_the_end = (own, slot, pool, self);
            outcome_of(&mut running).await
        };
        tokio::spawn(held).await.map_err(|_| crate::error::stopping())?
    }

    /// Waits while a quarter of the deadline is left to work in. Refusing at once would only bring
    /// the call back sooner.
    async fn wait_for(&self, permits: &Arc<Semaphore>, what: &str) -> Result<Permit, ToolError> {
        let deadline = self.scheduler.limits.deadline;
        let max_wait =
            (deadline - deadline / 4).max(MIN_WAIT.min(deadline.saturating_add(MAX_LATE_WAIT)));
        let waiting = Arc::clone(permits).acquire_owned();
        let left = max_wait.saturating_sub(self.came.elapsed());
        timeout(left, waiting).await.ok().and_then(Result::ok).ok_or_else(|| {
            // By then, all that runs now has ended.
            let seconds = deadline.as_secs_f64().ceil();
            let remedy = format!("too many {what} are running; retry after {seconds} s");
            ToolError::new(ErrorCode::Busy, remedy)
        })
    }

    fn budget(&self) -> Budget {
        Budget::time(self.scheduler.limits.deadline.saturating_sub(self.came.elapsed())).capped()
    }

    fn start(&self, pool: &Pool, budget: Budget) -> Running<T> {
        let work = Arc::clone(&self.work);
        pool.start(move || catch_panic(|| work(&budget)))
    }
}

/// The outcome, if it comes before `pool` has used `allowance` more than it had `before`.
async fn within<T>(
    allowance: Duration,
    pool: &Pool,
    before: Option<Duration>,
    running: &mut Running<T>,
) -> Option<Result<T, ToolError>> {
    let started = Instant::now();
    let mut used = Duration::ZERO;
    while used < allowance {
        // The soonest that the rest can be gone.
        let pause = ((allowance - used) / pool.size() as u32).max(MIN_PAUSE);
        if let Ok(outcome) = timeout(pause, outcome_of(running)).await {
            return Some(outcome);
        }
        used = match pool.busy_time().zip(before) {
            Some((now, before)) => {
                now.saturating_sub(before).max(started.elapsed() / ALLOWANCES_OF_WAITING)
            }
            None => started.elapsed(),
        };
    }
    None
}

async fn outcome_of<T>(running: &mut Running<T>) -> Result<T, ToolError> {
    running.await.unwrap_or_else(|_| Err(crate::error::stopping()))
}

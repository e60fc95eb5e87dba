//! The one way from the async threads to work that reads the archive.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Duration;

use klmcp_query_router::Budget;
use tokio::sync::Semaphore;

use crate::service::without_panic;
use crate::{ErrorCode, ToolError};

/// Calls start in the order of their coming, a few at a time. All at once, they would bury one
/// another on the stacks of rayon's threads, and some would wait there for seconds.
static TURNS: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(2 * std::thread::available_parallelism().map_or(1, NonZero::get))
});
/// A call that takes longer goes on beside the others, so that scans do not hold up look-ups.
const LONGEST_TURN: Duration = Duration::from_millis(50);

/// Runs `work` on a thread that may block. Dropping the future cancels `budget`.
pub(crate) async fn run<T: Send + 'static>(
    budget: Budget,
    work: impl FnOnce(&Budget) -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let _stop: CancelOnDrop = CancelOnDrop(budget.clone());
    let turn = TURNS.acquire().await;
    let mut running = tokio::task::spawn_blocking(move || without_panic(|| work(&budget)));
    let within_turn = tokio::time::timeout(LONGEST_TURN, &mut running).await;
    drop(turn);
    let joined = match within_turn {
        Ok(joined) => joined,
        Err(_) => running.await,
    };
    joined.unwrap_or_else(|_| Err(ToolError::new(ErrorCode::Internal, "the server is stopping")))
}

/// Blocking work goes on when its future is dropped, unless it is told.
struct CancelOnDrop(Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_an_error_that_keeps_its_text_to_itself() {
        let error = run::<()>(Budget::unlimited(), |_| panic!("/srv/secret")).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Internal);
        assert!(error.message.contains("failed inside") && !error.message.contains("secret"));
        assert_eq!(run(Budget::unlimited(), |_| Ok(7)).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn slow_calls_do_not_keep_their_turns() {
        let callers = 4 * std::thread::available_parallelism().unwrap().get() + 1;
        let all_running = std::sync::Arc::new(std::sync::Barrier::new(callers));
        let mut calls = tokio::task::JoinSet::new();
        for barrier in std::iter::repeat_n(all_running, callers) {
            calls.spawn(run(Budget::unlimited(), move |_| Ok(barrier.wait().is_leader())));
        }
        assert_eq!(calls.join_all().await.into_iter().flatten().filter(|&led| led).count(), 1);
    }

    #[tokio::test]
    async fn work_runs_on_another_thread_and_is_told_when_its_caller_leaves() {
        let (start, started) = tokio::sync::oneshot::channel();
        let (_hold, held) = mpsc::channel::<()>();
        let caller = tokio::spawn(run(Budget::unlimited(), move |budget| {
            start.send(budget.clone()).unwrap();
            Ok(held.recv().ok())
        }));
        let budget = started.await.unwrap();
        assert!(!budget.is_spent());
        caller.abort();
        assert!(caller.await.unwrap_err().is_cancelled());
        assert!(budget.is_spent());
    }
}

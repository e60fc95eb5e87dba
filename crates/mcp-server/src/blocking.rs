//! Runs small blocking jobs that read the archive. It is for the operator's routes, which must
//! answer even when the [`Scheduler`](crate::scheduler::Scheduler) is full. Callers' own work goes
//! through the scheduler.

use klmcp_query_router::Budget;
use klmcp_tools::{ToolError, catch_panic};

/// Runs `work` on a thread that may block. Dropping the future cancels `budget`.
pub(crate) async fn run<T: Send + 'static>(
    budget: Budget,
    work: impl FnOnce(&Budget) -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let _stop = CancelOnDrop(budget.clone());
    let running = tokio::task::spawn_blocking(move || catch_panic(|| work(&budget)));
    running.await.unwrap_or_else(|_| Err(crate::error::stopping()))
}

/// Cancels a budget when dropped. Dropping its future does not by itself stop blocking work.
pub(crate) struct CancelOnDrop(pub(crate) Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[tokio::test]
async fn a_panic_is_an_error_that_keeps_its_text_to_itself() {
    let error = run::<()>(Budget::unlimited(), |_| panic!("/srv/secret")).await.unwrap_err();
    assert_eq!(error.code, crate::ErrorCode::Internal);
    assert!(error.message.contains("failed inside") && !error.message.contains("secret"));
    assert_eq!(run(Budget::unlimited(), |_| Ok(7)).await.unwrap(), 7);
}

//! The one way from the async threads to work that reads the archive.

use klmcp_query_router::Budget;

use crate::service::without_panic;
use crate::{ErrorCode, ToolError};

/// Runs `work` on a thread that may block. Dropping the future cancels `budget`.
pub(crate) async fn run<T: Send + 'static>(
    budget: Budget,
    work: impl FnOnce(&Budget) -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let _stop: CancelOnDrop = CancelOnDrop(budget.clone());
    tokio::task::spawn_blocking(move || without_panic(|| work(&budget)))
        .await
        .unwrap_or_else(|_| Err(ToolError::new(ErrorCode::Internal, "the server is stopping")))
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

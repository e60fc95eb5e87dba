//! Where the work of a request runs.

use klmcp_query_router::Budget;
use klmcp_tools::{ErrorCode, ToolError, catch_panic};
use serde_json::Value;

/// Runs the blocking work of one request. The routes find it among the request's extensions.
pub trait Runner: Clone + Send + Sync + 'static {
    /// The runner's state for one call, kept until its reply has been sent.
    type Record: Send + 'static;

    /// Runs the work that decides the reply. `name` and `arguments` describe it for logs. A runner
    /// may cancel `work` and start it again.
    fn start<T: Send + 'static>(
        &self,
        name: &'static str,
        arguments: &Value,
        work: impl Fn(&Budget) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> impl Future<Output = (Result<T, ToolError>, Self::Record)> + Send;

    /// Runs one short step of a reply that is already being sent, and so must not be
    /// refused as busy.
    fn step<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> impl Future<Output = Result<T, ToolError>> + Send;

    /// Records that the reply has ended with `outcome`.
    fn finish<T>(&self, record: Self::Record, outcome: &Result<T, ToolError>);
}

/// Runs all work at once on tokio's blocking threads, with no deadline. It is for trusted callers.
#[derive(Clone, Copy, Debug)]
pub struct Unlimited;

impl Runner for Unlimited {
    type Record = ();

    async fn start<T: Send + 'static>(
        &self,
        _: &'static str,
        _: &Value,
        work: impl Fn(&Budget) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> (Result<T, ToolError>, ()) {
        (self.step(move || work(&Budget::unlimited())).await, ())
    }

    async fn step<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let ended = tokio::task::spawn_blocking(|| catch_panic(work)).await;
        ended.unwrap_or_else(|cause| Err(ToolError::new(ErrorCode::Internal, cause)))
    }

    fn finish<T>(&self, (): (), _: &Result<T, ToolError>) {}
}

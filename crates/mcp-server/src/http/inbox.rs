//! Mounts public-inbox's routes, and runs their work through the scheduler.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::map_request_with_state;
use axum::{Extension, Router};
use klmcp_query_router::Budget;
use klmcp_tools::ToolError;
use klmcp_web::Runner;
use serde_json::Value;

use super::write_timeout::WriteTimeout;
use crate::client::Caller;
use crate::handler::Handler;
use crate::observe::Timer;
use crate::scheduler::Ended;

pub(super) fn routes(handler: Handler, max_messages: u32) -> Router {
    klmcp_web::inbox_routes::<Scheduled>(Arc::clone(&handler.service), max_messages)
        .route_layer(map_request_with_state(handler, attach_runner))
}

async fn attach_runner(
    State(handler): State<Handler>,
    Extension(caller): Extension<Caller>,
    Extension(write_timeout): Extension<WriteTimeout>,
    mut request: Request,
) -> Request {
    write_timeout.expect_mailbox(true);
    request.extensions_mut().insert(Scheduled { handler, caller });
    request
}

/// Runs one caller's work within the server's limits, and records it.
#[derive(Clone)]
struct Scheduled {
    handler: Handler,
    caller: Caller,
}

impl Runner for Scheduled {
    type Record = Timer;

    async fn start<T: Send + 'static>(
        &self,
        name: &'static str,
        arguments: &Value,
        work: impl Fn(&Budget) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> (Result<T, ToolError>, Timer) {
        let mut timer = self.handler.observer.start(&self.caller, name, arguments);
        let Ended { outcome, is_scan } = self.handler.scheduler.run(&self.caller, work).await;
        timer.stop_clock(is_scan);
        (outcome, timer)
    }

    async fn step<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.handler.scheduler.carry_on(&self.caller, work).await
    }

    fn finish<T>(&self, timer: Timer, outcome: &Result<T, ToolError>) {
        timer.end(outcome);
    }
}

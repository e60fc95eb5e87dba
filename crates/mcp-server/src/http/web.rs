//! Mounts the pages and public-inbox's routes, and runs their work through the scheduler.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::{map_request, map_request_with_state};
use axum::{Extension, Router};
use klmcp_query_router::Budget;
use klmcp_tools::ToolError;
use klmcp_web::Runner;
use serde_json::Value;

use super::write_timeout::WriteTimeout;
use crate::ServeOptions;
use crate::client::Caller;
use crate::handler::Handler;
use crate::observe::Timer;
use crate::scheduler::Ended;

/// Those that `options` turn on.
pub(super) fn routes(handler: &Handler, options: &ServeOptions) -> Router {
    let (service, mut routes) = (&handler.service, Router::new());
    if options.http.web {
        let pages = klmcp_web::page_routes::<Scheduled>(service);
        routes =
            routes.merge(pages.route_layer(map_request_with_state(handler.clone(), attach_runner)));
    }
    if options.http.public_inbox {
        let inbox = if options.http.web {
            klmcp_web::inbox_routes_beside_pages::<Scheduled>
        } else {
            klmcp_web::inbox_routes::<Scheduled>
        };
        let inbox = inbox(Arc::clone(service), options.limits.max_mbox)
            .route_layer(map_request(expect_mailbox));
        routes =
            routes.merge(inbox.route_layer(map_request_with_state(handler.clone(), attach_runner)));
    }
    routes
}

async fn attach_runner(
    State(handler): State<Handler>,
    Extension(caller): Extension<Caller>,
    mut request: Request,
) -> Request {
    request.extensions_mut().insert(Scheduled { handler, caller });
    request
}

async fn expect_mailbox(
    Extension(write_timeout): Extension<WriteTimeout>,
    request: Request,
) -> Request {
    write_timeout.expect_mailbox(true);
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

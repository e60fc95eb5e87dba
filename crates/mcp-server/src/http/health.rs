//! `/healthz` and `/readyz`, for whatever restarts servers and routes to them.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;

use crate::{Service, blocking};

pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Whether calls are answered. An old generation will do: taking every replica out because their
/// writer has failed would help nobody.
pub(super) async fn ready(State(service): State<Arc<Service>>) -> (StatusCode, String) {
    let opened = blocking::run(service.budget(), move |_| {
        service.drift(&service.archive().snapshot_or_last()?.0).map(drop)
    });
    match opened.await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{}\n", error.code.name())),
    }
}

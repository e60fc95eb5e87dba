//! `/healthz` and `/readyz`, the probes for supervisors and load balancers.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use klmcp_query_router::{Error as QueryError, Snapshot};
use klmcp_tools::{Service, ToolError};

use crate::blocking;

pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Whether the server can answer calls. An old generation counts as ready: taking every replica out
/// of service because their writer has failed would help nobody. A generation with a damaged file
/// does not, as another replica is likely to be intact.
pub(super) async fn ready(State(service): State<Arc<Service>>) -> (StatusCode, String) {
    let opened = blocking::run(service.budget(), move |_| {
        let (snapshot, _) = service.archive().snapshot_or_last()?;
        check_sound(&service, &snapshot)?;
        service.drift(&snapshot).map(drop)
    });
    match opened.await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{}\n", error.code.name())),
    }
}

/// Fails if the scrub has found damage in any file of `snapshot`, also in one that no call reads.
pub(super) fn check_sound(service: &Service, snapshot: &Snapshot) -> Result<(), ToolError> {
    service.archive().fault_in(snapshot).map_or(Ok(()), |fault| Err(QueryError::File(fault).into()))
}

//! `/metrics`, for the operator's Prometheus. By default only loopback clients may read it.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use klmcp_datadir::DataDir;
use klmcp_provenance::Replica;
use klmcp_query_router::{Budget, ScrubReport, Snapshot};
use klmcp_tools::{ErrorCode, ToolError};

use super::connections::Peer;
use crate::blocking;
use crate::handler::Handler;

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn get(
    State((handler, is_public)): State<(Handler, bool)>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Response {
    if !is_public && !is_local(peer.address, &headers) {
        let remedy = "metrics are for loopback only; --public-metrics lifts that\n";
        return (StatusCode::FORBIDDEN, remedy).into_response();
    }
    let encoded = blocking::run(handler.service.budget(), move |budget| encode(&handler, budget));
    match encoded.await {
        Ok(text) => ([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// The archive's gauges describe the generation being served, and are omitted if there is none.
fn encode(handler: &Handler, budget: &Budget) -> Result<String, ToolError> {
    let (snapshot, is_newest): (Option<Arc<Snapshot>>, bool) =
        match handler.service.archive().snapshot_or_last() {
            Ok((snapshot, trouble)) => (Some(snapshot), trouble.is_none()),
            Err(_) => (None, false),
        };
    let of = |read: &dyn Fn(&Snapshot) -> Option<u64>| snapshot.as_deref().and_then(read);
    let lag = |snapshot: &Snapshot| snapshot.coverage(budget).ok()?.lag_seconds?.try_into().ok();
    let pulled = Replica::read(&DataDir::new(handler.service.archive().root()))
        .and_then(|replica| replica.last_success);
    let pull_age: Option<u64> =
        pulled.map(|second| (Timestamp::now().as_second() - second).try_into().unwrap_or(0));
    let ScrubReport { faults, unchecked_files, .. } = handler.service.archive().scrub_report();
    let unchecked = unchecked_files.map(|count| count as u64);
    let encoded = handler.observer.metrics.encode(&[
        ("archive_readable", "Whether the newest generation opens", Some(is_newest.into())),
        ("damaged_files", "Files that failed the scrub", unchecked.map(|_| faults.len() as u64)),
        ("unscrubbed_files", "Files that wait for their first scrub", unchecked),
        ("generation", "The number of the archive's last commit", of(&|it| Some(it.generation()))),
        ("messages", "Distinct messages held", of(&|it| Some(it.metadata().live().len()))),
        ("lag_seconds", "The age of the newest mail", of(&lag)),
        ("pull_age_seconds", "The time since a pull last succeeded", pull_age),
        ("scans_running", "Slots for scans in use", Some(handler.scheduler.scans_running() as u64)),
    ]);
    encoded.map_err(|cause| ToolError::new(ErrorCode::Internal, cause))
}

/// Whether a request is from loopback and not via a proxy. A local proxy connects from loopback on
/// behalf of anyone.
fn is_local(peer: IpAddr, headers: &HeaderMap) -> bool {
    let is_from_proxy = |name: &str| {
        name.starts_with("x-forwarded-") || matches!(name, "forwarded" | "via" | "x-real-ip")
    };
    peer.to_canonical().is_loopback() && !headers.keys().any(|name| is_from_proxy(name.as_str()))
}

#[test]
fn only_loopback_peers_are_local() {
    let peers = ["127.0.0.1", "::1", "::ffff:127.0.0.1", "192.0.2.1", "2001:db8::1"];
    let found = peers.map(|peer| is_local(peer.parse().unwrap(), &HeaderMap::new()));
    assert_eq!(found, [true, true, true, false, false]);
}

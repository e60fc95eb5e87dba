//! `/metrics`: for the operator's Prometheus, and by default for nobody else.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use klmcp_query_router::Snapshot;

use crate::handler::Handler;
use crate::{ErrorCode, ToolError, blocking};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn get(
    State((Handler { service, metrics, .. }, is_public)): State<(Handler, bool)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
) -> Response {
    if !is_public && !is_local(peer.ip(), &headers) {
        let remedy: &str = "metrics are for loopback only; --public-metrics lifts that\n";
        return (StatusCode::FORBIDDEN, remedy).into_response();
    }
    let encoded = blocking::run(service.budget(), move |_| {
        let snapshot: Option<Arc<Snapshot>> = service.archive().snapshot().ok();
        metrics
            .encode(snapshot.as_deref())
            .map_err(|cause| ToolError::new(ErrorCode::Internal, cause))
    });
    match encoded.await {
        Ok(text) => ([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// A proxy on this machine connects from loopback on behalf of anyone.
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

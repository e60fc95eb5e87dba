//! MCP over Streamable HTTP, and the routes for browsers, operators, b4 and lei.

mod admission;
mod connections;
mod guard;
mod health;
mod metrics;
mod names;
mod proxies;
mod rate;
mod refusal;
mod replica;
mod status;
mod web;
mod write_timeout;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use self::admission::Admission;
use self::connections::Connections;
use self::guard::Guard;
pub(crate) use self::names::{Host, Origin};
pub(crate) use self::proxies::Network;
use self::status::Status;
use crate::handler::Handler;
use crate::observe::tell;
use crate::signals::Signals;
use crate::{ServeError, ServeOptions};

/// Extra time at shutdown, to send the reply of a call that ran until its deadline.
const TIME_TO_SEND: Duration = Duration::from_secs(5);

/// Serves until a signal, and then until the calls in flight are answered.
pub(crate) async fn serve(
    handler: Handler,
    options: &ServeOptions,
    mut signals: Signals,
) -> Result<(), ServeError> {
    let wanted = SocketAddr::new(options.http.bind, options.http.port);
    let failed = |cause| ServeError::Io(format!("listen on {wanted}"), cause);
    let listener = TcpListener::bind(wanted).await.map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    let public = options.http.public_url.iter().flatten().map(|url| Some(url.host.clone()));
    let hosts: Vec<Option<Host>> =
        options.http.allowed_hosts.iter().cloned().chain(public).collect();
    let guard = Guard::new(&hosts, &options.http.allowed_origins);
    tell(&format!("listening on http://{address}/mcp"));
    if options.http.web {
        tell(&format!("the pages are at http://{address}/"));
    }
    if let Some(hint) = guard.hint(address.ip()) {
        tell(hint);
    }

    let observer = Arc::clone(&handler.observer);
    let connections = Connections::new(routes(handler, guard, options), observer, &options.limits);
    tokio::select! {
        () = connections.accept(listener) => {}
        () = signals.next() => tell("stopping once the calls in flight are answered"),
    }
    // A client that stalls halfway through its request must not keep us running.
    let longest = options.deadline.saturating_add(TIME_TO_SEND);
    tokio::select! {
        () = connections.drain() => {}
        _ = tokio::time::timeout(longest, signals.next()) => {}
    }
    Ok(())
}

fn routes(handler: Handler, guard: Guard, options: &ServeOptions) -> Router {
    let service = Arc::clone(&handler.service);
    let status = Arc::new(Status::new(Arc::clone(&handler.service)));
    let scrape: (Handler, bool) = (handler.clone(), options.http.public_metrics);
    let admission = Admission::new(Arc::clone(&handler.observer), &options.limits);
    let web: Router = web::routes(&handler, options);
    // rmcp's own checks would cover only its route; the guard covers the others too.
    let config: StreamableHttpServerConfig = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(options.limits.max_body as usize)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let mcp: StreamableHttpService<Handler, NeverSessionManager> =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new()
        .route_service("/mcp", mcp)
        .route("/status", get(status::get).with_state(status))
        .route("/metrics", get(metrics::get).with_state(scrape))
        .merge(web)
        .fallback_service(any(no_route).with_state(options.http.web))
        .layer(from_fn_with_state(Arc::new(admission), admission::check))
        .layer(from_fn_with_state(Arc::new(guard), guard::check))
        // Added after the layers, so they skip the Host check and the rate limit: probes connect by
        // IP address, come often, and learn nothing about the mail.
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready).with_state(service))
}

async fn no_route(State(has_pages): State<bool>, method: Method, uri: Uri) -> Response {
    let not_found = || {
        if has_pages && method == Method::GET {
            return klmcp_web::no_page(&uri);
        }
        (StatusCode::NOT_FOUND, "MCP is served at /mcp\n").into_response()
    };
    klmcp_web::refuse_search(&uri).unwrap_or_else(not_found)
}

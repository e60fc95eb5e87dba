//! MCP over Streamable HTTP, with routes for operators beside it.

mod guard;
mod metrics;
mod names;
mod replica;
mod status;

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use self::guard::Guard;
pub(crate) use self::names::{Host, Origin};
use self::status::Status;
use crate::handler::Handler;
use crate::options::HttpOptions;
use crate::signals::Signals;
use crate::{ServeError, ServeOptions};

/// For sending the reply of a call that ran to its deadline.
const TIME_TO_SEND: Duration = Duration::from_secs(5);

/// Serves until a signal, and then until the calls in flight are answered.
pub(crate) async fn serve(
    handler: Handler,
    options: &ServeOptions,
    mut signals: Signals,
) -> Result<(), ServeError> {
    let wanted: SocketAddr = SocketAddr::new(options.http.bind, options.http.port);
    let failed = |cause| ServeError::Io(format!("listen on {wanted}"), cause);
    let listener: TcpListener = TcpListener::bind(wanted).await.map_err(failed)?;
    let address: SocketAddr = listener.local_addr().map_err(failed)?;
    let guard: Guard = Guard::new(&options.http.allowed_hosts, &options.http.allowed_origins);
    tell(&format!("listening on http://{address}/mcp"));
    if let Some(hint) = guard.hint(address.ip()) {
        tell(hint);
    }

    let (stop, stopped): (oneshot::Sender<()>, oneshot::Receiver<()>) = oneshot::channel();
    let routes: Router = routes(handler, guard, &options.http);
    let server = axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
    let patience = async {
        signals.next().await;
        stop.send(()).ok();
        tell("stopping once the calls in flight are answered");
        // A client that stalls halfway through its request must not keep us running.
        let longest: Duration = options.deadline.saturating_add(TIME_TO_SEND);
        tokio::time::timeout(longest, signals.next()).await.ok();
    };
    tokio::select! {
        outcome = server => outcome.map_err(failed),
        () = patience => Ok(()),
    }
}

fn routes(handler: Handler, guard: Guard, options: &HttpOptions) -> Router {
    let status: Arc<Status> = Arc::new(Status::new(Arc::clone(&handler.service)));
    let scrape: (Handler, bool) = (handler.clone(), options.public_metrics);
    // rmcp's own checks would cover only its route; the guard covers all.
    let config: StreamableHttpServerConfig = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let mcp: StreamableHttpService<Handler, NeverSessionManager> =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new()
        .route_service("/mcp", mcp)
        .route("/status", get(status::get).with_state(status))
        .route("/metrics", get(metrics::get).with_state(scrape))
        .fallback(async || (axum::http::StatusCode::NOT_FOUND, "MCP is served at /mcp\n"))
        .layer(axum::middleware::from_fn_with_state(Arc::new(guard), guard::check))
}

/// For the operator, at any log level. Unlike `eprintln!`, it survives a closed stderr.
fn tell(line: &str) {
    writeln!(std::io::stderr(), "{line}").ok();
}

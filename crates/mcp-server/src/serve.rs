//! Starts a server, and runs it until its client leaves.

use std::sync::Arc;

use klmcp_query_router::Archive;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::runtime::Runtime;

use crate::handler::Handler;
use crate::{ServeError, ServeOptions, Service};

/// Serves `archive` on stdin and stdout. The archive need not exist yet.
pub fn serve(archive: Archive, options: &ServeOptions) -> Result<(), ServeError> {
    // A program that embeds the server may have its own subscriber, which then stays.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(options.log)
        .try_init()
        .ok();
    let mut service: Service = Service::new(archive)?.with_deadline(options.deadline);
    if let Some(secret) = options.cursor_key.as_ref().filter(|secret| !secret.is_empty()) {
        service = service.with_cursor_key(secret.as_bytes());
    }
    if let Err(error) = service.archive().snapshot() {
        tracing::warn!("{error}");
    }

    let runtime: Runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| ServeError::Io("start the runtime".to_owned(), cause))?;
    let outcome: Result<(), ServeError> = runtime.block_on(stdio(Handler(Arc::new(service))));
    // A read of stdin cannot be interrupted, and must not be waited for.
    runtime.shutdown_background();
    outcome
}

async fn stdio(handler: Handler) -> Result<(), ServeError> {
    match handler.serve(rmcp::transport::io::stdio_pipes()).await {
        Ok(session) => session
            .waiting()
            .await
            .map(drop)
            .map_err(|cause| ServeError::Session(cause.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(ServeError::Session(cause.to_string())),
    }
}

//! The routes on loopback, mounted as a server mounts them.

use std::ops::Deref;
use std::sync::Arc;

use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::{Extension, Router};
use klmcp_query_router::Archive;
use klmcp_testkit::{Endpoint, TestArchive};
use klmcp_tools::Service;
use klmcp_web::{Unlimited, inbox_routes, page_routes, refuse_search};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

/// It serves until this is dropped.
pub(crate) struct Served {
    endpoint: Endpoint,
    _runtime: Runtime,
}

impl Deref for Served {
    type Target = Endpoint;

    fn deref(&self) -> &Endpoint {
        &self.endpoint
    }
}

pub(crate) fn serve(archive: &TestArchive) -> Served {
    serve_reader(archive.reader())
}

pub(crate) fn serve_reader(reader: Archive) -> Served {
    let no_route = async |uri: Uri| {
        refuse_search(&uri).unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
    };
    let routes = inbox_routes::<Unlimited>(Arc::new(Service::new(reader).unwrap()), 100_000);
    listen(routes.fallback(no_route))
}

pub(crate) fn serve_pages(archive: &TestArchive) -> Served {
    listen(page_routes::<Unlimited>(&Arc::new(Service::new(archive.reader()).unwrap())))
}

fn listen(routes: Router) -> Served {
    let app = routes.layer(Extension(Unlimited));
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let endpoint = Endpoint { address: listener.local_addr().unwrap().to_string() };
    runtime.spawn(axum::serve(listener, app).into_future());
    Served { endpoint, _runtime: runtime }
}

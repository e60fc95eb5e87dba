//! The read-only routes of public-inbox that b4 and lei call.
//!
//! Neither client can be told that an answer is partial. So all the mail of a reply is selected
//! before its first byte is sent, and a reply that fails later ends in a way that both notice.

mod failure;
mod mailbox;
mod question;
mod selection;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Path;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, head, post};
use klmcp_tools::Service;
use serde::Deserialize;

use self::failure::Failure;
use self::question::{ALL, Search, Wanted};
use self::visit::{Site, Visit};
use crate::Runner;

const TEXT: &str = "text/plain; charset=utf-8";
/// Not a `Content-Encoding`: the clients unzip it themselves.
const GZIP: &str = "application/gzip";

const HELP: &str = "\
This is klmcp, standing in for public-inbox. Below /all/ and each list's name it answers:

    GET  MESSAGE_ID/raw
    GET  MESSAGE_ID/t.mbox.gz
    POST ?x=m&q=QUERY              with &t=1 for whole threads
    POST MESSAGE_ID/?x=m&q=QUERY   within that thread
";

/// The segments of a path. Each is percent-decoded separately, since an id may contain a `/`.
#[derive(Deserialize)]
struct PathParams {
    inbox: String,
    id: Option<String>,
}

/// The routes below `/all/` and each list's name. Each request must carry an `R` as an extension. A
/// reply with more than `max_messages` is refused.
pub fn inbox_routes<R: Runner>(service: Arc<Service>, max_messages: u32) -> Router {
    routes::<R>().with_state(Site { service, max_messages })
}

/// Like [`inbox_routes`], to be merged with [`page_routes`](crate::page_routes). Those have a page at
/// `/all/MESSAGE_ID/`, where b4 also posts searches.
pub fn inbox_routes_beside_pages<R: Runner>(service: Arc<Service>, max_messages: u32) -> Router {
    let in_thread = async |visit: Visit<R>, Path(id): Path<String>, uri: Uri, body: Bytes| {
        search(visit, Path(PathParams { inbox: ALL.into(), id: Some(id) }), uri, body).await
    };
    routes::<R>().route("/all/{id}/", post(in_thread)).with_state(Site { service, max_messages })
}

fn routes<R: Runner>() -> Router<Site> {
    Router::new()
        // liblore ranks servers by a HEAD request for this. There is no GET: an empty manifest
        // would tell a mirror to delete its lists.
        .route("/manifest.js.gz", head(async |visit: Visit<R>| help(visit, Path(ALL.into())).await))
        .route("/{inbox}/", get(page::<R>).post(search::<R>))
        .route("/{inbox}/_/text/help/", get(help::<R>))
        .route("/{inbox}/{id}/", get(page::<R>).post(search::<R>))
        .route("/{inbox}/{id}/raw", get(raw::<R>))
        .route("/{inbox}/{id}/t.mbox.gz", get(thread::<R>))
}

/// A 403 for a search request that matches no route. lei would take a 404 to mean "no matches".
pub fn refuse_search(uri: &Uri) -> Option<Response> {
    let reason = "searches are at /all/, if the operator has given --public-inbox\n";
    let is_search = uri.query()?.split('&').any(|pair| pair == "x=m");
    is_search.then(|| (StatusCode::FORBIDDEN, reason).into_response())
}

async fn help<R: Runner>(visit: Visit<R>, Path(inbox): Path<String>) -> Result<Response, Failure> {
    visit.ask(inbox, Wanted::Nothing).await.map(drop)?;
    Ok(HELP.into_response())
}

/// Handles the URLs at which lore has a web page. liblore requests `/ID/` to learn which
/// inbox has a message.
async fn page<R: Runner>(
    visit: Visit<R>,
    Path(place): Path<PathParams>,
    uri: Uri,
) -> Result<Response, Failure> {
    if uri.query().is_some() {
        return Ok((StatusCode::BAD_REQUEST, HELP).into_response());
    }
    match place {
        PathParams { inbox, id: Some(id) } => raw(visit, Path((inbox, id))).await,
        PathParams { inbox: id, id: None } => {
            visit.ask(ALL.into(), Wanted::Message(id)).await.map(drop)?;
            Ok(Redirect::temporary(&format!("/{ALL}{}", uri.path())).into_response())
        }
    }
}

async fn raw<R: Runner>(
    visit: Visit<R>,
    Path((inbox, id)): Path<(String, String)>,
) -> Result<Response, Failure> {
    Ok(mail(TEXT, visit.ask(inbox, Wanted::Message(id)).await?))
}

async fn thread<R: Runner>(
    visit: Visit<R>,
    Path((inbox, id)): Path<(String, String)>,
) -> Result<Response, Failure> {
    Ok(mail(GZIP, visit.ask(inbox, Wanted::Thread(id)).await?))
}

async fn search<R: Runner>(
    visit: Visit<R>,
    Path(PathParams { inbox, id }): Path<PathParams>,
    uri: Uri,
    body: Bytes,
) -> Result<Response, Failure> {
    let search = Search::read(uri.query().unwrap_or_default(), &body, id)?;
    Ok(mail(GZIP, visit.ask(inbox, Wanted::Search(search)).await?))
}

/// A response with mail. `nosniff` stops browsers from rendering untrusted mail as a web page.
fn mail(content_type: &'static str, body: Body) -> Response {
    let headers =
        [(header::CONTENT_TYPE, content_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (headers, body).into_response()
}

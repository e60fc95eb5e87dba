//! The read-only routes of public-inbox that b4 and lei call.
//!
//! Neither can be told that an answer is partial. So all that a reply will hold is chosen before its
//! first byte, and a reply that fails after that ends in a way that both notice.

mod mailbox;
mod question;
mod selection;
mod visit;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Path;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, head};
use serde::Deserialize;

use self::question::{ALL, Search, Wanted};
use self::visit::{Failure, Site, Visit};
use crate::handler::Handler;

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

/// The parts of a path, each decoded by itself: an id may hold a `/`.
#[derive(Deserialize)]
struct Place {
    inbox: String,
    id: Option<String>,
}

pub(super) fn routes(handler: Handler, max_messages: u32) -> Router {
    Router::new()
        // liblore ranks servers by this. An empty manifest would tell a mirror to delete its lists.
        .route("/manifest.js.gz", head(async |visit: Visit| help(visit, Path(ALL.into())).await))
        .route("/{inbox}/", get(page).post(search))
        .route("/{inbox}/_/text/help/", get(help))
        .route("/{inbox}/{id}/", get(page).post(search))
        .route("/{inbox}/{id}/raw", get(raw))
        .route("/{inbox}/{id}/t.mbox.gz", get(thread))
        .with_state(Site { handler, max_messages })
}

/// The reply to a search that has no route. To lei, a 404 would say that nothing matches.
pub(super) fn refuse_search(uri: &Uri) -> Option<Response> {
    let reason = "searches are at /all/, if the operator has given --public-inbox\n";
    let is_search = uri.query()?.split('&').any(|pair| pair == "x=m");
    is_search.then(|| (StatusCode::FORBIDDEN, reason).into_response())
}

async fn help(visit: Visit, Path(inbox): Path<String>) -> Result<Response, Failure> {
    visit.ask(inbox, Wanted::Nothing).await.map(drop)?;
    Ok(HELP.into_response())
}

/// Where lore has a web page. liblore asks for `/ID/` to learn which inbox has a message.
async fn page(visit: Visit, Path(place): Path<Place>, uri: Uri) -> Result<Response, Failure> {
    if uri.query().is_some() {
        return Ok((StatusCode::BAD_REQUEST, HELP).into_response());
    }
    match place {
        Place { inbox, id: Some(id) } => raw(visit, Path((inbox, id))).await,
        Place { inbox: id, id: None } => {
            visit.ask(ALL.into(), Wanted::Message(id)).await.map(drop)?;
            Ok(Redirect::temporary(&format!("/{ALL}{}", uri.path())).into_response())
        }
    }
}

async fn raw(visit: Visit, Path((inbox, id)): Path<(String, String)>) -> Result<Response, Failure> {
    Ok(mail(TEXT, visit.ask(inbox, Wanted::Message(id)).await?))
}

async fn thread(
    visit: Visit,
    Path((inbox, id)): Path<(String, String)>,
) -> Result<Response, Failure> {
    Ok(mail(GZIP, visit.ask(inbox, Wanted::Thread(id)).await?))
}

async fn search(
    visit: Visit,
    Path(Place { inbox, id }): Path<Place>,
    uri: Uri,
    body: Bytes,
) -> Result<Response, Failure> {
    let search = Search::read(uri.query().unwrap_or_default(), &body, id)?;
    Ok(mail(GZIP, visit.ask(inbox, Wanted::Search(search)).await?))
}

/// No browser is to take a stranger's mail for a page.
fn mail(content_type: &'static str, body: Body) -> Response {
    let headers =
        [(header::CONTENT_TYPE, content_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (headers, body).into_response()
}

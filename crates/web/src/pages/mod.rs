//! Read-only pages for people, over the same tools that agents call.
//!
//! Each page is a function from a [`Visit`] to a template. Templates escape all that they are given,
//! and no page has a script, so mail can be nothing but text.

mod archive;
mod bug;
mod chart;
mod lines;
mod mail;
mod masking;
mod queue;
mod search;
mod series;
mod shown;
mod visit;

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request};
use axum::http::{HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::{Extension, Router};
use klmcp_query_router::Budget;
use klmcp_tools::{ErrorCode, Service, ToolError, address};

use self::visit::{Frame, Parameters, Visit};
use crate::Runner;

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // An address may hold what its visitor has searched for.
    (header::REFERRER_POLICY, "no-referrer"),
    (HeaderName::from_static("x-robots-tag"), "noindex, nofollow"),
];
const ROBOTS: &str = "User-agent: *\nDisallow: /\n";
/// Crawlers that are polite enough to say so have one of these in their `User-Agent`.
const CRAWLERS: [&str; 4] = ["bot/", "crawler", "spider", "externalagent"];

type Page = fn(&mut Visit<'_>) -> Result<String, ToolError>;

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure {
    frame: Frame,
    message: String,
    /// Where lore may have the mail. As text, its Message-ID would be masked like an address.
    on_lore: Option<String>,
}

impl Failure {
    fn reply(frame: Frame, ToolError { code, message, absent_id, .. }: ToolError) -> Response {
        let on_lore = absent_id.as_deref().map(address::of_mail);
        // The last sentence of such a message is the same link.
        let message =
            message.rsplit_once(". ").filter(|_| on_lore.is_some()).map_or(&*message, |it| it.0);
        let html = visit::render(&Self { frame, message: shown::for_people(message), on_lore });
        (crate::status::of(code), Html(html.unwrap_or_default())).into_response()
    }
}

/// The pages. Each request must carry an `R` as an extension.
pub fn page_routes<R: Runner>(service: &Arc<Service>) -> Router {
    let page = |name: &'static str, page: Page| route::<R>(Arc::clone(service), name, page);
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || {
            ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=3600")], text)
        })
    };
    Router::new()
        .route("/", page("page/search", search::show))
        .route("/all/{id}/", page("page/mail", mail::show))
        .route("/all/{id}/T/", page("page/thread", mail::show_thread))
        .route("/all/{id}/series", page("page/series", series::show))
        .route("/queue", page("page/queue", queue::show))
        .route("/bug", page("page/bug", bug::show))
        .route("/archive", page("page/archive", archive::show))
        .route(
            "/all/{id}",
            get(async |Path(id): Path<String>| Redirect::to(&address::of_mail(&id))),
        )
        .route_layer(from_fn(turn_away_crawlers))
        .route("/robots.txt", asset("text/plain", ROBOTS))
        .route("/style.css", asset("text/css", include_str!("../../assets/style.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
        .route_layer(from_fn(add_headers))
}

fn route<R: Runner>(service: Arc<Service>, name: &'static str, page: Page) -> MethodRouter {
    get(async move |Extension(runner): Extension<R>, id: Option<Path<String>>, uri: Uri| {
        let parameters = Parameters::new(&uri, id.map(|Path(id)| id));
        let (arguments, frame) = (parameters.to_json(), Frame::new(&parameters));
        let own = Arc::clone(&service);
        let work = move |budget: &Budget| page(&mut Visit::new(&own, &parameters, budget));
        let (outcome, record) = runner.start(name, &arguments, work).await;
        runner.finish(record, &outcome);
        match outcome.map_err(|error| service.without_paths(error)) {
            Ok(html) => Html(html).into_response(),
            Err(error) => Failure::reply(frame, error),
        }
    })
}

/// The reply to a `GET` that no route takes. lore has several addresses for each mail and for a search,
/// and each leads to our page.
pub fn no_page(uri: &Uri) -> Response {
    let parameters = Parameters::new(uri, None);
    // b4 must not get a page where it has asked for mail.
    let is_download = ["/raw", ".gz", ".atom"].iter().any(|end| uri.path().ends_with(end));
    let id = klmcp_mail::message_id_from_url(&format!("lore.kernel.org{}", uri.path()));
    let mut reply = match id.filter(|id| id.contains('@') && !is_download) {
        Some(id) => Redirect::to(&address::of_mail(&id)).into_response(),
        None if uri.path() == "/all/" => {
            Redirect::to(&shown::search(parameters.get("q"))).into_response()
        }
        None => {
            let error =
                ToolError::new(ErrorCode::NotFound, "there is no such page; MCP is served at /mcp");
            Failure::reply(Frame::new(&parameters), error)
        }
    };
    set_headers(&mut reply);
    reply
}

async fn turn_away_crawlers(request: Request, next: Next) -> Response {
    let agent = request.headers().get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
    let agent = agent.unwrap_or_default().to_ascii_lowercase();
    if CRAWLERS.iter().any(|name| agent.contains(name)) {
        return (
            StatusCode::FORBIDDEN,
            "these pages are not for crawlers; programs can use /mcp\n",
        )
            .into_response();
    }
    next.run(request).await
}

async fn add_headers(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    set_headers(&mut response);
    response
}

fn set_headers(response: &mut Response) {
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
}

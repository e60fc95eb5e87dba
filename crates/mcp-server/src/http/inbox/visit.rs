//! One request's way through the scheduler, and its reply's way out.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::extract::rejection::ExtensionRejection;
use axum::http::{StatusCode, Version, header, request::Parts};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, future, stream};
use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Snapshot};

use super::mailbox::{Mailbox, Piece};
use super::question::{Question, Wanted};
use super::selection::select;
use crate::client::Caller;
use crate::handler::Handler;
use crate::http::write_timeout::WriteTimeout;
use crate::observe::Timer;
use crate::scheduler::Ended;
use crate::{ErrorCode, Service, ToolError};

#[derive(Clone)]
pub(super) struct Site {
    pub(super) handler: Handler,
    pub(super) max_messages: u32,
}

pub(super) struct Visit {
    site: Site,
    caller: Caller,
    version: Version,
}

/// The part of a reply that follows its first piece.
struct Rest {
    visit: Visit,
    mailbox: Mailbox,
    timer: Timer,
}

impl FromRequestParts<Site> for Visit {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Self::Rejection> {
        let Extension(caller) = Extension::from_request_parts(parts, site).await?;
        let Extension(write_timeout) =
            Extension::<WriteTimeout>::from_request_parts(parts, site).await?;
        write_timeout.expect_mailbox(true);
        Ok(Self { site: site.clone(), caller, version: parts.version })
    }
}

impl Visit {
    /// The deadline is for choosing the mail. Each further piece is made when the connection has
    /// room for it, and none is once that has closed.
    pub(super) async fn ask(self, inbox: String, wanted: Wanted) -> Result<Body, Failure> {
        let Handler { service, observer, scheduler, .. } = &self.site.handler;
        let question = Question::new(inbox, wanted);
        let mut timer: Timer = observer.start(&self.caller, question.name(), &question.arguments());
        let (shared, max_messages, version): (Arc<Service>, u32, Version) =
            (Arc::clone(service), self.site.max_messages, self.version);
        let work = move |budget: &Budget| {
            let snapshot: Arc<Snapshot> = current(&shared)?;
            let docs: Vec<DocId> = select(&snapshot, &question, max_messages, budget)?;
            let mailbox = Mailbox::new(Arc::clone(&snapshot), &question, docs);
            check_can_end(mailbox.next_piece(&snapshot)?, version)
        };
        let Ended { outcome, is_scan } = scheduler.run(&self.caller, work).await;
        timer.stop_clock(is_scan);
        match outcome {
            Ok(Piece { bytes, rest: Some(mailbox) }) => {
                let rest = stream::unfold(Some(Rest { visit: self, mailbox, timer }), Rest::next);
                Ok(Body::from_stream(stream::once(future::ok(bytes)).chain(rest)))
            }
            whole => {
                timer.end(&whole);
                Ok(whole.map_err(|error| service.for_strangers(error))?.bytes.into())
            }
        }
    }
}

impl Rest {
    /// An error makes hyper close the connection without the last chunk.
    async fn next(rest: Option<Self>) -> Option<(Result<Vec<u8>, ToolError>, Option<Self>)> {
        let Self { visit, mailbox, timer } = rest?;
        let Handler { service, scheduler, .. } = &visit.site.handler;
        let shared: Arc<Service> = Arc::clone(service);
        let work = move || mailbox.next_piece(&*current(&shared)?);
        Some(match scheduler.carry_on(&visit.caller, work).await {
            Ok(Piece { bytes, rest: Some(mailbox) }) => {
                (Ok(bytes), Some(Self { visit, mailbox, timer }))
            }
            last => {
                timer.end(&last);
                (last.map(|piece| piece.bytes).map_err(|error| service.for_strangers(error)), None)
            }
        })
    }
}

/// Where a tool would answer from an earlier generation and say so, this fails.
fn current(service: &Service) -> Result<Arc<Snapshot>, ToolError> {
    match service.archive().snapshot_or_last()? {
        (snapshot, None) => service.drift(&snapshot).map(|_| snapshot),
        (_, Some(trouble)) => Err(trouble.into()),
    }
}

/// HTTP/1.0 has no chunks, so a reply of unknown length that fails looks like one that ends, and lei
/// does not check the gzip stream. It is what nginx speaks to a server by default.
fn check_can_end(piece: Piece, version: Version) -> Result<Piece, ToolError> {
    if piece.rest.is_some() && version < Version::HTTP_11 {
        Err(ToolError::new(
            ErrorCode::TooLarge,
            "a reply of this size needs HTTP/1.1, also between a proxy and the server",
        ))
    } else {
        Ok(piece)
    }
}

/// An error as a reply. Both clients take 404, and nothing else, for "there is no such mail".
pub(super) struct Failure(ToolError);

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        use ErrorCode as Code;
        let status: StatusCode = match self.0.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::BadArgument
            | Code::QueryParse
            | Code::RegexComplexity
            | Code::TooLarge
            | Code::BadCursor => StatusCode::BAD_REQUEST,
            Code::Deadline | Code::Busy | Code::NoArchive | Code::BadArchive | Code::Drift => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // The reason may quote the query.
        let headers = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
        (status, headers, format!("{}\n", self.0)).into_response()
    }
}

//! Answers one request: chooses its mail, and then streams it.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::extract::rejection::ExtensionRejection;
use axum::http::{Version, request::Parts};
use futures_util::{StreamExt, future, stream};
use klmcp_query_router::{Budget, Snapshot};
use klmcp_tools::{ErrorCode, Service, ToolError};

use super::failure::Failure;
use super::mailbox::{Mailbox, Piece};
use super::question::{Question, Wanted};
use super::selection::select;
use crate::Runner;

/// What all requests share.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) service: Arc<Service>,
    pub(super) max_messages: u32,
}

/// One request.
pub(super) struct Visit<R> {
    site: Site,
    runner: R,
    version: Version,
}

/// The part of a reply that follows its first piece.
struct Rest<R: Runner> {
    visit: Visit<R>,
    mailbox: Mailbox,
    record: R::Record,
}

impl<R: Runner> FromRequestParts<Site> for Visit<R> {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Self::Rejection> {
        let Extension(runner) = Extension::from_request_parts(parts, site).await?;
        Ok(Self { site: site.clone(), runner, version: parts.version })
    }
}

impl<R: Runner> Visit<R> {
    /// Answers the request. The deadline covers only the selection of the mail and the first piece.
    /// Each further piece is made when the connection has room for it, and none is made once the
    /// connection has closed.
    pub(super) async fn ask(self, inbox: String, wanted: Wanted) -> Result<Body, Failure> {
        let question = Question::new(inbox, wanted);
        let (name, arguments) = (question.name(), question.arguments());
        let (Site { service, max_messages }, version) = (self.site.clone(), self.version);
        let work = move |budget: &Budget| {
            let snapshot = current(&service)?;
            let docs = select(&snapshot, &question, max_messages, budget)?;
            let mailbox = Mailbox::new(Arc::clone(&snapshot), &question, docs);
            require_chunked_encoding(mailbox.next_piece(&snapshot)?, version)
        };
        match self.runner.start(name, &arguments, work).await {
            (Ok(Piece { bytes, rest: Some(mailbox) }), record) => {
                let rest = stream::unfold(Some(Rest { visit: self, mailbox, record }), Rest::next);
                Ok(Body::from_stream(stream::once(future::ok(bytes)).chain(rest)))
            }
            (whole, record) => Ok(self.finish(record, whole)?.into()),
        }
    }

    /// Records how the reply ended, and returns the bytes of its last piece.
    fn finish(
        &self,
        record: R::Record,
        last: Result<Piece, ToolError>,
    ) -> Result<Vec<u8>, ToolError> {
        self.runner.finish(record, &last);
        last.map(|piece| piece.bytes).map_err(|error| self.site.service.without_paths(error))
    }
}

impl<R: Runner> Rest<R> {
    /// Makes the next piece. On an error, hyper closes the connection without the final chunk.
    async fn next(rest: Option<Self>) -> Option<(Result<Vec<u8>, ToolError>, Option<Self>)> {
        let Self { visit, mailbox, record } = rest?;
        let service = Arc::clone(&visit.site.service);
        Some(match visit.runner.step(move || mailbox.next_piece(&*current(&service)?)).await {
            Ok(Piece { bytes, rest: Some(mailbox) }) => {
                (Ok(bytes), Some(Self { visit, mailbox, record }))
            }
            last => (visit.finish(record, last), None),
        })
    }
}

/// The newest generation. Unlike a tool, this cannot fall back to an earlier one and add a note, so
/// it fails instead.
fn current(service: &Service) -> Result<Arc<Snapshot>, ToolError> {
    match service.archive().snapshot_or_last()? {
        (snapshot, None) => service.drift(&snapshot).map(|_| snapshot),
        (_, Some(trouble)) => Err(trouble.into()),
    }
}

/// Refuses a reply of several pieces over HTTP/1.0, which nginx uses for upstreams by default.
/// Without chunked encoding, a reply that fails halfway looks complete, and lei does not check
/// the gzip stream.
fn require_chunked_encoding(piece: Piece, version: Version) -> Result<Piece, ToolError> {
    if piece.rest.is_some() && version < Version::HTTP_11 {
        Err(ToolError::new(
            ErrorCode::TooLarge,
            "a reply of this size needs HTTP/1.1, also between a proxy and the server",
        ))
    } else {
        Ok(piece)
    }
}

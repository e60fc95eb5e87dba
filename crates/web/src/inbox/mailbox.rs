//! A reply's mail as mboxrd, made one piece at a time.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Arc;
use std::vec::IntoIter;

use flate2::Compression;
use flate2::write::GzEncoder;
use klmcp_datadir::DocId;
use klmcp_metadata::Lookup;
use klmcp_query_router::Snapshot;

use super::question::{Question, Wanted};
use klmcp_tools::{ErrorCode, ToolError};

/// A piece ends with the mail that brings it to this size, before compression. Most threads fit in
/// one piece, which takes much less processor time than the scheduler allows a cheap call.
const PIECE_BYTES: usize = 512 << 10;
/// The most bytes compressed in one step, so that a huge mail cannot tie up a thread after the
/// client has disconnected.
const MAX_ZIPPED_BYTES: usize = 4 << 20;
/// The default level takes twice as long, and compresses only a little better.
const LEVEL: Compression = Compression::new(3);

/// The mail that is yet to be sent.
pub(super) struct Mailbox {
    snapshot: Arc<Snapshot>,
    list: Option<String>,
    docs: IntoIter<DocId>,
    /// The text that did not fit in the previous piece.
    unsent: VecDeque<u8>,
    /// The mail that `unsent` ends with.
    last: Option<DocId>,
    /// One gzip stream for all pieces, so that a truncated download is not a valid gzip file.
    gzip: Option<GzEncoder<Vec<u8>>>,
}

pub(super) struct Piece {
    pub(super) bytes: Vec<u8>,
    pub(super) rest: Option<Mailbox>,
}

impl Mailbox {
    pub(super) fn new(snapshot: Arc<Snapshot>, question: &Question, docs: Vec<DocId>) -> Self {
        let is_zipped = matches!(question.wanted, Wanted::Thread(_) | Wanted::Search(_));
        let gzip: Option<GzEncoder<Vec<u8>>> = is_zipped.then(|| GzEncoder::new(Vec::new(), LEVEL));
        Self {
            snapshot,
            list: question.list.clone(),
            docs: docs.into_iter(),
            unsent: VecDeque::new(),
            last: None,
            gzip,
        }
    }

    /// Makes the next piece, from the snapshot that the reply began with. A download can take long,
    /// so this fails rather than send mail that has since been removed from `newest`.
    pub(super) fn next_piece(mut self, newest: &Snapshot) -> Result<Piece, ToolError> {
        let mut text: Vec<u8> = Vec::new();
        if let Some(doc) = self.last.filter(|_| !self.unsent.is_empty()) {
            self.check_is_held(doc, newest)?;
        }
        while self.unsent.is_empty()
            && text.len() < PIECE_BYTES
            && let Some(doc) = self.docs.next()
        {
            self.check_is_held(doc, newest)?;
            self.last = Some(doc);
            let raw: Option<Vec<u8>> = match &self.list {
                Some(list) => self.snapshot.raw_on(doc, list)?,
                None => Some(self.snapshot.raw(doc)?),
            };
            text.append(&mut raw.map(|raw| klmcp_mail::mboxrd(&raw)).unwrap_or_default());
        }
        if self.gzip.is_some() && text.len() > MAX_ZIPPED_BYTES {
            self.unsent = std::mem::take(&mut text).into();
        }
        if !self.unsent.is_empty() {
            text.extend(self.unsent.drain(..self.unsent.len().min(MAX_ZIPPED_BYTES)));
        }
        let is_last = self.docs.len() == 0 && self.unsent.is_empty();
        let bytes: Vec<u8> = match &mut self.gzip {
            Some(gzip) => compress(gzip, &text, is_last)
                .map_err(|cause| ToolError::new(ErrorCode::Internal, cause))?,
            None => text,
        };
        Ok(Piece { bytes, rest: (!is_last).then_some(self) })
    }

    fn check_is_held(&self, doc: DocId, newest: &Snapshot) -> Result<(), ToolError> {
        if newest.fingerprint() == self.snapshot.fingerprint() {
            return Ok(());
        }
        let same = Lookup::Key(self.snapshot.metadata().row(doc)?.key);
        if newest.metadata().lookup(&same)?.is_empty() {
            Err(ToolError::new(ErrorCode::NotFound, "mail of this reply was withdrawn"))
        } else {
            Ok(())
        }
    }
}

fn compress(gzip: &mut GzEncoder<Vec<u8>>, text: &[u8], is_last: bool) -> std::io::Result<Vec<u8>> {
    gzip.write_all(text)?;
    // Flushed, so that no piece is empty, and each can be read as it comes.
    if is_last { gzip.try_finish() } else { gzip.flush() }?;
    Ok(std::mem::take(gzip.get_mut()))
}

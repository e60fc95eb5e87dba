//! Pages through an answer that is worked out anew on every call.
//!
//! The cursor holds how many items were given, and their digest. If new mail has changed those,
//! the cursor is stale; what changes after them can be neither skipped nor repeated.

use klmcp_query_router::Error as QueryError;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::call::Call;
use crate::reply::{Common, Room};
use crate::text::MailText;
use crate::{ErrorCode, ToolError};

/// Small, so that little of a page is left empty.
const TEXT_PIECE_BYTES: usize = 1000;

impl Call<'_> {
    /// Whether the reply is for the terminal, and so has no size cap.
    pub(super) fn is_uncapped(&self) -> bool {
        self.reply_bytes == usize::MAX
    }

    /// The start of a reply.
    pub(super) fn common(&self) -> Common {
        if self.is_uncapped() { Common::uncapped() } else { Common::new(true) }
    }

    pub(super) fn is_first_page(&self) -> bool {
        self.arguments.optional("cursor").is_none()
    }

    /// The items of the page asked for that fit beside `frame`, and the cursor to the next page.
    pub(super) fn page<T: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        frame: &impl Serialize,
    ) -> Result<(Vec<T>, Option<String>), ToolError> {
        let mut items = items.into_iter().peekable();
        let (given, mut digest) = self.skip_given(&mut items)?;
        let mut room = Room::beside(frame, self.room());
        let page: Vec<T> = std::iter::from_fn(|| items.next_if(|item| room.take(item))).collect();
        let next: Option<String> = items.peek().map(|_| {
            page.iter().for_each(|item| absorb(&mut digest, item));
            self.cursor(format!("{}.{}", given + page.len(), short(&digest)))
        });
        Ok((page, next))
    }

    /// As [`page`](Self::page), for items that are dear to `make`, and that `keys` stand for. If the
    /// budget ends, so does the page, and the flag that it is complete is false.
    pub(super) fn page_by_keys<K: Serialize, T: Serialize>(
        &self,
        keys: impl IntoIterator<Item = K>,
        mut make: impl FnMut(usize) -> Result<T, QueryError>,
        frame: &impl Serialize,
    ) -> Result<(Vec<T>, Option<String>, bool), ToolError> {
        let mut keys = keys.into_iter();
        let (given, mut digest) = self.skip_given(&mut keys)?;
        // Making an item may meet a cap, whose note needs room.
        let mut room = Room::beside(frame, self.room());
        let mut page: Vec<T> = Vec::new();
        for key in keys {
            let before: usize = self.room();
            let item = self.budget.check_time().and_then(|()| make(given + page.len()));
            room.shrink(before - self.room());
            match item {
                Ok(item) if room.take(&item) => page.push(item),
                Err(error) if page.is_empty() || !error.is_over_budget() => {
                    return Err(error.into());
                }
                last => {
                    let next = self.cursor(format!("{}.{}", given + page.len(), short(&digest)));
                    return Ok((page, Some(next), last.is_ok()));
                }
            }
            absorb(&mut digest, &key);
        }
        Ok((page, None, true))
    }

    /// Passes over the items of earlier pages, and gives their number and digest.
    fn skip_given(
        &self,
        items: &mut impl Iterator<Item = impl Serialize>,
    ) -> Result<(usize, Sha256), ToolError> {
        let mut digest = Sha256::new();
        let Some((given, expected)) = self.resume(parse_cursor)? else { return Ok((0, digest)) };
        for item in items.take(given) {
            self.budget.check_time()?;
            absorb(&mut digest, &item);
        }
        if expected != short(&digest) {
            let remedy = "new mail has changed the pages that were already given; call again without the cursor";
            return Err(ToolError::new(ErrorCode::BadCursor, remedy));
        }
        Ok((given, digest))
    }

    /// As [`page`](Self::page), for one long text. The pages joined are that text exactly.
    pub(super) fn page_text(
        &self,
        text: &str,
        frame: &impl Serialize,
    ) -> Result<TextPage, ToolError> {
        let pieces = || MailText::pieces(text, TEXT_PIECE_BYTES);
        let given: usize = self.resume(parse_cursor)?.map_or(0, |(count, _)| count);
        // The frame has no count yet of what is left.
        let (page, next_cursor): (Vec<MailText>, Option<String>) =
            self.page(pieces(), &(frame, "bytes_left", usize::MAX))?;
        let end: usize = pieces().take(given + page.len()).map(|piece| piece.as_str().len()).sum();
        Ok(TextPage { text: page.into_iter().collect(), bytes_left: text.len() - end, next_cursor })
    }
}

pub(super) struct TextPage {
    pub(super) text: MailText,
    /// On the pages after it. By this a reader tells one more page from two hundred.
    pub(super) bytes_left: usize,
    pub(super) next_cursor: Option<String>,
}

/// How many lines of `whole` end before `page`, which has `bytes_left` after it.
pub(super) fn lines_before(whole: &str, page: &MailText, bytes_left: usize) -> usize {
    whole[..whole.len() - bytes_left - page.as_str().len()].matches('\n').count()
}

/// The remark on a text that goes on.
pub(super) fn left_remark(bytes_left: usize) -> String {
    if bytes_left == 0 { String::new() } else { format!("bytes on further pages: {bytes_left}\n") }
}

fn parse_cursor(state: &str) -> Option<(usize, String)> {
    let (count, digest) = state.split_once('.')?;
    Some((count.parse().ok()?, digest.to_owned()))
}

fn absorb(digest: &mut Sha256, item: &impl Serialize) {
    digest.update(serde_json::to_vec(item).unwrap_or_default());
}

fn short(digest: &Sha256) -> String {
    data_encoding::HEXLOWER.encode(&digest.clone().finalize()[..6])
}

//! Pages through an answer that is recomputed on every call.
//!
//! The cursor holds the number of items already returned, and their digest. If new mail has changed
//! those items, the cursor is stale. Changes after them cause no skipped or repeated items.

use klmcp_query_router::Error as QueryError;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::call::Call;
use crate::common::Common;
use crate::room::Room;
use crate::text::MailText;
use crate::{ErrorCode, ToolError};

/// Text is paged in pieces of this size. They are small, so that little of a page is left empty.
const TEXT_PIECE_BYTES: usize = 1000;

/// A page of a long text, and of the items around it.
pub(crate) struct TextPage<T> {
    pub(crate) items: Vec<T>,
    pub(crate) text: MailText,
    /// Of the text, on later pages.
    pub(crate) bytes_left: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Piece<T> {
    Item(T),
    Text(MailText),
}

impl Call<'_> {
    /// The requested page: as many items as fit in a reply with `output`. Sets the next cursor.
    pub(crate) fn page<T: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        output: &impl Serialize,
        common: &mut Common,
    ) -> Result<Vec<T>, ToolError> {
        self.fill(items, Room::beside(&common.around(output), self.room()), common)
    }

    /// As [`page`](Self::page), for items that go into several lists, whose names `output` lacks as
    /// long as they are empty.
    pub(crate) fn page_of_lists<T: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        output: &impl Serialize,
        common: &mut Common,
    ) -> Result<Vec<T>, ToolError> {
        const NAMES_BYTES: usize = 200;
        let room = Room::beside(&common.around(output), self.room().saturating_sub(NAMES_BYTES));
        self.fill(items, room, common)
    }

    /// As [`page`](Self::page), for items that are expensive to `make`: the digest covers their
    /// `keys` instead, and a page has at most `limit`. If the budget runs out, the page ends early
    /// and the reply is marked as incomplete.
    pub(crate) fn page_by_keys<K: Serialize, T: Serialize>(
        &self,
        keys: impl IntoIterator<Item = K>,
        mut make: impl FnMut(usize) -> Result<T, QueryError>,
        limit: usize,
        output: &impl Serialize,
        common: &mut Common,
    ) -> Result<Vec<T>, ToolError> {
        let mut keys = keys.into_iter();
        let (given, mut digest) = self.skip_given(&mut keys)?;
        let mut room = Room::beside(&common.around(output), self.room());
        let mut page = Vec::new();
        for key in keys {
            // Making an item may hit a cap, which adds a note that takes room from the page.
            let before = self.room();
            let item = self.budget.check_time().and_then(|()| make(given + page.len()));
            room.shrink(before - self.room());
            match item {
                Ok(item) if page.len() < limit && room.take(&item) => page.push(item),
                Err(error) if page.is_empty() || !error.is_over_budget() => {
                    return Err(error.into());
                }
                last => {
                    common.next_cursor = Some(self.cursor_after(given + page.len(), &digest));
                    common.complete = last.is_ok();
                    break;
                }
            }
            absorb(&mut digest, &key);
        }
        Ok(page)
    }

    /// As [`page`](Self::page), for one long text. Returns the page, and how many bytes follow it.
    /// Concatenating the pages gives exactly the text.
    pub(crate) fn page_text(
        &self,
        text: &str,
        output: &impl Serialize,
        common: &mut Common,
    ) -> Result<(MailText, usize), ToolError> {
        let page = self.page_around_text::<()>(Vec::new(), text, Vec::new(), output, common)?;
        Ok((page.text, page.bytes_left))
    }

    /// As [`page_text`](Self::page_text), with items `before` the text and `after` it.
    pub(crate) fn page_around_text<T: Serialize>(
        &self,
        before: Vec<T>,
        text: &str,
        after: Vec<T>,
        output: &impl Serialize,
        common: &mut Common,
    ) -> Result<TextPage<T>, ToolError> {
        let pieces = || MailText::pieces(text, TEXT_PIECE_BYTES);
        let given = self.resume(parse_cursor)?.map_or(0, |(count, _)| count);
        let first_piece = before.len();
        // Reserve room for `bytes_left`, which is not in the output yet.
        let room = Room::beside(&(common.around(output), "bytes_left", usize::MAX), self.room());
        let all = (before.into_iter().map(Piece::Item))
            .chain(pieces().map(Piece::Text))
            .chain(after.into_iter().map(Piece::Item));
        let page = self.fill(all, room, common)?;
        let shown = pieces().take((given + page.len()).saturating_sub(first_piece));
        let end: usize = shown.map(|piece| piece.as_str().len()).sum();
        let (mut items, mut texts): (Vec<T>, Vec<MailText>) = Default::default();
        for piece in page {
            match piece {
                Piece::Item(item) => items.push(item),
                Piece::Text(text) => texts.push(text),
            }
        }
        Ok(TextPage { items, text: texts.into_iter().collect(), bytes_left: text.len() - end })
    }

    fn fill<T: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut room: Room,
        common: &mut Common,
    ) -> Result<Vec<T>, ToolError> {
        let mut items = items.into_iter().peekable();
        let (given, mut digest) = self.skip_given(&mut items)?;
        let page: Vec<T> = std::iter::from_fn(|| items.next_if(|item| room.take(item))).collect();
        common.next_cursor = items.peek().map(|_| {
            page.iter().for_each(|item| absorb(&mut digest, item));
            self.cursor_after(given + page.len(), &digest)
        });
        Ok(page)
    }

    fn cursor_after(&self, count: usize, digest: &Sha256) -> String {
        self.cursor(format!("{count}.{}", short(digest)))
    }

    /// Skips the items of earlier pages, and returns their count and digest.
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
}

/// How many lines of `whole` end before `page`, which has `bytes_left` after it.
pub(crate) fn lines_before(whole: &str, page: &MailText, bytes_left: usize) -> usize {
    whole[..whole.len() - bytes_left - page.as_str().len()].matches('\n').count()
}

/// The remark that says how much text is on later pages, if any is.
pub(crate) fn left_remark(bytes_left: usize) -> String {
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

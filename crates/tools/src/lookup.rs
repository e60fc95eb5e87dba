//! Resolves a `message_id` or a `commit` argument, or gives an error that says where else to look.

use klmcp_datadir::DocId;
use klmcp_mail::{identifiers, is_object_id, lore_url};
use klmcp_metadata::Direction;
use klmcp_query_router::{BugState, Error, Message, Named, Note, Resolved, State};
use roaring::RoaringBitmap;

use crate::call::Call;
use crate::common::Common;
use crate::text::clip;
use crate::time::day;
use crate::{ErrorCode, ToolError};

/// Four times the longest Message-ID that public-inbox keeps, to allow for a URL's escapes.
const MAX_ID_BYTES: usize = 1000;
/// When several messages share a Message-ID, at most this many are read and named.
const MAX_SAME_ID: usize = 10;
const MAX_LISTS_BYTES: usize = 2000;

impl Call<'_> {
    /// The message that `id` names; the latest, if the id was reused. Errors name the `argument`.
    pub(crate) fn message(
        &self,
        argument: &str,
        id: &str,
        common: &mut Common,
    ) -> Result<Message, ToolError> {
        let message = self.snapshot.message_within(self.doc(argument, id, common)?, self.budget)?;
        self.budget.check_time()?;
        Ok(message)
    }

    fn doc(&self, argument: &str, id: &str, common: &mut Common) -> Result<DocId, ToolError> {
        let named = self.named(argument, id)?;
        let newest_first = self.snapshot.metadata().by_date(&named.docs, Direction::Newest, None);
        let namesakes: Vec<DocId> = newest_first.take(MAX_SAME_ID).map(|(_, doc)| doc).collect();
        let Some(&(mut chosen)) = namesakes.first() else {
            if !is_object_id(id.trim()) {
                return Err(self.not_found(&named)?);
            }
            common.note("this is about the posting that became that commit");
            return self.posting_of_commit(id);
        };
        if namesakes.len() == 1 {
            return Ok(chosen);
        }
        // The lookup ignores case, but a message whose id matches exactly is preferred.
        for &doc in &namesakes {
            if self.snapshot.header_of(doc, self.budget)?.mail.message_id == named.id {
                chosen = doc;
                break;
            }
        }
        let others = namesakes.iter().filter(|&&doc| doc != chosen);
        let keys = others.map(|&doc| Ok(self.snapshot.metadata().row(doc)?.key.to_string()));
        let keys: Vec<String> = keys.collect::<Result<_, ToolError>>()?;
        let more: String = match named.docs.len() - namesakes.len() as u64 {
            0 => String::new(),
            count => format!(", and {count} more that a search with mid: lists"),
        };
        common.note(format!(
            "other mail has the same Message-ID; ask for it by cite_key: {}{more}",
            keys.join(", ")
        ));
        Ok(chosen)
    }

    /// The message that `id` names or, if the archive lacks that, one that refers to it.
    pub(crate) fn message_or_reply(
        &self,
        argument: &str,
        id: &str,
        common: &mut Common,
    ) -> Result<DocId, ToolError> {
        let named = self.named(argument, id)?;
        match self.snapshot.metadata().by_date(&named.replies, Direction::Oldest, None).next() {
            Some((_, reply)) if named.docs.is_empty() => {
                common.note("the archive lacks that message, but has mail that refers to it");
                Ok(reply)
            }
            _ => self.doc(argument, id, common),
        }
    }

    /// The commit that is typed as it is pasted: alone, after `commit` or `Fixes:`, before its title,
    /// or at the end of a URL. The answer is never `Unknown` or `Ambiguous`.
    pub(crate) fn commit<'t>(&self, typed: &'t str) -> Result<(&'t str, Resolved), ToolError> {
        let Some(id) = identifiers(typed).find(|word| is_object_id(word)) else {
            let remedy = "`commit` is no git id; give 7 or more hex digits";
            return Err(ToolError::new(ErrorCode::BadArgument, remedy));
        };
        match self.snapshot.resolve(id, self.budget)? {
            Resolved::Ambiguous(ids) => {
                Err(Error::AmbiguousCommit { id: id.to_owned(), ids }.into())
            }
            Resolved::Unknown => Err(self.unknown_commit(id)?),
            resolved => Ok((id, resolved)),
        }
    }

    /// The patch that became the commit `typed`.
    pub(crate) fn posting_of_commit(&self, typed: &str) -> Result<DocId, ToolError> {
        match self.commit(typed)? {
            (_, Resolved::Posted(patches)) if !patches.is_empty() => Ok(patches[0]),
            (id, _) => {
                let remedy = format!(
                    "the archive has no posting that is known to have become {id}; lore_patch_status \
                     shows what names it. {}",
                    self.holdings()?
                );
                Err(ToolError::new(ErrorCode::NotFound, remedy))
            }
        }
    }

    fn unknown_commit(&self, id: &str) -> Result<ToolError, ToolError> {
        let mut remedy = format!(
            "no git tree here has {id}, and no notice, Fixes line or backport names it; search for its title \
             with s:\"...\", or have the operator run `klmcp tree add`. {}",
            self.holdings()?
        );
        if self.snapshot.is_reindex_advised() {
            remedy += &format!(" Also, {}", Note::ReindexAdvised);
        }
        Ok(ToolError::new(ErrorCode::NotFound, remedy))
    }

    pub(crate) fn named(&self, argument: &str, id: &str) -> Result<Named, ToolError> {
        match id.trim() {
            "" => Err(ToolError::new(ErrorCode::BadArgument, format!("`{argument}` is empty"))),
            typed if typed.len() > MAX_ID_BYTES => Err(ToolError::new(
                ErrorCode::TooLarge,
                format!("`{argument}` is longer than {MAX_ID_BYTES} bytes; give one id"),
            )),
            typed => Ok(self.snapshot.named(&match typed.split_once("/all/") {
                // A link to one of our own pages has lore's form, on whichever host.
                Some((site, id)) if site.starts_with("http") => {
                    format!("lore.kernel.org/all/{}", id.trim_end_matches("series"))
                }
                _ => typed.to_owned(),
            })?),
        }
    }

    fn not_found(&self, named: &Named) -> Result<ToolError, ToolError> {
        let replies = if named.replies.is_empty() {
            ""
        } else {
            " It has replies to it, which lore_thread shows."
        };
        let message = format!(
            "the archive has no such message.{replies} {} lore may have it: {}",
            self.holdings()?,
            lore_url(&named.id)
        );
        Ok(ToolError {
            absent_id: Some(named.id.clone()),
            ..ToolError::new(ErrorCode::NotFound, message)
        })
    }

    /// The name of the state of a patch, or of the bug that `message` reports. An open one gets a
    /// note on what that can mean.
    pub(crate) fn state_of(
        &self,
        message: &Message,
        common: &mut Common,
    ) -> Result<Option<&'static str>, ToolError> {
        let of_bug = self.snapshot.bug_state_of(message.doc)?;
        let of_patch = self.snapshot.state_of(message)?;
        match (of_patch, of_bug) {
            (Some(state), _) if state.is_open() => common.note(self.snapshot.trees_note()),
            (None, Some(BugState::Open)) => common.note(self.snapshot.open_bugs_note()?),
            _ => {}
        }
        Ok(of_patch.map(State::name).or(of_bug.map(BugState::name)))
    }

    /// One sentence on the lists and dates that the archive holds.
    pub(crate) fn holdings(&self) -> Result<String, ToolError> {
        let index = self.snapshot.metadata();
        self.holdings_of(&index.lists()?.join(", "), index.live())
    }

    /// The same for the mail `docs`, which is that of `lists`.
    pub(crate) fn holdings_of(
        &self,
        lists: &str,
        docs: &RoaringBitmap,
    ) -> Result<String, ToolError> {
        let index = self.snapshot.metadata();
        let end = |direction: Direction| {
            index.by_date(docs, direction, None).next().map(|(_, doc)| index.row(doc))
        };
        let Some((oldest, newest)) = end(Direction::Oldest).zip(end(Direction::Newest)) else {
            return Ok("The archive holds no mail.".to_owned());
        };
        Ok(format!(
            "The archive holds {} from {} to {}.",
            clip(lists, MAX_LISTS_BYTES),
            day(oldest?.date),
            day(newest?.date)
        ))
    }
}

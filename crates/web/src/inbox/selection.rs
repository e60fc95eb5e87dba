//! Which messages answer a question, and in what order.

use std::cmp::Reverse;
use std::collections::HashMap;

use klmcp_datadir::DocId;
use klmcp_metadata::{Index, Lookup, Row, ThreadId};
use klmcp_query_router::{Budget, Snapshot};
use roaring::RoaringBitmap;

use super::question::{Question, Search, Wanted};
use klmcp_tools::{ErrorCode, ToolError};

/// The messages of the reply, in order: at most `max_messages`, and at least one unless the request
/// is `Wanted::Nothing`.
pub(super) fn select(
    snapshot: &Snapshot,
    question: &Question,
    max_messages: u32,
    budget: &Budget,
) -> Result<Vec<DocId>, ToolError> {
    let metadata: &Index = snapshot.metadata();
    let inbox = Inbox { metadata, docs: held(metadata, question)? };
    let docs: RoaringBitmap = match &question.wanted {
        Wanted::Nothing => RoaringBitmap::new(),
        Wanted::Message(id) => inbox.with_id(id)?,
        // lore also adds other mail with the same subject. We don't, since b4 discards it all.
        Wanted::Thread(id) => inbox.threads(&inbox.with_id(id)?)?,
        Wanted::Search(search) => inbox.search(snapshot, search, budget)?,
    };
    if docs.len() > max_messages.into() {
        let remedy = format!(
            "the reply would have {} messages, and may have {max_messages}; ask for a range of dates at \
             a time, or have the operator raise --max-mbox",
            docs.len()
        );
        return Err(ToolError::new(ErrorCode::TooLarge, remedy));
    }

    let row = |id: u32| Ok((DocId(id), metadata.row(DocId(id))?));
    let mut rows: Vec<(DocId, Row)> = docs.iter().map(row).collect::<Result<_, ToolError>>()?;
    rows.sort_unstable_by_key(|(_, row)| (row.date, row.received, row.key));
    match question.wanted {
        Wanted::Search(Search { whole_threads: true, .. }) => newest_thread_first(&mut rows),
        Wanted::Search(_) => rows.reverse(),
        _ => {}
    }
    Ok(rows.into_iter().map(|(doc, _)| doc).collect())
}

/// The messages of the inbox that `question` names.
fn held(metadata: &Index, question: &Question) -> Result<RoaringBitmap, ToolError> {
    let Some(list) = &question.list else { return Ok(metadata.live().clone()) };
    let lists = metadata.lists()?;
    if lists.contains(list) {
        return Ok(metadata.lookup(&Lookup::List(list.clone()))?);
    }
    // A 404 makes b4 look for a message in the other lists, which is right. But for a search it
    // would look like success with no matches.
    let code = match question.wanted {
        Wanted::Search(_) => ErrorCode::BadArgument,
        _ => ErrorCode::NotFound,
    };
    let reason = format!("there is no such list here; there are all, {}", lists.join(", "));
    Err(ToolError::new(code, reason))
}

struct Inbox<'a> {
    metadata: &'a Index,
    docs: RoaringBitmap,
}

impl Inbox<'_> {
    /// The messages with this Message-ID. There are several if it was reused.
    fn with_id(&self, id: &str) -> Result<RoaringBitmap, ToolError> {
        let docs = self.metadata.lookup(&Lookup::MessageId(id.to_owned()))?;
        some(docs & &self.docs, "no message here has that Message-ID")
    }

    fn threads(&self, docs: &RoaringBitmap) -> Result<RoaringBitmap, ToolError> {
        Ok(self.metadata.whole_threads(docs)? & &self.docs)
    }

    fn search(
        &self,
        snapshot: &Snapshot,
        Search { query, whole_threads, thread_of }: &Search,
        budget: &Budget,
    ) -> Result<RoaringBitmap, ToolError> {
        let thread: Option<RoaringBitmap> =
            thread_of.as_ref().map(|id| self.threads(&self.with_id(id)?)).transpose()?;
        let within: &RoaringBitmap = thread.as_ref().unwrap_or(&self.docs);
        let hits = some(snapshot.select_as_lore(query, within, budget)?, "no message matches")?;
        if *whole_threads { self.threads(&hits) } else { Ok(hits) }
    }
}

fn some(docs: RoaringBitmap, otherwise: &str) -> Result<RoaringBitmap, ToolError> {
    if docs.is_empty() { Err(ToolError::new(ErrorCode::NotFound, otherwise)) } else { Ok(docs) }
}

/// Groups `rows` by thread, the thread with the newest mail first. `rows` must be sorted oldest
/// first, and each thread keeps that order.
fn newest_thread_first(rows: &mut [(DocId, Row)]) {
    let last: HashMap<ThreadId, usize> =
        rows.iter().enumerate().map(|(place, (_, row))| (row.thread, place)).collect();
    rows.sort_by_cached_key(|(_, row)| Reverse(last.get(&row.thread)));
}

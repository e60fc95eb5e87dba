//! Which patch a mail is about, if it is none itself.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::{Direction, Kind, Lookup};
use klmcp_query_router::{Message, Result};
use roaring::RoaringBitmap;

use super::mention::Relation;
use super::{Fate, Resolved, Says};
use crate::Research;

impl Research<'_> {
    /// As [`fate`](Self::fate), for any mail. A backport, a CVE or a notice stands for the original
    /// patch, a reply for what it answers, and a report for the latest patch that links to it.
    pub fn fate_behind(&self, message: &Message) -> Result<Option<Fate>> {
        if let Some(fate) = self.fate_of_original(message)? {
            return Ok(Some(fate));
        }
        if let Some(fate) = self.fate(message.doc)? {
            return Ok(Some(fate));
        }
        let posting = self.posting(message.doc)?;
        let answered = posting.as_ref().and_then(|posting| posting.member_for(message.doc));
        let thread: Arc<crate::Thread> = self.thread(message.doc)?;
        let pull: Option<&Arc<Message>> = thread.messages().find(|one| one.mail.is_pull());
        match answered.map(|member| &member.message).or(pull) {
            Some(patch) => self.fate(patch.doc),
            None => self.fix_for(message)?.map_or(Ok(None), |fix| self.fate(fix)),
        }
    }

    fn fate_of_original(&self, message: &Message) -> Result<Option<Fate>> {
        let says: Arc<Says> = self.says(message)?;
        let mut mentions = says.mentions.iter();
        let named = mentions
            .find(|one| matches!(one.relation, Relation::Backport { .. } | Relation::Cve { .. }));
        let noticed = says
            .notice
            .iter()
            .filter(|_| !message.mail.is_reply())
            .flat_map(|notice| &notice.entries);
        let entry = noticed.map(|entry| (&entry.commit, &entry.title)).next();
        let Some((commit, title)) = named.map(|one| (&one.commit, &one.title)).or(entry) else {
            return Ok(None);
        };
        if let Some(commit) = commit
            && let Resolved::Commit(fate) = self.resolve(commit)?
        {
            return Ok(Some(*fate));
        }
        // A patch for an old kernel alone may share the title of one for mainline.
        match self.last_titled(title, message.row.date)?.filter(|_| !message.mail.is_patch()) {
            Some(patch) => self.fate(patch.doc),
            None => Ok(None),
        }
    }

    fn fix_for(&self, report: &Message) -> Result<Option<DocId>> {
        let linking: RoaringBitmap =
            self.index().lookup(&Lookup::Linked(report.mail.message_id.clone()))?;
        let fixes: RoaringBitmap = self.originals(linking & self.of_kind(Kind::Patch)?)?;
        Ok(self.first(1, Direction::Newest, &fixes).min().map(DocId))
    }
}

//! From a mail, a ticket or a fix to the reports of bugs, and between duplicates.

use klmcp_datadir::DocId;
use klmcp_mail::{Ticket, stable_hash};
use klmcp_metadata::Index;

use crate::facts::Key;
use crate::{Bug, BugState, Graph, Label, Result};

/// So many of the mails under one key are followed to their reports.
const MAX_FOLLOWED: usize = 1000;

impl Graph {
    /// The report that a message is, or is part of the discussion of.
    pub fn report_of(&self, doc: DocId) -> Result<Option<DocId>> {
        Ok(self.reported(doc)?.report)
    }

    /// Whether a message has the form of a report, or keeps the subject of one. Other mail is a
    /// report only because a patch or a command names it.
    pub fn looks_like_report(&self, doc: DocId) -> Result<bool> {
        Ok(self.facts(doc)?.reporter().is_some())
    }

    /// Whether a message is a reply with a stack trace in its own words.
    pub fn is_reply_with_trace(&self, doc: DocId) -> Result<bool> {
        Ok(self.facts(doc)?.is_reply_with_trace())
    }

    /// The bug that a message reports.
    pub fn bug(&self, doc: DocId) -> Result<Option<Bug>> {
        Ok(self.reported(doc)?.bug.map(|bug| *bug))
    }

    /// The first report of a tracker's bug.
    pub fn report_of_ticket(&self, ticket: &Ticket, metadata: &Index) -> Result<Option<DocId>> {
        Ok(self
            .reports_under(Key::Ticket(stable_hash(ticket.to_string())), metadata)?
            .first()
            .copied())
    }

    /// The patches, backports and notices that say they fix a tracker's bug, oldest first.
    pub fn closing_ticket(&self, ticket: &Ticket, metadata: &Index) -> Result<Vec<DocId>> {
        self.in_order(Key::Closes(stable_hash(ticket.to_string())), metadata)
    }

    /// The patches, backports and notices that link to a message, oldest first.
    pub fn linking_to(&self, doc: DocId, metadata: &Index) -> Result<Vec<DocId>> {
        self.in_order(Key::Closes(self.facts(doc)?.id), metadata)
    }

    /// The reports of the bugs that `patch`, or a commit with one of `ids`, is a fix for.
    pub fn reports_fixed_by(&self, patch: Option<DocId>, ids: &[String]) -> Result<Vec<DocId>> {
        let commits =
            ids.iter().filter_map(|id| Some(Label::FixedByCommit(id.get(..7)?.to_owned())));
        let mut docs = roaring::RoaringBitmap::new();
        for label in commits.chain(patch.map(Label::FixedByPatch)) {
            docs |= self.labelled(&label)?;
        }
        Ok(docs.iter().map(DocId).collect())
    }

    /// The report of the bug that `bug` was marked as a duplicate of, if the archive has it.
    pub fn original_report(&self, bug: &Bug, metadata: &Index) -> Result<Option<DocId>> {
        let Some(id) = bug.closing.as_ref().and_then(|closing| closing.original) else {
            return Ok(None);
        };
        for key in [Key::Crash(id), Key::Ticket(id), Key::Id(id), Key::Reply(id)] {
            if let Some(&report) = self.reports_under(key, metadata)?.first() {
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    /// The reports that were marked as duplicates of `report`.
    pub fn duplicates_of(&self, report: DocId, metadata: &Index) -> Result<Vec<DocId>> {
        let facts = self.facts(report)?;
        let mut found: Vec<DocId> = Vec::new();
        for &id in [facts.id, facts.title].iter().chain(facts.tickets()) {
            for other in self.reports_under(Key::Duplicates(id), metadata)? {
                let bug = self.bug(other)?.filter(|bug| bug.state <= BugState::Duplicate);
                let original = bug.map(|bug| self.original_report(&bug, metadata)).transpose()?;
                if original.flatten() == Some(report) && other != report && !found.contains(&other)
                {
                    found.push(other);
                }
            }
        }
        Ok(found)
    }

    /// The reports that the mail with `key` is about, in the order of that mail.
    fn reports_under(&self, key: Key, metadata: &Index) -> Result<Vec<DocId>> {
        let mut reports: Vec<DocId> = Vec::new();
        for doc in self.in_order(key, metadata)?.into_iter().take(MAX_FOLLOWED) {
            reports.extend(self.report_of(doc)?.filter(|report| !reports.contains(report)));
        }
        Ok(reports)
    }
}

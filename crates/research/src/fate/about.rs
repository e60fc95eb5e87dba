//! Which patch a mail or a commit is about.

use klmcp_datadir::DocId;
use klmcp_graph::Bug;
use klmcp_metadata::{Direction, Kind, Lookup};
use klmcp_query_router::{Message, Resolved, Result, State};

use super::Fate;
use crate::{Fix, Research};

/// For a commit without a posting, so many of the places that name it are read.
const MAX_EVIDENCE: usize = 64;

impl Research<'_> {
    /// What became of the patch behind a commit, whose posting the archive may lack. `None` if the
    /// id was unknown or ambiguous.
    pub fn fate_of_commit(&self, commit: Resolved) -> Result<Option<Fate>> {
        Ok(match commit {
            Resolved::Unknown | Resolved::Ambiguous(_) => None,
            Resolved::Posted(patches) => self.fate_of(patches.first().copied())?,
            Resolved::Unposted { id, mut evidence } => {
                evidence.truncate(MAX_EVIDENCE);
                self.messages(&evidence.iter().filter_map(|one| Some(one.mail?.0)).collect())?;
                let commits = vec![id];
                Some(Fate {
                    state: State::Applied,
                    confidence: evidence.first().and_then(|one| one.sign.confidence()),
                    evidence: self.with_quotes(&evidence)?,
                    follow_ups: self.follow_ups(&commits, None)?,
                    commits,
                    ..Fate::default()
                })
            }
        })
    }

    /// As [`fate`](Self::fate), for any mail. A backport, a CVE or a notice stands for the original
    /// patch, a reply for what it answers, and a report for its surest fix, and never for the commit
    /// that it blames.
    pub fn fate_behind(&self, message: &Message) -> Result<Option<Fate>> {
        let graph = self.graph()?;
        let answered = graph.place(message.doc)?.map(|place| place.member);
        if let Some(report) = graph.report_of(message.doc)?
            && let Some(bug) = graph.bug(report)?
            && graph.verdict(message.doc)?.is_none()
            && answered.map(|member| graph.report_of(member)).transpose()?.flatten().is_none()
        {
            return self.fate_of_fix(&bug);
        }
        let (commit, titled) = graph.original_of(message.doc, self.index())?;
        if let Some(id) = commit
            && let Some(fate) = self.fate_of_commit(self.snapshot.resolve(&id, self.budget)?)?
        {
            return Ok(Some(fate));
        }
        for doc in [titled, Some(message.doc), answered] {
            if let Some(fate) = self.fate_of(doc)? {
                return Ok(Some(fate));
            }
        }
        let pulls = self.snapshot.thread_of(message.doc)? & self.of_kind(Kind::Pull)?;
        let linking = self.index().lookup(&Lookup::Linked(message.mail.message_id.clone()))?;
        let fixes = self.originals(linking & self.of_kind(Kind::Patch)?)?;
        let pull = self.first(1, Direction::Oldest, &pulls).min();
        self.fate_of(pull.or(self.first(1, Direction::Newest, &fixes).min()).map(DocId))
    }

    /// The fate of the surest fix of `bug` that is applied, or else of its surest.
    fn fate_of_fix(&self, bug: &Bug) -> Result<Option<Fate>> {
        let mut fixes = self.fixes_of_bug(bug)?;
        fixes.retain(Fix::counts);
        fixes.sort_by_key(|fix| fix.state != Some(State::Applied));
        for Fix { posting, commits, .. } in fixes {
            let fate = match (posting, commits.first()) {
                (Some(posting), _) => self.fate(posting.doc)?,
                (None, Some(id)) => self.fate_of_commit(self.snapshot.resolve(id, self.budget)?)?,
                (None, None) => None,
            };
            if fate.is_some() {
                return Ok(fate);
            }
        }
        Ok(None)
    }

    fn fate_of(&self, doc: Option<DocId>) -> Result<Option<Fate>> {
        doc.map_or(Ok(None), |doc| self.fate(doc))
    }
}

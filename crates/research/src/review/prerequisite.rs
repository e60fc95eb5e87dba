//! What must be applied before a series.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_datadir::DocId;
use klmcp_graph::prerequisite_links;
use klmcp_metadata::{CommitRole, Direction, Lookup};
use klmcp_query_router::{CommitLookup, Message, Result, State};
use roaring::RoaringBitmap;

use crate::{Posting, Research};

/// Something that a series says it builds on.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prerequisite {
    /// How the series names it: `message-id`, `change-id`, `patch-id` or `link`.
    pub kind: &'static str,
    /// That id, as written.
    pub id: String,
    /// Its cover or its first patch, if the archive has it.
    pub message: Option<Arc<Message>>,
    /// That of the posting, or `Applied` if only a git tree has it.
    pub state: Option<State>,
}

impl Research<'_> {
    /// What `posting` builds on, by b4's and git's trailers and by the links in its cover. A series
    /// that is named in several ways, or patch by patch, is listed once.
    pub fn prerequisites(&self, posting: &Posting) -> Result<Vec<Prerequisite>> {
        // git puts them in the cover or, without one, in the first patch.
        let mail = &posting.lead().mail;
        let trailers = mail.text.lines().filter_map(|line| {
            let (name, value) = line.strip_prefix("prerequisite-")?.split_once(':')?;
            let kind =
                ["message-id", "change-id", "patch-id"].into_iter().find(|it| *it == name)?;
            Some((kind, value.trim().trim_matches(['<', '>']).to_owned()))
        });
        let own_series = self.leads_of_series(posting.lead().doc)?;
        let mut seen: HashSet<DocId> = own_series.into_iter().collect();
        let mut all: Vec<Prerequisite> = Vec::new();
        for (kind, id) in trailers.chain(prerequisite_links(mail).map(|id| ("link", id))) {
            let graph = self.graph()?;
            self.memory.grow(size_of::<Prerequisite>() + id.len())?;
            let Some(doc) = self.posting_named(kind, &id)? else {
                let is_in_tree = kind == "patch-id"
                    && !self.snapshot.commits(&CommitLookup::PatchId(id.clone()))?.is_empty();
                all.push(Prerequisite {
                    kind,
                    id,
                    message: None,
                    state: is_in_tree.then_some(State::Applied),
                });
                continue;
            };
            let lead = graph.place(doc)?.map_or(doc, |place| place.revision);
            if seen.insert(lead) {
                let state = match graph.revision(lead)? {
                    Some(_) => Some(self.progress_at(lead)?.state),
                    None => graph.verdict(lead)?.map(|verdict| verdict.state),
                };
                all.push(Prerequisite { kind, id, message: Some(self.message(lead)?), state });
            }
        }
        Ok(all)
    }

    /// The posting that was applied, if several have that id, and else the latest.
    fn posting_named(&self, kind: &str, id: &str) -> Result<Option<DocId>> {
        let docs = match kind {
            "patch-id" if id.len() == 40 => self.originals(
                self.index().lookup(&Lookup::Commit(CommitRole::PatchId, id.to_owned()))?,
            )?,
            "patch-id" => RoaringBitmap::new(),
            "change-id" => {
                // b4 adds the version: `20250101-topic-1a2b3c4d5e6f:v2`.
                let (id, version) = id.split_once(':').unwrap_or((id, ""));
                let docs = self.index().lookup(&Lookup::ChangeId(id.replace('*', "")))?;
                let mut of_version = RoaringBitmap::new();
                for doc in self.budget.each_cheap(&docs) {
                    let revision = self.graph()?.revision(DocId(doc))?;
                    of_version.extend(
                        revision.filter(|it| format!("v{}", it.version) == version).map(|_| doc),
                    );
                }
                if of_version.is_empty() { self.submissions(docs)? } else { of_version }
            }
            _ => self.snapshot.named(id)?.docs,
        };
        let applied = &docs & self.graph()?.in_state(State::Applied)?;
        let docs = if applied.is_empty() { docs } else { applied };
        Ok(self.first(1, Direction::Newest, &docs).min().map(DocId))
    }
}

//! Joins the parts of a series that was sent without threading.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use super::assemble::ONE_SENDING;
use super::context::{Context, Node};
use super::posting::{Part, Posting};
use crate::Result;

/// Mail with the same sender, version and total that answers nothing, each sent soon after the one
/// before.
pub(super) struct Run {
    pub(super) docs: Vec<DocId>,
    /// The whole posting, by the lead of each of its parts.
    joined: HashMap<DocId, Arc<Posting>>,
}

impl Context<'_> {
    /// The posting that `doc` is a cover or a patch of.
    pub(super) fn posting_with(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        let thread = self.thread(self.tiers.metadata.thread_of(doc)?)?;
        thread.posting_with(doc).map(|part| self.whole(part)).transpose()
    }

    /// `part`, joined with the rest of its series if that is in other threads.
    pub(super) fn whole(&self, part: &Arc<Posting>) -> Result<Arc<Posting>> {
        let run = if part.may_be_scattered() { self.run_of(&part.lead)? } else { None };
        let joined = run.as_ref().and_then(|run| run.joined.get(&part.lead.doc));
        Ok(Arc::clone(joined.unwrap_or(part)))
    }

    /// The run that `node` is in, unless it is alone.
    pub(super) fn run_of(&self, node: &Node) -> Result<Option<Arc<Run>>> {
        let Some(key) = node.unthreaded_key() else { return Ok(None) };
        if let Some(known) = self.runs.get(&node.doc) {
            return Ok(Some(known));
        }
        let all = self.holders(key)?;
        let at = all.partition_point(|&(order, _)| order < node.order());
        let is_close = |&at: &usize| all[at].0.0 - all[at - 1].0.0 <= ONE_SENDING;
        let before = (1..=at.min(all.len().saturating_sub(1))).rev().take_while(is_close).count();
        let after = (at + 1..all.len()).take_while(is_close).count();
        if before + after == 0 || at >= all.len() {
            return Ok(None);
        }
        let docs = all[at - before..=at + after].iter().map(|&(_, doc)| doc).collect();
        // Another thread may have been quicker, and all must use the same postings.
        let run = self.runs.insert(all[at - before].1, Arc::new(self.join(docs)?));
        run.docs.iter().for_each(|&doc| drop(self.runs.insert(doc, Arc::clone(&run))));
        Ok(Some(run))
    }

    fn join(&self, docs: Vec<DocId>) -> Result<Run> {
        let mut groups: Vec<Vec<Arc<Posting>>> = Vec::new();
        let mut taken = RoaringBitmap::new();
        for &doc in &docs {
            let thread = self.thread(self.tiers.metadata.thread_of(doc)?)?;
            let part =
                thread.posting_with(doc).filter(|it| it.lead.doc == doc && it.may_be_scattered());
            let Some(part) = part else { continue };
            let is_new = part.parts().any(|member| taken.contains(member.index));
            match groups.last_mut() {
                Some(group) if !is_new => group.push(Arc::clone(part)),
                _ => {
                    taken.clear();
                    groups.push(vec![Arc::clone(part)]);
                }
            }
            taken.extend(part.parts().map(|member| member.index));
        }
        let mut joined = HashMap::default();
        for group in groups.into_iter().filter(|group| group.len() > 1) {
            let cover = group.iter().find_map(|part| part.cover.clone());
            let mut patches: Vec<Part> = group.iter().flat_map(|it| it.patches.clone()).collect();
            patches.sort_by_key(|patch| patch.index);
            let whole =
                Posting::new(cover, patches, group[0].version, group[0].total).map(Arc::new);
            joined.extend(group.iter().filter_map(|part| Some((part.lead.doc, whole.clone()?))));
        }
        Ok(Run { docs, joined })
    }
}

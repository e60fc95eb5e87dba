//! Finds what the postings of one thread may be linked to.
//!
//! Each way of finding a candidate is symmetric: if one mail finds another, that one finds it too.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;

use super::patches::{Kinship, kinship};
use super::succession::{SOON, Succession, Tie};
use crate::Result;
use crate::derive::assemble::Thread;
use crate::derive::context::{Context, Node};
use crate::derive::posting::Posting;
use crate::facts::{Head, Key, SENT_PERIOD};

/// Of the mails that share a title, a patch-id or a change-id, each is compared with so many that
/// were sent before it, and as many after it. Revisions further apart are linked through those
/// between.
const NEAREST: usize = 8;

/// The possible links of one thread. Each pair has the earlier first, and is listed by the thread of
/// the later.
#[derive(Default)]
pub(in crate::derive) struct Ties {
    /// The threads that it has any possible link with.
    pub(in crate::derive) threads: Vec<ThreadId>,
    /// Between leads.
    pub(super) postings: Vec<(DocId, DocId, Tie)>,
    pub(super) patches: Vec<(DocId, DocId, Kinship)>,
}

pub(in crate::derive) fn ties_of(context: &Context<'_>, thread: &Thread) -> Result<Ties> {
    let mut finder = Finder { context, ties: Ties::default(), compared: HashSet::default() };
    for part in &thread.postings {
        let posting = context.whole(part)?;
        for member in part.parts() {
            finder.compare_member(&member.node, &posting)?;
            // The first of a run stands for all, which keeps this linear.
            if let Some(run) = context.run_of(&member.node)? {
                let count = if run.docs[0] == member.node.doc { run.docs.len() } else { 1 };
                for &doc in &run.docs[..count] {
                    finder.ties.threads.push(context.tiers.metadata.thread_of(doc)?);
                }
            }
        }
    }
    for &(one, other) in &thread.pairs {
        if let Some((one, other)) = context.posting_with(one)?.zip(context.posting_with(other)?) {
            // Both are in this thread, so list the link whichever is the later.
            finder.compare(&one, &other, thread.id);
            finder.compare(&other, &one, thread.id);
        }
    }
    Ok(finder.ties)
}

struct Finder<'a> {
    context: &'a Context<'a>,
    ties: Ties,
    /// Pairs of leads.
    compared: HashSet<(DocId, DocId)>,
}

impl Finder<'_> {
    fn compare_member(&mut self, node: &Node, posting: &Posting) -> Result<()> {
        if posting.features().is_backport {
            return Ok(());
        }
        let graph = self.context.tiers.graph;
        graph.prefetch(node.work_keys().chain(node.line_keys()).chain([Key::Cites(node.id)]));
        let mut related = self.related(node)?;
        let mut alike: Vec<DocId> = Vec::new();
        for key in node.line_keys() {
            alike.extend(self.context.few(key)?.unwrap_or_default());
        }
        for docs in [&mut related, &mut alike] {
            docs.sort_unstable();
            docs.dedup();
        }
        alike.retain(|doc| related.binary_search(doc).is_err());
        let related = related.into_iter().map(|doc| (doc, true));
        for (doc, is_related) in related.chain(alike.into_iter().map(|doc| (doc, false))) {
            // Most mail with a line in common is somebody else's, and so of no kin.
            let is_stranger = |Head { sender, author, .. }: Head| {
                !node.author.is(author) && !node.sender.is(sender)
            };
            if doc == node.doc || (!is_related && is_stranger(graph.head(doc)?)) {
                continue;
            }
            let other = self.context.node(doc)?;
            let is_earlier = other.order() < node.order();
            let kin = if is_earlier { kinship(&other, node) } else { kinship(node, &other) };
            if kin.is_none() && !is_related {
                continue;
            }
            let Some(theirs) = self.context.posting_with(doc)? else { continue };
            if theirs.lead.doc == posting.lead.doc || theirs.features().is_backport {
                continue;
            }
            if let Some(kin) = kin {
                self.ties.threads.push(other.row.thread);
                self.ties.patches.extend(is_earlier.then_some((doc, node.doc, kin)));
            }
            self.compare(posting, &theirs, other.row.thread);
        }
        Ok(())
    }

    /// Notes any link between `ours` and `theirs`, which has mail in `thread`.
    fn compare(&mut self, ours: &Posting, theirs: &Arc<Posting>, thread: ThreadId) {
        let leads = (theirs.lead.doc, ours.lead.doc);
        if leads.0 == leads.1 || !self.compared.insert(leads) {
            return;
        }
        let is_earlier = theirs.order() < ours.order();
        let (earlier, later) = if is_earlier { (&**theirs, ours) } else { (ours, &**theirs) };
        if let Some(tie) = (Succession { earlier, later }).tie() {
            self.ties.threads.push(thread);
            self.ties.postings.extend(is_earlier.then_some((leads.0, leads.1, tie)));
        }
    }

    /// The mail that shares a title or an id with `node`, links to it or is linked by it, or opens
    /// its sender's previous or next version of anything.
    fn related(&self, node: &Node) -> Result<Vec<DocId>> {
        let context = self.context;
        let mut docs: Vec<DocId> = Vec::new();
        for key in node.work_keys() {
            let all = context.holders(key)?;
            let at = all.partition_point(|&(order, _)| order < node.order());
            let near = &all[at.saturating_sub(NEAREST)..all.len().min(at + NEAREST + 1)];
            docs.extend(near.iter().map(|&(_, doc)| doc));
        }
        let cited = node.citations.iter().map(|one| (Key::Cites(one.id), Key::Id(one.id)));
        let own = [&node.id].into_iter().chain(&node.other_ids);
        for (ours, theirs) in cited.chain(own.map(|&id| (Key::Id(id), Key::Cites(id)))) {
            let found = context.few(theirs)?.unwrap_or_default();
            if !found.is_empty() && context.few(ours)?.is_some() {
                docs.extend(found);
            }
        }

        let (version, date) = (node.version.unwrap_or(1), node.stated_date);
        let Some(own) = node.sent_key(version, date) else { return Ok(docs) };
        let mut near: Vec<DocId> = Vec::new();
        for (version, dates) in [
            (version.wrapping_sub(1), date.saturating_sub(SOON)..=date),
            (version.wrapping_add(1), date..=date.saturating_add(SOON)),
        ] {
            for period in dates.start() / SENT_PERIOD..=dates.end() / SENT_PERIOD {
                let Some(key) = node.sent_key(version, period * SENT_PERIOD) else { continue };
                for doc in context.few(key)?.unwrap_or_default() {
                    near.extend(dates.contains(&context.node(doc)?.stated_date).then_some(doc));
                }
            }
        }
        if !near.is_empty() && context.few(own)?.is_some() {
            docs.extend(near);
        }
        Ok(docs)
    }
}

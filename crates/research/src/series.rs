//! All revisions of a series, as the graph tier has them, with their mail.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Cap, Result, State};
use roaring::RoaringBitmap;

use crate::{Link, Member, Posting, Research};

/// So many revisions are read. The longest-lived kernel series have had about forty.
const MAX_REVISIONS: usize = 100;

/// The revisions of one piece of work.
#[derive(Debug)]
#[non_exhaustive]
pub struct Series {
    /// In the order in which they were sent; never empty.
    pub revisions: Vec<Revision>,
}

/// A posting, and why it is part of a series.
#[derive(Debug)]
#[non_exhaustive]
pub struct Revision {
    /// The posting.
    pub posting: Arc<Posting>,
    /// Its surest link to an earlier revision or, having none, to a later one; with the version and
    /// the lead of that.
    pub link: Option<(Link, u32, CiteKey)>,
    /// The lead of the revision that it revises.
    revises: Option<DocId>,
}

/// A revision whose mail has not been read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listed {
    /// Its cover, or else its first patch.
    pub lead: DocId,
    /// What the graph tier has of it.
    pub stored: klmcp_graph::Revision,
}

/// How far a revision has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// It is applied once all its patches are. Until then it has the state of the others.
    pub state: State,
    /// How many of its patches were applied.
    pub applied: usize,
    /// How many patches were taken from earlier revisions of its series.
    pub applied_earlier: usize,
}

impl Series {
    /// The revision that was sent last.
    pub fn latest(&self) -> &Arc<Posting> {
        &self.revisions[self.revisions.len() - 1].posting
    }

    /// The revision that `posting` revises. A resend is compared with what it revised, not with
    /// itself; and where a series was split, a part not with its sibling of the same version.
    pub fn before(&self, posting: &Posting) -> Option<&Arc<Posting>> {
        let led_by = |lead: DocId| self.revisions.iter().find(|one| one.posting.lead().doc == lead);
        Some(&led_by(led_by(posting.lead().doc)?.revises?)?.posting)
    }
}

impl Research<'_> {
    /// The posting that a message is part of, or a reply to.
    pub fn posting(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        let Some(place) = self.graph()?.place(doc)? else { return Ok(None) };
        Ok(self.postings(&[place.revision])?.pop())
    }

    /// The series that a posting is a revision of. A backport is a series by itself.
    pub fn series(&self, posting: &Arc<Posting>) -> Result<Arc<Series>> {
        let listed = self.revisions(posting.lead().doc)?;
        if listed.iter().all(|one| one.lead != posting.lead().doc) {
            let alone = Revision { posting: Arc::clone(posting), link: None, revises: None };
            return Ok(Arc::new(Series { revisions: vec![alone] }));
        }
        self.read_series(&listed).map(Arc::new)
    }

    /// The revision that a message is part of, or a reply to, without its mail.
    pub fn revision_of(&self, doc: DocId) -> Result<Option<klmcp_graph::Revision>> {
        let graph = self.graph()?;
        Ok(graph.place(doc)?.map(|place| graph.revision(place.revision)).transpose()?.flatten())
    }

    /// The revisions of the series that a message is part of, or a reply to; oldest first.
    pub fn revisions(&self, doc: DocId) -> Result<Vec<Listed>> {
        let graph = self.graph()?;
        let Some(place) = graph.place(doc)? else { return Ok(Vec::new()) };
        let all = self.leads_of_series(place.revision)?;
        let own = all.iter().position(|&lead| lead == place.revision).unwrap_or(0);
        let start =
            own.saturating_sub(MAX_REVISIONS / 2).min(all.len().saturating_sub(MAX_REVISIONS));
        let leads = &all[start..all.len().min(start + MAX_REVISIONS)];
        if leads.len() < all.len() {
            self.budget.cut(Cap::Revisions, self.index().row(place.revision)?.key);
        }
        let mut listed = Vec::new();
        for &lead in leads {
            listed.extend(self.graph()?.revision(lead)?.map(|stored| Listed { lead, stored }));
        }
        Ok(listed)
    }

    /// Reads the mail of `listed`, which are all or the first of a series' [revisions](Self::revisions).
    pub fn read_series(&self, listed: &[Listed]) -> Result<Series> {
        self.postings(&listed.iter().map(|one| one.lead).collect::<Vec<_>>())?;
        let mut revisions = Vec::new();
        for Listed { lead, stored } in listed {
            let Some(posting) = self.postings.borrow().get(lead).cloned() else { continue };
            let mut link = None;
            if let Some((how, other)) = stored.link
                && let Some(revision) = self.graph()?.revision(other)?
            {
                link = Some((how, revision.version, self.index().row(other)?.key));
            }
            revisions.push(Revision { posting, link, revises: stored.revises });
        }
        Ok(Series { revisions })
    }

    /// The state of the revision `posting`; `None` for a backport. No mail is read for that.
    pub fn state(&self, posting: &Posting) -> Result<Option<State>> {
        let graph = self.graph()?;
        if posting.patches.is_empty() {
            return Ok(graph.verdict(posting.lead().doc)?.map(|verdict| verdict.state));
        }
        let mut states: Vec<State> = Vec::new();
        for patch in self.budget.each_cheap(&posting.patches) {
            states.extend(graph.state(patch.message.doc)?);
        }
        self.budget.check_time()?;
        Ok((!states.is_empty()).then(|| State::of_series(states.iter().copied())))
    }

    /// All mail of the series that a message belongs to, replies included. For mail outside any
    /// series, the other such mail of its thread.
    pub fn series_group(&self, doc: DocId) -> Result<RoaringBitmap> {
        let graph = self.graph()?;
        let mut docs = RoaringBitmap::new();
        if let Some(place) = graph.place(doc)? {
            for lead in self.budget.each(self.leads_of_series(place.revision)?) {
                docs.extend(
                    graph.revision(lead)?.iter().flat_map(|one| one.docs()).map(|doc| doc.0),
                );
            }
        } else {
            for id in self.budget.each_cheap(self.snapshot.thread_of(doc)?) {
                docs.extend(graph.place(DocId(id))?.is_none().then_some(id));
            }
        }
        self.budget.check_time().map(|()| docs)
    }

    /// The cover letter of the posting that a message is part of, or a reply to.
    pub fn cover_of(&self, doc: DocId) -> Result<Option<DocId>> {
        let graph = self.graph()?;
        let mut next = graph.place(doc)?.map(|place| place.revision);
        for _ in 0..MAX_REVISIONS {
            let Some(revision) = next.map(|lead| graph.revision(lead)).transpose()?.flatten()
            else {
                break;
            };
            if let Some(cover) = revision.cover {
                return Ok(Some(cover.doc));
            }
            next = revision.amends;
        }
        Ok(None)
    }

    /// How far the revision `posting` has come. No mail is read for that.
    pub fn progress(&self, posting: &Posting) -> Result<Progress> {
        let patches: Vec<DocId> = posting.patches.iter().map(|patch| patch.message.doc).collect();
        self.progress_of(posting.lead().doc, &patches)
    }

    /// Likewise, for the revision that `lead` leads.
    pub fn progress_at(&self, lead: DocId) -> Result<Progress> {
        self.progress_of(
            lead,
            &self.patches_of(lead)?.iter().map(|patch| patch.doc).collect::<Vec<_>>(),
        )
    }

    /// `patches` are those of the revision `lead`.
    pub(crate) fn progress_of(&self, lead: DocId, patches: &[DocId]) -> Result<Progress> {
        let graph = self.graph()?;
        let mut states: Vec<State> = Vec::new();
        for &doc in self.budget.each_cheap(if patches.is_empty() {
            std::slice::from_ref(&lead)
        } else {
            patches
        }) {
            states.extend(graph.verdict(doc)?.map(|verdict| verdict.state));
        }
        let applied = graph.in_state(State::Applied)?;
        let own: RoaringBitmap = patches.iter().map(|doc| doc.0).collect();
        let mut applied_earlier: usize = 0;
        for earlier in self.budget.each(self.leads_of_series(lead)?).take_while(|&it| it != lead) {
            let patches = graph.revision(earlier)?.into_iter().flat_map(|one| one.patches);
            applied_earlier +=
                patches.filter(|it| applied.contains(it.doc.0) && !own.contains(it.doc.0)).count();
        }
        self.budget.check_time()?;
        Ok(Progress {
            state: State::of_series(states.iter().copied()),
            applied: states
                .iter()
                .filter(|&&state| state == State::Applied && !patches.is_empty())
                .count(),
            applied_earlier,
        })
    }

    /// The patches of the revision `lead` in order, with those that it takes from the ones that it
    /// amends. No mail is read for that.
    pub fn patches_of(&self, lead: DocId) -> Result<Vec<klmcp_graph::Member>> {
        let mut patches: Vec<klmcp_graph::Member> = Vec::new();
        let (mut next, mut seen) = (Some(lead), RoaringBitmap::new());
        while let Some(lead) = next.filter(|lead| seen.insert(lead.0)) {
            let Some(revision) = self.graph()?.revision(lead)? else { break };
            patches.extend(revision.patches);
            next = revision.amends;
        }
        patches.sort_by_key(|patch| patch.index);
        patches.dedup_by_key(|patch| patch.index);
        Ok(patches)
    }

    /// The leads of the series that `lead` leads a revision of, oldest first.
    pub(crate) fn leads_of_series(&self, lead: DocId) -> Result<Vec<DocId>> {
        let graph = self.graph()?;
        Ok(graph
            .revision(lead)?
            .map(|own| graph.series(own.series))
            .transpose()?
            .unwrap_or_default())
    }

    /// The postings that `leads` lead. Their mail is read in one batch.
    pub(crate) fn postings(&self, leads: &[DocId]) -> Result<Vec<Arc<Posting>>> {
        let graph = self.graph()?;
        // Each after the one that it amends.
        let mut stored: Vec<(DocId, klmcp_graph::Revision)> = Vec::new();
        let (mut seen, mut docs) = (RoaringBitmap::new(), RoaringBitmap::new());
        for &lead in leads {
            let (start, mut next) = (stored.len(), Some(lead));
            while let Some(lead) =
                next.filter(|it| !self.postings.borrow().contains_key(it) && seen.insert(it.0))
            {
                self.budget.check_time()?;
                let Some(revision) = graph.revision(lead)? else { break };
                docs.extend(self.to_read(&revision, self.wants_discussion)?);
                next = revision.amends;
                stored.push((lead, revision));
            }
            stored[start..].reverse();
        }
        self.messages(&docs)?;
        for (lead, revision) in stored {
            self.budget.check_time()?;
            if let Some(posting) = self.with_mail(&revision, &docs)? {
                self.memory.grow(posting.bytes())?;
                self.postings.borrow_mut().insert(lead, Arc::new(posting));
            }
        }
        Ok(leads.iter().filter_map(|lead| self.postings.borrow().get(lead).cloned()).collect())
    }

    /// Of the replies, only those that are among `read` are included.
    pub(crate) fn with_mail(
        &self,
        revision: &klmcp_graph::Revision,
        read: &RoaringBitmap,
    ) -> Result<Option<Posting>> {
        let member = |stored: &klmcp_graph::Member| -> Result<Member> {
            let mut member = Member::alone(self.message(stored.doc)?);
            let replies = stored.replies.iter().filter(|doc| read.contains(doc.0));
            member.replies = replies.map(|&doc| self.message(doc)).collect::<Result<_>>()?;
            (member.index, member.discussion) = (stored.index, stored.replies.clone());
            Ok(member)
        };
        let mut patches: Vec<Member> =
            revision.patches.iter().map(member).collect::<Result<_>>()?;
        let amended = revision.amends.and_then(|lead| self.postings.borrow().get(&lead).cloned());
        for (earlier, patch) in
            amended.iter().flat_map(|it| it.patches.iter().map(move |patch| (it, patch)))
        {
            if revision.patches.binary_search_by_key(&patch.index, |own| own.index).is_err() {
                let mut patch = patch.clone();
                patch.carried_from.get_or_insert(earlier.version);
                patches.push(patch);
            }
        }
        let cover = revision.cover.as_ref().map(member).transpose()?;
        Ok(Posting::new(cover, patches, revision.version, revision.total))
    }
}

//! All revisions of a series: the postings that can be reached from one by links.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::Lookup;
use klmcp_query_router::{Budget, Cap, Result};
use roaring::{MultiOps, RoaringBitmap};

use crate::link::{SOON, Succession};
use crate::neighbours::nearest;
use crate::{Link, Member, Posting, Research};

/// The longest-lived kernel series have had about forty revisions.
pub(crate) const MAX_REVISIONS: usize = 100;
/// A tree-wide change is told by its first files as well as by all.
const MAX_FILES: usize = 8;
/// A guess is made only among so many of the sender's patches to those files, on each side in time.
const NEAREST_LOOKALIKES: usize = 16;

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
    /// Its surest link to an earlier revision or, having none, to a later one.
    pub link: Option<(Link, Arc<Posting>)>,
}

impl Series {
    /// The revision that `posting` revises. A resend is compared with what it revised, not with
    /// itself; and where a series was split, a part not with its sibling of the same version.
    pub fn before(&self, posting: &Posting, budget: &Budget) -> Result<Option<&Arc<Posting>>> {
        let all = self.revisions.iter().map(|revision| &revision.posting);
        let earlier: Vec<&Arc<Posting>> =
            all.take_while(|other| other.lead().doc != posting.lead().doc).collect();
        let is_linked = |other: &Posting| Succession::of(other, posting, budget).link().is_some();
        let is_resent = |other: &Posting| {
            budget
                .each(&other.patches)
                .map(Member::patch_id)
                .eq(posting.patches.iter().map(Member::patch_id))
        };
        let latest_first = || budget.each(earlier.iter().rev().copied());
        let last = latest_first().find(|other| {
            other.version != posting.version || (is_linked(other) && !is_resent(other))
        });
        let peer = last.filter(|last| last.version != posting.version).and_then(|last| {
            latest_first().find(|other| other.version == last.version && is_linked(other))
        });
        budget.check_time()?;
        Ok(peer.or(last).or(earlier.last().copied()))
    }

    /// Every cover, patch and reply.
    pub(crate) fn docs(&self) -> RoaringBitmap {
        // A patch that was not sent again is in many revisions.
        let mut seen = RoaringBitmap::new();
        let members = self.revisions.iter().flat_map(|revision| revision.posting.members());
        let members = members.filter(|member| seen.insert(member.message.doc.0));
        members.flat_map(Member::discussion).map(|message| message.doc.0).collect()
    }
}

impl Research<'_> {
    /// The series that a posting is a revision of. A backport is a series by itself.
    pub fn series(&self, posting: &Arc<Posting>) -> Result<Arc<Series>> {
        if let Some(known) = self.series.borrow().get(&posting.lead().doc) {
            return Ok(Arc::clone(known));
        }
        self.link(vec![Arc::clone(posting)])?;
        let mut revisions: Vec<Revision> =
            vec![Revision { posting: Arc::clone(posting), link: None }];
        let mut leads = RoaringBitmap::from([posting.lead().doc.0]);
        let mut visited: usize = 0;
        while visited < revisions.len().min(MAX_REVISIONS) {
            self.budget.check_time()?;
            let current: Arc<Posting> = Arc::clone(&revisions[visited].posting);
            let mut linked: Vec<(Arc<Posting>, Link)> = self.neighbours(&current)?.to_vec();
            linked.extend(self.lookalikes(&current)?);
            let merit = |(other, link): &&(Arc<Posting>, Link)| {
                let (theirs, ours): (u32, u32) = (other.lead().row.date, current.lead().row.date);
                (theirs > ours, *link, theirs.abs_diff(ours))
            };
            if let Some((other, link)) = linked.iter().min_by_key(merit) {
                revisions[visited].link = Some((*link, Arc::clone(other)));
            }
            for (posting, link) in linked {
                if leads.insert(posting.lead().doc.0) {
                    revisions.push(Revision { posting, link: Some((link, Arc::clone(&current))) });
                }
            }
            visited += 1;
        }
        if visited < revisions.len() {
            self.budget.cut(Cap::Revisions, posting.lead().row.key);
        }
        self.memory.grow(size_of_val(&revisions[..]))?;
        revisions.sort_by_key(|Revision { posting, .. }| {
            (posting.lead().row.date, posting.version, posting.lead().row.key)
        });
        let series: Arc<Series> = Arc::new(Series { revisions });
        self.series.borrow_mut().insert(posting.lead().doc, Arc::clone(&series));
        Ok(series)
    }

    /// All mail of the series that a message belongs to, replies included. For mail outside any
    /// series, the other such mail of its thread.
    pub fn series_group(&self, doc: DocId) -> Result<RoaringBitmap> {
        if let Some(posting) = self.posting(doc)? {
            return Ok(self.series(&posting)?.docs());
        }
        let mut outside: RoaringBitmap = RoaringBitmap::new();
        for message in self.thread(doc)?.messages() {
            outside.extend(self.posting(message.doc)?.is_none().then_some(message.doc.0));
        }
        Ok(outside)
    }

    /// The revisions just before and after a posting, where nothing else links it to one.
    fn lookalikes(&self, posting: &Arc<Posting>) -> Result<Vec<(Arc<Posting>, Link)>> {
        let lacks = |posting: &Arc<Posting>, version: u32| {
            Ok::<bool, klmcp_query_router::Error>(
                self.neighbours(posting)?.iter().all(|(other, _)| other.version != version),
            )
        };
        let (date, version): (u32, u32) = (posting.lead().row.date, posting.version);
        let sides = [
            (version.saturating_sub(1), date.saturating_sub(SOON)..=date),
            (version + 1, date..=date.saturating_add(SOON)),
        ];
        let mut found: Vec<(Arc<Posting>, Link)> = Vec::new();
        for (wanted, dates) in sides {
            if wanted == 0 || !lacks(posting, wanted)? {
                continue;
            }
            let mut docs: RoaringBitmap = self.by_same_sender(posting.lead(), &dates)?;
            if wanted > 1 {
                docs &= self.index().lookup(&Lookup::Tag(format!("v{wanted}")))?;
            }
            let files =
                posting.features().files.iter().take(MAX_FILES).filter(|_| !docs.is_empty());
            docs &=
                files.map(|path| self.index().lookup(&Lookup::Path(format!("/{path}")))).union()?;
            let mut others: Vec<Arc<Posting>> =
                self.postings(&nearest(NEAREST_LOOKALIKES, posting, self.index(), docs))?;
            others.retain(|other| {
                other.version == wanted
                    && !self.budget.is_out_of_time()
                    && Succession::of(posting, other, self.budget).is_next_and_alike()
            });
            self.budget.check_time()?;
            others.sort_by_key(|other| other.lead().row.date.abs_diff(date));
            for other in others {
                if lacks(&other, version)? {
                    found.push((other, Link::Alike));
                    break;
                }
            }
        }
        Ok(found)
    }
}

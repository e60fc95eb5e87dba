//! One enquiry into a snapshot: it reads each mail once, however often it is needed.

use std::cell::{OnceCell, RefCell, RefMut};
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::{Index, Kind, Lookup, Measure, Role, Row, ThreadId};
use klmcp_query_router::{Budget, Message, Result, Snapshot};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::assemble::{self, ONE_SENDING};
use crate::fate::Says;
use crate::neighbours::Neighbours;
use crate::{Member, Posting, Series, Thread};

/// Answers questions about one snapshot within one budget. It keeps all that it has read, so make
/// one for each request.
pub struct Research<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) budget: &'a Budget,
    /// Whether threads are read whole.
    wants_discussion: bool,
    kinds: OnceCell<Kinds>,
    messages: RefCell<HashMap<DocId, Arc<Message>>>,
    threads: RefCell<HashMap<ThreadId, Arc<Thread>>>,
    /// For each cover, patch and reply that was read, its posting as far as its thread shows it.
    in_thread: RefCell<HashMap<DocId, Arc<Posting>>>,
    /// These three go by a posting's lead.
    joined: RefCell<HashMap<DocId, Arc<Posting>>>,
    pub(crate) neighbours: RefCell<HashMap<DocId, Neighbours>>,
    pub(crate) series: RefCell<HashMap<DocId, Arc<Series>>>,
    pub(crate) said: RefCell<HashMap<DocId, Arc<Says>>>,
}

/// Sets as large as the archive, which are too dear to look up for each posting.
struct Kinds {
    submissions: RoaringBitmap,
    backports: RoaringBitmap,
    original_submissions: RoaringBitmap,
    /// Replies that neither give a trailer nor sign a patch.
    discussion: RoaringBitmap,
}

impl<'a> Research<'a> {
    /// Begins an enquiry. Any question fails with `OutOfTime` once the budget's time is up.
    pub fn new(snapshot: &'a Snapshot, budget: &'a Budget) -> Self {
        Self {
            snapshot,
            budget,
            wants_discussion: true,
            kinds: OnceCell::new(),
            messages: RefCell::default(),
            threads: RefCell::default(),
            in_thread: RefCell::default(),
            joined: RefCell::default(),
            neighbours: RefCell::default(),
            series: RefCell::default(),
            said: RefCell::default(),
        }
    }

    /// As [`new`](Self::new), for who needs series and their trailers but not what was said about
    /// them. Its postings may lack the replies that have no trailer, which are a third of all mail.
    pub fn without_discussion(snapshot: &'a Snapshot, budget: &'a Budget) -> Self {
        // An older index does not tell which replies have one.
        Self { wants_discussion: snapshot.is_reindex_advised(), ..Self::new(snapshot, budget) }
    }

    /// The thread of a message.
    pub fn thread(&self, doc: DocId) -> Result<Arc<Thread>> {
        self.read_threads(&RoaringBitmap::from([doc.0]))?;
        let thread: Option<Arc<Thread>> =
            self.threads.borrow().get(&self.index().row(doc)?.thread).cloned();
        Ok(thread.ok_or(klmcp_metadata::Error::NoSuchMessage(doc))?)
    }

    /// The posting that a message is part of, or a reply to.
    pub fn posting(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        let Some(part) = self.posting_in_thread(doc)? else { return Ok(None) };
        if let Some(joined) = self.joined.borrow().get(&part.lead().doc) {
            return Ok(Some(Arc::clone(joined)));
        }
        let parts: Vec<Arc<Posting>> = self.scattered_parts(&part)?;
        let cover: Option<Member> = parts.iter().find_map(|part| part.cover.clone());
        let patches: Vec<Member> = parts.iter().flat_map(|part| part.patches.clone()).collect();
        let whole: Option<Posting> =
            Posting::new(cover, patches, part.version, part.total).filter(|_| parts.len() > 1);
        let whole: Arc<Posting> = whole.map_or(part, Arc::new);
        self.joined
            .borrow_mut()
            .extend(parts.iter().map(|part| (part.lead().doc, Arc::clone(&whole))));
        Ok(Some(whole))
    }

    /// Whether the neighbours of the posting of `doc` are known already.
    pub(crate) fn is_linked(&self, doc: DocId) -> bool {
        let (in_thread, neighbours) = (self.in_thread.borrow(), self.neighbours.borrow());
        in_thread.get(&doc).is_some_and(|posting| neighbours.contains_key(&posting.lead().doc))
    }

    /// The postings of `docs`, each once.
    pub(crate) fn postings(&self, docs: &RoaringBitmap) -> Result<Vec<Arc<Posting>>> {
        self.read_threads(docs)?;
        let postings = docs.iter().filter_map(|id| self.posting(DocId(id)).transpose());
        Ok(Posting::in_order(postings.collect::<Result<_>>()?))
    }

    pub(crate) fn index(&self) -> &'a Index {
        self.snapshot.metadata()
    }

    /// The covers and patches among `docs`.
    pub(crate) fn submissions(&self, docs: RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(docs & &self.kinds()?.submissions)
    }

    /// `docs` without the backports.
    pub(crate) fn originals(&self, docs: RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(docs - &self.kinds()?.backports)
    }

    /// All covers and patches but the backports.
    pub(crate) fn original_submissions(&self) -> Result<&RoaringBitmap> {
        Ok(&self.kinds()?.original_submissions)
    }

    fn kinds(&self) -> Result<&Kinds> {
        if let Some(kinds) = self.kinds.get() {
            return Ok(kinds);
        }
        let of_kind = |kind: Kind| self.index().lookup(&Lookup::Kind(kind));
        let submissions: RoaringBitmap = [of_kind(Kind::Patch), of_kind(Kind::Cover)].union()?;
        let backports: RoaringBitmap = of_kind(Kind::Backport)?;
        let discussion: RoaringBitmap =
            of_kind(Kind::Reply)? - self.index().lookup(&Lookup::AnyTrailer)?;
        let original_submissions: RoaringBitmap = &submissions - &backports;
        Ok(self.kinds.get_or_init(|| Kinds {
            submissions,
            backports,
            original_submissions,
            discussion,
        }))
    }

    /// What the sender of `message` sent at these times, outside its thread.
    pub(crate) fn by_same_sender(
        &self,
        message: &Message,
        dates: &RangeInclusive<u32>,
    ) -> Result<RoaringBitmap> {
        let sent: RoaringBitmap = self
            .index()
            .lookup(&Lookup::Person(Role::From, format!("<{}>", message.mail.sender.address)))?;
        self.submissions(
            self.index().in_range(Measure::Date, dates, &sent)?
                - self.index().thread(message.row.thread)?,
        )
    }

    fn posting_in_thread(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        if !self.threads.borrow().contains_key(&self.index().row(doc)?.thread) {
            self.read_threads(&RoaringBitmap::from([doc.0]))?;
        }
        Ok(self.in_thread.borrow().get(&doc).cloned())
    }

    /// The mail in other threads that may be the rest of `part`.
    pub(crate) fn strays(&self, part: &Posting) -> Result<RoaringBitmap> {
        if !part.may_be_scattered() {
            return Ok(RoaringBitmap::new());
        }
        let Row { date, .. } = part.lead().row;
        self.by_same_sender(
            part.lead(),
            &(date.saturating_sub(ONE_SENDING)..=date.saturating_add(ONE_SENDING)),
        )
    }

    /// `part`, and the rest of its series if that was sent without threading.
    fn scattered_parts(&self, part: &Arc<Posting>) -> Result<Vec<Arc<Posting>>> {
        let mut parts: Vec<Arc<Posting>> = vec![Arc::clone(part)];
        let Row { date, .. } = part.lead().row;
        let mut others: Vec<Arc<Posting>> = Vec::new();
        for id in self.strays(part)? {
            others.extend(self.posting_in_thread(DocId(id))?);
        }
        others.retain(|other| {
            other.may_be_scattered() && (other.total, other.version) == (part.total, part.version)
        });
        others.sort_by_key(|other| (other.lead().row.date.abs_diff(date), other.lead().row.key));
        for other in others {
            let is_taken = |member: &Member| {
                parts.iter().flat_map(|part| part.members()).any(|ours| ours.index == member.index)
            };
            if !other.members().any(is_taken)
                && !self.joined.borrow().contains_key(&other.lead().doc)
            {
                parts.push(other);
            }
        }
        Ok(parts)
    }

    /// Reads on every core those of `docs` that were not read before, and gives them all.
    pub(crate) fn messages(&self, docs: &RoaringBitmap) -> Result<Vec<Arc<Message>>> {
        let mut read: RefMut<'_, HashMap<DocId, Arc<Message>>> = self.messages.borrow_mut();
        let unread: RoaringBitmap =
            docs.iter().filter(|&id| !read.contains_key(&DocId(id))).collect();
        for message in self.snapshot.messages(&unread, self.budget)? {
            read.insert(message.doc, Arc::new(message));
        }
        Ok(docs.iter().filter_map(|id| read.get(&DocId(id)).cloned()).collect())
    }

    /// Reads in one go those threads of `docs` that were not read before.
    pub(crate) fn read_threads(&self, docs: &RoaringBitmap) -> Result<()> {
        let mut unread: RoaringBitmap = RoaringBitmap::new();
        for id in docs {
            let thread: ThreadId = self.index().row(DocId(id))?.thread;
            if !unread.contains(id) && !self.threads.borrow().contains_key(&thread) {
                unread |= self.index().thread(thread)?;
            }
        }
        if unread.is_empty() {
            return Ok(());
        }
        let wanted: RoaringBitmap = match self.wants_discussion {
            true => unread.clone(),
            false => &unread - &self.kinds()?.discussion,
        };
        let assembled =
            |(id, thread): (ThreadId, Thread)| (id, assemble::postings(&thread), thread);
        let threads = Thread::all(self.with_ancestors(wanted, &unread)?).map(assembled);
        for (id, postings, thread) in Vec::from_par_iter(threads) {
            for posting in postings.into_iter().map(Arc::new) {
                let docs = posting
                    .sent()
                    .flat_map(Member::discussion)
                    .map(|message| (message.doc, Arc::clone(&posting)));
                self.in_thread.borrow_mut().extend(docs);
            }
            self.threads.borrow_mut().insert(id, Arc::new(thread));
        }
        Ok(())
    }
}

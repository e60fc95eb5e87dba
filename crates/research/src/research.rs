//! The context of one request. It caches mail, so that each is read only once.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_graph::Graph;
use klmcp_metadata::Index;
use klmcp_query_router::{Budget, Message, Reservation, Result, Snapshot};
use roaring::RoaringBitmap;

use crate::sets::Kinds;
use crate::{Posting, Thread};

/// Answers questions about one snapshot within one budget. It keeps all that it has read, so make
/// one for each request.
pub struct Research<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) budget: &'a Budget,
    /// The memory of its caches, apart from the mail, which has its own reservations.
    pub(crate) memory: Reservation,
    /// Whether the replies without a trailer are read.
    pub(crate) wants_discussion: bool,
    /// The mail that a search for look-alikes may find, if not all.
    within: Option<RoaringBitmap>,
    pub(crate) kinds: OnceCell<Kinds>,
    messages: RefCell<HashMap<DocId, Arc<Message>>>,
    /// By their leads.
    pub(crate) postings: RefCell<HashMap<DocId, Arc<Posting>>>,
}

impl<'a> Research<'a> {
    /// Starts with empty caches. Any question fails with `OutOfTime` once the budget's time is up,
    /// and with `OutOfMemory` past its cap. A cap on work that leaves an answer incomplete is
    /// recorded in [`Budget::cuts`].
    pub fn new(snapshot: &'a Snapshot, budget: &'a Budget) -> Self {
        Self {
            snapshot,
            budget,
            memory: budget.reservation(),
            wants_discussion: true,
            within: None,
            kinds: OnceCell::new(),
            messages: RefCell::default(),
            postings: RefCell::default(),
        }
    }

    /// Like [`new`](Self::new), for callers that need series and trailers but not the discussion.
    /// Its postings may lack the replies that have no trailer, which are a third of all mail.
    pub fn without_discussion(snapshot: &'a Snapshot, budget: &'a Budget) -> Self {
        Self { wants_discussion: false, ..Self::new(snapshot, budget) }
    }

    /// Has the searches for look-alikes find only `docs`. Other mail adds nothing to their scores.
    #[must_use]
    pub fn within(self, docs: RoaringBitmap) -> Self {
        Self { within: Some(docs & self.index().live()), ..self }
    }

    pub(crate) fn allowed(&self) -> &RoaringBitmap {
        self.within.as_ref().unwrap_or(self.index().live())
    }

    /// The thread of a message.
    pub fn thread(&self, doc: DocId) -> Result<Arc<Thread>> {
        let thread = Thread::new(self.messages(&self.snapshot.thread_of(doc)?)?, self.budget)?;
        self.memory.grow(thread.bytes())?;
        Ok(Arc::new(thread))
    }

    pub(crate) fn index(&self) -> &'a Index {
        self.snapshot.metadata()
    }

    pub(crate) fn graph(&self) -> Result<&'a Graph> {
        self.budget.check_time()?;
        self.snapshot.graph(self.budget)
    }

    pub(crate) fn message(&self, doc: DocId) -> Result<Arc<Message>> {
        if let Some(known) = self.messages.borrow().get(&doc) {
            return Ok(Arc::clone(known));
        }
        let read = self.messages(&RoaringBitmap::from([doc.0]))?.pop();
        Ok(read.ok_or(klmcp_metadata::Error::NoSuchMessage(doc))?)
    }

    /// The messages `docs`. Those not yet cached are read in parallel.
    pub(crate) fn messages(&self, docs: &RoaringBitmap) -> Result<Vec<Arc<Message>>> {
        self.budget.check_time()?;
        let mut read = self.messages.borrow_mut();
        let unread: RoaringBitmap =
            docs.iter().filter(|&id| !read.contains_key(&DocId(id))).collect();
        for message in self.budget.each_cheap(self.snapshot.messages(&unread, self.budget)?) {
            read.insert(message.doc, Arc::new(message));
        }
        self.budget.check_time()?;
        Ok(docs.iter().filter_map(|id| read.get(&DocId(id)).cloned()).collect())
    }
}

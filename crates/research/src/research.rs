//! One enquiry into a snapshot: it reads each mail once, however often it is needed.

use std::cell::{OnceCell, RefCell, RefMut};
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::{Index, Lookup, ThreadId};
use klmcp_query_router::{Budget, Message, Reservation, Result, Snapshot};
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::fate::Says;
use crate::neighbours::Neighbours;
use crate::sets::Kinds;
use crate::{Member, Posting, Series, Thread, assemble};

/// Answers questions about one snapshot within one budget. It keeps all that it has read, so make
/// one for each request.
pub struct Research<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) budget: &'a Budget,
    /// What it keeps beside the mail, which counts by itself.
    pub(crate) memory: Reservation,
    /// Whether threads are read whole.
    wants_discussion: bool,
    pub(crate) kinds: OnceCell<Kinds>,
    messages: RefCell<HashMap<DocId, Arc<Message>>>,
    threads: RefCell<HashMap<ThreadId, Arc<Thread>>>,
    /// For each cover, patch and reply that was read, its posting as far as its thread shows it.
    in_thread: RefCell<HashMap<DocId, Arc<Posting>>>,
    /// These three go by a posting's lead.
    pub(crate) joined: RefCell<HashMap<DocId, Arc<Posting>>>,
    pub(crate) neighbours: RefCell<HashMap<DocId, Neighbours>>,
    pub(crate) series: RefCell<HashMap<DocId, Arc<Series>>>,
    pub(crate) said: RefCell<HashMap<DocId, Arc<Says>>>,
}

impl<'a> Research<'a> {
    /// Begins an enquiry. Any question fails with `OutOfTime` once the budget's time is up, and
    /// with `OutOfMemory` past its cap. A cap on work that leaves an answer incomplete is recorded
    /// in [`Budget::cuts`].
    pub fn new(snapshot: &'a Snapshot, budget: &'a Budget) -> Self {
        Self {
            snapshot,
            budget,
            memory: budget.reservation(),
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

    pub(crate) fn posting_in_thread(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        if !self.threads.borrow().contains_key(&self.index().row(doc)?.thread) {
            self.read_threads(&RoaringBitmap::from([doc.0]))?;
        }
        Ok(self.in_thread.borrow().get(&doc).cloned())
    }

    /// Reads on every core those of `docs` that were not read before, and gives them all.
    pub(crate) fn messages(&self, docs: &RoaringBitmap) -> Result<Vec<Arc<Message>>> {
        self.budget.check_time()?;
        let mut read: RefMut<'_, HashMap<DocId, Arc<Message>>> = self.messages.borrow_mut();
        let unread: RoaringBitmap =
            docs.iter().filter(|&id| !read.contains_key(&DocId(id))).collect();
        for message in self.budget.each_cheap(self.snapshot.messages(&unread, self.budget)?) {
            read.insert(message.doc, Arc::new(message));
        }
        self.budget.check_time()?;
        Ok(docs.iter().filter_map(|id| read.get(&DocId(id)).cloned()).collect())
    }

    /// Reads in one go those threads of `docs` that were not read before.
    pub(crate) fn read_threads(&self, docs: &RoaringBitmap) -> Result<()> {
        let mut unread = RoaringBitmap::new();
        for id in self.budget.each_cheap(docs) {
            let thread: ThreadId = self.index().row(DocId(id))?.thread;
            if !unread.contains(id) && !self.threads.borrow().contains_key(&thread) {
                unread |= self.index().thread(thread)?;
            }
        }
        self.budget.check_time()?;
        if unread.is_empty() {
            return Ok(());
        }
        let wanted: RoaringBitmap = if self.wants_discussion {
            unread.clone()
        } else {
            &unread - self.mere_discussion()?
        };
        let (budget, memory) = (self.budget, &self.memory);
        let assembled = |thread: Result<(ThreadId, Thread)>| {
            let (id, thread) = thread?;
            memory.grow(thread.bytes())?;
            Ok((id, assemble::postings(&thread, budget, memory)?, thread))
        };
        let threads = Thread::all(self.with_ancestors(wanted, &unread)?, budget).map(assembled);
        for (id, postings, thread) in threads.collect::<Result<Vec<_>>>()? {
            for posting in budget.each_cheap(postings).map(Arc::new) {
                let docs = posting
                    .sent()
                    .flat_map(Member::discussion)
                    .map(|message| (message.doc, Arc::clone(&posting)));
                self.in_thread.borrow_mut().extend(docs);
            }
            budget.check_time()?;
            self.threads.borrow_mut().insert(id, Arc::new(thread));
        }
        Ok(())
    }

    /// `docs`, and the mail among `threads` that they descend from.
    pub(crate) fn with_ancestors(
        &self,
        mut docs: RoaringBitmap,
        threads: &RoaringBitmap,
    ) -> Result<Vec<Arc<Message>>> {
        let mut messages: Vec<Arc<Message>> = Vec::new();
        let mut unread = threads.clone();
        let [mut held, mut asked]: [foldhash::HashSet<String>; 2] = Default::default();
        while !docs.is_empty() {
            unread -= &docs;
            let read: Vec<Arc<Message>> = self.messages(&std::mem::take(&mut docs))?;
            held.extend(
                self.budget.each_cheap(&read).map(|message| message.mail.message_id.clone()),
            );
            let answering = read.iter().filter(|_| !unread.is_empty());
            for id in self.budget.each_cheap(answering.flat_map(|message| &message.mail.references))
            {
                if !held.contains(id) && !asked.contains(id) {
                    asked.insert(id.clone());
                    docs |= self.index().lookup(&Lookup::MessageId(id.clone()))?;
                }
            }
            // Only the References of other replies may tell where an absent parent belongs.
            for id in read
                .iter()
                .filter(|one| one.mail.is_reply() && !unread.is_empty())
                .flat_map(|one| &one.mail.parent)
            {
                self.budget.check_time()?;
                if !held.contains(id)
                    && self.index().lookup(&Lookup::MessageId(id.clone()))?.is_empty()
                {
                    docs |= self.index().lookup(&Lookup::Reference(id.clone()))?;
                }
            }
            self.budget.check_time()?;
            docs &= &unread;
            messages.extend(read);
        }
        Ok(messages)
    }
}

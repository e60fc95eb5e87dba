//! The postings of many patches, read only as far as it takes to tell who reviewed those patches.
//! Most of a thread is other patches and discussion, and reading mail is most of a call's time.

use std::sync::Arc;

use klmcp_metadata::{Kind, Lookup};
use klmcp_query_router::{Message, Result};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::{Contributor, Posting, Research, Thread, assemble};

impl Research<'_> {
    /// The postings of `patches`, oldest first. They may lack their other patches, and replies
    /// that give none of [`Contributor::TRAILERS`].
    pub(crate) fn reviewed(&self, patches: &RoaringBitmap) -> Result<Vec<Arc<Posting>>> {
        let threads: RoaringBitmap = self.index().whole_threads(patches)?;
        let named = |name: &str| Lookup::Trailer { name: name.to_owned(), value: String::new() };
        let signed: RoaringBitmap =
            Contributor::TRAILERS.map(|name| self.index().lookup(&named(name))).union()?;
        let covers: RoaringBitmap = self.index().lookup(&Lookup::Kind(Kind::Cover))? & &threads;
        let reviews: RoaringBitmap = (signed & &threads) - self.submissions(threads.clone())?;

        let mut postings: Vec<Arc<Posting>> = Vec::new();
        let read = Thread::all(self.with_ancestors(reviews | covers | patches, &threads)?);
        for posting in
            Vec::from_par_iter(read.flat_map_iter(|(_, thread)| assemble::postings(&thread)))
        {
            // Its cover may be in another thread, which only whole postings can tell.
            let whole: Option<Arc<Posting>> = match self.strays(&posting)?.is_empty() {
                true => None,
                false => self.posting(posting.lead().doc)?,
            };
            postings.push(whole.unwrap_or_else(|| Arc::new(posting)));
        }
        Ok(Posting::in_order(postings))
    }

    /// `docs`, and the mail among `threads` that they descend from.
    pub(crate) fn with_ancestors(
        &self,
        mut docs: RoaringBitmap,
        threads: &RoaringBitmap,
    ) -> Result<Vec<Arc<Message>>> {
        let mut messages: Vec<Arc<Message>> = Vec::new();
        let mut unread: RoaringBitmap = threads.clone();
        let [mut held, mut asked]: [foldhash::HashSet<String>; 2] = Default::default();
        while !docs.is_empty() {
            unread -= &docs;
            let read: Vec<Arc<Message>> = self.messages(&std::mem::take(&mut docs))?;
            held.extend(read.iter().map(|message| message.mail.message_id.clone()));
            let answering = read.iter().filter(|_| !unread.is_empty());
            for id in answering.flat_map(|message| &message.mail.references) {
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
                if !held.contains(id)
                    && self.index().lookup(&Lookup::MessageId(id.clone()))?.is_empty()
                {
                    docs |= self.index().lookup(&Lookup::Reference(id.clone()))?;
                }
            }
            docs &= &unread;
            messages.extend(read);
        }
        Ok(messages)
    }
}

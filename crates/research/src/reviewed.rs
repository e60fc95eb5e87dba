//! The postings of many patches, read only as far as it takes to tell who reviewed those patches.
//! Most of a thread is other patches and discussion, and reading mail is most of a call's time.

use std::sync::Arc;

use klmcp_metadata::{Kind, Lookup};
use klmcp_query_router::Result;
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
        let covers: RoaringBitmap = self.of_kind(Kind::Cover)? & &threads;
        let reviews: RoaringBitmap = (signed & &threads) - self.submissions(threads.clone())?;

        let mut postings: Vec<Arc<Posting>> = Vec::new();
        let read =
            Thread::all(self.with_ancestors(reviews | covers | patches, &threads)?, self.budget);
        let (budget, memory) = (self.budget, &self.memory);
        let assembled = read.map(|thread| assemble::postings(&thread?.1, budget, memory));
        for posting in assembled.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            budget.check_time()?;
            // Its cover may be in another thread, which only whole postings can tell.
            let whole: Option<Arc<Posting>> = if self.strays(&posting)?.is_empty() {
                None
            } else {
                self.posting(posting.lead().doc)?
            };
            postings.push(whole.unwrap_or_else(|| Arc::new(posting)));
        }
        Ok(Posting::in_order(postings))
    }
}

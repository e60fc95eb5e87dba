//! Threading: messages are joined by Message-IDs, even those of absent mail, and never by subject.
//!
//! All messages that have or refer to an id are in one thread, so any one of them identifies it.
//! Loops, absent parents and the order of arrival need no special handling.

use std::collections::BTreeSet;

use klmcp_mail::Mail;
use klmcp_metadata::{SegmentWriter, Term, ThreadId};

use crate::Result;

/// For each id that a mail has or refers to, the terms under which others have or refer to it.
pub(crate) struct Links(Vec<[Term; 2]>);

impl Links {
    pub(crate) fn of(mail: &Mail) -> Self {
        let ids = std::iter::once(&mail.message_id).chain(&mail.other_ids).chain(&mail.references);
        Self(ids.map(|id| [Term::reference(id), Term::message_id(id)]).collect())
    }

    /// Merges the threads that the mail ties together, and returns the one that is left.
    pub(crate) fn join(&self, metadata: &mut SegmentWriter) -> Result<ThreadId> {
        let mut threads: BTreeSet<ThreadId> = BTreeSet::new();
        for terms in &self.0 {
            let mut holders = terms.iter().filter_map(|&term| metadata.any_with(term).transpose());
            if let Some(doc) = holders.next() {
                threads.insert(metadata.row(doc?)?.thread);
            }
        }
        if threads.len() < 2 {
            return Ok(threads.pop_first().unwrap_or_else(|| metadata.new_thread()));
        }
        // Merge into the largest, so that no message moves more than a logarithmic number of times.
        let mut largest: (u64, ThreadId) = (0, ThreadId(0));
        for &thread in &threads {
            largest = largest.max((metadata.all_with(Term::thread(thread))?.len(), thread));
        }
        for thread in threads.into_iter().filter(|&thread| thread != largest.1) {
            metadata.merge_threads(thread, largest.1)?;
        }
        Ok(largest.1)
    }
}

//! The request and the response of a search.

use std::ops::Range;

use klmcp_datadir::{DocId, Tier};
use roaring::RoaringBitmap;

use crate::{Cursor, Message, Note, Result};

/// The order of results. Ties go by date, then by cite key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// By BM25 if the query has words, else newest first.
    #[default]
    Relevance,
    /// By date, the latest first.
    Newest,
    /// By date, the earliest first.
    Oldest,
}

/// Returns the members of the group that a message is in.
pub type Grouping<'a> = &'a dyn Fn(DocId) -> Result<RoaringBitmap>;

/// A request for one page of results.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The query, as typed.
    pub query: &'a str,
    /// The maximum number of hits to return; at least one.
    pub limit: usize,
    /// Their order.
    pub sort: Sort,
    /// Whether to return all of each thread that holds a match, as `thread:{query}` does.
    pub whole_threads: bool,
    /// If given, only the first match of each group is a hit. Totals still count messages.
    pub group: Option<Grouping<'a>>,
    /// [`Page::next`] or [`Hit::cursor`] from the same query in the same order.
    pub after: Option<Cursor>,
}

impl<'a> Request<'a> {
    /// Asks for the 20 most relevant hits.
    pub fn new(query: &'a str) -> Self {
        Self {
            query,
            limit: 20,
            sort: Sort::default(),
            whole_threads: false,
            group: None,
            after: None,
        }
    }
}

/// One page of results.
#[derive(Debug)]
#[non_exhaustive]
pub struct Page {
    /// The hits, each one confirmed.
    pub hits: Vec<Hit>,
    /// How many messages match on all pages together; an upper bound unless `total_is_exact`.
    pub total: u64,
    /// Whether every message that `total` counts is known to match.
    pub total_is_exact: bool,
    /// False if the budget ran out before the page was full. `next` then resumes the work. Also
    /// false if a cap may have changed the answer; [`Budget::cuts`](crate::Budget::cuts) says which.
    pub complete: bool,
    /// Where the next page starts; `None` on the last.
    pub next: Option<Cursor>,
    /// The terms that were added to the query.
    pub default_applied: Vec<String>,
    /// What the caller should know in order to trust the answer.
    pub notes: Vec<Note>,
    /// The paths that the query asks for.
    pub paths: Vec<String>,
}

/// A message that matches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The message.
    pub message: Message,
    /// The part of its decoded text to show.
    pub snippet: Range<usize>,
    /// The match, as a part of the snippet, if it is in the text.
    pub highlight: Option<Range<usize>>,
    /// The tiers in which it matched.
    pub tiers: Vec<Tier>,
    /// False if it is a hit only because `thread:{...}` matched another message of its thread.
    pub is_exact_match: bool,
    /// Resumes after this hit, for a caller that has no room for the whole page.
    pub cursor: Cursor,
}

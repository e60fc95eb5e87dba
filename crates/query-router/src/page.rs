//! What a search is asked, and what it answers.

use std::fmt;
use std::ops::Range;

use klmcp_datadir::{DocId, Tier};
use roaring::RoaringBitmap;

use crate::{Cursor, Message, Result};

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

/// Gives the messages that are in one group with a message.
pub type Grouping<'a> = &'a dyn Fn(DocId) -> Result<RoaringBitmap>;

/// A request for one page of results.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The query, as typed.
    pub query: &'a str,
    /// The most hits to return; at least one.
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
    /// How many messages match on all pages together or, if not exact, at most.
    pub total: u64,
    /// Whether every message that `total` counts is known to match.
    pub total_is_exact: bool,
    /// False if the budget ran out before the page was full. `next` then resumes the work.
    pub complete: bool,
    /// Where the next page starts; `None` on the last.
    pub next: Option<Cursor>,
    /// The terms that were added to the query.
    pub default_applied: Vec<String>,
    /// What the caller should know in order to trust the answer.
    pub notes: Vec<Note>,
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

/// A remark on an answer. It quotes the query and names lists, but never quotes mail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Mail before the default window matches, or may.
    OlderMail {
        /// How many messages.
        count: u64,
        /// Whether they are known to match.
        is_exact: bool,
    },
    /// A piece of the query that has no word, and was left out.
    Ignored(String),
    /// A word that would be an operator in upper case.
    LowerCaseOperator(String),
    /// An operator of other languages, and ours for it.
    ForeignOperator(&'static str, &'static str),
    /// A prefix that does not touch its value, and so was taken as a word.
    DetachedPrefix(String),
    /// In an empty answer: a term that matches nothing even alone.
    NoMatchFor(String),
    /// A word that was sought in subjects, and that some have as a tag, where it does not match.
    OnlyATag(String),
    /// `Re:` was sought in subjects, which are indexed without it.
    ReplyMarker,
    /// A term that looks like a regex or a glob, and was taken as text.
    NoPattern(String),
    /// In an empty answer: the lists that were searched.
    ListsHeld(Vec<String>),
    /// An older mail parser built part of the index.
    ReindexAdvised,
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// All of lore has 350, whose names would crowd out the answer.
        const MOST_NAMES: usize = 40;
        match self {
            Self::OlderMail { count, is_exact } => {
                let (bound, verb): (&str, &str) =
                    if *is_exact { ("", "match") } else { ("up to ", "may match") };
                write!(
                    out,
                    "older than the default window, {bound}{count} more {verb}; add rt:all to include them"
                )
            }
            Self::Ignored(text) => write!(out, "`{text}` was left out of the search"),
            Self::LowerCaseOperator(word) => {
                write!(
                    out,
                    "`{word}` was taken as a word; the operator is `{}`",
                    word.to_uppercase()
                )
            }
            Self::ForeignOperator(theirs, ours) => {
                write!(out, "`{theirs}` was taken as punctuation; the operator is `{ours}`")
            }
            Self::DetachedPrefix(word) => {
                write!(out, "`{word}` was taken as a word; a prefix must touch its value")
            }
            Self::NoMatchFor(term) => write!(out, "`{term}` matches nothing, even alone"),
            Self::OnlyATag(word) => {
                let quote: &str = if word.contains(' ') { "\"" } else { "" };
                write!(
                    out,
                    "bracketed tags are no part of the subject; try `tag:{quote}{word}{quote}`"
                )
            }
            Self::ReplyMarker => write!(out, "`Re:` is no part of the subject; try `is:reply`"),
            Self::NoPattern(term) => write!(
                out,
                "`{term}` was taken as text; `*` is a wildcard only at the end of a word, and a \
                 regex stands alone, as in `/^\\+.*kfree/`"
            ),
            Self::ListsHeld(lists) if lists.is_empty() => write!(out, "the archive holds no mail"),
            Self::ListsHeld(lists) if lists.len() > MOST_NAMES => {
                write!(out, "the archive holds {} lists", lists.len())
            }
            Self::ListsHeld(lists) => {
                write!(out, "the archive holds only these lists: {}", lists.join(", "))
            }
            Self::ReindexAdvised => {
                write!(out, "an older klmcp built this index; `klmcp reindex` may find more")
            }
        }
    }
}

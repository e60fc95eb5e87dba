//! Remarks on an answer.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use klmcp_trees::Tree;

use crate::graph::{CVE_LIST, STABLE_LIST};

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
    /// An operator from another query language, and our equivalent.
    ForeignOperator(&'static str, &'static str),
    /// A prefix that does not touch its value, and so was taken as a word.
    DetachedPrefix(String),
    /// In an empty answer: a term that matches nothing even alone.
    NoMatchFor(String),
    /// In an empty answer: a term that matches nothing may be only a part of an identifier.
    WholeIdentifier,
    /// A word searched for in subjects that occurs as a subject tag, where it does not match.
    OnlyATag(String),
    /// `Re:` was sought in subjects, which are indexed without it.
    ReplyMarker,
    /// A term that looks like a regex or a glob, and was taken as text.
    NoPattern(String),
    /// In an empty answer: how many lists were searched.
    ListsHeld(usize),
    /// In an empty answer: a part of the query without which some mail would match.
    MatchesWithout {
        /// That part.
        term: String,
        /// How many messages.
        count: u64,
        /// Whether they are known to match.
        is_exact: bool,
        /// Whether they were counted in all years, though the query has no `rt:all`. Without its date
        /// or id, the default window would hide some.
        needs_rt_all: bool,
    },
    /// In an empty answer: the archive lacks some of the dates that were asked of a list.
    ListFallsShort {
        /// The list.
        list: String,
        /// The path whose mail is mostly on it, unless the query names the list itself.
        path: Option<String>,
        /// The days of its first and its last mail.
        held: [Date; 2],
    },
    /// In an empty answer: the words of a query that reads like a description.
    Sentence(String),
    /// An older mail parser built part of the index.
    ReindexAdvised,
    /// In an answer that calls patches open: the archive's git trees.
    CheckedTrees(Vec<Tree>),
    /// In an answer that calls bugs open: the day of the archive's newest mail, and whether it has a
    /// git tree.
    OpenBugs(Date, bool),
    /// The archive lacks the list that announces CVEs.
    NoCveList,
    /// The archive has neither the list `stable` nor a git tree of a stable branch.
    NoStableSource,
    /// The archive has no git tree of this stable branch, so it knows only of backports.
    NoTreeOfBranch(String),
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// The most names of trees to print.
        const MAX_NAMES: usize = 40;
        match self {
            Self::OlderMail { count, is_exact } => {
                let (bound, verb) = if *is_exact { ("", "match") } else { ("up to ", "may match") };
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
            Self::WholeIdentifier => write!(
                out,
                "an identifier matches only whole; end it with `*` to match longer ones, or give \
                 its parts as separate words"
            ),
            Self::OnlyATag(word) => {
                let quote = if word.contains(' ') { "\"" } else { "" };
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
            Self::ListsHeld(0) => write!(out, "the archive holds no mail"),
            Self::ListsHeld(count) => write!(
                out,
                "only the archive's {count} {} searched (see blind-spots://coverage)",
                if *count == 1 { "list was" } else { "lists were" }
            ),
            Self::MatchesWithout { term, count, is_exact, needs_rt_all } => {
                let (bound, verb) = if *is_exact { ("", "would") } else { ("up to ", "may") };
                let window = if *needs_rt_all { " with `rt:all`" } else { "" };
                write!(out, "without `{term}`, {bound}{count} {verb} match{window}")
            }
            Self::ListFallsShort { list, path, held: [first, last] } => {
                if let Some(path) = path {
                    write!(out, "mail on {path} goes mostly to {list}, and ")?;
                }
                write!(out, "the archive has {list} only from {first} to {last}")
            }
            Self::Sentence(_) => write!(
                out,
                "a search needs every word as it is typed; lore_seen_before ranks mail by \
                 its likeness to a description"
            ),
            Self::CheckedTrees(trees) if trees.is_empty() => write!(
                out,
                "the archive has no git tree to check states against, so a patch that is open here \
                 may have been applied without a notice"
            ),
            Self::CheckedTrees(trees) => write!(
                out,
                "states were checked against the git trees {}; another tree may have an open patch",
                trees.iter().take(MAX_NAMES).map(with_its_gaps).collect::<Vec<_>>().join(", ")
            ),
            Self::OpenBugs(day, has_tree) => write!(
                out,
                "open means that no fix is known here as of {day}; one may have gone to a list that \
                 the archive lacks{}",
                if *has_tree { "" } else { ", and it has no git tree (`klmcp tree add`)" }
            ),
            Self::NoCveList => write!(
                out,
                "the archive cannot know all CVEs, as it lacks their list; `klmcp sync {CVE_LIST}` fetches it"
            ),
            Self::NoStableSource => write!(
                out,
                "the archive cannot know all that is in stable branches; `klmcp sync {STABLE_LIST}` \
                 fetches their list, and `klmcp tree add` a branch such as linux-6.6.y"
            ),
            Self::NoTreeOfBranch(branch) => write!(
                out,
                "without a git tree of linux-{branch}.y, only backports count as being in it, though \
                 it also has all that was in mainline by {branch}"
            ),
            Self::ReindexAdvised => {
                write!(out, "an older klmcp built this index; `klmcp reindex` may find more")
            }
        }
    }
}

/// The name of `tree`, and what it lacks: it proves nothing about the patches of those commits.
fn with_its_gaps(tree: &Tree) -> String {
    let start = tree.since.and_then(|time| Timestamp::from_second(time).ok());
    let older = start.map(|start| format!("the commits before {}", start.strftime("%F")));
    let gaps: Vec<String> = older.into_iter().chain(tree.lacks()).collect();
    if gaps.is_empty() {
        return tree.name.clone();
    }
    format!("{} (lacks {})", tree.name, gaps.join(" and "))
}

//! The caps on work that can cut an answer short, and the record of those that did.

use std::collections::BTreeMap;
use std::fmt;

use klmcp_metadata::CiteKey;

/// A cap on work that left an answer incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cap {
    /// Only the start of a mail was read.
    MailSize,
    /// More postings are linked than a series can have.
    Revisions,
    /// More mail has a title, a patch-id or a link than is compared.
    Candidates,
    /// More mail names a patch, a commit or a report than is read.
    Mentions,
    /// Two patches were too long to be compared line by line.
    Diff,
    /// An activity has more patches than its people are counted over.
    People,
    /// One of the others cut short an earlier call of the same count.
    EarlierCall,
}

impl fmt::Display for Cap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::MailSize => {
                "a mail is larger than a call reads, so only its start counts; `klmcp show` reads it all"
            }
            Self::Revisions => {
                "more postings are linked than a series can have, so revisions may be missing and a state wrong"
            }
            Self::Candidates => {
                "more mail has this title or patch-id than is compared, so revisions may be missing and a state wrong"
            }
            Self::Mentions => {
                "more mail names this than one call reads, so evidence may be missing and a state wrong"
            }
            Self::Diff => {
                "two patches differ too much to be aligned, so equal lines may show as changed"
            }
            Self::People => {
                "people are counted over the newest patch mails only; narrow `since` for the others"
            }
            Self::EarlierCall => "a cap cut short an earlier call of this count",
        })
    }
}

/// The caps that were met, each with one of the mails at which it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cuts(BTreeMap<Cap, Option<CiteKey>>);

impl Cuts {
    /// Whether no cap was met.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The caps.
    pub fn caps(&self) -> impl Iterator<Item = Cap> {
        self.0.keys().copied()
    }

    /// A sentence for each cap. None quotes mail.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(cap, key)| match key {
            Some(key) => format!("incomplete at {key}: {cap}"),
            None => format!("incomplete: {cap}"),
        })
    }

    /// The least key is kept, so that the order of threads changes no reply.
    pub(crate) fn add(&mut self, cap: Cap, key: Option<CiteKey>) {
        let known: &mut Option<CiteKey> = self.0.entry(cap).or_default();
        *known = known.iter().chain(&key).min().copied();
    }
}

impl fmt::Display for Cuts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.notes().collect::<Vec<_>>().join("; "))
    }
}

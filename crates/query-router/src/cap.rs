//! The caps on work that can truncate an answer, and the record of those that did.

use std::collections::BTreeMap;
use std::fmt;

use klmcp_metadata::CiteKey;

/// A cap on work that left an answer incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cap {
    /// Only the start of a mail was read.
    MailSize,
    /// A series has more revisions than are read.
    Revisions,
    /// More mails mention a patch, a commit or a report than the limit on mails read.
    Mentions,
    /// Two patches were too long to be compared line by line.
    Diff,
    /// An activity report has more patches than the limit for counting people.
    People,
    /// More patches rename the files than are read.
    Renames,
    /// Another cap truncated an earlier call of the same count.
    EarlierCall,
}

impl Cap {
    /// Whether this cap can make a search miss matches. Some caps limit only a tool's other work.
    pub(crate) fn can_hide_matches(self) -> bool {
        !matches!(self, Self::Diff | Self::People | Self::Renames)
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::MailSize => {
                "a mail is larger than a call reads, so only its start counts; `klmcp show` reads it all"
            }
            Self::Revisions => {
                "the series has more revisions than one call reads, so only the nearest are shown"
            }
            Self::Mentions => {
                "more mail names this than one call reads, so fixes or backports may be missing"
            }
            Self::Diff => {
                "two patches differ too much to be aligned, so equal lines may show as changed"
            }
            Self::People => {
                "people are counted over the newest patch mails only; narrow `since` for the others"
            }
            Self::Renames => {
                "only the newest patches that rename these files were read, so older names may be missing"
            }
            Self::EarlierCall => "a cap cut short an earlier call of this count",
        })
    }
}

/// The caps that were hit, each with one mail at which that happened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cuts(BTreeMap<Cap, Option<CiteKey>>);

impl Cuts {
    /// Whether no cap was hit.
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

    /// Records a cap. The smallest key is kept, so that thread scheduling cannot change a reply.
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

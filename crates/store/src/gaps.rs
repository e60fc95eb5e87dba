//! The parts of a git shard that could not be read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A clone without blobs lacks every mail, and the generation file must stay small.
const MAX_LISTED_GAPS: usize = 100;

/// The parts of a shard that the archive lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gaps {
    /// The first hundred gaps.
    pub listed: Vec<Gap>,
    /// How many more mails are lacking.
    pub unlisted: u64,
}

/// A git object that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// Its id, in hex.
    pub object: String,
    /// Why not.
    pub cause: GapCause,
}

/// Why a shard has a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GapCause {
    /// A mail's blob or tree is missing or damaged.
    Unreadable,
    /// A mail is over the size limit.
    TooLarge,
    /// A commit is missing, as in a shallow clone, and with it all history before it.
    History,
}

impl Gaps {
    /// Whether nothing is lacking.
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.unlisted == 0
    }

    /// Adds a gap, unless it is listed already.
    pub fn add(&mut self, gap: Gap) {
        if self.listed.contains(&gap) {
            return;
        }
        let is_full = self.listed.len() >= MAX_LISTED_GAPS;
        match gap.cause {
            // A count cannot stand for missing history, so one such gap is always listed.
            GapCause::History if is_full && self.lacks_history() => {}
            GapCause::Unreadable | GapCause::TooLarge if is_full => self.unlisted += 1,
            _ => self.listed.push(gap),
        }
    }

    /// How many single mails are lacking.
    pub fn mails(&self) -> u64 {
        self.listed.len() as u64 - self.count(GapCause::History) + self.unlisted
    }

    /// Whether a stretch of history is lacking, with an unknown number of mails.
    pub fn lacks_history(&self) -> bool {
        self.count(GapCause::History) > 0
    }

    /// Whether a complete clone would add anything. It would not add a mail that is too large.
    pub fn can_be_filled(&self) -> bool {
        self.has_unreadable() || self.lacks_history()
    }

    /// Whether single mails may be lacking because they could not be read.
    pub fn has_unreadable(&self) -> bool {
        self.unlisted > 0 || self.count(GapCause::Unreadable) > 0
    }

    fn count(&self, cause: GapCause) -> u64 {
        self.listed.iter().filter(|gap| gap.cause == cause).count() as u64
    }
}

/// Completes a sentence such as "netdev lacks ...".
impl fmt::Display for Gaps {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let too_large = self.count(GapCause::TooLarge);
        let mails = |count: u64, why: &str| match count {
            0 => None,
            1 => Some(format!("1 mail {why}")),
            _ => Some(format!("{count} mails {why}")),
        };
        let parts = [
            mails(self.mails() - too_large, "that could not be read"),
            mails(too_large, "over the size limit"),
            self.lacks_history().then(|| "part of its history".to_owned()),
        ];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" and "))
    }
}

//! What an archive holds: its lists, their dates, and how fresh it is.

use std::fmt;

use jiff::Timestamp;
use klmcp_metadata::{Direction, Index, Lookup};
use klmcp_store::Gaps;
use serde::{Serialize, Serializer};

use crate::{Budget, Error, Result, Snapshot};

/// What one generation holds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The generation's number.
    pub generation: u64,
    /// A cross-posted message counts once here, and once for each of its lists.
    pub messages: u64,
    /// The age of the newest mail. A reader never contacts lore, so this is its only
    /// measure of lag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag_seconds: Option<i64>,
    /// The lists that have any mail, in alphabetical order.
    pub lists: Vec<ListCoverage>,
    /// The shards that could not be read in full.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<ShardGaps>,
}

/// What an archive lacks of one shard. No search finds it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShardGaps {
    /// The shard's list.
    pub list: String,
    /// Its number.
    pub epoch: u32,
    /// How many individual mails are missing.
    pub mails: u64,
    /// Whether part of its history is missing, with an unknown number of mails.
    pub lacks_history: bool,
    /// The git objects in question.
    #[serde(flatten)]
    pub objects: Gaps,
}

impl fmt::Display for ShardGaps {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "epoch {} of {} lacks {}", self.epoch, self.list, self.objects)
    }
}

/// What an archive holds of one list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListCoverage {
    /// The list's name.
    pub name: String,
    /// Its distinct messages.
    pub messages: u64,
    /// The earliest date among them.
    #[serde(serialize_with = "rfc3339")]
    pub oldest: Timestamp,
    /// The latest date among them.
    #[serde(serialize_with = "rfc3339")]
    pub newest: Timestamp,
}

impl Snapshot {
    /// The lists and dates held. They are counted once for each snapshot.
    pub fn coverage(&self, budget: &Budget) -> Result<Coverage> {
        let lists: &[ListCoverage] = match self.lists.get() {
            Some(lists) => lists,
            None => {
                let lists: Vec<ListCoverage> = self.count_lists(budget)?;
                self.lists.get_or_init(|| lists)
            }
        };
        let age = |list: &ListCoverage| (self.now().as_second() - list.newest.as_second()).max(0);
        Ok(Coverage {
            generation: self.generation(),
            messages: self.metadata.live().len(),
            lag_seconds: lists.iter().map(age).min(),
            lists: lists.to_vec(),
            gaps: self.gaps(),
        })
    }

    /// The shards that could not be read in full.
    pub fn gaps(&self) -> Vec<ShardGaps> {
        let describe = |(list, epoch, gaps): (&str, u32, &Gaps)| ShardGaps {
            list: list.to_owned(),
            epoch,
            mails: gaps.mails(),
            lacks_history: gaps.lacks_history(),
            objects: gaps.clone(),
        };
        self.shards().gaps().map(describe).collect()
    }

    /// A warning for every answer, if any shard has a gap.
    pub fn gap_warning(&self) -> Option<String> {
        let mut gaps = self.shards().gaps();
        let (list, epoch, first) = gaps.next()?;
        let others = match gaps.count() {
            0 => String::new(),
            more => format!(", and there are gaps in {more} more"),
        };
        Some(format!("epoch {epoch} of {list} lacks {first}{others}; such mail is in no answer"))
    }

    fn count_lists(&self, budget: &Budget) -> Result<Vec<ListCoverage>> {
        let mut lists: Vec<ListCoverage> = Vec::new();
        for name in self.metadata.lists()? {
            if budget.is_spent() {
                return Err(Error::OutOfTime);
            }
            lists.extend(ListCoverage::of(&self.metadata, name)?);
        }
        Ok(lists)
    }
}

impl ListCoverage {
    /// The coverage of the list `name`; `None` if all its mail has been removed.
    pub(crate) fn of(index: &Index, name: String) -> Result<Option<Self>> {
        let docs = index.lookup(&Lookup::List(name.clone()))?;
        let first = |direction: Direction| -> Result<Option<Timestamp>> {
            let Some((_, doc)) = index.by_date(&docs, direction, None).next() else {
                return Ok(None);
            };
            Ok(Timestamp::from_second(index.row(doc)?.date.into()).ok())
        };
        let dates: Option<(Timestamp, Timestamp)> =
            first(Direction::Oldest)?.zip(first(Direction::Newest)?);
        Ok(dates.map(|(oldest, newest)| Self { name, messages: docs.len(), oldest, newest }))
    }
}

fn rfc3339<S: Serializer>(time: &Timestamp, out: S) -> std::result::Result<S::Ok, S::Error> {
    out.collect_str(time)
}

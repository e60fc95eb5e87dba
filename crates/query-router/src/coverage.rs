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
    /// The lists whose older shards have not been read at all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_epochs: Vec<MissingEpochs>,
}

/// The epochs that a list has before the last one that was read, and that the archive lacks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MissingEpochs {
    /// The list.
    pub list: String,
    /// Their numbers, in ascending order.
    pub epochs: Vec<u32>,
}

impl fmt::Display for MissingEpochs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.epochs.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
            [first, .., last] => format!("{first} to {last}"),
            _ => run[0].to_string(),
        });
        let plural = if self.epochs.len() == 1 { "" } else { "s" };
        write!(
            out,
            "{} lacks its older epoch{plural} {}",
            self.list,
            runs.collect::<Vec<_>>().join(", ")
        )
    }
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
            missing_epochs: self.missing_epochs(),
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

    /// The lists whose older shards have not been read, as while a first sync is under way.
    pub fn missing_epochs(&self) -> Vec<MissingEpochs> {
        let lists = self.shards().positions.iter().map(|(list, read)| {
            let last = read.keys().next_back().copied().unwrap_or(0);
            let epochs = (0..last).filter(|epoch| !read.contains_key(epoch)).collect();
            MissingEpochs { list: list.clone(), epochs }
        });
        lists.filter(|missing| !missing.epochs.is_empty()).collect()
    }

    /// A warning for every answer, if any list has a gap.
    pub fn gap_warning(&self) -> Option<String> {
        let (missing, gaps) = (self.missing_epochs(), self.shards().gaps().count());
        let first: String = match missing.first() {
            Some(missing) => missing.to_string(),
            None => self.gaps().first()?.to_string(),
        };
        let others = match missing.len() + gaps - 1 {
            0 => String::new(),
            more => format!(
                ", and {more} more of the lists' epochs {} gaps",
                if more == 1 { "has" } else { "have" }
            ),
        };
        let is_shallow =
            !missing.is_empty() || self.shards().gaps().any(|(.., gaps)| gaps.lacks_history());
        let remedy = if is_shallow {
            ". If older mail was left out on purpose, `klmcp sync --since all` fetches it"
        } else {
            ""
        };
        Some(format!("{first}{others}; such mail is in no answer{remedy}"))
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

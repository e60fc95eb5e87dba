//! What an archive holds: its lists, their dates, and how fresh it is.

use jiff::Timestamp;
use klmcp_metadata::{Direction, Index, Lookup};
use klmcp_query_router::{Budget, Error, Result, Snapshot};
use roaring::RoaringBitmap;
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub(crate) struct Coverage {
    pub(crate) generation: u64,
    /// A cross-posted message counts once here, and once for each of its lists.
    pub(crate) messages: u64,
    /// The age of the newest mail. The server never asks lore, so this is all it knows of its lag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lag_seconds: Option<i64>,
    pub(crate) lists: Vec<List>,
}

#[derive(Serialize)]
pub(crate) struct List {
    pub(crate) name: String,
    pub(crate) messages: u64,
    #[serde(serialize_with = "rfc3339")]
    pub(crate) oldest: Timestamp,
    #[serde(serialize_with = "rfc3339")]
    pub(crate) newest: Timestamp,
}

impl Coverage {
    pub(crate) fn of(snapshot: &Snapshot, budget: &Budget) -> Result<Self> {
        let index: &Index = snapshot.metadata();
        let mut lists: Vec<List> = Vec::new();
        for name in index.lists()? {
            if budget.is_spent() {
                return Err(Error::OutOfTime);
            }
            lists.extend(List::of(index, name)?);
        }
        let age = |list: &List| (snapshot.now().as_second() - list.newest.as_second()).max(0);
        Ok(Self {
            generation: snapshot.generation(),
            messages: index.live().len(),
            lag_seconds: lists.iter().map(age).min(),
            lists,
        })
    }
}

impl List {
    /// Nothing, if all its mail has been removed.
    fn of(index: &Index, name: String) -> Result<Option<Self>> {
        let docs: RoaringBitmap = index.lookup(&Lookup::List(name.clone()))?;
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

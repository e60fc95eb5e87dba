//! What a run tells its caller, while it works and afterwards.

use std::collections::BTreeMap;
use std::fmt;

use klmcp_store::{Gaps, Shards};

use crate::{Error, Loss, Source};

/// A progress event, for a progress bar.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// More work was found. Each source is measured when it is reached, so this is sent repeatedly.
    Found {
        /// The list, or the store.
        name: &'a str,
        /// How many more steps there are.
        steps: u64,
    },
    /// This many more steps are done.
    Done(u64),
    /// A sync is downloading a shard.
    Downloading {
        /// The shard, and which of how many it is.
        name: &'a str,
        /// How much of it has arrived.
        bytes: u64,
    },
}

/// What a run did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The copies of mail that were read.
    pub copies: u64,
    /// The distinct messages among them that the archive did not have.
    pub messages: u64,
    /// The copies that their lists have withdrawn.
    pub removals: u64,
    /// The copies that were not stored, as their mail has been taken down.
    pub redacted: u64,
    /// The mails that were not stored, as they were purged or edited after their source was made.
    pub outdated: u64,
    /// The Message-IDs of mail from files that was erased or left out on indirect evidence: the
    /// list's inbox has another version of it, or has purged a mail with the same times.
    pub overruled: Vec<String>,
    /// The git blob id of each copy that was erased from the archive's files.
    pub erased: Vec<[u8; 20]>,
    /// What the shards that were read still lack, by list and epoch.
    pub gaps: BTreeMap<(String, u32), Gaps>,
    /// For each kind of defect, the copies that have it. They are all stored and indexed.
    pub defects: BTreeMap<&'static str, u64>,
    /// The sources that could not be read to their end. The others were.
    pub problems: Vec<SourceProblem>,
    /// The damaged file that prevented a merge or an erasure. New mail was still added.
    pub damage: Option<Error>,
    /// What a reindex had to drop.
    pub losses: Vec<Loss>,
}

/// A source that could not be read to its end.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {error}")]
#[non_exhaustive]
pub struct SourceProblem {
    /// The source's path or list.
    pub name: String,
    /// What stopped it.
    pub error: Error,
}

impl Report {
    pub(crate) fn count_gaps(&mut self, shards: &Shards, sources: &[Source]) {
        for (list, epoch, gaps) in shards.gaps() {
            if sources.iter().any(|source| source.is_shard(list, epoch)) {
                self.gaps.insert((list.to_owned(), epoch), gaps.clone());
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} mails read, {} distinct messages added", self.copies, self.messages)?;
        if self.removals > 0 {
            write!(formatter, ", {} removals", self.removals)?;
        }
        if self.redacted > 0 {
            write!(formatter, ", {} kept out by takedowns", self.redacted)?;
        }
        if self.outdated > 0 {
            write!(formatter, ", {} left out as purged or edited since", self.outdated)?;
        }
        if !self.erased.is_empty() {
            write!(formatter, ", {} erased", self.erased.len())?;
        }
        for id in &self.overruled {
            let id = id.escape_default();
            write!(
                formatter,
                "\n  a file's <{id}> is left out, as its list seems to have edited or purged it"
            )?;
        }
        for ((list, epoch), gaps) in &self.gaps {
            write!(formatter, "\n  epoch {epoch} of {list} lacks {gaps}")?;
        }
        for loss in &self.losses {
            write!(formatter, "\n  {loss}")?;
        }
        if let Some(damage) = &self.damage {
            write!(formatter, "\n  segments were not merged or erased: {damage}")?;
        }
        for (defect, count) in &self.defects {
            write!(formatter, "\n  {count} indexed despite: {}", defect.replace('_', " "))?;
        }
        Ok(())
    }
}

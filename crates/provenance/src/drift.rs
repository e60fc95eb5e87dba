//! How an archive differs from its lock file, in words.

use std::collections::{BTreeMap, BTreeSet};

use klmcp_query_router::{Result, Snapshot, Tree};
use klmcp_store::{PerShard, ShardPosition};
use roaring::RoaringBitmap;

use crate::inventory::{Inventory, list_digest, members};

type Members = BTreeMap<String, RoaringBitmap>;

impl Inventory {
    /// Every way in which `snapshot` differs from this inventory, as one phrase each.
    pub fn drift(&self, snapshot: &Snapshot) -> Result<Vec<String>> {
        let lists = members(snapshot)?;
        Ok([self.outline(snapshot, &lists), self.content(snapshot, &lists)?].concat())
    }

    /// A cheaper subset of [`drift`](Self::drift), which is empty only if there is no drift. It
    /// skips reading the messages' keys if a count or a head already differs, as one does after
    /// nearly every commit.
    pub fn some_drift(&self, snapshot: &Snapshot) -> Result<Vec<String>> {
        let lists = members(snapshot)?;
        let found = self.outline(snapshot, &lists);
        if found.is_empty() { self.content(snapshot, &lists) } else { Ok(found) }
    }

    fn outline(&self, snapshot: &Snapshot, lists: &Members) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        for (what, now, then) in [
            ("the number of messages", snapshot.metadata().live().len(), self.messages),
            (
                "the format version",
                snapshot.generation_file().format().into(),
                self.format_version.into(),
            ),
            (
                "the extraction version",
                snapshot.generation_file().extraction_version.into(),
                self.extraction_version.into(),
            ),
        ] {
            found.extend((now != then).then(|| format!("{what} is {now}, not {then}")));
        }
        let size = |name: &String, count: u64| (name.clone(), counted(count, "message"));
        found.extend(compare(
            "list",
            lists.iter().map(|(name, docs)| size(name, docs.len())).collect(),
            self.lists.iter().map(|(name, list)| size(name, list.messages)).collect(),
        ));
        found.extend(compare("shard", heads(&snapshot.shards().positions), heads(&self.shards)));
        found.extend(compare("tree", trees(&snapshot.trees()), trees(&self.trees)));
        found
    }

    fn content(&self, snapshot: &Snapshot, lists: &Members) -> Result<Vec<String>> {
        let mut found: Vec<String> = Vec::new();
        for (name, docs) in lists {
            if let Some(then) = self.lists.get(name).filter(|then| then.messages == docs.len())
                && then.digest != list_digest(snapshot, docs)?
            {
                found.push(format!("list {name} has as many messages, but not the same ones"));
            }
        }
        Ok(found)
    }
}

/// Describes each difference between `now` and `then`, which map names to summaries.
fn compare(
    kind: &str,
    now: BTreeMap<String, String>,
    then: BTreeMap<String, String>,
) -> Vec<String> {
    let describe = |name: &String| match (now.get(name), then.get(name)) {
        (Some(now), Some(then)) => {
            (now != then).then(|| format!("{kind} {name} has {now}, not {then}"))
        }
        (Some(now), None) => Some(format!("{kind} {name} is new, with {now}")),
        (None, then) => Some(format!("{kind} {name} is gone, and had {}", then?)),
    };
    now.keys()
        .chain(then.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(describe)
        .collect()
}

fn heads(shards: &PerShard<ShardPosition>) -> BTreeMap<String, String> {
    let each =
        shards.iter().flat_map(|(list, epochs)| epochs.iter().map(move |epoch| (list, epoch)));
    each.map(|(list, (epoch, at))| {
        (format!("{list}/{epoch}"), history(at.count.into(), &at.commit))
    })
    .collect()
}

fn trees(trees: &[Tree]) -> BTreeMap<String, String> {
    trees.iter().map(|tree| (tree.name.clone(), history(tree.count, &tree.head))).collect()
}

fn history(commits: u64, head: &str) -> String {
    format!("{} up to {head}", counted(commits, "commit"))
}

fn counted(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

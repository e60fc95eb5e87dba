//! How an archive differs from its lock file, in words.

use std::collections::{BTreeMap, BTreeSet};

use klmcp_datadir::ShardPosition;
use roaring::RoaringBitmap;

use super::{Inventory, list_digest, members};
use crate::{Result, Snapshot, Tree};

type Members = BTreeMap<String, RoaringBitmap>;

impl Inventory {
    /// Every way in which `snapshot` differs, a phrase each.
    pub fn drift(&self, snapshot: &Snapshot) -> Result<Vec<String>> {
        let lists: Members = members(snapshot)?;
        Ok([self.outline(snapshot, &lists), self.content(snapshot, &lists)?].concat())
    }

    /// Some of [`drift`](Self::drift), and none only if that has none. It reads no message's key
    /// if a count or a head already differs, as one does after nearly every commit.
    pub fn some_drift(&self, snapshot: &Snapshot) -> Result<Vec<String>> {
        let lists: Members = members(snapshot)?;
        let found: Vec<String> = self.outline(snapshot, &lists);
        if found.is_empty() { self.content(snapshot, &lists) } else { Ok(found) }
    }

    fn outline(&self, snapshot: &Snapshot, lists: &Members) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        for (what, now, then) in [
            ("the number of messages", snapshot.metadata.live().len(), self.messages),
            ("the format version", snapshot.generation.format().into(), self.format_version.into()),
            (
                "the extraction version",
                snapshot.generation.extraction_version.into(),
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
        found.extend(compare("shard", heads(&snapshot.generation.shards), heads(&self.shards)));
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

/// Both sides say by name what each thing has.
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

fn heads(shards: &BTreeMap<String, BTreeMap<u32, ShardPosition>>) -> BTreeMap<String, String> {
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

//! The refs of a shard, here or upstream.

use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use sha1::{Digest, Sha1};

/// Where each ref of a repository points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refs(BTreeMap<String, String>);

impl Refs {
    /// Parses lines of an object id and a name, as `git ls-remote --refs` prints them.
    pub(crate) fn parse(listing: &str) -> Self {
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Self(pairs.map(|(object, name)| (name.to_owned(), object.to_owned())).collect())
    }

    /// The fingerprint as a manifest has it: the SHA-1 of what `git show-ref` prints.
    pub fn fingerprint(&self) -> String {
        let mut hash = Sha1::new();
        for (name, object) in &self.0 {
            hash.update(format!("{object} {name}\n"));
        }
        HEXLOWER.encode(&hash.finalize())
    }

    /// The tip of `master`, the branch that public-inbox writes mail to.
    pub fn master(&self) -> Option<&str> {
        self.0.get("refs/heads/master").map(String::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The object id of each ref, one per line.
    pub(crate) fn tips(&self) -> String {
        self.0.values().flat_map(|object| [object, "\n"]).collect()
    }
}

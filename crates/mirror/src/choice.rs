//! Which of upstream's lists are followed.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::{Error, Manifest, Result, Shard};

/// A list's name, or a glob such as `linux-*`.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

/// The names and globs to follow. Globs are kept unexpanded, so they match lists added later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The names and globs that the operator asked for.
    pub follow: BTreeSet<String>,
    /// Exceptions to the globs. A list that is followed by name is followed regardless.
    pub except: BTreeSet<String>,
}

impl Pattern {
    /// Whether it names `list`.
    pub fn matches(&self, list: &str) -> bool {
        self.0.is_match(list)
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let glob = Glob::new(text).map_err(|_| Error::BadPattern(quoted(text)))?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl Choice {
    /// Follows a name or a glob, which must match a list in `manifest`. If it is already followed,
    /// a mismatch is only one of the [`faults`](Self::faults), and blocks no other list.
    pub fn follow(&mut self, name: &str, manifest: &Manifest) -> Result<()> {
        let name = manifest.list_named(name);
        let pattern: Pattern = name.parse()?;
        let lists: BTreeMap<String, usize> = manifest.lists();
        if !self.follow.contains(name) && !lists.keys().any(|list| pattern.matches(list)) {
            return Err(if manifest.has_repository(name) {
                Error::NotV2(quoted(name))
            } else {
                Error::UnknownList { name: quoted(name), similar: similar(name, lists) }
            });
        }
        self.except.remove(name);
        self.follow.insert(name.to_owned());
        Ok(())
    }

    /// Stops following what a name or a glob matches, even where a wider glob remains.
    pub fn forget(&mut self, name: &str, manifest: &Manifest) -> Result<()> {
        let name = manifest.list_named(name);
        let pattern: Pattern = name.parse()?;
        let is_named = |followed: &String| followed == name || pattern.matches(followed);
        let dropped = self.follow.extract_if(.., is_named).count();
        if self.shards(manifest)?.iter().any(|shard| pattern.matches(shard.id.list())) {
            self.except.insert(name.to_owned());
        } else if dropped == 0 && !self.except.contains(name) {
            return Err(Error::NotFollowed(quoted(name)));
        }
        if self.follow.is_empty() {
            self.except.clear();
        }
        Ok(())
    }

    /// Whether `list` is followed.
    pub fn includes(&self, list: &str) -> Result<bool> {
        Ok(self.test()?(list))
    }

    /// The shards of the lists that are followed.
    pub fn shards(&self, manifest: &Manifest) -> Result<Vec<Shard>> {
        let is_followed = self.test()?;
        Ok(manifest.shards().into_iter().filter(|shard| is_followed(shard.id.list())).collect())
    }

    fn test(&self) -> Result<impl Fn(&str) -> bool> {
        let (follow, except) = (patterns(&self.follow)?, patterns(&self.except)?);
        Ok(move |list: &str| {
            let is_in = |patterns: &[Pattern]| patterns.iter().any(|one| one.matches(list));
            self.follow.contains(list) || (is_in(&follow) && !is_in(&except))
        })
    }

    /// An [`Error::Withdrawn`] for each name or glob that no longer matches any list.
    pub fn faults(&self, manifest: &Manifest) -> Result<Vec<Error>> {
        let lists: BTreeMap<String, usize> = manifest.lists();
        let named = self.follow.iter().zip(patterns(&self.follow)?);
        Ok(named
            .filter(|(_, pattern)| !lists.keys().any(|list| pattern.matches(list)))
            .map(|(name, _)| Error::Withdrawn(quoted(name)))
            .collect())
    }
}

fn patterns(names: &BTreeSet<String>) -> Result<Vec<Pattern>> {
    names.iter().map(|name| name.parse()).collect()
}

/// The closest list name that is at most two edits away, or where one name contains the other, as
/// with `cifs` and `linux-cifs`.
fn similar(name: &str, lists: BTreeMap<String, usize>) -> Option<String> {
    let name = name.to_lowercase();
    let scored = lists.into_keys().map(|list| (strsim::damerau_levenshtein(&name, &list), list));
    scored
        .filter(|(slips, list)| *slips <= 2 || list.contains(&name) || name.contains(list))
        .min()
        .map(|(_, list)| list)
}

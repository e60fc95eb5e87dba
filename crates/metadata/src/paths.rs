//! Finding mail by the paths that it touches, and by the names of its attachments.

use globset::{GlobBuilder, GlobSet};
use roaring::RoaringBitmap;

use crate::lookup::Stop;
use crate::term::{Field, KeyList, parts};
use crate::words::Sequence;
use crate::{Error, Index, Result};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// The maximum number of suffixes indexed per path. Kernel paths have a dozen components at most.
const MAX_COMPONENTS: usize = 64;
/// The maximum number of `{` in a glob, because `globset` recurses into each.
const MAX_BRACES: usize = 32;

/// Indexes every suffix of `path` that starts at a component, so that matching whole components is
/// a prefix search. The full path is also indexed with a leading `/`.
pub(crate) fn push_keys(path: &str, keys: &mut KeyList) {
    let rooted = format!("/{}", path.trim_start_matches('/').to_lowercase());
    keys.push(Field::Path, &[&rooted]);
    for (slash, _) in rooted.rmatch_indices('/').take(MAX_COMPONENTS) {
        // In `a//b`, the suffix `/b` would look like a path from the root.
        if rooted[slash + 1..].starts_with('/') {
            continue;
        }

        keys.push(Field::Path, &[&rooted[slash + 1..]]);
    }
}

/// Compiles a glob as a one-element set: `Glob::compile_matcher` panics where this
/// returns an error.
fn glob(pattern: &str) -> Result<GlobSet> {
    if pattern.matches('{').count() > MAX_BRACES {
        return Err(Error::Glob(format!("the glob has more than {MAX_BRACES} `{{`")));
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.and_then(|glob| GlobSet::new([glob]))
        .map_err(|cause| Error::Glob(cause.kind().to_string()))
}

impl Index {
    pub(crate) fn paths(&self, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let typed = typed.to_lowercase();
        let typed = typed.trim_start_matches("./");
        let mut docs = self.paths_as_written(typed, stop)?;
        // A path copied from a diff header still has git's prefix.
        if let Some(rest) = typed.strip_prefix(['a', 'b']).filter(|rest| rest.starts_with('/')) {
            docs |= self.paths_as_written(rest, stop)?;
        }
        Ok(docs)
    }

    fn paths_as_written(&self, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let stem = typed.trim_end_matches('/');
        let may_be_a_file = stem.len() == typed.len();
        let Some(wildcard) = stem.find(WILDCARDS) else {
            let below = Field::Path.key(&[&format!("{stem}/")]);
            let mut docs = self.with_prefix_until(&below, stop, |_| true)?;
            if may_be_a_file {
                docs |= self.with_key(&Field::Path.key(&[stem]))?;
            }
            return Ok(docs);
        };
        let glob: GlobSet = glob(stem)?;
        self.with_prefix_until(&Field::Path.key(&[&stem[..wildcard]]), stop, |key| {
            let path: &str = parts(key).next().unwrap_or_default();
            let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
            (may_be_a_file && glob.is_match(path)) || folders.any(|folder| glob.is_match(folder))
        })
    }

    pub(crate) fn attachments(&self, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let glob: GlobSet = glob(&typed.to_lowercase())?;
        let words = (!typed.trim_end_matches('*').contains(WILDCARDS)
            && typed.contains(char::is_alphanumeric))
        .then(|| Sequence::new(typed));
        self.with_prefix_until(&Field::Attachment.key(&[]), stop, |key| {
            let name: &str = parts(key).next().unwrap_or_default();
            glob.is_match(name) || words.as_ref().is_some_and(|words| words.is_in(name))
        })
    }
}

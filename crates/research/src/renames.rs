//! Follows files through the renames that patches have posted.

use std::collections::BTreeSet;

use klmcp_metadata::{Direction, Lookup};
use klmcp_query_router::{Cap, Result};
use roaring::RoaringBitmap;

use crate::{Research, paths};

/// Of the patches that touch one of the files and rename any file, so many of the newest are read.
const MAX_PATCHES: usize = 1000;
/// A file is followed through so many renames.
const MAX_STEPS: usize = 4;

impl Research<'_> {
    /// The other paths that the files which match any of `typed` have had, earlier or later. Each of
    /// `typed` is a path, a folder or a glob.
    pub fn other_names(&self, typed: &[String]) -> Result<BTreeSet<String>> {
        let mut unread = self.graph()?.renames()? & self.index().live();
        let (mut found, mut renames) = (BTreeSet::<String>::new(), Vec::<[String; 2]>::new());
        let matchers: Vec<_> = self.budget.each(typed).map(|path| paths::matcher(path)).collect();
        let mut frontier: Vec<String> = typed.to_vec();
        for _ in 0..MAX_STEPS {
            let docs = self.touching(&frontier)? & &unread;
            unread -= &docs;
            if docs.len() > MAX_PATCHES as u64 {
                self.budget.cut(Cap::Renames, None);
            }
            for message in self.messages(&self.first(MAX_PATCHES, Direction::Newest, &docs))? {
                let files = self.budget.each_cheap(message.mail.files());
                let pairs = files.filter_map(|file| file.renamed(&message.mail.text));
                renames.extend(pairs.map(|(old, new)| [old.to_owned(), new.to_owned()]));
            }
            let is_typed = |path: &String| matchers.iter().any(|matcher| matcher.is_match(path));
            let is_known = |path: &String| found.contains(path) || is_typed(path);
            let news = self.budget.each_cheap(&renames).filter_map(|[old, new]| {
                match (is_known(old), is_known(new)) {
                    (true, false) => Some(new.clone()),
                    (false, true) => Some(old.clone()),
                    _ => None,
                }
            });
            let news: BTreeSet<String> = news.collect();
            frontier = news.iter().map(|path| format!("/{path}")).collect();
            found.extend(news);
        }
        self.budget.check_time().map(|()| found)
    }

    /// The mail that touches any of `paths`. One that is a malformed glob matches nothing.
    pub fn touching(&self, paths: &[String]) -> Result<RoaringBitmap> {
        let mut docs = RoaringBitmap::new();
        let stop = || self.budget.is_out_of_time();
        for path in self.budget.each(paths) {
            match self.index().lookup_until(&Lookup::Path(path.clone()), &stop) {
                Err(klmcp_metadata::Error::Glob(_)) => {}
                found => docs |= found?.unwrap_or_default(),
            }
        }
        self.budget.check_time().map(|()| docs)
    }
}

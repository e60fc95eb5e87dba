//! Groups a set of messages by a field, using only the dictionary.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use crate::lookup::{Stop, scan_until};
use crate::segment::Segment;
use crate::term::{Field, parts};
use crate::{Index, Result, Role};

/// A field whose terms name groups. One message can be in several, or in none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Facet {
    /// The lists that have it.
    List,
    /// The people that it names in this role: by address, or by name if they have none.
    Person(Role),
    /// The paths that it touches, in lower case. A cover has those of its patches.
    File,
    /// The folders that hold those paths, each with a `/` at its end; the top is `/`.
    Directory,
    /// Its subject tags, in lower case.
    Tag,
    /// Its [kinds](crate::Kind).
    Kind,
}

impl Facet {
    fn prefix(&self) -> Vec<u8> {
        match self {
            Self::List => Field::List.key(&[]),
            Self::Person(role) => Field::Person.key(&[role.name(), ""]),
            Self::File | Self::Directory => Field::Path.key(&["/"]),
            Self::Tag => Field::Tag.key(&[]),
            Self::Kind => Field::Kind.key(&[]),
        }
    }

    fn group<'a>(&self, key: &'a [u8]) -> &'a str {
        let first: &str = parts(key).next().unwrap_or_default();
        match self {
            Self::Person(_) => parts(key).skip(1).find(|part| !part.is_empty()).unwrap_or_default(),
            Self::File => first.get(1..).unwrap_or_default(),
            Self::Directory => match first.rfind('/') {
                Some(0) | None => "/",
                Some(end) => &first[1..=end],
            },
            Self::List | Self::Tag | Self::Kind => first,
        }
    }
}

impl Index {
    /// Maps each group to its members among `docs`. It takes one pass over the facet's postings in
    /// the segments that have rows or overlays for `docs`.
    pub fn groups(
        &self,
        facet: &Facet,
        docs: &RoaringBitmap,
    ) -> Result<BTreeMap<String, RoaringBitmap>> {
        let mut groups: BTreeMap<String, RoaringBitmap> = BTreeMap::new();
        self.visit_groups(facet, docs, &|| false, |name, ids| {
            groups.entry(name.to_owned()).or_default().extend(ids);
        })?;
        Ok(groups)
    }

    /// Streams the [groups](Self::groups): calls `visit` with a name and some of its ids, possibly
    /// several times per group, until `stop` returns true.
    pub fn visit_groups(
        &self,
        facet: &Facet,
        docs: &RoaringBitmap,
        stop: Stop<'_>,
        mut visit: impl FnMut(&str, &[u32]),
    ) -> Result<()> {
        // Every posting is tested, and a plain bitset is much faster to probe than a roaring one.
        let mut bits: Vec<u64> = vec![0; docs.max().map_or(0, |last| last as usize / 64 + 1)];
        docs.iter().for_each(|id| bits[id as usize / 64] |= 1 << (id % 64));
        let is_wanted =
            |id: u32| bits.get(id as usize / 64).is_some_and(|word| word >> (id % 64) & 1 == 1);
        let is_concerned = |segment: &&Arc<Segment>| {
            docs.range(segment.ids.clone()).next().is_some()
                || segment.overlaid.iter().any(|&id| is_wanted(id))
        };

        let mut ids: Vec<u32> = Vec::new();
        for segment in self.segments.iter().filter(is_concerned) {
            scan_until(&segment.terms, &facet.prefix(), stop, |key, postings| {
                postings.for_each(|id| ids.extend(is_wanted(id).then_some(id)))?;
                if !ids.is_empty() {
                    visit(facet.group(key), &ids);
                    ids.clear();
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A message whose own diff touches `path`, a group of [`Facet::File`] or [`Facet::Directory`].
    /// Groups are in lower case, and the diff has the original spelling.
    pub fn first_to_touch(&self, path: &str) -> Result<Option<DocId>> {
        let prefix = Field::Path.key(&[&format!("/{path}")]);
        let has_diff = |&doc: &DocId| {
            self.live().contains(doc.0) && self.row(doc).is_ok_and(|row| !row.is_cover)
        };
        let first: Cell<Option<DocId>> = Cell::new(None);
        for segment in &self.segments {
            scan_until(&segment.terms, &prefix, &|| first.get().is_some(), |key, postings| {
                if first.get().is_none() && (path.ends_with('/') || key == prefix) {
                    first.set(postings.to_bitmap()?.iter().map(DocId).find(has_diff));
                }
                Ok(())
            })?;
        }
        Ok(first.get())
    }
}

//! A sorted dictionary from byte strings to sets of ids: an fst over posting lists.

use fst::raw::{IndexedValue, OpBuilder};
use fst::{MapBuilder, Streamer};

use crate::{Error, FileReader, FileWriter, Keys, Paged, Postings, Result, postings};

/// Writes a dictionary as two sections of a file.
pub struct TermsWriter<'a> {
    file: &'a mut FileWriter,
    keys: MapBuilder<Vec<u8>>,
    list: Vec<u8>,
}

impl<'a> TermsWriter<'a> {
    /// Starts a dictionary in `file`.
    pub fn new(file: &'a mut FileWriter) -> Self {
        Self { file, keys: MapBuilder::memory(), list: Vec::new() }
    }

    /// Adds a term. Keys must ascend from call to call, and `ids` must ascend; it may be empty.
    pub fn insert(&mut self, key: &[u8], ids: &[u32]) -> Result<()> {
        if !ids.is_sorted_by(|before, after| before < after) {
            return Err(Error::corrupt(self.file.path(), "a term's ids do not ascend"));
        }
        let value = postings::write(ids, &mut self.list, self.file)?;
        self.keys.insert(key, value).map_err(|cause| Error::corrupt(self.file.path(), cause))
    }

    /// Merges the terms of `inputs`. `renumber` maps an input's index and one of its ids to the new
    /// id, or `None` to drop it. `is_kept` is called for each term, in order, with its new ids.
    pub fn merge(
        &mut self,
        inputs: &[&Terms],
        renumber: impl Fn(usize, u32) -> Option<u32>,
        mut is_kept: impl FnMut(&[u8], &[u32]) -> bool,
    ) -> Result<()> {
        // Verify each input first: a failure inside the union could not name the damaged file.
        let keys = inputs.iter().map(|one| one.keys.whole());
        let mut union = keys.collect::<Result<OpBuilder<'_>>>()?.union();
        let (mut holders, mut ids): (Vec<IndexedValue>, Vec<u32>) = (Vec::new(), Vec::new());
        while let Some((key, found)) = union.next() {
            found.clone_into(&mut holders);
            holders.sort_unstable();
            ids.clear();
            for &IndexedValue { index, value } in &holders {
                let postings = Postings { lists: &inputs[index].lists, value };
                postings.for_each(|id| ids.extend(renumber(index, id)))?;
            }
            ids.sort();
            ids.dedup();
            if is_kept(key, &ids) {
                self.insert(key, &ids)?;
            }
        }
        Ok(())
    }

    /// Ends the dictionary, which [`Terms::open`] finds by `name`.
    pub fn finish(self, name: &str) -> Result<()> {
        self.file.end_section(&format!("{name}.postings"))?;
        let keys =
            self.keys.into_inner().map_err(|cause| Error::corrupt(self.file.path(), cause))?;
        self.file.section(&format!("{name}.fst"), &keys)
    }
}

/// A dictionary in a mapped file.
#[derive(Clone)]
pub struct Terms {
    keys: Keys,
    lists: Paged<u8>,
}

impl Terms {
    /// Opens the dictionary that was written under `name`.
    pub fn open(file: &FileReader, name: &str) -> Result<Self> {
        let keys = file.paged(&format!("{name}.fst"))?;
        let all = 0..keys.len();
        Ok(Self { keys: Keys::open(keys, all)?, lists: file.paged(&format!("{name}.postings"))? })
    }

    /// The ids of a term.
    pub fn get(&self, key: &[u8]) -> Result<Option<Postings<'_>>> {
        Ok(self.keys.get(key)?.map(|value| Postings { lists: &self.lists, value }))
    }

    /// Visits, in order, every term that starts with `prefix`.
    pub fn scan<'a>(
        &'a self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], Postings<'a>) -> Result<()>,
    ) -> Result<()> {
        self.keys.scan(prefix, |key, value| visit(key, Postings { lists: &self.lists, value }))
    }
}

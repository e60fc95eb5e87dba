//! Merges consecutive segments into one, and folds in their overlays.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use klmcp_datadir::{DocId, FileWriter, Terms, TermsWriter};
use klmcp_mail::Mail;
use roaring::RoaringBitmap;

use crate::columns::Columns;
use crate::layout::{FORMAT, Header};
use crate::segment::Segment;
use crate::term::{Field, KeyList};
use crate::{Index, Kind, Result, Row, Term, paths};

impl Index {
    /// The ids of each segment, those with a tombstone included.
    pub fn segment_ids(&self) -> Vec<Range<u32>> {
        self.segments.iter().map(|segment| segment.ids.clone()).collect()
    }

    /// Whether the segment at this index still holds any data of a removed message.
    pub fn holds_removed(&self, segment: usize) -> bool {
        let Some(segment) = self.segments.get(segment) else { return false };
        let mut removed = RoaringBitmap::new();
        removed.insert_range(segment.ids.clone());
        removed -= self.live();
        removed.iter().any(|id| segment.row(id).ok() != Some(Row::ERASED))
            || segment.overlaid.iter().any(|&id| !self.live().contains(id))
    }

    /// The indexes of the segments that still hold data of the removed `mail`: its own terms, or
    /// the paths that it added to a cover letter.
    pub fn segments_with_traces(&self, mail: &Mail) -> Result<Vec<usize>> {
        let mut own = KeyList::default();
        own.push_term(Term::message_id(&mail.message_id));
        let mut of_cover = KeyList::default();
        of_cover.push(Field::Kind, &[Kind::Cover.name()]);
        let mut paths = mail.files().flat_map(|file| file.paths()).peekable();
        let has_paths = paths.peek().is_some();
        paths.for_each(|path| paths::push_keys(path, &mut of_cover));

        let mut numbers = Vec::new();
        for (number, segment) in self.segments.iter().enumerate() {
            if self.has_removed_with(segment, &own)?
                || (has_paths && self.has_removed_with(segment, &of_cover)?)
            {
                numbers.push(number);
            }
        }
        Ok(numbers)
    }

    /// Whether a message with a tombstone has all of `keys` in `segment`.
    fn has_removed_with(&self, segment: &Segment, keys: &KeyList) -> Result<bool> {
        let mut holders: Option<RoaringBitmap> = None;
        for key in keys.iter() {
            let Some(postings) = segment.terms.get(key)? else { return Ok(false) };
            let docs = postings.to_bitmap()?;
            let left = match holders {
                Some(earlier) => docs & earlier,
                None => docs - self.live(),
            };
            if left.is_empty() {
                return Ok(false);
            }
            holders = Some(left);
        }
        Ok(true)
    }

    /// Writes one index file that replaces the segments in this range. A removed message
    /// keeps only its id.
    pub fn merge(&self, segments: Range<usize>, path: &Path) -> Result<()> {
        let segments: &[Arc<Segment>] = self.segments.get(segments).unwrap_or_default();
        let mut file = FileWriter::create(path, FORMAT)?;
        self.merged_columns(segments)?.write(&mut file)?;

        // `PersonWord` keys have no postings. Keep one only if its person's `Person` key was kept.
        let mut people: HashSet<Vec<u8>> = HashSet::default();
        let is_kept = |key: &[u8], ids: &[u32]| match key.first() {
            Some(&field) if field == Field::PersonWord as u8 => people.contains(whom(key)),
            Some(&field) if field == Field::Person as u8 && !ids.is_empty() => {
                people.insert(whom(key).to_vec());
                true
            }
            _ => !ids.is_empty(),
        };
        let inputs: Vec<&Terms> = segments.iter().map(|segment| &segment.terms).collect();
        let mut terms = TermsWriter::new(&mut file);
        terms.merge(&inputs, |_, id| self.live().contains(id).then_some(id), is_kept)?;
        terms.finish("terms")?;
        Ok(file.finish()?)
    }

    fn merged_columns(&self, segments: &[Arc<Segment>]) -> Result<Columns> {
        let first_id: u32 = segments.first().map_or(0, |first| first.ids.start);
        let next_thread: u32 = segments.last().map_or(0, |last| last.next_thread);
        let mut merged = Columns { header: Header { first_id, next_thread }, ..Columns::default() };
        let is_live = |id: u32| self.live().contains(id);
        for segment in segments {
            for id in segment.ids.clone() {
                merged.rows.push(if is_live(id) { self.row(DocId(id))? } else { Row::ERASED });
                merged.tombstones.extend((!is_live(id)).then_some(id));
            }
            merged.tombstones.extend(segment.tombstones.iter());
            merged.copies.extend(segment.copies.all()?.iter().filter(|&&[id, _]| is_live(id)));
            let is_still_overlay = |id: &u32| *id < first_id && is_live(*id);
            merged.overlaid.extend(segment.overlaid.iter().copied().filter(is_still_overlay));
            for id in segment.amendments.ids.iter().filter(is_still_overlay) {
                merged.amended.insert(id, self.row(DocId(id))?);
            }
        }
        Ok(merged)
    }
}

/// The address and name in a `Person` or `PersonWord` key: everything after the first part.
fn whom(key: &[u8]) -> &[u8] {
    memchr::memchr(0, key).map_or(&[], |end| &key[end..])
}

//! Parses unified diffs, including those that mail clients have damaged.

mod file;
mod hunk;
mod path;
mod salvage;

use std::ops::Range;

pub use file::FileDiff;
pub use hunk::Hunk;

use crate::Person;
use crate::text::Lines;

/// One patch of a mail: the diffs of one MIME part, or of one pasted `git format-patch` mail.
///
/// All ranges are offsets into [`Mail::text`](crate::Mail::text).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patch {
    /// From the first file header to the end of the last hunk.
    pub span: Range<usize>,
    /// The commit message: from after any in-body headers up to `---` or the diff.
    pub message: Range<usize>,
    /// The in-body `From:`.
    pub author: Option<Person>,
    /// The in-body `Subject:`, decoded and with its tags.
    pub title: Option<String>,
    /// The files, in order; never empty.
    pub files: Vec<FileDiff>,
}

/// The size of a mail's diffs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiffStats {
    /// Distinct files.
    pub files: u32,
    /// Added lines.
    pub insertions: u32,
    /// Removed lines.
    pub deletions: u32,
}

/// Finds the unquoted diffs in one part.
pub(crate) fn scan(text: &str, part: Range<usize>) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut lines = Lines::new(text, part);
    // Whether a hunk found now belongs to the last file. Not so after a quote or a signature.
    let mut is_file_open = false;
    while let Some(&first) = lines.rest().as_bytes().first() {
        let start = lines.offset();
        if matches!(first, b'd' | b'I' | b'i' | b'-' | b'+')
            && let Some(file) = FileDiff::read_header(&mut lines)
        {
            files.push(file);
            is_file_open = true;
            continue;
        }
        let is_adjacent = files.last().is_some_and(|file| file.span.end == start);
        if first == b'@'
            && let Some(counted) = Hunk::read(&mut lines, is_adjacent)
        {
            if !is_file_open {
                files.push(FileDiff::at(start));
                is_file_open = true;
            }
            if let Some(file) = files.last_mut() {
                file.push(counted);
            }
            continue;
        }
        is_file_open &= first != b'>' && !lines.rest().starts_with("-- \n");
        lines.next();
    }
    files
}

//! `git show --full-index | git patch-id --stable`, without the text in between.
//!
//! The id is the sum of one digest for each file, over its lines of the diff without white space.
//! Hunk headers and `index` lines are no part of it.

use std::ops::Range;

use gix::bstr::{BString, ByteSlice};
use gix::{ObjectId, Repository};
use gix_imara_diff::{Algorithm, Diff, InternedInput, Token};
use klmcp_mail::{CodeLine, Sketch};
use sha1::{Digest, Sha1};

use super::changes::{Change, File, is_binary};
use crate::Result;

const CONTEXT_LINES: u32 = 3;

/// The patch-id of `changes`, or `None` if there are none, and the sketch of their changed lines.
pub(super) fn of(
    repository: &Repository,
    changes: &[Change],
) -> Result<(Option<[u8; 20]>, Sketch)> {
    let mut sum = Sum::default();
    let mut last = Body::None;
    for change in changes {
        // Two quirks of git's reader: a file without hunks shares its digest with the next one, and
        // the first line after a binary file is lost.
        if last == Body::Hunks {
            sum.close_file();
        }
        sum.add_header(change, last != Body::Binary);
        last = sum.add_body(repository, change)?;
    }
    sum.close_file();
    Ok(((!changes.is_empty()).then_some(sum.total), sum.changed.into_iter().collect()))
}

/// What follows the header of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    None,
    Hunks,
    Binary,
}

#[derive(Default)]
struct Sum {
    total: [u8; 20],
    file: Sha1,
    line: Vec<u8>,
    /// The hash of each changed line.
    changed: Vec<u32>,
}

impl Sum {
    fn add(&mut self, pieces: &[&[u8]]) {
        self.line.clear();
        for piece in pieces {
            self.line.extend(piece.iter().filter(|byte| !b" \t\r\n".contains(byte)));
        }
        self.file.update(&self.line);
    }

    fn close_file(&mut self) {
        let mut carry = false;
        for (total, byte) in self.total.iter_mut().zip(self.file.finalize_reset()) {
            (*total, carry) = total.carrying_add(byte, carry);
        }
    }

    fn add_header(&mut self, Change { old, new, similarity }: &Change, has_first_line: bool) {
        let (Some(from), Some(to)) = (old.as_ref().or(new.as_ref()), new.as_ref().or(old.as_ref()))
        else {
            return;
        };
        if has_first_line {
            self.add(&[b"diff --git", &quoted("a/", from), &quoted("b/", to)]);
        }
        let mode = |file: &File| format!("mode {:o}", file.kind as u16).into_bytes();
        if old.is_none() {
            self.add(&[b"new file", &mode(to)]);
        } else if new.is_none() {
            self.add(&[b"deleted file", &mode(from)]);
        } else if from.kind != to.kind {
            self.add(&[b"old", &mode(from), b"new", &mode(to)]);
        }
        if let Some(percent) = similarity {
            self.add(&[format!("similarity index {percent}%").as_bytes()]);
            self.add(&[b"rename from", &quoted("", from), b"rename to", &quoted("", to)]);
        }
    }

    fn add_body(&mut self, repository: &Repository, change: &Change) -> Result<Body> {
        let (old, new): (Option<&File>, Option<&File>) = (change.old.as_ref(), change.new.as_ref());
        let ids: [Option<ObjectId>; 2] = [old, new].map(|file| file.map(|file| file.id));
        if ids[0] == ids[1] {
            return Ok(Body::None);
        }
        let content =
            |file: Option<&File>| file.map_or(Ok(Vec::new()), |file| file.content(repository));
        let (before, after) = (content(old)?, content(new)?);
        if before == after {
            return Ok(Body::None);
        }
        if is_binary(&before) || is_binary(&after) {
            for id in ids {
                self.add(&[id.unwrap_or(repository.object_hash().null()).to_string().as_bytes()]);
            }
            self.close_file();
            return Ok(Body::Binary);
        }
        let label = |side: &str, file: Option<&File>| {
            file.map_or_else(|| "/dev/null".into(), |file| quoted(side, file))
        };
        self.add(&[b"---", &label("a/", old), b"+++", &label("b/", new)]);
        self.add_hunks(&InternedInput::new(&before[..], &after[..]));
        Ok(Body::Hunks)
    }

    fn add_hunks(&mut self, input: &InternedInput<&[u8]>) {
        let mut diff = Diff::compute(Algorithm::Myers, input);
        diff.postprocess_lines(input);
        let mut add = |marker: &[u8], side: &[Token], lines: Range<u32>| {
            for code in lines.map(|line| input.interner[side[line as usize]]) {
                self.add(&[marker, code]);
                let changed = (!marker.is_empty()).then(|| CodeLine::new(code, &mut self.line));
                self.changed.extend(changed.flatten().map(|line| line.change(marker == b"+")));
            }
        };
        // The old lines that are context to the last hunk, and not yet added.
        let mut due: Range<u32> = 0..0;
        for hunk in diff.hunks() {
            let start = hunk.before.start;
            add(b"", &input.before, due.start..due.end.min(start));
            add(b"", &input.before, due.end.max(start.saturating_sub(CONTEXT_LINES))..start);
            due = hunk.before.end..(hunk.before.end + CONTEXT_LINES).min(input.before.len() as u32);
            add(b"-", &input.before, hunk.before);
            add(b"+", &input.after, hunk.after);
        }
        add(b"", &input.before, due);
    }
}

/// A path as git prints it, with `core.quotePath` at its default.
fn quoted(prefix: &str, file: &File) -> BString {
    gix::quote::ansi_c::quote([prefix.as_bytes(), &file.path].concat().as_bstr()).into_owned()
}

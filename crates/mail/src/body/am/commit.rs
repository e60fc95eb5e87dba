//! Where the message of each patch in a mail ends, and where new trailers go.

use std::fmt;

use super::lines::{Line, have_diff, is_blank};
use super::openings::openings;
use crate::Trailer;
use crate::address::{with_at_signs, without_link_targets};
use crate::body::preamble::OPENING_FIELDS;
use crate::body::trailer::{is_trailer, repaired_line};
use crate::text::starts_with_any;

/// Builds one mail body for each patch in `lines`, with `trailers` added to its commit message.
pub(super) fn bodies(lines: &[Line], trailers: &[&Trailer]) -> Vec<Vec<u8>> {
    let starts = openings(lines);
    let ends = starts.iter().copied().chain([lines.len()]);
    let pieces = std::iter::once(0).chain(starts.iter().copied()).zip(ends).enumerate();
    let patches = pieces.filter(|(_, (start, end))| have_diff(&lines[*start..*end]));
    patches.map(|(number, (start, end))| body(&lines[start..end], number > 0, trailers)).collect()
}

fn body(lines: &[Line], is_pasted: bool, trailers: &[&Trailer]) -> Vec<u8> {
    let (header, lines) = lines.split_at(if is_pasted { header_length(lines) } else { 0 });
    let (message, rest) = lines.split_at(message_length(lines));
    let (message, gap) =
        message.split_at(message.iter().rposition(|line| !is_blank(line)).map_or(0, |at| at + 1));

    let mut body: Vec<u8> = Vec::new();
    let mut add = |line: &[u8]| body.extend(line.iter().chain(b"\n"));
    // git accepts only From, Subject and Date in a body; any other field would start the message.
    let mut is_kept = false;
    for line in header {
        is_kept = starts_with_any(&line.text, &OPENING_FIELDS) || (is_kept && is_folded(line));
        if is_kept && line.text.starts_with("From:") {
            add(repaired_author(&line.text).as_deref().map_or(in_utf8(line), str::as_bytes));
        } else if is_kept {
            add(in_utf8(line));
        }
    }
    let mut message_lines = message.iter().peekable();
    while let Some(line) = message_lines.next() {
        let wrapped = message_lines.next_if(|next| {
            next.text.trim_start().starts_with("<mailto:") && is_trailer(&line.text)
        });
        let text = [line.text.as_str(), wrapped.map_or("", |rest| &rest.text)].concat();
        let repaired = repaired_line(&text).or_else(|| repaired_author(&text));
        add(repaired.as_deref().map_or(in_utf8(line), str::as_bytes));
    }
    if !trailers.is_empty() && !ends_in_trailers(message) {
        add(b"");
    }
    trailers.iter().for_each(|trailer| add(trailer.to_string().as_bytes()));
    gap.iter().for_each(|_| add(b""));
    if rest.first().is_some_and(|line| !is_patch_break(&line.text)) {
        add(b"---");
    }
    rest.iter().for_each(|line| add(&line.bytes));
    body
}

/// An in-body `From:` line with its mangled address repaired. `None` if it needs no repair.
fn repaired_author(line: &str) -> Option<String> {
    let repaired = with_at_signs(&without_link_targets(line.strip_prefix("From:")?)).into_owned();
    Some(format!("From:{repaired}")).filter(|repaired| repaired != line)
}

fn header_length(lines: &[Line]) -> usize {
    let is_field = |line: &&Line| {
        is_folded(line) || line.text.split_once(':').is_some_and(|(name, _)| !name.contains(' '))
    };
    lines.iter().take_while(is_field).count()
}

/// How many lines the commit message has. It ends where git would end it, or at the signature above
/// an attached diff.
fn message_length(lines: &[Line]) -> usize {
    let end = lines.iter().take_while(|line| !is_patch_break(&line.text)).count();
    let last_part: usize = lines.iter().take(end + 1).rposition(|l| l.starts_part).unwrap_or(0);
    lines[..last_part].iter().position(|line| line.text == "-- ").unwrap_or(end)
}

/// Whether `line` ends the commit message, as `patchbreak` in `git mailinfo` decides.
fn is_patch_break(line: &str) -> bool {
    let names_file = |rest: &str| {
        rest.strip_prefix(' ').is_some_and(|name| !name.starts_with(char::is_whitespace))
    };
    starts_with_any(line, &["diff -", "Index: "])
        || line.strip_prefix("---").is_some_and(|rest| rest.trim().is_empty() || names_file(rest))
}

fn ends_in_trailers(message: &[Line]) -> bool {
    let last_paragraph = message.iter().rev().take_while(|line| !is_blank(line));
    let mut names = last_paragraph.filter_map(|line| Some(line.text.split_once(':')?.0));
    names.any(|name| !name.contains(' ') && Trailer::is_known(&name.to_lowercase()))
}

/// The line in UTF-8, or its raw bytes if they do not decode: git reads those as Latin-1.
fn in_utf8(line: &Line) -> &[u8] {
    if line.text.contains('\u{fffd}') { &line.bytes } else { line.text.as_bytes() }
}

fn is_folded(line: &Line) -> bool {
    line.text.starts_with([' ', '\t']) && !is_blank(line)
}

/// Formats the trailer as git does: `Name: value # note`.
impl fmt::Display for Trailer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, rest) = self.name.split_at(self.name.ceil_char_boundary(1));
        write!(out, "{}{rest}: {}", first.to_uppercase(), self.value)?;
        self.note.iter().try_for_each(|note| write!(out, " # {note}"))
    }
}

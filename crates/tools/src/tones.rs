//! The tone of each line of a mail. It comes from the parsed diffs, so a line of prose that starts
//! with a dash is not shown as removed.

use std::ops::Range;

use klmcp_mail::{FileDiff, Mail};

use crate::body::{Body, Tone};

pub(crate) fn of_hunk_line(line: &str) -> Option<Tone> {
    match line.bytes().next() {
        Some(b'+') => Some(Tone::Added),
        Some(b'-') => Some(Tone::Removed),
        _ => None,
    }
}

/// Writes a line of a diff of two patches. The outer sign and the patch's line get separate tones.
pub(crate) fn write_range_diff_line(out: &mut Body, line: &str) {
    let (sign, rest) = line.split_at(line.ceil_char_boundary(1));
    match sign {
        "@" => out.mark(Tone::Hunk, line),
        "+" => out.mark(Tone::OnlyNew, sign).mark(of_hunk_line(rest), rest),
        "-" => out.mark(Tone::OnlyOld, sign).mark(of_hunk_line(rest), rest),
        _ => out.mark(Tone::Dim, line),
    };
}

pub(crate) struct Tones<'a> {
    text: &'a str,
    files: Vec<&'a FileDiff>,
}

impl<'a> Tones<'a> {
    pub(crate) fn of(mail: &'a Mail) -> Self {
        Self { text: &mail.text, files: mail.files().collect() }
    }

    /// The tone of each line that `range` of the mail's text touches.
    pub(crate) fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Option<Tone>> {
        let mut offset: usize = self.text[..range.start].rfind('\n').map_or(0, |end| end + 1);
        self.text[offset..range.end].split_inclusive('\n').map(move |line| {
            offset += line.len();
            self.line(offset - line.len(), line)
        })
    }

    fn line(&self, offset: usize, line: &str) -> Option<Tone> {
        let next = self.files.partition_point(|file| file.span.end <= offset);
        let Some(file) = self.files.get(next).filter(|file| file.span.contains(&offset)) else {
            return Tone::of_prose(line);
        };
        let next = file.hunks.partition_point(|hunk| hunk.lines.end <= offset);
        match file.hunks.get(next) {
            Some(hunk) if hunk.lines.contains(&offset) => of_hunk_line(line),
            _ if line.starts_with("@@") => Some(Tone::Hunk),
            _ => (next == 0).then_some(Tone::Heading),
        }
    }
}

//! The diff of one file, and the header that opens it.

use std::ops::Range;

use super::hunk::{CountedHunk, Hunk};
use super::path::Names;
use crate::text::{Lines, starts_with_any};
use crate::unicode::NO_BREAK_SPACE;
use crate::written::Written;

/// What `diff`, quilt and CVS write before `---`.
const LEAD_INS: [&str; 4] = ["diff -", "Index: ", "=========", "index "];
/// The maximum number of `LEAD_INS` lines skipped before `---`.
const MAX_LEAD_INS: usize = 4;
/// The lines that git writes between `diff --git` and the first hunk.
const GIT_HEADERS: [&str; 15] = [
    "index ",
    "--- ",
    "+++ ",
    "old mode ",
    "new mode ",
    "new file mode ",
    "deleted file mode ",
    "similarity index ",
    "dissimilarity index ",
    "rename from ",
    "rename to ",
    "copy from ",
    "copy to ",
    "Binary files ",
    "GIT binary patch",
];

/// The diff of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileDiff {
    /// The path before, without a prefix such as `a/`. `None` for a new file or a bare hunk.
    pub old_path: Option<String>,
    /// The path after. `None` for a deleted file or a bare hunk.
    pub new_path: Option<String>,
    /// The blob id before, as on the `index` line. `None` if absent or all zeros.
    pub old_blob: Option<String>,
    /// The blob id after.
    pub new_blob: Option<String>,
    /// The header and the hunks or binary data in [`Mail::text`](crate::Mail::text). The spans of
    /// an undamaged patch, joined, are a diff that `git apply` takes.
    pub span: Range<usize>,
    /// The hunks; none for a pure rename, a change of mode or a binary file.
    pub hunks: Vec<Hunk>,
    /// Added lines.
    pub insertions: u32,
    /// Removed lines.
    pub deletions: u32,
    /// Where the header, with any binary data, ends.
    header_end: usize,
    has_damaged_header: bool,
}

impl FileDiff {
    /// The old and the new path, once if they are the same.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let new = self.new_path.as_deref().filter(|_| self.new_path != self.old_path);
        self.old_path.as_deref().into_iter().chain(new)
    }

    /// The new path, else the old one.
    pub fn path(&self) -> Option<&str> {
        self.new_path.as_deref().or(self.old_path.as_deref())
    }

    /// The old and the new path, if git says that the file was renamed. `text` is that of its mail.
    pub fn renamed(&self, text: &str) -> Option<(&str, &str)> {
        let paths = self.old_path.as_deref().zip(self.new_path.as_deref());
        let header = text.get(self.span.start..self.header_end)?;
        paths.filter(|(old, new)| old != new && header.contains("\nrename from "))
    }

    /// Whether the diff shows by itself that it will not apply: a mail program has altered it, its
    /// counts are wrong, or other text stands between its hunks.
    pub fn is_damaged(&self) -> bool {
        let ends =
            std::iter::once(self.header_end).chain(self.hunks.iter().map(|hunk| hunk.lines.end));
        self.has_damaged_header
            || self.hunks.iter().zip(ends).any(|(hunk, end)| hunk.damaged || hunk.start != end)
    }

    /// The ranges of the header and of each hunk, without any other text between or within them.
    pub(crate) fn pieces<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let hunks = self.hunks.iter().flat_map(|hunk| hunk.pieces(text));
        std::iter::once(self.span.start..self.header_end).chain(hunks)
    }

    /// Marks hunks as damaged if a mail program replaced their markers or indentation with
    /// no-break spaces.
    pub(crate) fn find_padding(&mut self, written: &mut Written<'_>) {
        let is_padded = |line: &str| {
            let fixed: &str = match line.strip_prefix("@@") {
                Some(ranges) => ranges.split("@@").next().unwrap_or_default(),
                None => &line[..line.len() - line.trim_start().len()],
            };
            fixed.contains(NO_BREAK_SPACE)
        };
        for hunk in &mut self.hunks {
            hunk.damaged |= written.get(hunk.start..hunk.lines.end).lines().any(is_padded);
        }
    }

    /// An empty diff that starts at offset `start`.
    pub(super) fn at(start: usize) -> FileDiff {
        FileDiff {
            old_path: None,
            new_path: None,
            old_blob: None,
            new_blob: None,
            span: start..start,
            hunks: Vec::new(),
            insertions: 0,
            deletions: 0,
            header_end: start,
            has_damaged_header: false,
        }
    }

    pub(super) fn push(&mut self, counted: CountedHunk) {
        self.span.end = counted.hunk.lines.end;
        self.insertions = self.insertions.saturating_add(counted.insertions);
        self.deletions = self.deletions.saturating_add(counted.deletions);
        self.hunks.push(counted.hunk);
    }

    /// Reads a file header if `lines` is at one.
    pub(super) fn read_header(lines: &mut Lines<'_>) -> Option<FileDiff> {
        let mut file = FileDiff::at(lines.offset());
        let mut ahead = lines.clone();
        let names = if lines.rest().starts_with("diff --git") {
            file.read_git_header(&mut ahead)?
        } else {
            file.read_plain_header(&mut ahead)?
        };
        (file.old_path, file.new_path) = names.resolve();
        file.header_end = ahead.offset();
        file.span.end = ahead.offset();
        *lines = ahead;
        Some(file)
    }

    fn read_git_header(&mut self, lines: &mut Lines<'_>) -> Option<Names> {
        let mut command = lines.next()?.text.strip_prefix("diff --git")?.trim().to_owned();
        // A wrapped line leaves one or both paths on lines of their own.
        while command.split(' ').nth(1).is_none()
            && let Some(line) = lines.next_if(is_wrapped_path)
        {
            command = format!("{command} {}", line.text.trim()).trim_start().to_owned();
            self.has_damaged_header = true;
        }
        let mut names = Names::from_git_command(&command);
        let command_end = lines.offset();
        while names.new.is_none() {
            self.skip_spacing(lines, &GIT_HEADERS);
            if names.old.is_none()
                && let Some(old) = self.read_name(lines, "---")
            {
                names.old = Some(old);
            } else if let Some(new) = self.read_name(lines, "+++") {
                names.new = Some(new);
            } else if let Some(line) = lines.next_if(|line| starts_with_any(line, &GIT_HEADERS)) {
                self.read_index(line.text);
                names.read_git_line(line.text);
                if line.text == "GIT binary patch" {
                    skip_binary_data(lines);
                }
            } else {
                break;
            }
        }
        // A sentence can start with `diff --git` too.
        let is_header = lines.offset() > command_end
            || command.starts_with("a/")
            || lines.rest().starts_with("@@ -");
        is_header.then_some(names)
    }

    fn read_plain_header(&mut self, lines: &mut Lines<'_>) -> Option<Names> {
        for _ in 0..MAX_LEAD_INS {
            match lines
                .next_if(|line| starts_with_any(line, &LEAD_INS) && !line.starts_with("diff --git"))
            {
                Some(line) => self.read_index(line.text),
                None => break,
            }
        }
        // People omit the `---` or the `+++` line when they paste a draft.
        let old = self.read_name(lines, "---");
        if old.is_some() {
            self.skip_spacing(lines, &["+++ "]);
        }
        let new = self.read_name(lines, "+++");
        let is_header = match (&old, &new) {
            (None, None) => false,
            (Some(_), Some(new)) => {
                new.contains('/') || lines.rest().trim_start().starts_with("@@")
            }
            (Some(name), None) | (None, Some(name)) => {
                name.contains(['/', '.']) && lines.rest().starts_with("@@ -")
            }
        };
        is_header.then(|| Names::from_markers(old, new))
    }

    /// Skips an empty line added by double-spacing, if the next line begins with one of `starts`.
    fn skip_spacing(&mut self, lines: &mut Lines<'_>, starts: &[&str]) {
        if lines.rest().strip_prefix('\n').is_some_and(|rest| starts_with_any(rest, starts)) {
            lines.next();
            self.has_damaged_header = true;
        }
    }

    /// Takes the blob ids from an `index 1a2b..3c4d 100644` line, and ignores any other line.
    fn read_index(&mut self, line: &str) {
        let blob = |id: &str| {
            let is_blob =
                id.bytes().all(|b| b.is_ascii_hexdigit()) && id.bytes().any(|b| b != b'0');
            is_blob.then(|| id.to_ascii_lowercase())
        };
        if let Some((old, rest)) = line.strip_prefix("index ").and_then(|ids| ids.split_once(".."))
        {
            self.old_blob = blob(old);
            self.new_blob = rest.split(' ').next().and_then(blob);
        }
    }

    /// Reads a `---` or `+++` line, also if its path or its time stamp was wrapped onto the next.
    fn read_name(&mut self, lines: &mut Lines<'_>, marker: &str) -> Option<String> {
        let mut ahead = lines.clone();
        let rest = ahead.next_if(|line| line.starts_with(marker))?.text.strip_prefix(marker)?;
        let name: &str = match rest.trim() {
            "" => ahead.next_if(|line| line.starts_with(['a', 'b']) && is_wrapped_path(line))?.text,
            name if rest.starts_with([' ', '\t']) => name,
            _ => return None,
        };
        self.has_damaged_header |=
            ahead.next_if(is_wrapped_time).is_some() || rest.trim().is_empty();
        *lines = ahead;
        Some(name.to_owned())
    }
}

fn is_wrapped_path(line: &str) -> bool {
    line.contains('/')
        && !starts_with_any(line, &GIT_HEADERS)
        && line.split_whitespace().all(|word| word.contains('/'))
}

fn is_wrapped_time(line: &str) -> bool {
    let is_time = line.bytes().all(|byte| byte.is_ascii_digit() || b" :.+-".contains(&byte));
    is_time
        && line.len() >= "+0000".len()
        && line.trim_end().ends_with(|c: char| c.is_ascii_digit())
}

/// Skips the base85 blocks under `GIT binary patch`, each of which an empty line closes.
fn skip_binary_data(lines: &mut Lines<'_>) {
    while lines.next_if(|line| starts_with_any(line, &["literal ", "delta "])).is_some() {
        while lines
            .next_if(|line| {
                line.starts_with(|c: char| c.is_ascii_alphabetic()) && !line.contains(' ')
            })
            .is_some()
        {}
        lines.next_if(str::is_empty);
    }
}

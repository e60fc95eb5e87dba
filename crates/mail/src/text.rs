//! Lines and words: the scanning that every other module builds on.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;

/// One line of a text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// The line without its newline.
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    /// Where the next line starts.
    pub(crate) end: usize,
}

impl Line<'_> {
    pub(crate) fn is_blank(&self) -> bool {
        self.text.trim_ascii_start().is_empty()
    }
}

/// A cursor over the lines of a range of text. To look ahead, clone it.
#[derive(Debug, Clone)]
pub(crate) struct Lines<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str, range: Range<usize>) -> Lines<'a> {
        Lines { text: text.get(..range.end).unwrap_or_default(), offset: range.start }
    }

    /// Where the next line starts.
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Everything not yet read.
    pub(crate) fn rest(&self) -> &'a str {
        self.text.get(self.offset..).unwrap_or_default()
    }

    pub(crate) fn peek(&self) -> Option<Line<'a>> {
        self.clone().next()
    }

    /// Takes the next line if `accept` holds for its text.
    pub(crate) fn next_if(&mut self, accept: impl FnOnce(&'a str) -> bool) -> Option<Line<'a>> {
        let line = self.peek().filter(|line| accept(line.text))?;
        self.offset = line.end;
        Some(line)
    }

    pub(crate) fn skip_blank(&mut self) {
        while self.next_if(|line| line.trim_ascii_start().is_empty()).is_some() {}
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        let rest = self.rest();
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let start = self.offset;
        self.offset = (start + length + 1).min(self.text.len());
        Some(Line { text: &rest[..length], start, end: self.offset })
    }
}

/// Whether CR alone ends the lines, as on old Macs. Where there are LFs too, a CR is content.
pub(crate) fn ends_lines_in_cr(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    memchr::memchr(b'\n', text).is_none() && memchr::memchr(b'\r', text).is_some()
}

/// The runs of `[A-Za-z0-9_]` in a text.
///
/// ```
/// let words: Vec<&str> = klmcp_mail::identifiers("int __demo_open(struct file *f)").collect();
/// assert_eq!(words, ["int", "__demo_open", "struct", "file", "f"]);
/// ```
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether `word` can be a git object id, whole or abbreviated.
pub fn is_object_id(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `str::strip_prefix`, ignoring ASCII case.
pub(crate) fn strip_prefix_folded<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, tail) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(tail)
}

/// `str::strip_suffix`, ignoring ASCII case.
pub(crate) fn strip_suffix_folded<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (head, tail) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    tail.eq_ignore_ascii_case(suffix).then_some(head)
}

/// Whether `word` is one of `words`, ignoring ASCII case.
pub(crate) fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub(crate) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Removes repeats, keeping each first occurrence in its place.
pub(crate) fn deduplicate<T: Eq + Hash>(items: &mut Vec<T>) {
    if items.len() > 1 {
        let mut seen: HashSet<&T> = HashSet::with_capacity(items.len());
        let firsts: Vec<bool> = items.iter().map(|item| seen.insert(item)).collect();
        let mut firsts = firsts.into_iter();
        items.retain(|_| firsts.next().unwrap_or(true));
    }
}

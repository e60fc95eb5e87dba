//! `format=flowed` (RFC 3676): the sender's program wraps lines and marks each soft line break.

use bstr::ByteSlice;

use super::entity::Entity;
use super::trailer::is_trailer;

/// Prefixes of diff lines, matched after any quote markers.
const DIFF_STARTS: [&[u8]; 7] = [b"+", b"-", b" ", b"\t", b"@@", b"diff -", b"index "];

/// The parameters of a flowed part.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flowed {
    /// `DelSp=yes`: the space that marks a soft line break is no part of the text.
    deletes_space: bool,
}

impl Flowed {
    pub(super) fn of(entity: &Entity<'_>) -> Option<Flowed> {
        let is = |name: &str, value: &str| {
            entity.parameter(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
        };
        is("format", "flowed").then(|| Flowed { deletes_space: is("delsp", "yes") })
    }

    /// Takes the soft line breaks out of a text that is [unstuffed](stuffing) already.
    pub(super) fn join(self, text: &[u8]) -> Vec<u8> {
        let mut joined: Vec<u8> = Vec::with_capacity(text.len());
        let mut lines = text.lines_with_terminator().map(Line::new).peekable();
        let mut is_continuation = false;
        while let Some(line) = lines.next() {
            let rest: &[u8] = &line.whole[if is_continuation { line.indent } else { 0 }..];
            is_continuation = lines.peek().is_some_and(|next| self.flows(&line, next));
            let line_end = line.whole.len() - line.indent - line.words.len();
            let dropped =
                if is_continuation { line_end + usize::from(self.deletes_space) } else { 0 };
            joined.extend(&rest[..rest.len() - dropped]);
        }
        joined
    }

    /// Whether `next` continues `line`. Some senders declare the format without applying it, so a
    /// trailing space never joins a diff line, a trailer or a separator.
    fn flows(self, line: &Line<'_>, next: &Line<'_>) -> bool {
        let is_diff =
            |line: &Line<'_>| DIFF_STARTS.iter().any(|start| line.words.starts_with(start));
        // With `DelSp`, a break may also fall before a space.
        let is_indented_on_purpose = self.deletes_space && next.words.starts_with(b" ");
        line.words.ends_with(b" ")
            && line.depth == next.depth
            && [line, next]
                .iter()
                .all(|line| !matches!(line.words.trim_ascii(), b"" | b"--" | b"---"))
            && (!is_diff(next) || (!is_diff(line) && is_indented_on_purpose))
            && !is_trailer(&next.words.to_str_lossy())
    }
}

struct Line<'a> {
    whole: &'a [u8],
    /// The number of leading `>` markers.
    depth: usize,
    /// The length in bytes of those markers and the space after them.
    indent: usize,
    /// The rest, without the line end.
    words: &'a [u8],
}

impl<'a> Line<'a> {
    fn new(whole: &'a [u8]) -> Line<'a> {
        let depth = whole.iter().take_while(|&&byte| byte == b'>').count();
        let indent: usize = depth + usize::from(depth > 0 && whole.get(depth) == Some(&b' '));
        let words = whole[indent..].trim_end_with(|c| matches!(c, '\r' | '\n'));
        Line { whole, depth, indent, words }
    }
}

/// The length of the space-stuffing (0 or 1) at the start of `line`. A space counts only where RFC
/// 3676 requires stuffing: some senders never stuff, and their diff context would lose its space.
pub(super) fn stuffing(line: &[u8]) -> usize {
    usize::from([&b"  "[..], b" >", b" From "].iter().any(|start| line.starts_with(start)))
}

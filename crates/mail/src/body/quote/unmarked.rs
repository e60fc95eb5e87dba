//! Finds quotes whose lines have no marker. Unless something closes such a quote, it runs to the
//! end of its part.

use std::ops::Range;

use super::Envelope;
use super::attribution::{has_date, is_attribution};
use super::header_block::{Banner, HeaderBlock};
use super::marks::has_mark;
use crate::FileDiff;
use crate::body::excerpt::is_sign_off;
use crate::body::preamble::{is_scissors, is_separator};
use crate::body::trailer::is_trailer;
use crate::text::{Line, Lines, is_one_of, starts_with_any};

const GREETINGS: [&str; 4] = ["hi", "hello", "dear", "hey"];
/// How many lines below a banner or attribution are searched for a `>`. It may be wrapped.
const MAX_LEAD_LINES: usize = 2;

/// The unmarked quotes of one part.
#[derive(Debug, Default)]
pub(in crate::body) struct Unmarked {
    /// The quotes that have an end, in order.
    pub(in crate::body) closed: Vec<Range<usize>>,
    /// Where a quote starts that runs to the end of the part.
    pub(in crate::body) start: Option<usize>,
    /// Whether the diffs below `start` are the writer's own. They are if the subject has no patch
    /// tag, and either nothing was written above the quote or the writer is quoting their own mail.
    pub(in crate::body) has_own_diffs: bool,
    /// From this offset on, indented lines may be quoted.
    pub(in crate::body) indented_from: Option<usize>,
}

impl Unmarked {
    /// Finds the unmarked quotes in `part`, whose diffs are `files`.
    pub(in crate::body) fn find(
        text: &str,
        part: Range<usize>,
        files: &[FileDiff],
        envelope: Envelope<'_>,
    ) -> Unmarked {
        let mut search = Search {
            text,
            part: part.clone(),
            files,
            envelope,
            words: Words::None,
            next_quote_start: None,
            trailers_searched_to: 0,
        };
        let mut unmarked = Unmarked::default();
        let (mut start, mut skipped_to): (usize, usize) = (part.start, 0);
        let diffs = files.iter().flat_map(|file| file.pieces(text));
        for diff in diffs.chain(std::iter::once(part.end..part.end)) {
            let (mut previous, mut lead) = ("", "");
            for line in Lines::new(text, start..diff.start) {
                let above = std::mem::replace(&mut previous, line.text);
                // GroupWise starts its attribution like a quote.
                let is_quoted = line.text.starts_with('>')
                    && (!line.text.starts_with(">>> ") || above.starts_with('>'));
                if line.start < skipped_to || line.is_blank() || is_quoted {
                    continue;
                }
                match search.classify(line, above, std::mem::replace(&mut lead, line.text)) {
                    Opening::Unmarked { is_from_sender } => {
                        if let Some(end) = search.closing(line.end, is_from_sender) {
                            unmarked.closed.push(line.start..end);
                            skipped_to = end;
                            continue;
                        }
                        let is_about_patch =
                            ["patch", "rfc"].iter().any(|tag| envelope.subject.has_tag(tag));
                        let has_own_diffs =
                            !is_about_patch && (is_from_sender || !search.has_words());
                        return Unmarked { start: Some(line.start), has_own_diffs, ..unmarked };
                    }
                    Opening::Indented => drop(unmarked.indented_from.get_or_insert(line.end)),
                    Opening::Harmless { end } => skipped_to = end,
                    Opening::None => search.note_words(line),
                }
            }
            start = diff.end;
        }
        unmarked
    }
}

/// Which kind of quote a line opens, if any.
enum Opening {
    None,
    /// A quote whose lines have markers, or a forwarded patch. The search resumes at `end`.
    Harmless {
        end: usize,
    },
    Indented,
    Unmarked {
        is_from_sender: bool,
    },
}

/// How much the writer has written above the current line, not counting greetings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Words<'a> {
    None,
    /// A single word. It is a greeting if the attribution below has it as a name.
    One(&'a str),
    More,
}

struct Search<'a> {
    text: &'a str,
    part: Range<usize>,
    files: &'a [FileDiff],
    envelope: Envelope<'a>,
    words: Words<'a>,
    /// The last result of [`Search::next_quote`], which keeps the search linear.
    next_quote_start: Option<usize>,
    /// How far [`Search::has_foreign_trailer`] has searched, so that no line is scanned twice.
    trailers_searched_to: usize,
}

impl<'a> Search<'a> {
    /// Decides which kind of quote `line` opens. `previous` is the line above it, and `lead` is the
    /// last line that was neither empty nor quoted.
    fn classify(&mut self, line: Line<'a>, previous: &str, lead: &str) -> Opening {
        if !may_open(line.text) {
            return Opening::None;
        }
        if let Some(banner) = Banner::parse(line.text) {
            let mut below = self.below(line.end);
            let block =
                below.next().and_then(|first| HeaderBlock::read(first, below, self.envelope));
            return self.after_header(
                Some(banner),
                block.unwrap_or_else(|| HeaderBlock::ending_at(line.end)),
            );
        }
        let below = Lines::new(self.text, line.end..self.part.end);
        let block = HeaderBlock::read(line, below.clone(), self.envelope);
        if let Some(block) =
            block.or_else(|| HeaderBlock::read_notes(lead, line, below, self.envelope))
        {
            let has_indented_body =
                self.below(block.end).next().is_some_and(|first| is_indented(first.text));
            return if is_indented(line.text) && (has_indented_body || !block.is_rendered) {
                Opening::Indented
            } else if !block.is_rendered && (is_scissors(lead) || is_separator(lead)) {
                Opening::Harmless { end: block.end }
            } else {
                self.after_header(None, block)
            };
        }
        if self.envelope.is_answer && is_attribution(previous, line.text) {
            if matches!(self.words, Words::One(word) if line.text.contains(word)) {
                self.words = Words::None;
            }
            return self.after_attribution(line);
        }
        Opening::None
    }

    fn after_header(&self, banner: Option<Banner>, block: HeaderBlock) -> Opening {
        // Look at fewer lines if the quoted mail may be a reply: a `>` could be its own quote.
        let top = self
            .below(block.end)
            .take(12)
            .filter(|line| !line.is_blank() && !is_gateway_note(line.text));
        let lead_lines: usize = if block.is_of_reply || block.is_bare { 1 } else { MAX_LEAD_LINES };
        let is_marked =
            is_marked(top.take_while(|line| !is_attribution("", line.text)), lead_lines);
        // If the writer's words are above a quoted reply, a `>` below may belong to that reply.
        let may_be_inner = block.is_of_reply && self.has_words();
        let holds_patch = self.files.last().is_some_and(|file| file.span.end > block.end);
        let is_forward = banner == Some(Banner::Forward) || self.envelope.subject.is_forward();
        // A commit message may cite a mail, and the patch is below it.
        let is_cited = !self.envelope.subject.is_reply
            && !(block.repeats_title && (block.is_rendered || banner.is_some()))
            && self.files.first().is_some_and(|file| file.span.start >= block.end);
        let is_in_cover = !self.envelope.subject.is_reply
            && self.envelope.subject.index == Some(0)
            && !block.repeats_title;
        if (is_marked && !may_be_inner) || is_in_cover || (is_forward && holds_patch) || is_cited {
            Opening::Harmless { end: block.end }
        } else {
            Opening::Unmarked { is_from_sender: block.is_from_sender }
        }
    }

    fn after_attribution(&mut self, line: Line<'a>) -> Opening {
        let harmless = Opening::Harmless { end: line.end };
        let below = self.below(line.end);
        let Some(first) = below.peek() else { return harmless };
        let is_snipped = first.text.len() <= 12
            && (first.text.contains("..")
                || first.text.contains('…')
                || first.text.to_lowercase().contains("snip"));
        if is_snipped || first.text.starts_with(['"', '“']) || is_marked(below, MAX_LEAD_LINES) {
            return harmless;
        }
        if !self.envelope.subject.is_reply && !self.files.is_empty() {
            return harmless;
        }
        let unmarked =
            Opening::Unmarked { is_from_sender: self.envelope.sender.is_named_in(line.text) };
        let quote = self.next_quote(line.end);
        if quote < self.part.end {
            // People greet or answer between an attribution and its marked quote. But if that quote
            // has its own attribution, it is probably nested in an unmarked quote.
            let is_inner = self.has_words()
                && (self.is_attributed(line.end..quote)
                    || self.has_foreign_trailer(line.end..quote));
            return if is_inner { unmarked } else { harmless };
        }
        if is_indented(first.text) {
            return Opening::Indented;
        }
        // If nothing was written above the attribution, the writer either deleted the quote or
        // answered below it, so the text is treated as their own.
        if self.has_words() || self.has_foreign_trailer(line.end..quote) {
            unmarked
        } else {
            harmless
        }
    }

    /// Where the quote that continues at `offset` ends: after mutt's closing line, or at scissors
    /// above a patch that the writer signed off. `None` if a diff comes first: it stays quoted.
    fn closing(&self, offset: usize, is_from_sender: bool) -> Option<usize> {
        let next_diff = self.files.get(self.files.partition_point(|file| file.span.end <= offset));
        let end = next_diff.map_or(self.part.end, |file| file.span.start);
        let mut scissors: Option<usize> = None;
        for line in Lines::new(self.text, offset..end) {
            if line.text.starts_with("----- End forwarded message") {
                return Some(line.end);
            } else if is_scissors(line.text) && next_diff.is_some() && !is_from_sender {
                scissors = Some(line.start);
            } else if scissors.is_some()
                && is_sign_off(line.text)
                && self.envelope.sender.is_named_in(line.text)
            {
                return scissors;
            }
        }
        None
    }

    fn has_words(&self) -> bool {
        self.words != Words::None
    }

    fn note_words(&mut self, line: Line<'a>) {
        if self.words == Words::More || !says_something(line.text) {
            return;
        }
        let next = Lines::new(self.text, line.end..self.part.end).next();
        let starts_attribution =
            has_date(line.text) && next.is_some_and(|next| is_attribution(line.text, next.text));
        let word = line.text.trim_matches(|c: char| !c.is_alphanumeric());
        self.words = match self.words {
            words if starts_attribution => words,
            Words::None if !word.contains(' ') => Words::One(word),
            _ => Words::More,
        };
    }

    /// The lines after `offset`, without leading empty ones.
    fn below(&self, offset: usize) -> Lines<'a> {
        let mut lines = Lines::new(self.text, offset..self.part.end);
        lines.skip_blank();
        lines
    }

    /// Where the next line that starts with `>` is, else the end of the part.
    fn next_quote(&mut self, offset: usize) -> usize {
        let search = || {
            self.text[offset..self.part.end].find("\n>").map_or(self.part.end, |at| offset + at + 1)
        };
        let found = self.next_quote_start.filter(|&known| known >= offset).unwrap_or_else(search);
        *self.next_quote_start.insert(found)
    }

    /// Whether `gap` ends with an attribution.
    fn is_attributed(&self, gap: Range<usize>) -> bool {
        let tail: usize = self.text.ceil_char_boundary(gap.end.saturating_sub(1024)).max(gap.start);
        let mut lines = self.text[tail..gap.end].trim_end().rsplit('\n');
        let (last, previous) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        is_attribution(previous, last)
    }

    fn has_foreign_trailer(&mut self, gap: Range<usize>) -> bool {
        let start = std::mem::replace(&mut self.trailers_searched_to, gap.end).max(gap.start);
        let lines = Lines::new(self.text, start..gap.end).map(|line| line.text);
        lines
            .filter(|line| line.contains("-by:"))
            .any(|line| is_trailer(line) && !self.envelope.sender.is_named_in(line))
    }
}

/// A quick test that rules most lines out. A line that opens a quote has a colon or a letter beyond
/// ASCII, starts with `-` or GroupWise's `>`, or is the bare `To` of Lotus Notes.
fn may_open(line: &str) -> bool {
    let text = line.trim_ascii();
    memchr::memchr(b':', text.as_bytes()).is_some()
        || text.starts_with(['-', '>'])
        || text == "To"
        || !text.is_ascii()
}

/// Whether the first line has any mark, or one of the first `count` a plain `>`.
fn is_marked<'a>(lines: impl Iterator<Item = Line<'a>>, count: usize) -> bool {
    lines
        .take(count)
        .enumerate()
        .any(|(place, line)| line.text.starts_with('>') || (place == 0 && has_mark(line.text)))
}

fn is_indented(line: &str) -> bool {
    line.starts_with("  ") || line.starts_with('\t')
}

/// Whether a company's gateway has added the line: `[Internal Use Only]`, `CAUTION: external mail`.
fn is_gateway_note(line: &str) -> bool {
    let line = line.trim_ascii();
    (line.starts_with('[') && line.ends_with(']'))
        || starts_with_any(line, &["CAUTION", "Caution:", "External email", "EXTERNAL"])
}

/// Whether a line is more than a greeting, a rule, or a note such as `[+cc Ada]`.
fn says_something(line: &str) -> bool {
    let text = line.trim_ascii();
    let first: &str = text.split([' ', ',', '!']).next().unwrap_or_default();
    let is_greeting = text.split(' ').nth(4).is_none()
        && (text.ends_with([',', ':']) || is_one_of(first, &GREETINGS));
    !is_greeting
        && !text.starts_with('>')
        && !is_gateway_note(text)
        && !starts_with_any(text, &["[+", "+cc", "+Cc", "+CC"])
        && text.contains(char::is_alphanumeric)
}

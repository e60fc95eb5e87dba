//! Recognises quote markers at the start of a line.

use std::ops::Range;

use super::Envelope;
use super::attribution::is_attribution;
use crate::text::Lines;

const MAX_INDENT: usize = 8;
const MAX_LABEL_BYTES: usize = 16;
/// The kernel test robot writes this above its findings, which it prefixes like a quote.
const ROBOT_LEGEND: &str = "prefixed by >>";
const PROMPTS: [&str; 6] = ["PS", "DB", "SQL", "EFI", "UEFI", "RAID"];

/// Who wrote a line: the sender, possibly somebody else, or surely somebody else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::body) enum Voice {
    Own,
    InDoubt,
    Quoted,
}

/// A line prefix that may be a quote marker.
#[derive(Debug, Clone, Copy)]
enum Mark<'a> {
    /// `>` in the first column.
    Plain,
    /// `>` after spaces, as shells and `diff` write it too; or `&gt;`, which some webmail leaves.
    Indented,
    /// `AQ>` or `Ada>`, as Supercite and The Bat! write. A shell prompt looks the same, and some
    /// people label their own answers this way.
    Label(&'a str),
    /// `|`, which also draws tables, or `:`.
    Bar,
}

impl<'a> Mark<'a> {
    fn of(line: &'a str) -> Option<Mark<'a>> {
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        let length = text
            .bytes()
            .take(MAX_LABEL_BYTES)
            .take_while(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
            .count();
        match text.as_bytes()[length..] {
            _ if indent > MAX_INDENT => None,
            [b'>', ..] if length + indent == 0 => Some(Mark::Plain),
            // Compilers and robots use `>` to point at a numbered source line.
            [b'>', ..] if length == 0 && is_numbered(&text[1..]) => None,
            [b'>', b'=', ..] => None,
            [b'&', b'g', b't', b';', ..] if length == 0 => Some(Mark::Indented),
            [b'>', ..] if length == 0 => Some(Mark::Indented),
            [b'>'] | [b'>', b' ' | b'\t' | b'>', ..] => Some(Mark::Label(&text[..length])),
            [b'|' | b':'] | [b'|' | b':', b' ' | b'\t' | b'>' | b'|', ..] if length == 0 => {
                Some(Mark::Bar)
            }
            _ => None,
        }
    }
}

fn is_numbered(text: &str) -> bool {
    let text = text.trim_ascii_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len()
        && (rest.is_empty() || rest.starts_with(['\t', '|']) || rest.starts_with("  "))
}

pub(super) fn has_mark(line: &str) -> bool {
    Mark::of(line).is_some()
}

/// Classifies the lines of one part as own, quoted or in doubt. Lines must be passed in order.
#[derive(Debug)]
pub(in crate::body) struct Marks<'a> {
    part: &'a str,
    envelope: Envelope<'a>,
    /// Whether the part quotes with a plain `>`, so that other marks are likely something else.
    has_plain_quotes: Option<bool>,
    after_quote: bool,
    after_legend: bool,
    /// The last two non-empty lines without a marker, older first.
    leads: [&'a str; 2],
}

impl<'a> Marks<'a> {
    pub(in crate::body) fn new(
        text: &'a str,
        part: Range<usize>,
        envelope: Envelope<'a>,
    ) -> Marks<'a> {
        Marks {
            part: &text[part],
            envelope,
            has_plain_quotes: None,
            after_quote: false,
            after_legend: false,
            leads: ["", ""],
        }
    }

    /// Classifies the next line. Inside an unmarked quote, an unusual marker more likely marks the
    /// writer's answer than a quote.
    pub(in crate::body) fn voice(&mut self, line: &'a str, is_in_unmarked_quote: bool) -> Voice {
        let voice: Voice = match Mark::of(line) {
            None => {
                self.after_legend |= line.ends_with("):") && line.contains(ROBOT_LEGEND);
                if !line.trim_ascii().is_empty() {
                    self.leads = [self.leads[1], line];
                }
                Voice::Own
            }
            // An mbox escapes `From ` with the very character that quotes.
            Some(Mark::Plain) if line.starts_with(">From ") && !self.after_quote => Voice::Own,
            Some(Mark::Plain) if self.after_legend && line.starts_with(">> ") => Voice::Own,
            Some(Mark::Plain) => Voice::Quoted,
            Some(_) if !self.envelope.is_answer => Voice::Own,
            Some(Mark::Label(label)) if names(label, &self.envelope.sender.name) => Voice::Own,
            Some(_) if is_in_unmarked_quote || self.is_announced() => Voice::InDoubt,
            Some(Mark::Label(label)) if self.is_attributed(label) => Voice::Quoted,
            Some(Mark::Label(label)) if !is_initials(label) || PROMPTS.contains(&label) => {
                Voice::InDoubt
            }
            Some(Mark::Indented | Mark::Label(_)) if !self.has_plain_quotes() => Voice::Quoted,
            Some(_) => Voice::InDoubt,
        };
        self.after_quote = voice == Voice::Quoted;
        voice
    }

    /// Whether the writer introduced these lines as their own material, as with `I ran:`.
    fn is_announced(&self) -> bool {
        let [above, lead] = self.leads.map(str::trim_ascii_end);
        // The length limit avoids rescanning a long line for every line below it.
        lead.len() < 250
            && lead.ends_with(':')
            && !lead.ends_with("wrote:")
            && !lead.ends_with("writes:")
            && !is_attribution(above, lead)
    }

    fn has_plain_quotes(&mut self) -> bool {
        let is_quote = |line: &str| {
            line.starts_with('>') && !line.starts_with(">From ") && !line.starts_with(">>>>> \"")
        };
        *self
            .has_plain_quotes
            .get_or_insert_with(|| self.after_legend || self.part.lines().any(is_quote))
    }

    /// Whether one of the first lines says that the person with this label wrote something.
    fn is_attributed(&self, label: &str) -> bool {
        let top: &str = &self.part[..self.part.floor_char_boundary(1024)];
        let lines = Lines::new(top, 0..top.len()).map(|line| line.text.trim_end());
        let mut attributions =
            lines.filter(|line| line.ends_with("wrote:") || line.ends_with("writes:"));
        attributions.any(|line| line.split([' ', '"']).any(|word| word == label && word != "On"))
    }
}

fn is_initials(label: &str) -> bool {
    (1..=4).contains(&label.chars().count()) && label.chars().all(char::is_uppercase)
}

/// Whether `label` is a word of `name`, or is made of its initials.
fn names(label: &str, name: &str) -> bool {
    let words = || name.split([' ', ',', '-', '.']).filter(|word| !word.is_empty());
    let is_initial = |letter: char| words().any(|word| word.starts_with(letter));
    words().any(|word| word.eq_ignore_ascii_case(label))
        || (is_initials(label) && label.chars().all(is_initial))
}

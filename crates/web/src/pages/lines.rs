//! Mail as lines: coloured, with matches marked, links to other mail, and long quotes folded.

use std::ops::Range;

use askama::Template;
use askama::filters::HtmlSafe;
use klmcp_mail::message_id_from_url;
use klmcp_tools::{MailText, Tone, address, printable};

use super::shown::{self, class};

/// The end of a quote stays in sight, since it is what the next words answer.
const KEPT_QUOTE_LINES: usize = 5;
/// Folding fewer lines saves no room.
const MIN_FOLDED_LINES: usize = 4;

/// A text of several lines.
#[derive(Template)]
#[template(path = "lines.html")]
pub(super) struct Lines(Vec<Run>);

/// Lines of one class.
struct Run {
    class: &'static str,
    /// How many they are, if they are folded away.
    folded: Option<usize>,
    text: Marked,
}

/// A text without structure, such as a subject.
#[derive(Template)]
#[template(path = "marked.html")]
pub(super) struct Marked(Vec<Span>);

enum Span {
    Plain(String),
    Match(String),
    /// With its address.
    Link(String, String),
}

impl HtmlSafe for Lines {}
impl HtmlSafe for Marked {}

impl Lines {
    /// `text`, of whose lines the tools have given the `tones`.
    pub(super) fn toned(text: &MailText, tones: &[Option<Tone>], matches: &[Range<usize>]) -> Self {
        let mut tones = tones.iter();
        Self::new(text, matches, |_| class(tones.next().copied().flatten()))
    }

    pub(super) fn of_prose(text: &MailText) -> Self {
        Self::new(text, &[], |line| class(Tone::of_prose(line)))
    }

    /// Lines of a diff, or of a diff of two patches, which has its own sign in the first column.
    pub(super) fn of_diff(text: &MailText) -> Self {
        Self::new(text, &[], |line| match line.as_bytes().first() {
            Some(b'+') => "added",
            Some(b'-') => "removed",
            Some(b'@') => "hunk",
            _ => "",
        })
    }

    fn new(
        text: &MailText,
        matches: &[Range<usize>],
        mut class: impl FnMut(&str) -> &'static str,
    ) -> Self {
        let (text, mut end) = (text.as_str().trim_end(), 0);
        let line = |line: &str| {
            end += line.len();
            (class(line), end - line.len()..end)
        };
        let lines: Vec<(&'static str, Range<usize>)> =
            text.split_inclusive('\n').map(line).collect();
        let mut runs: Vec<Run> = Vec::new();
        for alike in lines.chunk_by(|one, next| one.0 == next.0) {
            let folds = alike[0].0 == "quote" && alike.len() >= KEPT_QUOTE_LINES + MIN_FOLDED_LINES;
            let (folded, kept) =
                alike.split_at(if folds { alike.len() - KEPT_QUOTE_LINES } else { 0 });
            for (part, folded) in [(folded, Some(folded.len())), (kept, None)] {
                let Some(((class, first), (_, last))) = part.first().zip(part.last()) else {
                    continue;
                };
                runs.push(Run {
                    class,
                    folded,
                    text: Marked::within(text, first.start..last.end, matches),
                });
            }
        }
        Self(runs)
    }
}

impl Marked {
    pub(super) fn subject(subject: &MailText, matches: &[Range<usize>]) -> Self {
        if matches.is_empty() {
            return Self(vec![Span::Plain(shown::subject(subject))]);
        }
        // It is shown as a link, and so may hold none.
        let spans =
            Self::within(subject.as_str(), 0..subject.as_str().len(), matches).0.into_iter();
        Self(
            spans
                .map(|span| if let Span::Link(text, _) = span { Span::Plain(text) } else { span })
                .collect(),
        )
    }

    fn within(
        text: &str,
        Range { mut start, end }: Range<usize>,
        matches: &[Range<usize>],
    ) -> Self {
        let mut marked = Self(Vec::new());
        for found in matches {
            let [from, to] =
                [found.start, found.end].map(|at| text.floor_char_boundary(at).clamp(start, end));
            // A tag in the middle of an address would keep it from being masked.
            let words = [
                text[..from].rsplit(char::is_whitespace).next(),
                text[to..].split(char::is_whitespace).next(),
            ];
            if from < to
                && !words.into_iter().flatten().chain([&text[from..to]]).any(|it| it.contains('@'))
            {
                marked.push_linked(&text[start..from]);
                marked.0.push(Span::Match(printable(&text[from..to])));
                start = to;
            }
        }
        marked.push_linked(&text[start..end]);
        marked
    }

    /// Links to mail on lore lead to our own page of it. No other link can be followed.
    fn push_linked(&mut self, mut text: &str) {
        let mut searched: usize = 0;
        while let Some(start) = text[searched..].find("https://").map(|at| searched + at) {
            let url = text[start..]
                .split(|it: char| it.is_whitespace() || "<>\"[]()".contains(it))
                .next();
            let url = url.unwrap_or_default().trim_end_matches(['.', ',', ';', ':']);
            searched = start + url.len().max(1);
            if let Some(id) = message_id_from_url(url) {
                let link = Span::Link(printable(&url.replace("%40", "@")), address::of_mail(&id));
                self.0.extend([Span::Plain(printable(&text[..start])), link]);
                (text, searched) = (&text[searched..], 0);
            }
        }
        self.0.push(Span::Plain(printable(text)));
    }
}

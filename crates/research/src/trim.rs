//! Trims a mail's text for reading in a thread, by dropping most of what it quotes.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashSet;
use klmcp_mail::{Mail, Weight};

/// How many lines of a quote are kept. A reply nearly always answers the end of the quote.
const QUOTED_LINES: usize = 4;
/// A reply's diff is shown inline if it is no larger than this.
const INLINE_DIFF_BYTES: usize = 1500;

/// Some of the sender's own words, and the quote that they follow.
pub(crate) struct Passage<'a> {
    /// The text since the last passage.
    before: &'a str,
    words: &'a str,
    /// Where `words` start in the mail's text.
    start: usize,
    /// The whole run of prose.
    span: Range<usize>,
}

impl<'a> Passage<'a> {
    /// The lines of its quote that are not blank, the last first.
    pub(crate) fn quote(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_blank = |line: &&str| line.trim_matches(['>', ' ', '\t']).is_empty();
        let lines = self.before.lines().rev().filter(move |line| !is_blank(line));
        lines.take_while(|line| line.trim_start().starts_with('>'))
    }

    /// The last few of those, in order.
    pub(crate) fn quoted(&self) -> Vec<&'a str> {
        let mut quoted: Vec<&str> = self.quote().take(QUOTED_LINES).collect();
        quoted.reverse();
        quoted
    }

    /// The range of `mail`'s text from its first line that has at least `weight` to its last. A
    /// passage can be a log of megabytes, so only the lines at its ends are weighed.
    pub(crate) fn saying(&self, mail: &Mail, weight: Weight) -> Option<Range<usize>> {
        const MAX_WEIGHED_LINES: usize = 1000;
        let said = |(count, start, line): (usize, usize, &str)| {
            let (own, rest) = mail.weigh(line);
            let end = start + line.trim_end().len();
            (own >= weight || count == MAX_WEIGHED_LINES).then(|| end - rest.len()..end)
        };
        let lines = || self.words.split_inclusive('\n');
        let mut offset = self.start;
        let first = lines().enumerate().find_map(|(count, line)| {
            offset += line.len();
            said((count, offset - line.len(), line))
        })?;
        let mut offset = self.start + self.words.len();
        let last = lines().rev().enumerate().find_map(|(count, line)| {
            offset -= line.len();
            said((count, offset, line))
        });
        Some(first.start..last.map_or(first.end, |last| last.end.max(first.end)))
    }
}

/// All passages that the sender may have written, for display.
pub(crate) fn passages(mail: &Mail) -> impl Iterator<Item = Passage<'_>> {
    passages_in(mail, mail.prose_runs()).filter(|passage| !is_rest_of_signature(mail, passage))
}

/// Whether `passage` is a later paragraph of the signature. Those count as prose so that a
/// postscript is searchable, but most are mottos and addresses that are not worth showing.
fn is_rest_of_signature(mail: &Mail, Passage { words, span, .. }: &Passage<'_>) -> bool {
    const MAX_BYTES: usize = 400;
    let signature =
        || mail.text[..span.start].rsplit_once("\n-- \n").map(|(_, signature)| signature);
    span.end == mail.text.len()
        && words.len() <= MAX_BYTES
        && !words.contains('?')
        && !["PS", "P.S", "p.s", "ps:", "["].iter().any(|start| words.starts_with(start))
        && mail.trailers.last().is_none_or(|last| last.span.start < span.start)
        && signature().is_some_and(|lines| {
            !lines.trim().is_empty() && !lines.trim().contains("\n\n") && !lines.contains("\n>")
        })
}

/// The passages that the sender surely wrote.
pub(crate) fn own_passages(mail: &Mail) -> impl Iterator<Item = Passage<'_>> {
    passages_in(mail, mail.own_runs())
}

fn passages_in<'a>(
    mail: &'a Mail,
    runs: impl Iterator<Item = (usize, &'a str)>,
) -> impl Iterator<Item = Passage<'a>> {
    let mut last_end: usize = 0;
    runs.filter_map(move |(offset, run)| {
        let words = without_attribution(run, &mail.text[offset + run.len()..]).trim_end();
        let start = offset + words.len() - words.trim_start_matches('\n').len();
        let words = words.trim_start_matches('\n');
        if words.is_empty() {
            return None;
        }
        let before: &str = &mail.text[std::mem::replace(&mut last_end, offset + run.len())..offset];
        Some(Passage { before, words, start, span: offset..offset + run.len() })
    })
}

/// Drops `On Monday, Ada wrote:` from the end of a run, if a quote follows.
fn without_attribution<'a>(run: &'a str, after: &str) -> &'a str {
    const MAX_BYTES: usize = 200;
    let run = run.trim_end();
    let last_line: usize = run.rfind('\n').map_or(0, |newline| newline + 1);
    let paragraph: usize = run.rfind("\n\n").map_or(0, |blank| blank + 2);
    // A long attribution is wrapped.
    let start =
        if run[paragraph..].trim_start().starts_with("On ") { paragraph } else { last_line };
    let line: &str = &run[start..];
    let names_a_mail = line.contains('@') || line.contains("wrote") || line.contains("20");
    let is_attribution = line.ends_with([':', '：'])
        && line.len() <= MAX_BYTES
        && names_a_mail
        && after.starts_with('>');
    if is_attribution { &run[..start] } else { run }
}

/// The sender's own words, each passage after the few quoted lines that it answers. Signatures are
/// left out, and so are diffs, except for a short one in a reply.
pub fn trimmed_text(mail: &Mail) -> String {
    let spoken = passages(mail)
        .map(|it| (it.span.start, [&it.quoted()[..], &[it.words]].concat().join("\n")));
    let is_short = mail.files().map(|file| file.span.len()).sum::<usize>() <= INLINE_DIFF_BYTES;
    let diffs = mail.files().filter(|_| mail.is_reply() && is_short);
    let diffs =
        diffs.map(|file| (file.span.start, mail.text[file.span.clone()].trim_end().to_owned()));
    let mut pieces: Vec<(usize, String)> = spoken.chain(diffs).collect();
    pieces.sort();
    pieces.into_iter().map(|(_, text)| text).collect::<Vec<String>>().join("\n\n")
}

/// The first line that says something: not a greeting, attribution, name, snip mark, trailer or bug
/// tracker's preamble. Thanks and assent count only if there is nothing else.
pub fn gist(mail: &Mail) -> Option<&str> {
    let trailers = LazyCell::new(|| {
        let written =
            mail.trailers.iter().flat_map(|trailer| mail.text[trailer.span.clone()].lines());
        written.map(str::trim).collect::<HashSet<&str>>()
    });
    let is_aside = |line: &str| {
        (line.starts_with(['[', '<']) && line.ends_with([']', '>']))
            || ["http", "---", "From: ", "(In reply to "]
                .iter()
                .any(|start| line.starts_with(start))
            || trailers.contains(line)
    };
    // Bugzilla puts a table of changed fields above the comment.
    let comment = mail.text.split_once("\n--- Comment #").map(|(above, _)| above);
    let preamble = comment.filter(|_| mail.is_bot()).map_or(0, |above| above.lines().count());
    let first = |wanted: Weight| {
        let lines = own_passages(mail).flat_map(|passage| passage.words.lines()).skip(preamble);
        let mut lines = lines.filter(|line| !is_aside(line.trim())).map(|line| mail.weigh(line));
        lines.find(|&(weight, _)| weight == wanted).map(|(_, line)| line)
    };
    first(Weight::Substance).or_else(|| first(Weight::Courtesy))
}

#[test]
fn a_motto_is_trimmed_and_a_postscript_is_not() {
    let trimmed = |below: &str| {
        trimmed_text(&Mail::parse(format!("Subject: x\n\nFine.\n-- \nBo\n\n{below}\n").as_bytes()))
    };
    assert_eq!(trimmed("Dig deep."), "Fine.");
    assert_eq!(trimmed("PS: It hangs."), "Fine.\n\nPS: It hangs.");
}

#[test]
fn the_gist_is_the_first_line_with_news() {
    let tracker =
        "https://bugs.example.org/1\n\nBo changed:\n\n  CC| |bo\n\n--- Comment #3 from Bo ---\n";
    for (sender, above) in [
        ("bo", "Hi Ada and Cy,\n\n> quote\n...\n[snip]\n"),
        ("bo", "Acked-by: Bo <bo@example.org>\n\n"),
        ("bo", "Ada,\n\nOn 3 Mar 2025, at 10:15, Ada Voss\n<ada@example.org> wrote:\n\nThanks!\n"),
        ("bo", "Hello Ada, "),
        ("bugzilla-daemon", tracker),
    ] {
        let raw = format!("From: {sender}@example.org\n\n{above}It hangs.\nOften.\n");
        assert_eq!(gist(&Mail::parse(raw.as_bytes())), Some("It hangs."), "{above}");
    }
}

#[test]
fn what_is_said_runs_from_the_first_weighty_line_to_the_last() {
    let said = |body: &str| {
        let mail = Mail::parse(format!("Subject: x\n\n{body}").as_bytes());
        let span = own_passages(&mail).find_map(|it| it.saying(&mail, Weight::Substance));
        span.map(|span| mail.text[span].to_owned())
    };
    assert_eq!(said("Hi Ada,\n\nIt hangs.\nOften.\n\nThanks!\n").unwrap(), "It hangs.\nOften.");
    assert_eq!(said("Hi Ada,\n\nThanks!\n"), None);
    let filler = "Thanks!\n".repeat(2000);
    assert!(said(&format!("{filler}It hangs.\n{filler}")).unwrap().contains("It hangs."));
}

//! What a later revision must still have for the place of a comment to count as unchanged.

use klmcp_mail::{Mail, identifiers};

use super::content::{Content, Run, by_file, changed, headers, neighbours};
use super::{Place, file_name, is_telling, squeeze};
use crate::{Member, Posting};

/// With one of these, a comment is about the title, about the trailers, or about the wording of the
/// message, and so not about what the patch does.
const TITLE_WORDS: [&str; 3] = ["subject", "title", "shortlog"];
const TRAILER_WORDS: [&str; 5] = [" tag", "fixes:", "-by", "stable", "sign-off"];
const MESSAGE_WORDS: [&str; 6] =
    ["commit message", "commit msg", "commit log", "changelog", "description", "typo"];
/// With one of these, a comment is about where its lines stand, so their context counts.
const ORDER_WORDS: [&str; 6] = ["move", "moved", "order", "reorder", "sorted", "xmas"];
/// Comments ask for something to be added below the quote, so the next few lines count too.
const LINES_BELOW: usize = 2;
const MAX_SUGGESTIONS: usize = 16;

#[derive(Default)]
pub(super) struct Sought<'a> {
    runs: Vec<Run<'a>>,
    /// Lines that must still follow each other.
    neighbours: Vec<[u64; 2]>,
    /// Prose, without white space.
    prose: Vec<String>,
    needs_title: bool,
    trailers: Option<&'a Mail>,
    /// What the comment names and the series did not have. None of it may have come in since.
    suggestions: Vec<&'a str>,
}

impl<'a> Sought<'a> {
    /// For the comment `text` on `place`, which is in `member`. `own` is the content of its posting.
    pub(super) fn new(
        (posting, member): (&'a Posting, &'a Member),
        own: &Content<'_>,
        place: &Place<'a>,
        text: &'a str,
    ) -> Self {
        let lower = text.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let is_code =
            |name: &&str| name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
        let names = identifiers(text)
            .filter(|name| is_code(name) && is_telling(name))
            .chain(headers(text))
            .filter(|name| !own.names.contains(name));
        let mut sought =
            Self { suggestions: names.take(MAX_SUGGESTIONS).collect(), ..Self::default() };
        let is_about_message = says(&MESSAGE_WORDS);
        match place {
            Place::Code { path, hunk, lines } => {
                let near = |start: usize| {
                    changed(hunk[start..hunk.len().min(lines.end + LINES_BELOW)].iter().copied())
                };
                let mut run = near(lines.start);
                // A `return ret;` is in every patch, so it takes the lines above to tell which it is.
                if run.iter().filter(|line| is_telling(line)).count() < 2 {
                    run = near(0);
                }
                sought.runs.push(Run { file: file_name(path), lines: run });
                if identifiers(&lower).any(|word| ORDER_WORDS.contains(&word)) {
                    let around = lines.start.saturating_sub(1)..hunk.len().min(lines.end + 1);
                    sought.neighbours = neighbours(hunk[around].iter().copied());
                }
                sought.prose.extend(message(member.mail()).filter(|_| says(&MESSAGE_WORDS[..4])));
                return sought;
            }
            Place::Message(lines) => sought.prose.push(squeeze(&lines.concat())),
            Place::Whole => {
                sought.prose.extend(message(member.mail()).filter(|_| is_about_message))
            }
        }
        sought.needs_title = says(&TITLE_WORDS);
        sought.trailers = Some(member.mail()).filter(|_| member.index > 0 && says(&TRAILER_WORDS));
        if !(sought.needs_title || is_about_message || sought.trailers.is_some()) {
            let patches =
                if member.index == 0 { &posting.patches } else { std::slice::from_ref(member) };
            sought.runs.extend(patches.iter().flat_map(|patch| by_file(patch.mail())));
        }
        sought
    }

    /// Whether a revision with these `contents` has everything sought. `namesake` is its patch with
    /// the same title. `successor` is the namesake or, between two single patches, the later one.
    pub(super) fn is_in<'c, I>(
        &self,
        contents: impl Fn() -> I,
        namesake: Option<&Mail>,
        successor: Option<&Mail>,
    ) -> bool
    where
        I: Iterator<Item = &'c Content<'c>>,
    {
        let has_same_trailers = |(old, new): (&Mail, &Mail)| {
            let [old, new] =
                [old, new].map(|mail| mail.trailers.iter().map(|it| (&it.name, &it.value)));
            old.eq(new)
        };
        (namesake.is_some() || !self.needs_title)
            && self.trailers.zip(successor).is_none_or(has_same_trailers)
            && self
                .prose
                .iter()
                .all(|prose| contents().any(|content| content.prose.contains(prose)))
            && self.runs.iter().all(|run| contents().any(|content| content.has(run)))
            && self.neighbours.iter().all(|lines| contents().any(|it| it.has_in_order(lines)))
            && !self
                .suggestions
                .iter()
                .any(|name| contents().any(|content| content.names.contains(name)))
    }
}

/// The commit message of a patch without white space, and without the trailers, which come and go.
fn message(mail: &Mail) -> Option<String> {
    let message = &mail.patches.first()?.message;
    let end = mail.trailers.first().map_or(message.end, |first| first.span.start);
    mail.text.get(message.start..end).map(squeeze)
}

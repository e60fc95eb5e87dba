//! The parts of a mail that say what it is about.

use klmcp_mail::{Mail, stable_hash};

use crate::Bag;

/// So many words from the start of a mail's prose count. What follows is mostly logs.
pub const MAX_PROSE_WORDS: usize = 600;
const MAX_TITLE_WORDS: usize = 40;
const MAX_PLACE_WORDS: usize = 120;
const MAX_CODE_WORDS: usize = 200;
const MAX_QUOTED_WORDS: usize = 120;
/// No more lines of a mail are looked at, as a line may have no word.
const MAX_LINES: usize = 2000;

/// How often a word counts in the title, in the names of the patched files and functions, and in the
/// changed lines, against once in the prose.
const TITLE_WEIGHT: f32 = 3.0;
const PLACE_WEIGHT: f32 = 1.0;
const CODE_WEIGHT: f32 = 0.2;

/// The starts of lines that name people and links, or that every crash has.
const BESIDE_THE_POINT: [&str; 8] =
    ["Cc: ", "CC: ", "To: ", "From: ", "Link: ", "Closes: ", "Code: ", "Modules linked in:"];

/// The words of one mail, by where they stand.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Passages {
    /// Its subject, without tags.
    pub title: Bag,
    /// The start of its sender's own words.
    pub prose: Bag,
    /// The files and functions that it patches.
    pub places: Bag,
    /// The first lines that it adds or removes.
    pub code: Bag,
    /// For a reply, the quoted lines next above its own words.
    pub(crate) quoted: Bag,
    /// The hash of its title, which its replies and revisions share.
    pub(crate) topic: u64,
    /// The hash of its list.
    pub(crate) list: u64,
    pub(crate) is_reply: bool,
}

impl Passages {
    /// Reads a bounded part of `mail`, however long that is.
    pub fn of(mail: &Mail) -> Self {
        let paths = mail.files().take(MAX_PLACE_WORDS).filter_map(|file| file.path());
        let hunks = mail.files().flat_map(|file| &file.hunks).take(MAX_PLACE_WORDS);
        let places =
            paths.take(MAX_PLACE_WORDS / 8).chain(hunks.map(|it| &mail.text[it.heading.clone()]));
        let lines = mail.diff_lines().take(MAX_LINES).map(|(_, line)| line);
        Self {
            title: Bag::of_pieces([mail.subject.title.as_str()], MAX_TITLE_WORDS),
            prose: Bag::of_pieces(telling_lines(mail), MAX_PROSE_WORDS),
            places: Bag::of_pieces(places, MAX_PLACE_WORDS),
            code: Bag::of_pieces(lines.filter(|line| !line.starts_with(' ')), MAX_CODE_WORDS),
            quoted: Bag::of_pieces(answered_lines(mail), MAX_QUOTED_WORDS),
            topic: stable_hash(&mail.subject.title),
            list: stable_hash(mail.list_id.as_deref().unwrap_or_default()),
            is_reply: mail.is_reply(),
        }
    }

    /// What stands for the mail in a search.
    pub fn whole(&self) -> Bag {
        Bag::mixed(&[(&self.title, TITLE_WEIGHT), (&self.body(), 1.0)])
    }

    pub(crate) fn body(&self) -> Bag {
        Bag::mixed(&[(&self.prose, 1.0), (&self.diff(), 1.0)])
    }

    pub(crate) fn diff(&self) -> Bag {
        Bag::mixed(&[(&self.places, PLACE_WEIGHT), (&self.code, CODE_WEIGHT)])
    }

    pub(crate) fn description(&self) -> Bag {
        Bag::mixed(&[(&self.title, TITLE_WEIGHT), (&self.prose, 1.0)])
    }
}

/// The first lines of the sender's own words in `mail`, without trailers, and cut off where a URL
/// starts. Each is a part of [`Mail::text`].
pub fn telling_lines(mail: &Mail) -> impl Iterator<Item = &str> {
    let lines = mail.own_runs().flat_map(|(_, run)| run.lines()).take(MAX_LINES);
    let is_telling = |line: &&str| {
        let is_credit = line.split(' ').next().is_some_and(|first| first.ends_with("-by:"));
        !is_credit
            && !line.ends_with(" wrote:")
            && !BESIDE_THE_POINT.iter().any(|it| line.starts_with(it))
    };
    lines.filter(is_telling).flat_map(|line| match line.split_once("://") {
        Some((before, url)) => [
            before.trim_end_matches(char::is_alphabetic),
            url.split_once(' ').map_or("", |(_, after)| after),
        ],
        None => [line, ""],
    })
}

/// The last few quoted lines before each run of the sender's own words.
fn answered_lines(mail: &Mail) -> impl Iterator<Item = &str> {
    const LINES: usize = 8;
    mail.own_runs().take(MAX_QUOTED_WORDS).flat_map(|(start, _)| {
        mail.text[..start].lines().rev().take(LINES).filter(|line| line.starts_with('>'))
    })
}

//! The Subject header: reply prefixes, bracketed tags, revision and counter.

use crate::normalize;
use crate::text::{is_one_of, strip_prefix_folded, strip_suffix_folded};

/// Prefixes that can only mean a reply or a forward.
const REPLY_WORDS: [&str; 9] = ["re", "aw", "fwd", "答复", "答覆", "回复", "回覆", "转发", "轉寄"];
/// Prefixes that mean a reply or a forward, unless written like a subsystem: `rv: add a monitor`.
const AMBIGUOUS_REPLY_WORDS: [&str; 9] = ["fw", "sv", "vs", "wg", "tr", "rv", "res", "odp", "antw"];
const FORWARD_WORDS: [&str; 7] = ["fwd", "fw", "wg", "tr", "rv", "转发", "轉寄"];
/// Tags that people glue a revision or a counter to. The longer spellings come first.
const STEMS: [&str; 5] = ["patchset", "patches", "patch", "rfc", "resend"];

/// Endings that mark a lone bracketed word as the name of a mailing list.
const LIST_ENDINGS: [&str; 8] =
    ["-dev", "-devel", "-discuss", "-user", "-users", "-list", "-general", "-gfx"];
/// Lists that tag subjects and have no such ending.
const LIST_NAMES: [&str; 14] = [
    "b.a.t.m.a.n.",
    "bridge",
    "buildroot",
    "cocci",
    "freedreno",
    "intel-wired-lan",
    "intel-xe",
    "kernel-hardening",
    "linux-kernel-mentees",
    "linux-lvm",
    "lm-sensors",
    "ltp",
    "nouveau",
    "u-boot",
];

/// A subject, taken apart.
///
/// ```
/// let subject = klmcp_mail::Subject::parse("Re: [demo-dev] [RFC PATCHv2 3/7] demo: add a knob");
/// assert_eq!(subject.title, "demo: add a knob");
/// assert_eq!(subject.tags, ["RFC", "PATCH", "v2"]);
/// assert_eq!((subject.version, subject.index, subject.total), (Some(2), Some(3), Some(7)));
/// assert!(subject.is_reply);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subject {
    /// The whole subject, decoded and unfolded.
    pub raw: String,
    /// What follows the leading reply prefixes, bracket groups and counter.
    pub title: String,
    /// The words of the leading bracket groups, as written, without the counter and list names.
    /// `PATCHv2` is two tags and `GIT PULL` is one.
    pub tags: Vec<String>,
    /// Whether a prefix such as `Re:` or `Fwd:` precedes any `[PATCH]`.
    pub is_reply: bool,
    /// The 2 of `v2`. `v6.1` names a kernel and is no revision.
    pub version: Option<u32>,
    /// The 3 of `3/7`.
    pub index: Option<u32>,
    /// The 7 of `3/7`.
    pub total: Option<u32>,
    /// Whether a list's name was left out of `tags`.
    pub(crate) has_list_tag: bool,
}

impl Subject {
    /// Takes a decoded subject apart.
    pub fn parse(subject: &str) -> Subject {
        let mut subject = Subject::parse_literally(&normalize(subject));
        subject.read_group_without_brackets();
        subject.version = subject.version.or(subject.split_version().1);
        if subject.index.is_none() && subject.tags.iter().any(|tag| is_one_of(tag, &STEMS)) {
            subject.read_counter_in_title();
        }
        subject
    }

    /// Parses without repairs. [Cite keys](crate::identity) depend on this, so it must not change.
    pub(crate) fn parse_literally(subject: &str) -> Subject {
        let raw = subject.trim().replace(['\t', '\r', '\n'], " ");
        let mut subject = Subject::default();
        let mut is_submission = false;
        let mut rest: &str = &raw;
        loop {
            if let Some((group, tail)) = split_group(rest) {
                let known = subject.tags.len();
                subject.read_group(group);
                is_submission |=
                    subject.tags[known..].iter().any(|tag| tag.eq_ignore_ascii_case("patch"));
                rest = tail.trim_start_matches(':').trim_start();
            } else if let Some(tail) = strip_reply_prefix(rest, is_submission) {
                subject.is_reply |= !is_submission;
                rest = tail.trim_start();
            } else {
                break;
            }
        }
        subject.title = rest.to_owned();
        Subject { raw, ..subject }
    }

    /// Whether the first prefix is that of a forward.
    pub fn is_forward(&self) -> bool {
        let prefix: &str = self.raw.split([':', '：']).next().unwrap_or_default();
        self.is_reply
            && is_one_of(
                prefix.rsplit([']', '[']).next().unwrap_or_default().trim(),
                &FORWARD_WORDS,
            )
    }

    /// Whether one of the tags is `tag`, ignoring case.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
    }

    /// The title's words in lower case, so that a new full stop, capital or version makes no other title.
    ///
    /// ```
    /// let subject = klmcp_mail::Subject::parse("[PATCH v2] demo: Fix do_it().");
    /// assert_eq!(subject.title_words(), "demo fix do_it");
    /// assert_eq!(klmcp_mail::Subject::parse("demo: fix [ver #2]").title_words(), "demo fix");
    /// ```
    pub fn title_words(&self) -> String {
        let words = self.split_version().0.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| !word.is_empty()).collect::<Vec<&str>>().join(" ").to_lowercase()
    }

    /// The title without a `[ver #3]` at its end, and that version.
    fn split_version(&self) -> (&str, Option<u32>) {
        let suffixed = self.title.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [ver #"));
        let split = suffixed.map(|(title, version)| (title, number(version)));
        split.filter(|(_, version)| version.is_some()).unwrap_or((&self.title, None))
    }

    /// Reads `PATCH 1/2: title`.
    fn read_group_without_brackets(&mut self) {
        if self.tags.is_empty()
            && let Some((group, title)) = self.title.split_once(": ")
            && group.split(' ').next().is_some_and(|stem| is_one_of(stem, &STEMS))
            && group.rsplit(' ').next().and_then(counter).is_some()
        {
            let (group, title) = (group.to_owned(), title.trim_start().to_owned());
            self.read_group(&group);
            self.title = title;
        }
    }

    /// Reads `[PATCH] 1/2: title`, `[PATCH] v2 (1/2) title` and `[PATCH] title (1/2)`.
    fn read_counter_in_title(&mut self) {
        let is_spelt_out = self.title.split(' ').nth(1) == Some("of");
        let title: &str =
            &if is_spelt_out { self.title.replacen(" of ", "/", 1) } else { self.title.clone() };
        let (first, after_first) = title.split_once(' ').unwrap_or_default();
        let version = first.strip_prefix(['v', 'V']).and_then(number);
        let (word, rest) =
            if version.is_some() { after_first } else { title }.split_once(' ').unwrap_or_default();
        let rest = rest.trim_start();
        let names_subsystem = rest.split(' ').next().is_some_and(|word| word.ends_with(':'));
        // Require a second sign: otherwise `10/100 Ethernet` and `32/64 bit` look like counters.
        let is_counter = |&(index, total): &(u32, u32)| {
            word.ends_with([':', ')', ']'])
                || rest.starts_with("- ")
                || names_subsystem
                || (index < 8
                    && total < 32
                    && !is_spelt_out
                    && rest.starts_with(char::is_uppercase))
        };
        if let Some((index, total)) = counter(word.trim_end_matches([':', '.'])).filter(is_counter)
        {
            (self.index, self.total) = (Some(index), Some(total));
            self.tags.extend(version.map(|_| first.to_owned()));
            self.version = self.version.or(version);
            self.title =
                rest.strip_prefix("- ").or(rest.strip_prefix(": ")).unwrap_or(rest).to_owned();
        } else if let Some((_, last)) = title.rsplit_once(' ')
            && last.starts_with(['(', '['])
        {
            (self.index, self.total) = counter(last).unzip();
        }
    }

    fn read_group(&mut self, group: &str) {
        let words: Vec<&str> = group
            .split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '[' | ']'))
            .filter(|word| !word.is_empty())
            .collect();
        if matches!(words[..], [word] if is_list_name(word)) {
            self.has_list_tag = true;
            return;
        }
        let mut rest: &[&str] = &words;
        loop {
            rest = match rest {
                [] => return,
                [git, pull, tail @ ..]
                    if git.eq_ignore_ascii_case("git") && pull.eq_ignore_ascii_case("pull") =>
                {
                    self.tags.push(format!("{git} {pull}"));
                    tail
                }
                [index, "of" | "/", total, tail @ ..] if self.read_counter(index, total) => tail,
                [word, tail @ ..] => {
                    self.read_word(word);
                    tail
                }
            };
        }
    }

    fn read_word(&mut self, mut word: &str) {
        while let Some((stem, tail)) = split_stem(word) {
            self.tags.push(stem.to_owned());
            word = tail;
        }
        if word.split_once('/').is_some_and(|(index, total)| self.read_counter(index, total)) {
            return;
        }
        self.version = self.version.or_else(|| number(word.strip_prefix(['v', 'V'])?));
        self.tags.push(word.to_owned());
    }

    /// Reads two words as a counter, and returns whether they are one. The first counter wins.
    fn read_counter(&mut self, index: &str, total: &str) -> bool {
        let (Some(index), Some(total)) = (number(index), number(total)) else {
            return false;
        };
        self.index.get_or_insert(index);
        self.total.get_or_insert(total);
        true
    }
}

/// Reads `1/2`, also in brackets.
fn counter(word: &str) -> Option<(u32, u32)> {
    let (index, total) = word.trim_matches(['(', ')', '[', ']']).split_once('/')?;
    Some((number(index)?, number(total)?)).filter(|(index, total)| index <= total && *total > 0)
}

fn number(word: &str) -> Option<u32> {
    let is_number = word.len() <= 5 && word.bytes().all(|byte| byte.is_ascii_digit());
    word.parse().ok().filter(|_| is_number)
}

/// Splits `PATCHv2`, `PATCH1/8` or `RFC/PATCH` after the first tag, but not `patchwork`.
fn split_stem(word: &str) -> Option<(&str, &str)> {
    let tail = STEMS.iter().find_map(|stem| strip_prefix_folded(word, stem))?;
    let stem: &str = &word[..word.len() - tail.len()];
    let tail = tail.strip_prefix(['-', '_', '/', ':']).unwrap_or(tail);
    let is_tag = STEMS.iter().chain(&["rft"]).any(|stem| strip_prefix_folded(tail, stem).is_some())
        || tail.strip_prefix(['v', 'V']).and_then(number).is_some()
        || tail.split_once('/').is_some_and(|(index, _)| number(index).is_some());
    is_tag.then_some((stem, tail))
}

fn is_list_name(word: &str) -> bool {
    is_one_of(word, &LIST_NAMES)
        || LIST_ENDINGS.iter().any(|ending| strip_suffix_folded(word, ending).is_some())
}

/// Splits a leading bracket group, nested groups included, from what follows it.
fn split_group(text: &str) -> Option<(&str, &str)> {
    let inner: &str = text.strip_prefix('[')?;
    let mut depth: usize = 0;
    for (offset, byte) in inner.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' if depth == 0 => return Some((&inner[..offset], &inner[offset + 1..])),
            b']' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn strip_reply_prefix(text: &str, is_submission: bool) -> Option<&str> {
    let rest = text.trim_start_matches(char::is_alphabetic);
    let word: &str = &text[..text.len() - rest.len()];
    // Some clients count the replies: `Re[2]:`, `Re(2):`.
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "[]()^ ".contains(c));
    let rest = rest.strip_prefix([':', '：'])?;
    let is_subsystem = is_submission
        || (word.starts_with(char::is_lowercase) && !rest.trim_start().starts_with('['));
    (is_one_of(word, &REPLY_WORDS) || (is_one_of(word, &AMBIGUOUS_REPLY_WORDS) && !is_subsystem))
        .then_some(rest)
}

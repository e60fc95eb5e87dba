//! Derives new mail from existing mail: the same structure, with other ids, dates,
//! people and rare words.
//!
//! All mail of one round is changed in the same way, so its threads, cross-posts and diffs stay
//! consistent, and it shares none of them with another round. Links to mail within the text break.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::{Span, ToSpan};
use klmcp_mail::Mail;
use klmcp_store::NewCopy;
use regex_automata::meta::Regex;

use crate::corpus::Corpus;
use crate::lot::lot;

/// A word is common, and never changes, if at least 1/N of the mails have it.
const COMMON: usize = 100;
/// A word is local to a list if its share of the mail there is N times that elsewhere.
const LOCAL: usize = 10;
/// Shorter words change only if they are local, as they include quoted-printable escapes and the
/// numbers in dates and hunk headers.
const MIN_WORD_BYTES: usize = 6;
/// How many letters at the end of a word change.
const TAIL: usize = 3;
const DAYS_EARLIER: i32 = 7;
const ID_FIELDS: [&[u8]; 3] = [b"message-id:", b"in-reply-to:", b"references:"];
const DAY: &str = "%d %b %Y";

static DAYS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9]{1,2} [A-Z][a-z]{2} [0-9]{4}").expect("the pattern is a constant")
});

/// The default changes only ids and dates.
#[derive(Default)]
pub(crate) struct Variants {
    common: HashSet<Vec<u8>>,
    /// The words that always change.
    local: HashSet<Vec<u8>>,
}

/// How many of some mails have each word.
#[derive(Default)]
struct Counts {
    words: HashMap<Vec<u8>, usize>,
    mails: usize,
}

impl Counts {
    /// For each list of `corpus`, from a tenth of its mail.
    fn of_lists(corpus: &Corpus) -> anyhow::Result<Vec<Self>> {
        let of_list = |list: &str| {
            let mut counts = Self::default();
            for mail in corpus.mails(list).step_by(10) {
                counts.add(&mail?.raw);
            }
            Ok(counts)
        };
        corpus.lists()?.into_iter().map(of_list).collect()
    }

    fn add(&mut self, raw: &[u8]) {
        let raw = raw.to_ascii_lowercase();
        for word in raw.split(|byte| !byte.is_ascii_alphanumeric()).collect::<HashSet<_>>() {
            *self.words.entry(word.to_vec()).or_default() += 1;
        }
        self.mails += 1;
    }

    fn sum(lists: &[Self]) -> Self {
        let mut all = Self { mails: lists.iter().map(|list| list.mails).sum(), ..Self::default() };
        for (word, count) in lists.iter().flat_map(|list| &list.words) {
            *all.words.entry(word.clone()).or_default() += count;
        }
        all
    }

    fn common(&self) -> impl Iterator<Item = (&Vec<u8>, usize)> {
        let words = self.words.iter().map(|(word, &count)| (word, count));
        words.filter(|&(_, count)| count * COMMON >= self.mails)
    }
}

impl Variants {
    /// Each round is more mail of the same subsystems, so its patches often look like revisions of
    /// those of other rounds.
    pub(crate) fn of(corpus: &Corpus) -> anyhow::Result<Self> {
        Ok(Self::of_lists(&Counts::of_lists(corpus)?))
    }

    /// Each round is the mail of other subsystems, with other titles, files and regulars.
    pub(crate) fn of_other_subsystems(corpus: &Corpus) -> anyhow::Result<Self> {
        let lists = Counts::of_lists(corpus)?;
        let mut variants = Self { local: local_words(&lists), ..Self::of_lists(&lists) };
        let all = Counts::sum(&lists);
        for list in corpus.lists()? {
            for mail in corpus.mails(list) {
                variants.vary_title(&Mail::parse(&mail?.raw).subject.title, &all);
            }
        }
        Ok(variants)
    }

    /// Makes sure that one word of `title` changes in every round, by default its rarest. A title that
    /// stayed the same would join the patches of all rounds into one series.
    fn vary_title(&mut self, title: &str, counts: &Counts) {
        let title = title.to_ascii_lowercase();
        let words = title.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
        let words = words.filter(|word| word.len() >= TAIL && !is_hex(word));
        if !words.clone().any(|word| self.local.contains(word)) {
            let rare = words.filter(|word| !self.common.contains(*word));
            self.local.extend(rare.min_by_key(|word| counts.words.get(*word)).map(Vec::from));
        }
    }

    fn of_lists(lists: &[Counts]) -> Self {
        let common = Counts::sum(lists).common().map(|(word, _)| word.clone()).collect();
        Self { common, local: HashSet::default() }
    }

    /// The variant of `mail` for `round`. Round 0 is the unchanged mail.
    pub(crate) fn make(&self, round: u8, mail: NewCopy) -> NewCopy {
        if round == 0 {
            return mail;
        }
        let days = DAYS_EARLIER * i32::from(round);
        let mut raw: Vec<u8> = Vec::with_capacity(mail.raw.len() + 64);
        let (mut is_header, mut holds_ids) = (true, false);
        for line in mail.raw.split_inclusive(|&byte| byte == b'\n') {
            is_header &= !line.trim_ascii().is_empty();
            if !line.starts_with(b" ") && !line.starts_with(b"\t") {
                let is_field = |name: &&[u8]| {
                    line.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                };
                holds_ids = is_header && ID_FIELDS.iter().any(is_field);
            }
            let mut line = line.to_vec();
            if holds_ids {
                let parts: Vec<&[u8]> = line.split(|&byte| byte == b'<').collect();
                line = parts.join(format!("<r{round}.").as_bytes());
            } else if is_header {
                line = earlier(&line, days.days());
            }
            if !self.common.is_empty() && (is_header || !is_base64(&line)) {
                let words = line.split_mut(|byte| !byte.is_ascii_alphanumeric());
                words.filter(|word| word.len() >= TAIL).for_each(|word| self.rename(round, word));
            }
            raw.extend(line);
        }
        NewCopy { raw, archived: mail.archived.saturating_sub(days as u32 * 86_400), ..mail }
    }

    /// Changes every local word, every rare hex number, and half of the rare words.
    fn rename(&self, round: u8, word: &mut [u8]) {
        let folded: Vec<u8> = word.to_ascii_lowercase();
        let is_local = self.local.contains(&folded);
        if !is_local && (folded.len() < MIN_WORD_BYTES || self.common.contains(&folded)) {
            return;
        }
        let is_hex = is_hex(&folded);
        // A hex number changes only in its first digits, and based only on those, so that a commit
        // id still starts with its abbreviations.
        let (seed, changing): (&[u8], &mut [u8]) = if is_hex {
            (&folded[..MIN_WORD_BYTES], &mut word[1..MIN_WORD_BYTES])
        } else {
            (&folded, &mut word[folded.len() - TAIL..])
        };
        let mut draw: u64 = lot(round.into(), seed);
        if !is_hex && !is_local && draw >> 63 == 0 {
            return;
        }
        for byte in changing {
            let (first, choices): (u8, u64) = match *byte {
                b'0'..=b'9' => (b'0', 10),
                b'a'..=b'z' => (b'a', if is_hex { 6 } else { 26 }),
                _ => (b'A', if is_hex { 6 } else { 26 }),
            };
            *byte = first + (draw % choices) as u8;
            draw /= 26;
        }
    }
}

/// The words that are common on one of `lists`, and [far rarer](LOCAL) on the others: the names of
/// its subsystem, of its files and of its regulars.
fn local_words(lists: &[Counts]) -> HashSet<Vec<u8>> {
    let all = Counts::sum(lists);
    let mut local: HashSet<Vec<u8>> = HashSet::default();
    for list in lists {
        for (word, count) in list.common().filter(|(word, _)| !is_hex(word)) {
            let elsewhere = (all.words[word] - count) * list.mails;
            if count * (all.mails - list.mails) > LOCAL * elsewhere {
                local.insert(word.clone());
            }
        }
    }
    local
}

fn is_hex(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_hexdigit)
}

fn is_base64(line: &[u8]) -> bool {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    line.len() > 60 && line.trim_ascii_end().iter().all(is_digit)
}

/// Moves the date in `line` back. `by` is whole weeks, so the day of the week stays right.
fn earlier(line: &[u8], by: Span) -> Vec<u8> {
    let shifted = |day: &[u8]| Date::strptime(DAY, day).ok()?.checked_sub(by).ok();
    match DAYS.find(line).and_then(|found| Some((found, shifted(&line[found.range()])?))) {
        Some((found, day)) => {
            let day = day.strftime(DAY).to_string();
            [&line[..found.start()], day.as_bytes(), &line[found.end()..]].concat()
        }
        None => line.to_vec(),
    }
}

#[test]
fn a_round_keeps_threads_and_common_words_and_shares_no_id() {
    use klmcp_store::{BlobId, Place};
    let common = [b"message", b"subject"].map(Vec::from).into_iter().collect();
    let variants = Variants { common, ..Variants::default() };
    let make = |round, raw: &str| {
        let place = Place { epoch: 0, position: 0 };
        let mail = NewCopy { blob: BlobId([0; 20]), place, archived: 0, raw: raw.into() };
        Mail::parse(&variants.make(round, mail).raw)
    };
    let first = "Message-ID: <a1b2c3d4@x>\nDate: Wed, 1 Jan 2025 00:00:00 +0000\n\n\
                 subject 0123abcd 0123abcdef45 larkfs extents wrenlink\n";
    let reply = "Message-ID: <b@x>\nIn-Reply-To:\n <a1b2c3d4@x>\n\n";
    let [old, one, two] = [0, 1, 2].map(|round| make(round, first));
    assert_eq!(make(1, reply).parent, Some(one.message_id.clone()));
    assert!(old.message_id != one.message_id && one.message_id != two.message_id);
    assert_eq!(old.date.zip(two.date).map(|(old, new)| old - new), Some(14 * 86_400));
    let words = one.text.split(' ').collect::<Vec<_>>();
    assert!(words[0] == "subject" && words[1] != "0123abcd" && words[2].starts_with(words[1]));
}

#[test]
fn the_words_of_one_list_change_in_each_round_and_those_of_all_lists_stay() {
    let lists = ["lark: mend the leak", "wren: mend the race"].map(|title| {
        let mut counts = Counts::default();
        counts.add(title.as_bytes());
        counts
    });
    let variants = Variants { local: local_words(&lists), ..Variants::of_lists(&lists) };
    let renamed = |round, word: &str| {
        let mut word = Vec::from(word);
        variants.rename(round, &mut word);
        String::from_utf8(word).unwrap()
    };
    assert_eq!(renamed(1, "mend"), "mend");
    assert!(renamed(1, "lark") != "lark" && renamed(1, "lark") != renamed(2, "lark"));
    assert_eq!(renamed(1, "LARK"), renamed(1, "lark").to_uppercase());
}

#[test]
fn one_word_of_each_title_always_changes() {
    let mut counts = Counts::default();
    ["mend the leak", "mend the race"].iter().for_each(|title| counts.add(title.as_bytes()));
    let mut variants =
        Variants { common: [Vec::from("the")].into_iter().collect(), ..Variants::default() };
    for title in ["Mend the leak", "leak: mend the race", "the"] {
        variants.vary_title(title, &counts);
    }
    assert_eq!(variants.local.into_iter().collect::<Vec<_>>(), [b"leak"]);
}

//! Derives new mail from existing mail: the same structure, with other ids, dates,
//! people and rare words.
//!
//! All mail of one round is changed in the same way, so its threads, cross-posts and diffs stay
//! consistent, and it shares none of them with another round. Links to mail within the text break.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::{Span, ToSpan};
use klmcp_store::NewCopy;
use regex_automata::meta::Regex;

use crate::corpus::Corpus;
use crate::lot::lot;

/// A word is common, and never changes, if at least 1/N of the mails have it.
const COMMON: usize = 100;
/// Shorter words never change, as they include quoted-printable escapes and the numbers in dates
/// and hunk headers.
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
}

impl Variants {
    pub(crate) fn of(corpus: &Corpus) -> anyhow::Result<Self> {
        let mut counts: HashMap<Vec<u8>, usize> = HashMap::default();
        let mut sampled: usize = 0;
        for list in corpus.lists()? {
            for mail in corpus.mails(list).step_by(10) {
                let raw = mail?.raw.to_ascii_lowercase();
                for word in raw.split(|byte| !byte.is_ascii_alphanumeric()).collect::<HashSet<_>>()
                {
                    *counts.entry(word.to_vec()).or_default() += 1;
                }
                sampled += 1;
            }
        }
        counts.retain(|_, &mut count| count * COMMON >= sampled);
        Ok(Self { common: counts.into_keys().collect() })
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
                words
                    .filter(|word| word.len() >= MIN_WORD_BYTES)
                    .for_each(|word| self.rename(round, word));
            }
            raw.extend(line);
        }
        NewCopy { raw, archived: mail.archived.saturating_sub(days as u32 * 86_400), ..mail }
    }

    /// Changes every rare hex number, and half of the rare words.
    fn rename(&self, round: u8, word: &mut [u8]) {
        let folded: Vec<u8> = word.to_ascii_lowercase();
        let is_hex = folded.iter().all(u8::is_ascii_hexdigit);
        // A hex number changes only in its first digits, and based only on those, so that a commit
        // id still starts with its abbreviations.
        let (seed, changing): (&[u8], &mut [u8]) = if is_hex {
            (&folded[..MIN_WORD_BYTES], &mut word[1..MIN_WORD_BYTES])
        } else {
            (&folded, &mut word[folded.len() - TAIL..])
        };
        let mut draw: u64 = lot(round.into(), seed);
        if self.common.contains(&folded) || (!is_hex && draw >> 63 == 0) {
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
    let variants =
        Variants { common: [b"message", b"subject"].map(Vec::from).into_iter().collect() };
    let make = |round, raw: &str| {
        let place = Place { epoch: 0, position: 0 };
        let mail = NewCopy { blob: BlobId([0; 20]), place, archived: 0, raw: raw.into() };
        klmcp_mail::Mail::parse(&variants.make(round, mail).raw)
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

//! What is sought: the words of a text or of a mail, each with its rarity in the archive.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_query_router::{Result, Snapshot};
use klmcp_vectors::{Bag, MAX_PROSE_WORDS, Passages, Term, Vector, each_word, telling_lines};
use rayon::prelude::*;

use super::scan::numbers;
use crate::Crash;
use crate::seen::pasted::{as_mail, decoded, plain};

/// A first sentence that is longer than this is no title.
const MAX_TITLE_BYTES: usize = 200;
/// So many functions of a trace count as words of its report.
const NAMED_FUNCTIONS: usize = 4;
/// So many of a text's words are looked up in the index. More add time, and little else.
const MAX_LOOKED_UP: usize = 32;
/// So many of its numbers count.
const MAX_NUMBERS: usize = 16;
/// A word that more than 1/N of all mail has is not looked up, unless all words are as common.
const COMMON_SHARE: u64 = 6;

/// A problem or a change, in somebody's own words.
#[derive(Clone, Debug)]
pub struct Description(pub(super) Mail);

impl Description {
    /// Only so many words of a text count.
    pub const MAX_WORDS: usize = MAX_PROSE_WORDS;

    /// Reads pasted text, which may be quoted. Its first sentence counts as its title.
    pub fn new(text: &str) -> Self {
        let text = decoded(&plain(text));
        let lines = text.trim().lines().map(|line| line.trim_start_matches(['>', '|']));
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        let ends = [". ", "? ", "! ", "\n"].into_iter().filter_map(|mark| text.find(mark));
        let title = &text[..ends.min().filter(|&end| end <= MAX_TITLE_BYTES).unwrap_or(0)];
        let mut mail = as_mail(&text[title.len()..]);
        title.clone_into(&mut mail.subject.title);
        Self(mail)
    }

    /// What `text` says about `crash`, and the innermost functions of that. The rest of a log is much
    /// the same in every report.
    pub fn around(text: &str, crash: &Crash) -> Self {
        let is_logged = |line: &str| {
            let line = line.trim_start();
            let is_register = |word: &str| word.len() == 16 && klmcp_mail::is_object_id(word);
            line.starts_with(['[', '<', '?'])
                || line.contains("+0x")
                || line.ends_with("[inline]")
                || line.split([' ', ':']).any(is_register)
        };
        let text = decoded(&plain(text));
        let mut lines = text.trim().lines().filter(|line| !is_logged(line));
        let (first, functions) = (lines.next(), crash.functions().take(NAMED_FUNCTIONS));
        Self::new(
            &first.into_iter().chain(functions).chain(lines).collect::<Vec<&str>>().join("\n"),
        )
    }

    /// What `mail` says, and the code that it changes.
    pub fn of_mail(mail: &Mail) -> Self {
        Self(mail.clone())
    }

    /// How many words it has, up to one more than [`MAX_WORDS`](Self::MAX_WORDS) after its title.
    pub fn len(&self) -> usize {
        let mut count: usize = 0;
        each_word([self.0.subject.title.as_str()], Self::MAX_WORDS, |_| count += 1);
        each_word(telling_lines(&self.0), Self::MAX_WORDS + 1, |_| count += 1);
        count
    }

    /// Whether it has no word, but at most numbers and punctuation.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A word of a description.
pub(super) struct Word {
    pub(super) text: String,
    /// The commonest of it and its forms without an ending.
    pub(super) usual: String,
    pub(super) term: Term,
    /// How many mails have that form.
    pub(super) holders: u64,
    /// Its inverse document frequency.
    pub(super) rarity: f32,
    /// The square root of how often the description has it.
    pub(super) count_root: f32,
    pub(super) is_in_title: bool,
}

impl Word {
    pub(super) fn weight(&self) -> f32 {
        self.count_root * self.rarity
    }

    /// What to look up for it, each with its factor.
    pub(super) fn forms(&self) -> impl Iterator<Item = (&str, f32)> {
        let both = [self.text.as_str(), self.usual.as_str()];
        let (count, share) = if self.text == self.usual { (1, 1.0) } else { (2, 0.6) };
        both.into_iter().take(count).map(move |form| (form, self.count_root * share))
    }
}

/// A description, prepared for comparison with the mail of one archive.
pub(super) struct Sought<'a> {
    pub(super) mail: &'a Mail,
    /// The weightiest first.
    pub(super) words: Vec<Word>,
    /// Where each term is in `words`.
    pub(super) word_index: HashMap<Term, usize>,
    /// Its first [numbers], each once.
    pub(super) numbers: Vec<&'a str>,
    /// The words that follow each other, each pair with the rarity of its commoner word.
    pub(super) pairs: HashMap<[Term; 2], f32>,
    /// The sum of those rarities.
    pub(super) pairs_weight: f32,
    /// `None` without a model, or if that knows none of the words.
    pub(super) vector: Option<Vector>,
    /// That of its title, or else of all of it.
    pub(super) title_vector: Option<Vector>,
    pub(super) messages: u64,
}

impl<'a> Sought<'a> {
    pub(super) fn new(Description(mail): &'a Description, snapshot: &Snapshot) -> Result<Self> {
        let passages = Passages::of(mail);
        let (whole, messages): (Bag, u64) = (passages.whole(), snapshot.metadata().live().len());
        let mut texts: HashMap<Term, String> = HashMap::default();
        let headings =
            mail.files().flat_map(|file| &file.hunks).map(|hunk| &mail.text[hunk.heading.clone()]);
        let mut note = |word: &str| {
            for text in [word].into_iter().chain(word.split('_')) {
                texts.entry(Term::of(text)).or_insert_with(|| text.to_owned());
            }
        };
        each_word(prose(mail), 2 * Description::MAX_WORDS, &mut note);
        each_word(
            mail.files().filter_map(|file| file.path()).chain(headings),
            Description::MAX_WORDS,
            &mut note,
        );

        let word = |(term, text): (Term, String)| -> Option<Result<Word>> {
            let (count_root, is_in_title) =
                (whole.weight(term)?.sqrt(), passages.title.weight(term).is_some());
            Some(usual_form(text.clone(), snapshot).map(|(holders, usual)| {
                // A word that no mail has is hardly rarer than one of a report and its fix.
                let rarity = (1.0 + messages as f32 / (holders as f32 + 2.0)).ln();
                Word { text, usual, term, holders, rarity, count_root, is_in_title }
            }))
        };
        let mut words: Vec<Word> = texts.into_par_iter().filter_map(word).collect::<Result<_>>()?;
        words.sort_by(|one, other| {
            other.weight().total_cmp(&one.weight()).then(one.term.cmp(&other.term))
        });

        let word_index: HashMap<Term, usize> =
            words.iter().map(|word| word.term).zip(0..).collect();
        let rarity = |term: Term| word_index.get(&term).map_or(0.0, |&at| words[at].rarity);
        let mut pairs: HashMap<[Term; 2], f32> = HashMap::default();
        let (mut pairs_weight, mut previous): (f32, Option<Term>) = (0.0, None);
        each_word(prose(mail), Description::MAX_WORDS, |word| {
            let term = Term::of(word);
            if let Some(previous) = previous.replace(term) {
                let weight = rarity(previous).min(rarity(term));
                pairs_weight += weight - pairs.insert([previous, term], weight).unwrap_or(0.0);
            }
        });
        let mut known: HashSet<&str> = HashSet::default();
        let numbers = prose(mail).flat_map(numbers).filter(|number| known.insert(number));
        let numbers: Vec<&str> = numbers.take(MAX_NUMBERS).collect();
        let vector_of = |bag: &Bag| -> Result<Option<Vector>> {
            let vector = snapshot.vectors().map(|(model, _)| model.vector(bag)).transpose()?;
            Ok(vector.filter(|it| !it.is_zero()))
        };
        let vector = vector_of(&whole)?;
        let title_vector = vector_of(&passages.title)?.or_else(|| vector.clone());
        Ok(Self {
            mail,
            words,
            word_index,
            numbers,
            pairs,
            pairs_weight,
            vector,
            title_vector,
            messages,
        })
    }

    /// The words to look up.
    pub(super) fn clues(&self) -> Vec<&Word> {
        let known = self.words.iter().filter(|word| word.holders > 0);
        let has_telling = known.clone().any(|word| self.is_telling(word));
        known.filter(|word| self.is_telling(word) || !has_telling).take(MAX_LOOKED_UP).collect()
    }

    /// Whether `word` is rare enough to tell mails apart. In a small archive every word is.
    pub(super) fn is_telling(&self, word: &Word) -> bool {
        word.holders <= (self.messages / COMMON_SHARE).max(1000)
    }
}

/// Of the forms that `word` may have, the one that most mails have, and how many those are. A rare
/// form of a common word says little, and would match by chance.
fn usual_form(word: String, snapshot: &Snapshot) -> Result<(u64, String)> {
    let mut forms: Vec<String> = Vec::new();
    for stem in ["ing", "ed", "es", "s"].iter().filter_map(|ending| word.strip_suffix(ending)) {
        forms.extend([stem.to_owned(), format!("{stem}e")]);
    }
    forms.retain(|form| Term::of(form) == Term::of(&word));
    let mut best = (snapshot.words().frequency(&word)?, word);
    for form in forms {
        best = best.max((snapshot.words().frequency(&form)?, form));
    }
    Ok(best)
}

fn prose(mail: &Mail) -> impl Iterator<Item = &str> {
    [mail.subject.title.as_str()].into_iter().chain(telling_lines(mail))
}

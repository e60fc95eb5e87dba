//! The pairs of texts that a model learns to bring together. Any archive has them.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{Bag, Passages, Term};

/// Only the weightiest words of a text are trained on. More cost time, and add little.
const MAX_WORDS: usize = 48;
/// A text with fewer known words is too vague.
const MIN_WORDS: usize = 3;

/// Rows of the table in ascending order, each with its weight. The weights' squares add up to 1.
pub(crate) type Text = Box<[(u32, f32)]>;

/// Two texts about the same thing.
pub(crate) struct Pair {
    pub(crate) sides: [Text; 2],
    /// Pairs of one topic are no counter-examples for each other.
    pub(crate) topic: u64,
    pub(crate) list: u64,
}

/// The pairs of `sample`, in an order that depends on it alone. `vocabulary` has each word's rarity.
pub(crate) fn of(mut sample: Vec<Passages>, vocabulary: &[(Term, f32)]) -> Vec<Pair> {
    let rows: HashMap<Term, (u32, f32)> =
        vocabulary.iter().zip(0..).map(|(&(term, rarity), row)| (term, (row, rarity))).collect();
    sample.sort_by_key(|mail| (mail.topic, mail.is_reply));
    let topics = sample.par_chunk_by_mut(|one, next| one.topic == next.topic);
    let of_topic = |mails: &mut [Passages]| -> Vec<Pair> {
        let (topic, list) = (mails[0].topic, mails[0].list);
        let pair = |[one, other]: [Bag; 2]| {
            Some(Pair { sides: [text(&one, &rows)?, text(&other, &rows)?], topic, list })
        };
        let pairs = bags(mails).into_iter().filter_map(pair).collect();
        // The pairs take the place of the sample in memory.
        mails.fill(Passages::default());
        pairs
    };
    topics.flat_map_iter(of_topic).collect()
}

/// The pairs among the mails of one title, of which the replies come last.
fn bags(mails: &[Passages]) -> Vec<[Bag; 2]> {
    let (postings, replies) = mails.split_at(mails.partition_point(|mail| !mail.is_reply));
    let mut pairs: Vec<[Bag; 2]> = Vec::new();
    // Further revisions would repeat the first one's pairs.
    if let [first, later @ ..] = postings {
        pairs.push([first.title.clone(), first.body()]);
        pairs.push([first.description(), first.diff()]);
        pairs.push([first.prose.clone(), Bag::mixed(&[(&first.title, 2.0), (&first.places, 1.0)])]);
        pairs.extend(later.last().map(|last| [first.prose.clone(), last.diff()]));
    }
    for reply in replies {
        let posting = postings.first().map_or_else(|| reply.title.clone(), Passages::whole);
        pairs.push([reply.prose.clone(), Bag::mixed(&[(&reply.quoted, 1.0), (&posting, 1.0)])]);
    }
    pairs
}

fn text(bag: &Bag, rows: &HashMap<Term, (u32, f32)>) -> Option<Text> {
    let weighted = |(term, count): (Term, f32)| {
        rows.get(&term).map(|&(row, rarity)| (row, count.sqrt() * rarity))
    };
    let mut words: Vec<(u32, f32)> = bag.iter().filter_map(weighted).collect();
    if words.len() > MAX_WORDS {
        words.select_nth_unstable_by(MAX_WORDS, |one, other| other.1.total_cmp(&one.1));
        words.truncate(MAX_WORDS);
        words.sort_unstable_by_key(|&(row, _)| row);
    }
    let length: f32 = words.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
    (words.len() >= MIN_WORDS)
        .then(|| words.iter().map(|&(row, weight)| (row, weight / length)).collect())
}

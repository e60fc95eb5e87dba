//! Trains a model. The result depends on the sample alone, and not on the number of threads.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::contrast::{self, Row};
use crate::pairs::{self, Pair, Text};
use crate::vector::{DIMENSIONS, add, dot};
use crate::{Bag, Passages, Term};

const SEED: u64 = 0x6c6f_7265;
/// A rarer word cannot be learnt. The search by words finds it.
const MIN_MAILS: u32 = 4;
/// Bounds the model's size, at 14 MB.
const MAX_VOCABULARY: usize = 100_000;
/// Two passes suffice for a large sample. A small one gets more, up to about this many pairs in all.
const PAIRS_SEEN: usize = 130_000;
const MIN_PASSES: usize = 2;
const MAX_PASSES: usize = 10;
/// The pairs that are told from each other.
const GROUP: usize = 256;
/// So many groups are worked out in parallel, from the same table.
const GROUPS_PER_STEP: usize = 8;
/// The length of a word's first step, where its row starts at length 1.
const LEARNING_RATE: f32 = 0.6;

/// A model in memory.
#[derive(Debug)]
pub struct Trained {
    /// In ascending order, each with its inverse document frequency.
    pub(crate) vocabulary: Vec<(Term, f32)>,
    pub(crate) rows: Vec<Row>,
}

/// Learns a vector for each word that enough mails of `sample` have. Time and memory grow in
/// proportion to the sample.
pub fn train(sample: Vec<Passages>) -> Trained {
    let vocabulary = vocabulary(&sample);
    let pairs: Vec<Pair> = pairs::of(sample, &vocabulary);
    // Random rows keep apart the texts that share no word, which is a good start.
    let mut random = fastrand::Rng::with_seed(SEED);
    let spread = (12.0 / DIMENSIONS as f32).sqrt();
    let random_row = |_| std::array::from_fn(|_| (random.f32() - 0.5) * spread);
    let mut rows: Vec<Row> = vocabulary.iter().map(random_row).collect();
    let mut squares: Vec<f32> = vec![1e-3; rows.len()];

    let mut order: Vec<&Pair> = pairs.iter().collect();
    for pass in 0..(PAIRS_SEEN / pairs.len().max(1)).clamp(MIN_PASSES, MAX_PASSES) {
        random.shuffle(&mut order);
        // Telling lists apart is easy, so after the first pass each group is from one list.
        if pass > 0 {
            order.sort_by_key(|pair| pair.list);
        }
        let mut groups: Vec<&[&Pair]> = order.chunks(GROUP).collect();
        random.shuffle(&mut groups);
        for step in groups.chunks(GROUPS_PER_STEP) {
            let gradients: Vec<Vec<(&Text, Row)>> =
                step.par_iter().map(|group| contrast::gradients(group, &rows)).collect();
            descend(&mut rows, &mut squares, &gradients);
        }
    }
    Trained { vocabulary, rows }
}

fn vocabulary(sample: &[Passages]) -> Vec<(Term, f32)> {
    let mut counts: HashMap<Term, u32> = HashMap::default();
    for mails in sample.chunks(4096) {
        let bags: Vec<Bag> = mails.par_iter().map(Passages::whole).collect();
        for (term, _) in bags.iter().flat_map(Bag::iter) {
            *counts.entry(term).or_default() += 1;
        }
    }
    let mut common: Vec<(Term, u32)> =
        counts.into_iter().filter(|&(_, count)| count >= MIN_MAILS).collect();
    common.sort_unstable_by_key(|&(term, count)| (Reverse(count), term));
    common.truncate(MAX_VOCABULARY);
    common.sort_unstable();
    let rarity = |count: u32| ((sample.len() + 1) as f32 / count as f32).ln();
    common.into_iter().map(|(term, count)| (term, rarity(count))).collect()
}

/// A step of AdaGrad, with one sum of `squares` for each row. Each thread has rows of its own, and
/// takes their updates in the order of the texts.
fn descend(rows: &mut [Row], squares: &mut [f32], gradients: &[Vec<(&Text, Row)>]) {
    let share = rows.len().div_ceil(rayon::current_num_threads()).max(1);
    let shares = rows.par_chunks_mut(share).zip(squares.par_chunks_mut(share)).enumerate();
    shares.for_each(|(number, (rows, squares))| {
        let first = number * share;
        for (text, gradient) in gradients.iter().flatten() {
            let square = dot(gradient, gradient);
            let start = text.partition_point(|&(row, _)| (row as usize) < first);
            let own = text[start..].iter().map(|&(row, weight)| (row as usize - first, weight));
            for (row, weight) in own.take_while(|&(row, _)| row < share) {
                squares[row] += weight * weight * square;
                add(&mut rows[row], -LEARNING_RATE * weight / squares[row].sqrt(), gradient);
            }
        }
    });
}

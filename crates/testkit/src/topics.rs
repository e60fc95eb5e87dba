//! Enough mail to train word vectors on. Each topic has words for titles, and others for bodies.

use crate::{Draft, mail};

/// So many mails get a model.
pub const ENOUGH: usize = 3000;
const TOPICS: usize = 50;

/// The words that only the titles of `topic` have.
pub fn symptoms(topic: usize) -> String {
    words("symptom", topic)
}

/// The words that only its bodies have.
pub fn causes(topic: usize) -> String {
    words("cause", topic)
}

/// The mails `t0`, `t1` and so on, whose topics go round.
pub fn mails(numbers: std::ops::Range<usize>) -> Vec<Draft> {
    let one = |number: usize| {
        let title = format!("{} {number}", symptoms(number % TOPICS));
        mail(&format!("t{number}")).subject(&title).text(causes(number % TOPICS))
    };
    numbers.map(one).collect()
}

fn words(kind: &str, topic: usize) -> String {
    ["x", "y", "z"].map(|letter| format!("{kind}{topic}{letter}")).join(" ")
}

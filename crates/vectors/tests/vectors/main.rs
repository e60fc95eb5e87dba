//! Word vectors, tested through their public interface.

#![allow(clippy::unwrap_used)]

mod searching;
mod training;

use klmcp_vectors::{Basis, Mail, Model, Passages, train};
use tempfile::TempDir;

const TOPICS: usize = 30;

/// Three words that only `topic` has, in its titles or in its bodies.
fn words(kind: &str, topic: usize) -> String {
    ["x", "y", "z"].map(|letter| format!("{kind}{topic}{letter}")).join(" ")
}

fn passages(raw: &str) -> Passages {
    Passages::of(&Mail::parse(raw.as_bytes()))
}

fn sample() -> Vec<Passages> {
    let mail = |number: usize| {
        let [title, body] = ["symptom", "cause"].map(|kind| words(kind, number % TOPICS));
        passages(&format!("Subject: {title} {number}\n\n{body}\n"))
    };
    (0..3000).map(mail).collect()
}

fn trained(sample: Vec<Passages>) -> (Model, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    train(sample).write(&folder.path().join("model"), &Basis::default()).unwrap();
    (Model::open(&folder.path().join("model")).unwrap(), folder)
}

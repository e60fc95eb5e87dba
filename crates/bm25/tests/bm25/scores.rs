//! The value of scores.

use klmcp_bm25::Scope;

use crate::archive::{Archive, doc, text};

fn scores(archive: &Archive, typed: &[&str]) -> Vec<f32> {
    let texts: Vec<_> = typed.iter().map(|typed| (text(typed), Scope::Both)).collect();
    archive.index.scores(&texts, &archive.all).unwrap()
}

#[test]
fn a_score_is_bm25_over_all_segments() {
    let archive = Archive::of(&[&[doc(0, "", "leak leak x x")], &[doc(1, "", "x y")]]);
    let idf = (1.0f32 + (2.0 - 1.0 + 0.5) / (1.0 + 0.5)).ln();
    let expected = idf * 2.0 * 2.2 / (2.0 + 1.2 * (0.25 + 0.75 * 4.0 / 3.0));
    let scores = scores(&archive, &["leak"]);
    assert!((scores[0] - expected).abs() < 1e-6, "{scores:?} against {expected}");
    assert_eq!(scores[1], 0.0);
}

#[test]
fn the_subject_counts_three_times() {
    let archive = Archive::of(&[&[doc(0, "leak", "x"), doc(1, "x", "leak")]]);
    let scores = scores(&archive, &["leak"]);
    assert!((scores[0] / scores[1] - 3.0).abs() < 1e-5, "{scores:?}");
}

#[test]
fn a_phrase_scores_as_its_words() {
    let archive = Archive::of(&[&[doc(0, "", "a b"), doc(1, "", "b c")]]);
    assert_eq!(scores(&archive, &["a b"]), scores(&archive, &["a", "b"]));
}

#[test]
fn a_rare_form_of_a_prefix_gains_nothing() {
    let archive = Archive::of(&[&[doc(0, "", "lock"), doc(1, "", "lock"), doc(2, "", "lockk")]]);
    let scores = scores(&archive, &["loc*"]);
    assert_eq!(scores, [scores[0]; 3]);
}

#[test]
fn the_best_for_any_of_the_words_are_those_that_score_highest_among_the_allowed() {
    let prose = |id: u32| {
        format!("{} {} x", "leak ".repeat(id as usize % 7), "race ".repeat(id as usize % 11))
    };
    let docs: Vec<_> = (0..900).map(|id| doc(id * 2, "", &prose(id))).collect();
    let archive = Archive::of(&[&docs[..500], &docs[500..]]);
    let mut all: Vec<(u32, f32)> =
        archive.all.iter().zip(scores(&archive, &["leak", "race"])).collect();
    all.retain(|(id, _)| id % 3 == 0);
    let (within, also) = (all.iter().map(|it| it.0).collect(), [66].into());
    let words = [("leak", 1.0), ("race", 1.0), ("absent", 1.0)];
    let best = archive.index.best_for_any(&words, &within, &also, 20, &|| false).unwrap();
    all.sort_by(|one, other| other.1.total_cmp(&one.1));
    let mut best: Vec<u32> = best.iter().map(|(doc, _)| doc.0).collect();
    let mut expected: Vec<u32> = all[..20].iter().map(|it| it.0).chain([66]).collect();
    [&mut best, &mut expected].into_iter().for_each(|ids| ids.sort());
    assert_eq!(best, expected);
    assert_eq!(archive.index.frequency("x").unwrap(), 900);
}

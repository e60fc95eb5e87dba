//! Fits the weights of the ranking, by a softmax over each question's candidates.

use klmcp_research::{Feature, Features};
use rayon::prelude::*;

const STEPS: usize = 600;
const LEARNING_RATE: f32 = 0.08;
/// Keeps a weight small unless many cases speak for it.
const DECAY: f32 = 2e-3;

/// A question's candidates, each with whether it is an answer.
pub(crate) type Candidates = Vec<(Features, bool)>;

/// Whether "none of these" can be the answer. If so, a fit to single candidates is a logistic regression.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Null {
    Possible,
    Impossible,
}

/// The weights of `features` under which the answers of `cases` are likeliest.
pub(crate) fn fit(cases: &[Candidates], features: &[Feature], null: Null) -> Vec<(Feature, f32)> {
    // Each feature gets the same spread, or the decay would fall on the narrow ones.
    let scales: Vec<f32> = features.iter().map(|&feature| 1.0 / spread(cases, feature)).collect();
    let mut weights: Vec<(Feature, f32)> = features.iter().map(|&feature| (feature, 0.0)).collect();
    let mut moments: Vec<[f32; 2]> = vec![[0.0; 2]; features.len()];
    for step in 0..STEPS {
        let gradients: Vec<Vec<f32>> =
            cases.par_iter().map(|case| gradient(case, &weights, null)).collect();
        for (at, ((feature, weight), [mean, square])) in
            weights.iter_mut().zip(&mut moments).enumerate()
        {
            let sum: f32 = gradients.iter().map(|gradient| gradient[at]).sum();
            let slope = sum / cases.len() as f32 * scales[at]
                + if *feature == Feature::Bias { 0.0 } else { DECAY * *weight / scales[at] };
            (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.99 * *square + 0.01 * slope * slope);
            let rate = LEARNING_RATE * (1.0 - step as f32 / STEPS as f32);
            *weight -= rate * scales[at] * *mean / (square.sqrt() + 1e-6);
            // The cases are few kinds of question, and for no user is more likeness worse.
            if feature.is_likeness() {
                *weight = weight.max(0.0);
            }
        }
    }
    weights
}

fn spread(cases: &[Candidates], feature: Feature) -> f32 {
    let values = || cases.iter().flatten().map(|(features, _)| f64::from(features[feature]));
    let count = values().count() as f64;
    let mean = values().sum::<f64>() / count;
    let spread = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt() as f32;
    if spread > 0.0 { spread } else { 0.25 }
}

/// Of the negative logarithm of the answers' share.
fn gradient(case: &Candidates, weights: &[(Feature, f32)], null: Null) -> Vec<f32> {
    let odds: Vec<f32> = case
        .iter()
        .map(|(features, _)| features.weighed(weights).clamp(-60.0, 60.0).exp())
        .collect();
    let all: f32 = f32::from(null == Null::Possible) + odds.iter().sum::<f32>();
    let right: f32 =
        odds.iter().zip(case).filter(|(_, (_, is_answer))| *is_answer).map(|(odds, _)| odds).sum();
    let mut gradient: Vec<f32> = vec![0.0; weights.len()];
    for (odds, (features, is_answer)) in odds.iter().zip(case) {
        let error = odds / all - if *is_answer { odds / right } else { 0.0 };
        gradient
            .iter_mut()
            .zip(weights)
            .for_each(|(sum, &(feature, _))| *sum += error * features[feature]);
    }
    gradient
}

#[test]
fn only_the_feature_that_marks_the_answers_gets_weight() {
    let candidate = |vector: f32, digest: f32| {
        let mut features = Features::default();
        (features[Feature::Vector], features[Feature::IsDigest]) = (vector, digest);
        (features, vector > 0.5)
    };
    let cases = [-1.0, 1.0].map(|digest| vec![candidate(0.9, digest), candidate(0.1, -digest)]);
    let weights = fit(&cases, &[Feature::Vector, Feature::IsDigest], Null::Impossible);
    assert!(weights[0].1 > 3.0 && weights[1].1.abs() < 0.1, "{weights:?}");
}

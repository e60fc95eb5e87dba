//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 2.42),
    (IsBackport, -4.26),
    (IsDigest, -0.72),
    (AnswersReport, 1.95),
    (Bm25OfBest, 6.57),
    (Vector, 7.45),
    (ProposedOfThread, 0.08),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 2.47),
    (IsBackport, -3.79),
    (IsDigest, -0.20),
    (AnswersReport, 1.71),
    (Bm25OfBest, 2.23),
    (Vector, 4.77),
    (ProposedOfThread, 0.36),
    (TitleCovered, 3.85),
    (RareCovered, 1.13),
    (Rarest, 4.77),
    (Pairs, 0.92),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -3.98),
    (Vector, 0.91),
    (PlaceWords, 1.63),
    (TitleCovered, 1.38),
    (OwnTitleCovered, 0.88),
    (RareCovered, 1.07),
    (Rarest, 1.31),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -3.65),
    (Bm25, 0.07),
    (PlaceWords, 1.72),
    (TitleCovered, 1.36),
    (OwnTitleCovered, 1.02),
    (RareCovered, 1.12),
    (Rarest, 1.48),
];

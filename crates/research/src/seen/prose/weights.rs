//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 1.02),
    (IsBackport, -4.94),
    (IsDigest, -0.30),
    (AnswersReport, 1.68),
    (HasLink, 1.55),
    (IsFix, -0.29),
    (IsReply, 0.80),
    (IsDiscussion, 1.30),
    (Size, 0.73),
    (Bm25OfBest, 5.22),
    (Vector, 4.89),
    (TitleVector, 3.80),
    (PatchesNamed, 1.61),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 0.94),
    (IsBackport, -7.15),
    (IsDigest, -0.54),
    (AnswersReport, 1.37),
    (HasLink, 1.30),
    (IsFix, -0.28),
    (IsReply, 0.79),
    (IsDiscussion, 1.09),
    (Size, 0.42),
    (Bm25OfBest, 1.29),
    (Vector, 2.86),
    (TitleVector, 2.20),
    (PatchesNamed, 0.37),
    (ProposedOfThread, 0.24),
    (PlaceWords, 0.05),
    (DiffVector, 0.69),
    (TitleCovered, 2.47),
    (OwnTitleCovered, 0.48),
    (RareCovered, 2.74),
    (Rarest, 3.28),
    (Pairs, 0.68),
    (Numbers, 0.90),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -2.66),
    (TitleVector, 0.71),
    (PlaceWords, 2.04),
    (TitleCovered, 0.74),
    (OwnTitleCovered, 0.58),
    (RareCovered, 0.85),
    (Rarest, 0.81),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -2.42),
    (PlaceWords, 2.18),
    (TitleCovered, 0.88),
    (OwnTitleCovered, 0.73),
    (RareCovered, 0.90),
    (Rarest, 0.73),
];

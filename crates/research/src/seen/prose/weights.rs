//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 2.23),
    (IsBackport, -4.06),
    (IsDigest, 0.16),
    (AnswersReport, 2.47),
    (IsFix, -0.09),
    (IsReply, 1.53),
    (IsDiscussion, 0.85),
    (Size, 0.72),
    (Bm25OfBest, 6.61),
    (Vector, 4.59),
    (TitleVector, 3.19),
    (PatchesNamed, 1.91),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 2.23),
    (IsBackport, -3.31),
    (IsDigest, 0.62),
    (AnswersReport, 2.13),
    (IsFix, -0.06),
    (IsReply, 1.48),
    (IsDiscussion, 0.69),
    (Size, 0.40),
    (Bm25OfBest, 2.50),
    (Vector, 4.40),
    (TitleVector, 0.57),
    (PatchesNamed, 0.33),
    (ProposedOfThread, 0.29),
    (PlaceWords, 0.77),
    (TitleCovered, 3.79),
    (RareCovered, 0.67),
    (Rarest, 5.15),
    (Pairs, 0.85),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -3.43),
    (TitleVector, 1.00),
    (PlaceWords, 2.00),
    (TitleCovered, 0.75),
    (OwnTitleCovered, 0.91),
    (RareCovered, 1.17),
    (Rarest, 1.13),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -3.10),
    (PlaceWords, 2.24),
    (TitleCovered, 0.98),
    (OwnTitleCovered, 1.08),
    (RareCovered, 1.21),
    (Rarest, 1.03),
];

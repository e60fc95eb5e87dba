//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 1.30),
    (IsBackport, -4.85),
    (IsDigest, -0.25),
    (AnswersReport, 2.04),
    (HasLink, 1.59),
    (IsFix, -0.18),
    (IsReply, 1.30),
    (IsDiscussion, 1.28),
    (Size, 0.75),
    (Bm25OfBest, 6.61),
    (Vector, 4.74),
    (TitleVector, 3.07),
    (PatchesNamed, 1.79),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 1.25),
    (IsBackport, -4.17),
    (IsDigest, -0.20),
    (AnswersReport, 1.72),
    (HasLink, 1.34),
    (IsFix, -0.16),
    (IsReply, 1.12),
    (IsDiscussion, 1.06),
    (Size, 0.37),
    (Bm25OfBest, 2.16),
    (Vector, 3.38),
    (TitleVector, 1.29),
    (PatchesNamed, 0.22),
    (ProposedOfThread, 0.25),
    (PlaceWords, 0.44),
    (TitleCovered, 2.89),
    (OwnTitleCovered, 0.17),
    (RareCovered, 3.25),
    (Rarest, 3.08),
    (Pairs, 0.55),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -3.45),
    (TitleVector, 1.00),
    (PlaceWords, 2.00),
    (TitleCovered, 0.79),
    (OwnTitleCovered, 0.88),
    (RareCovered, 1.30),
    (Rarest, 0.92),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -3.11),
    (PlaceWords, 2.23),
    (TitleCovered, 1.02),
    (OwnTitleCovered, 1.05),
    (RareCovered, 1.34),
    (Rarest, 0.83),
];

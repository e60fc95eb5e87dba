//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 1.39),
    (IsBackport, -4.84),
    (IsDigest, -0.22),
    (AnswersReport, 2.30),
    (HasLink, 1.74),
    (IsReply, 1.30),
    (IsDiscussion, 1.75),
    (Size, 0.57),
    (Bm25OfBest, 5.80),
    (Vector, 4.14),
    (TitleVector, 3.73),
    (PatchesNamed, 1.36),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 1.30),
    (IsBackport, -7.47),
    (IsDigest, -0.87),
    (AnswersReport, 1.89),
    (HasLink, 1.49),
    (IsFix, -0.11),
    (IsReply, 1.35),
    (IsDiscussion, 1.47),
    (Size, 0.23),
    (Bm25OfBest, 1.51),
    (Vector, 3.46),
    (TitleVector, 1.95),
    (ProposedOfThread, 0.10),
    (PlaceWords, 0.71),
    (TitleCovered, 2.98),
    (OwnTitleCovered, 0.09),
    (RareCovered, 2.40),
    (Rarest, 3.61),
    (Pairs, 0.54),
    (Numbers, 1.11),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -3.22),
    (TitleVector, 0.71),
    (PlaceWords, 1.49),
    (TitleCovered, 0.98),
    (OwnTitleCovered, 0.60),
    (RareCovered, 0.87),
    (Rarest, 1.03),
    (Numbers, 0.15),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -2.98),
    (PlaceWords, 1.62),
    (TitleCovered, 1.11),
    (OwnTitleCovered, 0.75),
    (RareCovered, 0.92),
    (Rarest, 0.98),
    (Numbers, 0.11),
];

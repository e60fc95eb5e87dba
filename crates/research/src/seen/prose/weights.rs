//! How much each feature counts. `cargo xtask related --fit` prints these tables, and
//! `docs/seen-before.md` names the mail that they were fitted to.

use super::features::Feature::{self, *};

/// Picks the mail to read.
pub(super) const SHORTLIST: &[(Feature, f32)] = &[
    (IsReport, 2.29),
    (IsBackport, -4.12),
    (IsDigest, 0.21),
    (AnswersReport, 2.42),
    (IsFix, -0.17),
    (IsReply, 1.53),
    (IsDiscussion, 0.78),
    (Bm25OfBest, 6.76),
    (Vector, 6.84),
    (PatchesNamed, 1.99),
];
/// Ranks the mail that was read.
pub(super) const RANKING: &[(Feature, f32)] = &[
    (IsReport, 2.16),
    (IsBackport, -3.14),
    (IsDigest, 0.48),
    (AnswersReport, 2.00),
    (IsFix, -0.19),
    (IsReply, 1.41),
    (IsDiscussion, 0.65),
    (Bm25OfBest, 2.24),
    (Vector, 4.69),
    (PatchesNamed, 0.20),
    (ProposedOfThread, 0.31),
    (PlaceWords, 0.84),
    (TitleCovered, 4.11),
    (RareCovered, 0.77),
    (Rarest, 4.81),
    (Pairs, 0.86),
];
/// Gives the log-odds that a mail is about the same thing as the description.
pub(super) const CLOSE: &[(Feature, f32)] = &[
    (Bias, -3.82),
    (Vector, 0.83),
    (PlaceWords, 2.08),
    (TitleCovered, 1.28),
    (OwnTitleCovered, 0.99),
    (RareCovered, 1.13),
    (Rarest, 1.15),
];
/// The same, where there are no vectors.
pub(super) const CLOSE_BY_WORDS: &[(Feature, f32)] = &[
    (Bias, -3.49),
    (PlaceWords, 2.15),
    (TitleCovered, 1.27),
    (OwnTitleCovered, 1.14),
    (RareCovered, 1.22),
    (Rarest, 1.26),
];

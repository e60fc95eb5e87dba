//! The states of a patch.

use serde::{Deserialize, Serialize};

/// What became of a patch. The first variant that applies is its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum State {
    /// It was taken into a tree.
    Applied,
    /// A later revision or another patch has taken its place.
    Superseded,
    /// It has an explicit NAK, or its author has withdrawn it.
    Rejected,
    /// It has a Reviewed-by or an Acked-by.
    Reviewed,
    /// Another person has replied.
    Discussed,
    /// None of these is known.
    #[default]
    Unanswered,
}

impl State {
    /// Every state, in order.
    pub const ALL: &[Self] = &[
        Self::Applied,
        Self::Superseded,
        Self::Rejected,
        Self::Reviewed,
        Self::Discussed,
        Self::Unanswered,
    ];

    /// Its name, in queries and replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Superseded => "superseded",
            Self::Rejected => "rejected",
            Self::Reviewed => "reviewed",
            Self::Discussed => "discussed",
            Self::Unanswered => "unanswered",
        }
    }

    /// Whether nothing is known to have taken or replaced the patch.
    pub fn is_open(self) -> bool {
        self > Self::Rejected
    }

    /// The state of a series whose patches have `states`. It is applied once all of them are, and
    /// until then it has the first state among the others. Superseded ones count only if all are.
    pub fn of_series(states: impl Iterator<Item = Self> + Clone) -> Self {
        let mut open = states.clone().filter(|&state| state > Self::Superseded);
        match open.clone().min() {
            // The review of one patch is not that of the series.
            Some(Self::Reviewed) if open.any(|state| state > Self::Reviewed) => Self::Discussed,
            first => first.or(states.max()).unwrap_or(Self::Applied),
        }
    }
}

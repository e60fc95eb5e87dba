//! Decides who must act next on a series.

use foldhash::{HashMap, HashSet};
use klmcp_graph::{Identity, Intent};
use klmcp_query_router::State;

use super::Reply;

/// Who must act next, in the order in which a queue lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Turn {
    /// A patch has no review, and nothing is asked of the author.
    NeedsReview,
    /// The author owes an answer, or has promised a new revision.
    WaitsForAuthor,
    /// Every waiting patch has a Reviewed-by or an Acked-by.
    ReadyToApply,
    /// Every patch is applied, superseded or rejected.
    Done,
}

impl Turn {
    /// Every turn, in order.
    pub const ALL: &[Self] =
        &[Self::NeedsReview, Self::WaitsForAuthor, Self::ReadyToApply, Self::Done];

    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::NeedsReview => "needs_review",
            Self::WaitsForAuthor => "waits_for_author",
            Self::ReadyToApply => "ready_to_apply",
            Self::Done => "done",
        }
    }

    /// `states` has the number and the state of each patch, and `replies` are oldest first.
    pub(super) fn of(states: &[(u32, State)], replies: &[Reply]) -> Self {
        let any = |wanted: fn(State) -> bool| states.iter().any(|&(_, state)| wanted(state));
        let settled: HashSet<u32> =
            states.iter().filter(|(_, state)| *state < State::Rejected).map(|it| it.0).collect();
        let about_waiting = replies.iter().filter(|reply| !settled.contains(&reply.index));
        if !any(State::is_open) {
            Self::Done
        } else if any(|state| state == State::Rejected) || is_authors_turn(about_waiting) {
            Self::WaitsForAuthor
        } else if any(|state| state > State::Reviewed) {
            Self::NeedsReview
        } else {
            Self::ReadyToApply
        }
    }
}

/// Whether a remark or a robot's failure has had no answer, or the answer was to promise a change.
fn is_authors_turn<'a>(replies: impl Iterator<Item = &'a Reply>) -> bool {
    // For each patch, and for the cover, who is waiting for an answer.
    let mut waiting: HashMap<u32, HashSet<Identity>> = HashMap::default();
    let mut has_promised = false;
    for &Reply { head, is_by_author, index, .. } in replies {
        match head.intent {
            // An author who asks for attention is waiting for others.
            Intent::Ping if is_by_author => {
                waiting.clear();
                has_promised = false;
            }
            intent if is_by_author => {
                waiting.remove(&index);
                has_promised |= intent == Intent::Promise;
            }
            Intent::Remark | Intent::Promise | Intent::Failure => {
                waiting.entry(index).or_default().insert(head.sender);
            }
            Intent::Approval | Intent::Courtesy => {
                waiting.entry(index).or_default().remove(&head.sender);
            }
            _ => {}
        }
    }
    has_promised || waiting.values().any(|people| !people.is_empty())
}

//! The fate of a series, from those of its patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_query_router::{Message, State};

use super::{Evidence, Fate};

impl Fate {
    /// A series is applied once all its patches are. Until then it has the state of the others.
    pub(super) fn of_series(cover: &Arc<Message>, absent: usize, parts: Vec<Self>) -> Self {
        let open = parts.iter().map(|part| part.state).filter(|&state| state != State::Applied);
        let state: State = match open.clone().min() {
            // One review is not that of the series.
            Some(State::Reviewed) if open.clone().any(|state| state > State::Reviewed) => {
                State::Discussed
            }
            first => first.unwrap_or(State::Applied),
        };
        let mut evidence: Vec<Evidence> = Vec::new();
        let telling = parts.iter().filter(|part| {
            part.state <= state && (part.state == State::Applied) == (state == State::Applied)
        });
        let mut seen = BTreeSet::new();
        for one in telling.filter_map(|part| part.evidence.first()) {
            if seen.insert((one.sign, one.message.as_ref().map(|message| message.doc))) {
                evidence.push(Evidence { commit: None, ..one.clone() });
            }
        }
        evidence.sort_by_key(|one| one.sign);
        Self { patch: Some(Arc::clone(cover)), state, evidence, parts, absent, ..Self::default() }
    }
}

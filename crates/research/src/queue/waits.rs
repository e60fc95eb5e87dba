//! How long revisions wait for a first reply, and to be applied.

use klmcp_datadir::DocId;
use klmcp_graph::{Evidence, Intent, Revision};
use klmcp_query_router::{CommitLookup, Result, State};

use crate::{Research, Sign};

/// The usual waits of some revisions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Waits {
    /// How many revisions there are.
    pub revisions: usize,
    /// Until another person replied.
    pub first_reply: Option<Wait>,
    /// Until it was applied, where a notice, a reply or a commit tells when that was.
    pub applied: Option<Wait>,
}

/// The median of the waits that have ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Wait {
    /// The median, in seconds.
    pub seconds: u32,
    /// How many waits it is the median of.
    pub cases: usize,
}

#[derive(Default)]
pub(super) struct Tally {
    revisions: usize,
    first_replies: Vec<u32>,
    applied: Vec<u32>,
}

impl Tally {
    pub(super) fn add(
        &mut self,
        research: &Research<'_>,
        lead: DocId,
        revision: &Revision,
    ) -> Result<()> {
        let graph = research.graph()?;
        let sent = research.index().row(lead)?.date;
        self.revisions += 1;
        let is_by_person = |intent: Intent| !matches!(intent, Intent::Failure | Intent::Report);
        let replies = research.replies(lead, revision.members())?;
        let first = replies.iter().find(|it| !it.is_by_author && is_by_person(it.head.intent));
        self.first_replies.extend(first.map(|reply| reply.date.saturating_sub(sent)));

        let applied = graph.in_state(State::Applied)?;
        let Some(patch) = revision.patches.iter().find(|it| applied.contains(it.doc.0)) else {
            return Ok(());
        };
        let evidence = graph.verdict(patch.doc)?.into_iter().flat_map(|verdict| verdict.evidence);
        let dates = evidence.map(|one| date_of(research, one)).collect::<Result<Vec<_>>>()?;
        self.applied
            .extend(dates.into_iter().flatten().min().map(|date| date.saturating_sub(sent)));
        Ok(())
    }

    pub(super) fn finish(self) -> Waits {
        let median = |mut all: Vec<u32>| {
            all.sort_unstable();
            all.get(all.len() / 2).map(|&seconds| Wait { seconds, cases: all.len() })
        };
        let Self { revisions, first_replies, applied } = self;
        Waits { revisions, first_reply: median(first_replies), applied: median(applied) }
    }
}

/// When the patch was applied, if `evidence` is from that time. A later fix or pull request is not.
fn date_of(research: &Research<'_>, evidence: Evidence) -> Result<Option<u32>> {
    let is_prompt = evidence.sign == Sign::Words
        || (evidence.sign <= Sign::Mm && evidence.sign != Sign::Backport);
    Ok(match (evidence.mail, evidence.commit) {
        (Some(mail), _) if is_prompt => Some(research.index().row(mail)?.date),
        (None, Some(id)) => {
            let commits = research.snapshot.commits(&CommitLookup::Id(id))?;
            commits.first().and_then(|commit| u32::try_from(commit.time).ok())
        }
        _ => None,
    })
}

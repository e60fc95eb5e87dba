//! What became of a patch: the graph tier's verdict, with the mail that it names.

mod about;
mod chain;
mod evidence;

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_graph::Verdict;
use klmcp_query_router::{Message, Result, State};

pub use chain::{Cause, FollowUp};
pub use evidence::Evidence;

use crate::{Confidence, Research};

/// What is known of one posting of a patch, or of a pull request.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Fate {
    /// `None` for a commit whose posting the archive lacks.
    pub patch: Option<Arc<Message>>,
    /// The first state that holds.
    pub state: State,
    /// What shows that, the surest first.
    pub evidence: Vec<Evidence>,
    /// What was said of it and no longer holds, and NAKs that its state passes over.
    pub history: Vec<Evidence>,
    /// The ids that it was applied as, the likeliest to be mainline's first.
    pub commits: Vec<String>,
    /// The other posting of this patch that was applied.
    pub applied_instead: Option<Arc<Message>>,
    /// Its Reviewed-by, Acked-by and Tested-by trailers.
    pub reviews: Vec<Evidence>,
    /// The reports that it closes.
    pub reports: Vec<Cause>,
    /// The commits that it fixes.
    pub culprits: Vec<Cause>,
    /// The fixes, reverts, backports and CVEs of its commit.
    pub follow_ups: Vec<FollowUp>,
    /// For a cover letter, the fates of its patches, without what came before and after them.
    pub parts: Vec<Fate>,
    /// How many more patches the cover letter announces.
    pub absent: usize,
    /// For a cover letter, how many patches were taken from earlier revisions of its series.
    pub applied_earlier: usize,
    confidence: Option<Confidence>,
}

impl Fate {
    /// How sure it is that it was applied; a series no more than its least sure patch.
    pub fn confidence(&self) -> Option<Confidence> {
        self.confidence
    }

    /// Without the mail that the verdict names.
    fn bare(patch: Arc<Message>, verdict: &Verdict) -> Self {
        let &Verdict { state, confidence, .. } = verdict;
        Self {
            patch: Some(patch),
            state,
            confidence,
            commits: verdict.commits.clone(),
            ..Self::default()
        }
    }
}

impl Research<'_> {
    /// The fate of a patch, a series or a pull request; `None` for other mail.
    pub fn fate(&self, doc: DocId) -> Result<Option<Fate>> {
        let graph = self.graph()?;
        let Some(verdict) = graph.verdict(doc)? else { return Ok(None) };
        let series = graph.revision(doc)?.filter(|it| it.cover.is_some() && !it.patches.is_empty());
        let patches: Vec<DocId> =
            series.iter().flat_map(|it| &it.patches).map(|it| it.doc).collect();
        let named = verdict.evidence.iter().chain(&verdict.history).filter_map(|one| one.mail);
        let named = named.chain(verdict.reviews.iter().chain(&patches).copied()).chain([doc]);
        self.messages(&named.chain(verdict.applied_instead).map(|doc| doc.0).collect())?;

        let message = self.message(doc)?;
        let mut fate = Fate::bare(Arc::clone(&message), &verdict);
        fate.evidence = self.with_quotes(&verdict.evidence)?;
        if let Some(series) = series {
            for &patch in self.budget.each_cheap(&patches) {
                let Some(verdict) = graph.verdict(patch)? else { continue };
                fate.parts.push(Fate::bare(self.message(patch)?, &verdict));
            }
            let present =
                series.patches.iter().filter(|patch| (1..=series.total).contains(&patch.index));
            fate.absent = series.total as usize - present.count();
            fate.applied_earlier = self.progress_of(doc, &patches)?.applied_earlier;
            return Ok(Some(fate));
        }
        fate.history = self.with_quotes(&verdict.history)?;
        fate.applied_instead =
            verdict.applied_instead.map(|other| self.message(other)).transpose()?;
        fate.reviews = self.reviews(&message, &verdict.reviews)?;
        if fate.state == State::Reviewed {
            // A patch may carry several reviews, and a reply may repeat one of them.
            fate.evidence.retain(|one| one.sign != crate::Sign::Review);
            fate.evidence.splice(..0, fate.reviews.iter().filter(|one| one.is_approval()).cloned());
        }
        fate.reports = self.reports(&message.mail)?;
        fate.culprits = self.culprits(&message)?;
        if fate.state == State::Applied && message.mail.has_patch() {
            fate.follow_ups = self.follow_ups(&fate.commits, Some(&verdict))?;
        }
        Ok(Some(fate))
    }
}

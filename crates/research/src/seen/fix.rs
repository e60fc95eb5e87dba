//! The patches that are said to fix a crash that was seen before.

use std::sync::Arc;

use klmcp_mail::Trailer;
use klmcp_query_router::{Message, Result};

use super::{Seen, Sighting};
use crate::{Confidence, Fix, FixSign, Research};

/// So many of the latest patches that link to a hit are listed.
const MAX_LINKING: usize = 8;

impl Research<'_> {
    /// The fixes for `sighting`, one of `seen`, the surest first: those of the bug that it is about,
    /// the patches that link to it, and those that have much the same trace.
    pub fn fixes_of(&self, seen: &Seen, sighting: &Sighting) -> Result<Vec<Fix>> {
        let graph = self.graph()?;
        let report = graph.report_of(sighting.message.doc)?;
        let bug = report.map(|report| graph.bug(report)).transpose()?.flatten();
        let mut fixes = bug.map(|bug| self.fixes_of_bug(&bug)).transpose()?.unwrap_or_default();
        if sighting.is_by_words {
            return Ok(fixes);
        }

        let own = self.patch_with_trace(&sighting.message)?;
        let close = seen.close_patches.iter().filter(|_| sighting.is_close);
        let mut carriers: Vec<&Arc<Message>> = own.iter().chain(close).collect();
        carriers
            .sort_by_key(|it| (it.mail.is_backport(), std::cmp::Reverse(it.row.date), it.row.key));
        let linking =
            if report.is_none() { self.linking_to_trace(&sighting.message)? } else { Vec::new() };
        let linking = linking.iter().map(|patch| (FixSign::Links, patch));
        for (sign, patch) in
            linking.chain(carriers.into_iter().map(|it| (FixSign::CarriesTrace, it)))
        {
            self.budget.check_time()?;
            let (commit, _) = graph.original_of(patch.doc, self.index())?;
            let fix = Fix {
                link: Some((sign, Confidence::Low)),
                shown_by: Some(Arc::clone(patch)),
                ..self.fix(commit.is_none().then_some(patch.doc), commit.as_deref())?
            };
            let is_namesake = |known: &Fix| known.title.eq_ignore_ascii_case(&fix.title);
            if !fixes.iter().any(|known| known.is_same(&fix) || is_namesake(known)) {
                fixes.push(fix);
            }
        }
        fixes.sort_by_key(|fix| fix.link.map(|(sign, confidence)| (confidence, sign)));
        Ok(fixes)
    }

    /// A crash in a review is no bug of its own, but a revision or a backport that links to it may mend it.
    fn linking_to_trace(&self, message: &Message) -> Result<Vec<Arc<Message>>> {
        if message.mail.is_patch() || message.mail.is_cover() {
            return Ok(Vec::new());
        }
        let linking = self.graph()?.linking_to(message.doc, self.index())?;
        linking.into_iter().rev().take(MAX_LINKING).map(|doc| self.message(doc)).collect()
    }

    /// The patch that `message` shows a trace for: itself, or a fix of its sender's that it answers.
    /// Reviewers often ask for the trace that a changelog leaves out.
    fn patch_with_trace(&self, message: &Arc<Message>) -> Result<Option<Arc<Message>>> {
        if message.mail.is_patch() {
            return Ok(Some(Arc::clone(message)));
        }
        let above = self.own_patch_above(message.doc)?.map(|doc| self.message(doc)).transpose()?;
        let names_bug = |trailer: &Trailer| ["fixes", "reported-by"].contains(&&*trailer.name);
        Ok(above.filter(|patch| patch.mail.is_patch() && patch.mail.trailers.iter().any(names_bug)))
    }
}

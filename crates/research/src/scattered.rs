//! Joins the parts of a series that was sent without threading.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::Row;
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::assemble::ONE_SENDING;
use crate::{Member, Posting, Research};

impl Research<'_> {
    /// The posting that a message is part of, or a reply to.
    pub fn posting(&self, doc: DocId) -> Result<Option<Arc<Posting>>> {
        self.budget.check_time()?;
        let Some(part) = self.posting_in_thread(doc)? else { return Ok(None) };
        if let Some(joined) = self.joined.borrow().get(&part.lead().doc) {
            return Ok(Some(Arc::clone(joined)));
        }
        let parts: Vec<Arc<Posting>> = self.scattered_parts(&part)?;
        let cover: Option<Member> = parts.iter().find_map(|part| part.cover.clone());
        let patches: Vec<Member> = parts.iter().flat_map(|part| part.patches.clone()).collect();
        let whole: Option<Posting> =
            Posting::new(cover, patches, part.version, part.total).filter(|_| parts.len() > 1);
        self.memory.grow(whole.as_ref().map_or(0, Posting::bytes))?;
        let whole: Arc<Posting> = whole.map_or(part, Arc::new);
        self.joined
            .borrow_mut()
            .extend(parts.iter().map(|part| (part.lead().doc, Arc::clone(&whole))));
        Ok(Some(whole))
    }

    /// The mail in other threads that may be the rest of `part`.
    pub(crate) fn strays(&self, part: &Posting) -> Result<RoaringBitmap> {
        if !part.may_be_scattered() {
            return Ok(RoaringBitmap::new());
        }
        let Row { date, .. } = part.lead().row;
        self.by_same_sender(
            part.lead(),
            &(date.saturating_sub(ONE_SENDING)..=date.saturating_add(ONE_SENDING)),
        )
    }

    /// `part`, and the rest of its series if that was sent without threading.
    fn scattered_parts(&self, part: &Arc<Posting>) -> Result<Vec<Arc<Posting>>> {
        let mut parts: Vec<Arc<Posting>> = vec![Arc::clone(part)];
        let Row { date, .. } = part.lead().row;
        let mut others: Vec<Arc<Posting>> = Vec::new();
        for id in self.strays(part)? {
            self.budget.check_time()?;
            others.extend(self.posting_in_thread(DocId(id))?);
        }
        others.retain(|other| {
            other.may_be_scattered() && (other.total, other.version) == (part.total, part.version)
        });
        others.sort_by_key(|other| (other.lead().row.date.abs_diff(date), other.lead().row.key));
        let mut taken: RoaringBitmap = part.members().map(|member| member.index).collect();
        for other in others {
            self.budget.check_time()?;
            if !other.members().any(|member| taken.contains(member.index))
                && !self.joined.borrow().contains_key(&other.lead().doc)
            {
                taken.extend(other.members().map(|member| member.index));
                parts.push(other);
            }
        }
        Ok(parts)
    }
}

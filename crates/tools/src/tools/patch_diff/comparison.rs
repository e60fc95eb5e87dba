//! Works out from the arguments of `lore_patch_diff` what is to be compared with what.

use std::sync::Arc;

use klmcp_query_router::{Budget, Message};
use klmcp_research::{Member, Pair, Posting, Research, pair_patches};

use crate::call::Call;
use crate::common::Common;
use crate::parts::posting_of;
use crate::{ErrorCode, ToolError};

pub(super) struct Comparison {
    pub(super) old: Choice,
    pub(super) new: Choice,
    /// Whether to compare the whole postings, rather than only the two chosen members.
    pub(super) is_series: bool,
}

/// A cover or a patch, in its posting.
pub(super) struct Choice {
    pub(super) posting: Arc<Posting>,
    pub(super) member: Member,
}

impl Comparison {
    pub(super) fn new(
        call: &Call<'_>,
        research: &Research<'_>,
        new: &str,
        old: Option<&str>,
        wants_series: bool,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let new = Choice::named(research, call.message("new", new, common)?)?;
        let named = old.map(|old| call.message("old", old, common)).transpose()?;
        let named = named.map(|message| Choice::named(research, message)).transpose()?;
        let is_cover = |choice: &Choice| choice.member.index == 0;
        let wants_series = wants_series || is_cover(&new) || named.iter().any(is_cover);
        let (old, is_series): (Choice, bool) = match named {
            Some(old) => (old, wants_series),
            None => {
                let series = research.series(&new.posting)?;
                let remedy =
                    "no earlier revision was found; name one as `old`, or see lore_series_versions";
                let earlier = series
                    .before(&new.posting)
                    .ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy))?;
                let is_ours = |pair: &Pair<'_>| {
                    pair.new.is_some_and(|patch| patch.message.doc == new.member.message.doc)
                };
                let pairs: Vec<Pair<'_>> = if wants_series {
                    Vec::new()
                } else {
                    pair_patches(&earlier.patches, &new.posting.patches, call.budget)?
                };
                let predecessor: Option<&Member> =
                    pairs.into_iter().find(is_ours).and_then(|pair| pair.old);
                if predecessor.is_none() && !wants_series {
                    common.note("that patch has no counterpart in the previous revision, so the whole series are compared");
                }
                let member = predecessor
                    .cloned()
                    .unwrap_or_else(|| Member::alone(Arc::new(earlier.lead().clone())));
                (Choice { posting: Arc::clone(earlier), member }, predecessor.is_none())
            }
        };
        if is_series && [&old, &new].iter().any(|choice| choice.posting.missing().next().is_some())
        {
            common.note("the archive lacks some of the patches, so one that is unpaired need not have been added or dropped");
        }
        Ok(Self { old, new, is_series })
    }

    /// What the comments on the old side are held against. A diff in a reply is in no posting.
    pub(super) fn revised(&self) -> Arc<Posting> {
        let Choice { posting, member } = &self.new;
        if self.is_series || posting.members().any(|one| one.message.doc == member.message.doc) {
            Arc::clone(posting)
        } else {
            Arc::new(Posting::alone(Arc::clone(&member.message)))
        }
    }

    /// Pairs each old patch with its new counterpart.
    pub(super) fn pairs(&self, budget: &Budget) -> Result<Vec<Pair<'_>>, ToolError> {
        let [old, new] = [&self.old, &self.new].map(|choice| {
            if self.is_series {
                choice.posting.patches.as_slice()
            } else {
                std::slice::from_ref(&choice.member)
            }
        });
        Ok(pair_patches(old, new, budget)?)
    }
}

impl Choice {
    /// Resolves a message. A reply resolves to the mail it answers, unless it has a
    /// diff of its own.
    fn named(research: &Research<'_>, message: Message) -> Result<Self, ToolError> {
        let posting: Arc<Posting> = match research.posting(message.doc)? {
            None if message.mail.has_patch() => Arc::new(Posting::alone(Arc::new(message.clone()))),
            _ => posting_of(research, message.doc)?,
        };
        let answered = posting.member_for(message.doc);
        let member = answered
            .filter(|member| member.message.doc == message.doc || !message.mail.has_patch())
            .cloned();
        Ok(Self { member: member.unwrap_or_else(|| Member::alone(Arc::new(message))), posting })
    }
}

//! Works out from the arguments of `lore_patch_diff` what is to be compared with what.

use std::sync::Arc;

use klmcp_query_router::{Budget, Message};
use klmcp_research::{Member, Pair, Posting, Research, Series, pair_patches};

use super::series::posting_of;
use crate::call::Call;
use crate::reply::Common;
use crate::{ErrorCode, ToolError};

pub(super) struct Comparison {
    pub(super) old: Choice,
    pub(super) new: Choice,
    /// Whole postings are compared, and not the two members.
    pub(super) is_series: bool,
}

/// A cover or a patch, in its posting.
pub(super) struct Choice {
    pub(super) posting: Arc<Posting>,
    pub(super) member: Member,
}

impl Comparison {
    pub(super) fn asked(
        call: &Call<'_>,
        research: &Research<'_>,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let new = Choice::named(research, call.message("new", common)?)?;
        let named: Option<Message> =
            call.arguments.optional("old").map(|_| call.message("old", common)).transpose()?;
        let named: Option<Choice> =
            named.map(|message| Choice::named(research, message)).transpose()?;
        let is_cover = |choice: &Choice| choice.member.index == 0;
        let wants_series =
            call.arguments.flag("series") || is_cover(&new) || named.iter().any(is_cover);
        let (old, is_series): (Choice, bool) = match named {
            Some(old) => (old, wants_series),
            None => {
                let series: Arc<Series> = research.series(&new.posting)?;
                let remedy =
                    "no earlier revision was found; name one as `old`, or see lore_series_versions";
                let earlier: &Arc<Posting> = series
                    .before(&new.posting, call.budget)?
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
                let member: Member = predecessor
                    .cloned()
                    .unwrap_or_else(|| Member::alone(Arc::new(earlier.lead().clone())));
                (Choice { posting: Arc::clone(earlier), member }, predecessor.is_none())
            }
        };
        if is_series && [&old, &new].iter().any(|choice| choice.posting.missing().next().is_some())
        {
            common.note("the archive lacks some of the patches, so one that is unpaired need not have been added or dropped");
        } else if !is_series && new.posting.patches.len() > 1 {
            let arguments: [(&str, &str); 2] =
                [("new", &new.member.message.row.key.to_string()), ("series", "true")];
            common.suggest("lore_patch_diff", &arguments, "for the whole series");
        }
        Ok(Self { old, new, is_series })
    }

    /// Each patch before and after.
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
    /// A reply stands for what it answers, unless it has a diff of its own.
    fn named(research: &Research<'_>, message: Message) -> Result<Self, ToolError> {
        let posting: Arc<Posting> = match research.posting(message.doc)? {
            None if message.mail.has_patch() => Arc::new(Posting::alone(Arc::new(message.clone()))),
            _ => posting_of(research, message.doc)?,
        };
        let answered: Option<&Member> = posting.member_for(message.doc);
        let member: Option<Member> = answered
            .filter(|member| member.message.doc == message.doc || !message.mail.has_patch())
            .cloned();
        Ok(Self { member: member.unwrap_or_else(|| Member::alone(Arc::new(message))), posting })
    }
}

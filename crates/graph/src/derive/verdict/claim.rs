//! What a mail or a commit says of a patch, before it is weighed against the rest.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;

use crate::derive::context::Node;
use crate::derive::memo::Memo;
use crate::derive::sources::{Source, time_of};
use crate::facts::Title;
use crate::record::Witness;
use crate::{Evidence, Sign};

#[derive(Clone)]
pub(super) struct Claim {
    pub(super) evidence: Evidence,
    pub(super) date: u32,
    pub(super) reach: Reach,
    pub(super) origin: Origin,
    /// A git tree shows that it does not hold.
    pub(super) is_overruled: bool,
    /// It says "already applied", which may be about an earlier posting.
    pub(super) is_reminder: bool,
}

/// Which postings of the patch a claim can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// The one that it was found for.
    Itself,
    /// Any that was sent by this date, as it goes by a title.
    SentBy(u32),
    /// The one with this version.
    Version(u32),
}

#[derive(Clone)]
pub(super) enum Origin {
    Commit(Arc<klmcp_trees::TreeCommit>),
    /// A notice, or a person's words.
    Answer(Arc<Node>),
    /// The mention with this number.
    Mention(Arc<Node>, usize),
    Witness(Witness),
}

impl Claim {
    pub(super) fn new(evidence: Evidence, date: u32, origin: Origin) -> Self {
        Self {
            evidence,
            date,
            reach: Reach::Itself,
            origin,
            is_overruled: false,
            is_reminder: false,
        }
    }

    pub(super) fn of_commit(Source { commit, sign, .. }: Source) -> Self {
        let id = Some(commit.original().unwrap_or(&commit.id).to_owned());
        let evidence =
            Evidence { sign, mail: None, commit: id, tree: Some(commit.tree.clone()), quote: None };
        Self::new(evidence, time_of(&commit), Origin::Commit(commit))
    }

    pub(super) fn of_witness(witness: Witness) -> Self {
        let evidence = Evidence::new(Sign::LaterPatch, witness.patch);
        Self::new(evidence, witness.date, Origin::Witness(witness))
    }

    /// What `mail` says in answer to the patch.
    pub(super) fn of_answer(evidence: Evidence, mail: &Arc<Node>) -> Self {
        Self::new(evidence, mail.row.date, Origin::Answer(Arc::clone(mail)))
    }

    pub(super) fn sign(&self) -> Sign {
        self.evidence.sign
    }

    pub(super) fn mail(&self) -> Option<&Arc<Node>> {
        match &self.origin {
            Origin::Answer(mail) | Origin::Mention(mail, _) => Some(mail),
            Origin::Commit(_) | Origin::Witness(_) => None,
        }
    }

    pub(super) fn mention(&self) -> Option<&crate::Mention> {
        let Origin::Mention(mail, number) = &self.origin else { return None };
        mail.mentions.get(*number)
    }

    /// Whether it is about a posting, and not about a commit.
    pub(super) fn is_answer(&self) -> bool {
        matches!(self.origin, Origin::Answer(_))
    }

    /// Whether it is a program's notice that the patch was applied.
    pub(super) fn is_notice(&self) -> bool {
        self.is_answer() && self.sign() <= Sign::Mm
    }
}

/// Claims, by the patch that each was found for.
#[derive(Default)]
pub(in crate::derive) struct Claims(HashMap<DocId, Vec<Claim>>);

impl Claims {
    pub(super) fn push(&mut self, patch: DocId, claim: Claim) {
        self.0.entry(patch).or_default().push(claim);
    }

    pub(super) fn on(&self, patch: DocId) -> &[Claim] {
        self.0.get(&patch).map_or(&[], Vec::as_slice)
    }

    pub(super) fn on_mut(&mut self, patch: DocId) -> &mut [Claim] {
        self.0.get_mut(&patch).map_or(&mut [], Vec::as_mut_slice)
    }

    pub(super) fn take(&mut self, patch: DocId) -> Vec<Claim> {
        self.0.remove(&patch).unwrap_or_default()
    }
}

/// For each entry of a notice, the patch that it means, if the notice leads to a posting at all.
pub(super) type Targets = Option<Arc<[Option<DocId>]>>;

#[derive(Default)]
pub(in crate::derive) struct ClaimCache {
    pub(super) by_title: Memo<Title, Arc<Claims>>,
    pub(super) targets: Memo<DocId, Targets>,
}

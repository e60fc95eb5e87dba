//! One revision of a series, as it was sent.

use std::sync::{Arc, OnceLock};

use klmcp_datadir::DocId;
use klmcp_mail::{Mail, Person};
use klmcp_query_router::Message;

use crate::changelog;

/// A cover letter and its patches, or a lone patch. It has at least one of the two.
#[derive(Debug)]
#[non_exhaustive]
pub struct Posting {
    /// The cover letter, if there is one and the archive has it.
    pub cover: Option<Member>,
    /// The patches that the archive has, in order.
    pub patches: Vec<Member>,
    /// The cover's version, else the patches', else 1.
    pub version: u32,
    /// How many patches were announced.
    pub total: u32,
    lead: Arc<Message>,
}

/// A cover letter or a patch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// The mail.
    pub message: Arc<Message>,
    /// Its number in the series; 0 for the cover.
    pub index: u32,
    /// If only other patches were sent anew, the version that this one is taken from.
    pub carried_from: Option<u32>,
    /// The discussion below it, in reading order. It may lack the replies
    /// [without a trailer](crate::Research::without_discussion).
    pub replies: Vec<Arc<Message>>,
    /// The ids of all of that discussion.
    pub discussion: Vec<DocId>,
    patch_id: OnceLock<Option<String>>,
}

impl Member {
    /// Any mail, taken by itself.
    pub fn alone(message: Arc<Message>) -> Self {
        let index: u32 =
            if message.row.is_cover { 0 } else { message.mail.subject.index.unwrap_or(1).max(1) };
        Self {
            message,
            index,
            carried_from: None,
            replies: Vec::new(),
            discussion: Vec::new(),
            patch_id: OnceLock::new(),
        }
    }

    /// Its content.
    pub fn mail(&self) -> &Mail {
        &self.message.mail
    }

    /// Who wrote the patch: its in-body `From:`, else its sender.
    pub fn author(&self) -> &Person {
        self.mail()
            .patches
            .first()
            .and_then(|patch| patch.author.as_ref())
            .unwrap_or(&self.mail().sender)
    }

    /// `git patch-id --stable`, if git gives it one.
    pub fn patch_id(&self) -> Option<&str> {
        self.patch_id.get_or_init(|| self.mail().patch_ids().into_iter().next()).as_deref()
    }

    /// About what it adds to the memory of a posting.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.replies[..]) + size_of_val(&self.discussion[..])
    }
}

impl Posting {
    /// `None` if it would have no mail of its own.
    pub(crate) fn new(
        cover: Option<Member>,
        mut patches: Vec<Member>,
        version: u32,
        total: u32,
    ) -> Option<Self> {
        patches.sort_by_key(|patch| patch.index);
        let lead = cover.iter().chain(&patches).find(|member| member.carried_from.is_none())?;
        Some(Self { lead: Arc::clone(&lead.message), cover, patches, version, total })
    }

    /// Any mail with a diff, as a posting by itself.
    pub fn alone(message: Arc<Message>) -> Self {
        let (version, lead): (u32, Arc<Message>) =
            (message.mail.subject.version.unwrap_or(1), Arc::clone(&message));
        let patch = Member { index: 1, ..Member::alone(message) };
        Self { cover: None, patches: vec![patch], version, total: 1, lead }
    }

    /// The mail that names it: the cover, else the first patch that was sent with it.
    pub fn lead(&self) -> &Message {
        &self.lead
    }

    /// The cover, then the patches.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.cover.iter().chain(&self.patches)
    }

    /// The member that is the message `doc`, or that it is a reply to.
    pub fn member_for(&self, doc: DocId) -> Option<&Member> {
        self.members().find(|member| member.message.doc == doc || member.discussion.contains(&doc))
    }

    /// The numbers of the patches that the archive lacks.
    pub fn missing(&self) -> impl Iterator<Item = u32> {
        (1..=self.total)
            .filter(|index| self.patches.binary_search_by_key(index, |patch| patch.index).is_err())
    }

    /// b4's change-id.
    pub fn change_id(&self) -> Option<&str> {
        self.members().take(2).find_map(|member| member.mail().change_id.as_deref())
    }

    /// Whether it is for a stable tree, and so no revision of anything.
    pub fn is_backport(&self) -> bool {
        self.members().filter(|member| member.mail().is_backport()).count() * 2
            > self.members().count()
    }

    /// What its sender says has changed since the last revision.
    pub fn changelog(&self) -> Option<&str> {
        changelog::find(&self.lead.mail, self.version)
    }

    /// About the memory that it takes beside its mail.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.members().map(Member::bytes).sum::<usize>()
    }
}

//! Sorts the mail of one thread into postings. A thread can hold many: revisions sent in reply,
//! single patches sent anew, and other people's alternatives.

use std::collections::BTreeMap;
use std::sync::Arc;

use klmcp_mail::{Mail, Subject};
use klmcp_query_router::{Budget, Message, Reservation, Result};

use crate::person::is_same_person;
use crate::{DAY, Member, Node, Posting, Thread};

/// Mail that one run of `git send-email` sent is dated no further apart, even when throttled.
pub(crate) const ONE_SENDING: u32 = 3600;
/// Mail this close together was sent by one command, whatever its subjects say.
const ONE_COMMAND: u32 = 60;

/// A posting under construction. Members are positions in the thread.
struct Draft<'a> {
    /// The cover, or the first patch that was seen.
    first: &'a Message,
    /// What that patch answers; the cover itself if there is one.
    anchor: Option<usize>,
    cover: Option<usize>,
    patches: BTreeMap<u32, usize>,
    /// That of its first patch, which the others are held to. A cover's is typed by hand.
    subject: Option<&'a Subject>,
}

/// The postings count toward `memory`.
pub(crate) fn postings(
    thread: &Thread,
    budget: &Budget,
    memory: &Reservation,
) -> Result<Vec<Posting>> {
    let mut drafts: Vec<Draft<'_>> = Vec::new();
    let mut draft_of: Vec<Option<usize>> = vec![None; thread.nodes.len()];
    for (at, Node { message, parent, .. }) in budget.each_cheap(&thread.nodes).enumerate() {
        let Some(message) = message.as_deref().filter(|message| !message.mail.is_bot()) else {
            continue;
        };
        let open = |anchor: Option<usize>, cover: Option<usize>| Draft {
            first: message,
            anchor,
            cover,
            patches: BTreeMap::new(),
            subject: None,
        };
        if message.row.is_cover {
            draft_of[at] = Some(drafts.len());
            drafts.push(open(Some(at), Some(at)));
        } else if message.mail.is_patch()
            || is_revision_in_reply(&message.mail, parent.map(|parent| &thread.nodes[parent]))
        {
            let is_kin = |number: usize| {
                parent.is_some_and(|parent| {
                    draft_of[parent] == Some(number) || drafts[number].anchor == Some(parent)
                })
            };
            let home = |wants_kin: bool| {
                let numbers = (0..drafts.len()).rev().filter(|&number| is_kin(number) == wants_kin);
                budget.each(numbers).find_map(|number| {
                    Some((number, drafts[number].slot_for(message, wants_kin, thread)?))
                })
            };
            let (number, slot): (usize, u32) =
                home(true).or_else(|| home(false)).unwrap_or_else(|| {
                    drafts.push(open(*parent, None));
                    (drafts.len() - 1, message.mail.subject.index.unwrap_or(1))
                });
            budget.check_time()?;
            drafts[number].patches.insert(slot, at);
            drafts[number].subject.get_or_insert(&message.mail.subject);
            draft_of[at] = Some(number);
        }
    }

    let answered: Vec<Option<usize>> = answered_members(thread, &draft_of, budget)?;
    let mut replies: Vec<Vec<Arc<Message>>> = vec![Vec::new(); thread.nodes.len()];
    for (at, node) in thread.nodes.iter().enumerate().filter(|&(at, _)| draft_of[at].is_none()) {
        if let Some(member) = answered[at] {
            replies[member].extend(node.message.clone());
        }
    }
    let amended: Vec<Option<usize>> =
        drafts.iter().map(|draft| draft.amends(&answered, &draft_of, &drafts)).collect();
    let mut postings: Vec<Option<Posting>> = drafts.iter().map(|_| None).collect();
    for (number, basis) in bases(&drafts, &amended) {
        budget.check_time()?;
        let draft: &Draft<'_> = &drafts[number];
        let mut member = |index: u32, at: usize| {
            let mut member = Member::alone(thread.nodes[at].message.clone()?);
            (member.index, member.replies) = (index, std::mem::take(&mut replies[at]));
            Some(member)
        };
        let cover: Option<Member> = draft.cover.and_then(|at| member(0, at));
        let mut patches: Vec<Member> =
            draft.patches.iter().filter_map(|(&index, &at)| member(index, at)).collect();
        let earlier: Option<&Posting> = basis.and_then(|basis| postings[basis].as_ref());
        if let Some(earlier) = earlier {
            let kept =
                earlier.patches.iter().filter(|patch| !draft.patches.contains_key(&patch.index));
            patches.extend(kept.cloned().map(|mut patch| {
                patch.carried_from.get_or_insert(earlier.version);
                patch
            }));
        }
        let version: u32 =
            draft.version(&patches).or(earlier.map(|earlier| earlier.version)).unwrap_or(1);
        postings[number] = Posting::new(cover, patches, version, draft.total());
        memory.grow(postings[number].as_ref().map_or(0, Posting::bytes))?;
    }
    Ok(postings.into_iter().flatten().collect())
}

/// Each draft in the order of sending, with the one that completes it. A new `2/5` answers the old
/// `2/5`, but goes with the new `1/5` that its sender had sent by then.
fn bases(drafts: &[Draft<'_>], amended: &[Option<usize>]) -> Vec<(usize, Option<usize>)> {
    // A wrong clock must not put a draft before the one that it amends.
    let mut dates: Vec<u32> = Vec::new();
    let mut origins: Vec<usize> = Vec::new();
    for (number, draft) in drafts.iter().enumerate() {
        let earlier: Option<usize> = amended[number].filter(|&earlier| earlier < number);
        dates.push(draft.first.row.date.max(earlier.map_or(0, |earlier| dates[earlier])));
        origins.push(earlier.map_or(number, |earlier| origins[earlier]));
    }
    let mut order: Vec<usize> = (0..drafts.len()).collect();
    order.sort_by_key(|&number| dates[number]);
    let mut latest: BTreeMap<(usize, &str), usize> = BTreeMap::new();
    let with_basis = |number: usize| {
        let sender: &str = &drafts[number].first.mail.sender.address;
        (number, latest.insert((origins[number], sender), number).or(amended[number]))
    };
    order.into_iter().map(with_basis).collect()
}

/// Some maintainers send a new version with `Re:` still in front.
fn is_revision_in_reply(mail: &Mail, parent: Option<&Node>) -> bool {
    let answered: Option<&Mail> = parent.and_then(|parent| Some(&parent.message.as_ref()?.mail));
    mail.has_patch()
        && mail.trailers.iter().any(|trailer| trailer.name == "signed-off-by")
        && answered
            .is_some_and(|answered| mail.subject.version > answered.subject.version.or(Some(1)))
}

/// For each node, the nearest cover or patch above it.
fn answered_members(
    thread: &Thread,
    draft_of: &[Option<usize>],
    budget: &Budget,
) -> Result<Vec<Option<usize>>> {
    let title = |at: usize| {
        thread.nodes[at].message.as_ref().map(|message| message.mail.subject.title_words())
    };
    let mut answered: Vec<Option<usize>> = Vec::with_capacity(thread.nodes.len());
    for (at, node) in thread.nodes.iter().enumerate() {
        budget.check_time()?;
        answered.push(node.parent.and_then(|parent| {
            match draft_of[parent] {
                Some(_) => Some(parent),
                // An absent parent may be a patch that is missing, whose review is not the cover's.
                None if thread.nodes[parent].message.is_none() => answered[parent]
                    .filter(|&member| node.message.is_none() || title(member) == title(at)),
                None => answered[parent],
            }
        }));
    }
    Ok(answered)
}

impl Draft<'_> {
    /// The number that `patch` has in this posting, if it belongs here. It `is_kin` if it answers
    /// a member, or the same mail as they do.
    fn slot_for(&self, patch: &Message, is_kin: bool, thread: &Thread) -> Option<u32> {
        let Subject { index, total, version, .. } = patch.mail.subject;
        let ours: &Subject = self.subject.unwrap_or(&self.first.mail.subject);
        let is_same_sender = patch.mail.sender.address == self.first.mail.sender.address
            || is_same_person(&patch.mail.sender, &self.first.mail.sender);
        let apart: u32 = patch.row.date.abs_diff(self.first.row.date);
        let is_sent_with = is_same_sender && apart <= ONE_SENDING;
        let awaits_first = is_kin && self.subject.is_none();
        let is_same_version = version.unwrap_or(1) == ours.version.unwrap_or(1);

        // Patch files that were made at different times keep their own versions and counters.
        let is_same_command = is_kin && is_same_sender && apart <= ONE_COMMAND;

        let slot: u32 = index.unwrap_or(self.patches.len() as u32 + 1);
        let claims_slot = |other: &Arc<Message>| {
            (other.mail.subject.index, other.mail.subject.total) == (Some(slot), ours.total)
                && other.row.date.abs_diff(patch.row.date) <= ONE_COMMAND
        };

        let belongs = match index {
            None if is_same_command && ours.total > Some(1) && ours.index > Some(0) => {
                !thread.messages().any(claims_slot)
            }
            Some(_) if is_same_command && total == ours.total => true,
            None => {
                is_kin
                    && self.cover.is_some()
                    && ours.index.is_none_or(|index| index == 0)
                    && is_sent_with
            }
            Some(_) if awaits_first => {
                is_sent_with
                    || (total == ours.total && (is_same_version || apart <= DAY))
                    || (is_same_sender && ours.total.is_none())
            }
            Some(_) if total != ours.total => {
                is_kin && is_sent_with && is_same_version && total == self.first.mail.subject.total
            }
            Some(_) if is_kin => {
                (is_same_version && (is_same_sender || self.cover.is_some()))
                    || (is_sent_with && (version.is_none() || ours.version.is_none()))
            }
            Some(_) => is_sent_with && is_same_version,
        };
        let has_room =
            index.is_some() || self.first.mail.subject.total.is_none_or(|total| slot <= total);
        (belongs && has_room && !self.patches.contains_key(&slot)).then_some(slot)
    }

    /// The earlier posting of which this one replaces some patches: each answers its predecessor.
    fn amends(
        &self,
        answered: &[Option<usize>],
        draft_of: &[Option<usize>],
        drafts: &[Draft<'_>],
    ) -> Option<usize> {
        let mut amended = self.patches.iter().map(|(index, &at)| {
            let member: usize = answered[at]?;
            draft_of[member].filter(|&number| {
                drafts[number].patches.get(index) == Some(&member)
                    && drafts[number].total() == self.total()
            })
        });
        let first: usize = amended.next()??;
        (self.cover.is_none() && amended.all(|number| number.is_some())).then_some(first)
    }

    fn version(&self, patches: &[Member]) -> Option<u32> {
        let sent = patches.iter().filter(|patch| patch.carried_from.is_none());
        let of_patches: Option<u32> = sent.filter_map(|patch| patch.mail().subject.version).max();
        self.cover.and(self.first.mail.subject.version).or(of_patches)
    }

    fn total(&self) -> u32 {
        let announced: Option<u32> =
            self.subject.and_then(|subject| subject.total).or(self.first.mail.subject.total);
        announced.unwrap_or(self.patches.len() as u32)
    }
}

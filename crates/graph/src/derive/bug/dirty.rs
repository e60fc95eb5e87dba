//! Which threads may have a report whose bug is affected by a change.
//!
//! Each key here answers for one thing that a bug takes from outside its thread. The test that
//! compares every order of ingest with a fresh derivation shows when one is missing.

use klmcp_mail::stable_hash;
use klmcp_trees::TreeCommit;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::fixes::{CREDIT_TIME, MENDING};
use super::report::{is_closed, tracked_id};
use crate::derive::context::{Context, Node};
use crate::derive::dirty::all_holders;
use crate::facts::Key;
use crate::{Reporter, Result};

/// What the derivation of patches has seen that bears on bugs.
#[derive(Default)]
pub(in crate::derive) struct DirtyBugs {
    threads: RoaringBitmap,
    /// The keys of the mail in other threads that may be affected.
    keys: Vec<Key>,
}

impl DirtyBugs {
    /// Notes the thread of `mail` if that may be a report, or `was_reported` on until now.
    pub(in crate::derive) fn visit(
        &mut self,
        context: &Context<'_>,
        mail: &Node,
        was_reported: bool,
    ) -> Result<()> {
        let thread = mail.row.thread.0;
        if !self.threads.contains(thread)
            && (was_reported
                || mail.reporter().is_some()
                || tracked_id(mail).is_some()
                || (!mail.is_submission() && is_closed(context, mail)?))
        {
            self.threads.insert(thread);
        }
        Ok(())
    }

    /// Notes that `mail` has come or gone, or that its record has changed.
    pub(in crate::derive) fn follow(&mut self, mail: &Node) {
        let keys = &mut self.keys;
        let date = mail.stated_date;
        let periods =
            Key::periods(&(date.saturating_sub(CREDIT_TIME)..=date.saturating_add(CREDIT_TIME)));
        if let Some(bug) = &mail.bug {
            keys.extend(bug.closes.iter().flat_map(|&(id, ..)| of_id(id)));
            keys.extend(bug.tickets.iter().copied().map(Key::Ticket));
            let reporter = (bug.reporter == Some(Reporter::Person)).then_some(&mail.sender);
            for &person in bug.credits.iter().chain(&bug.testers).chain(reporter) {
                keys.extend(Key::of_person(Key::ReportedBy, person, periods.clone()));
                keys.extend(Key::of_person(Key::Corresponds, person, periods.clone()));
            }
            keys.extend(bug.mends.iter().filter_map(|id| Key::digits(id)).map(Key::Blames));
        }
        let mends =
            mail.mentions.iter().filter(|it| mail.is_offer() && MENDING.contains(&it.relation));
        keys.extend(mends.filter_map(|it| Key::digits(it.commit.as_ref()?)).map(Key::Blames));
        keys.extend(mail.titles().chain(mail.named_titles()).map(Key::Awaits));
        let ids = [&mail.id].into_iter().chain(&mail.other_ids);
        keys.extend(ids.filter(|_| !mail.is_reply || mail.is_offer()).copied().map(Key::PointsTo));
    }

    /// Notes that `commit` has joined or left a tree.
    pub(in crate::derive) fn follow_commit(&mut self, commit: &TreeCommit) {
        self.keys.extend(commit.links.iter().flat_map(|link| of_id(stable_hash(link))));
        let mended = commit.fixes.iter().chain(&commit.reverts);
        self.keys.extend(mended.filter_map(|id| Key::digits(id)).map(Key::Blames));
    }

    pub(in crate::derive) fn append(&mut self, mut other: Self) {
        self.threads |= other.threads;
        self.keys.append(&mut other.keys);
    }

    /// The threads whose reports are to be derived anew.
    pub(super) fn threads(self, context: &Context<'_>) -> Result<RoaringBitmap> {
        let reached = all_holders(context, self.keys.into_iter())?;
        // What a mail on a ticket says counts for that ticket's report, in whichever thread.
        let tickets = reached
            .iter()
            .collect::<Vec<u32>>()
            .into_par_iter()
            .map(|id| Ok(context.read(klmcp_datadir::DocId(id))?.tickets().to_vec()));
        let tickets: Vec<Vec<u64>> = tickets.collect::<Result<_>>()?;
        let reached =
            all_holders(context, tickets.into_iter().flatten().map(Key::Ticket))? | reached;
        Ok(self.threads | context.tiers.threads_of(&reached)?)
    }
}

/// The keys of the mail that has `id`, or is about it.
fn of_id(id: u64) -> [Key; 3] {
    [Key::Id(id), Key::Reply(id), Key::Ticket(id)]
}

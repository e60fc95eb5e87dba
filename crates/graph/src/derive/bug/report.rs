//! Finds the reports in a thread, and the mail that is about each.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use crate::derive::assemble::{ONE_COMMAND, Thread};
use crate::derive::context::{Context, Node};
use crate::facts::{Key, Saying, Title};
use crate::{Branch, Confidence, FixSign, Reporter, Result, arrange};

/// So many of the mails under one key are looked at. The longest tickets have a few hundred, and
/// are read whole all the same, since they are one thread.
pub(super) const MAX_LINKED: usize = 256;

/// A report and its discussion.
pub(super) struct Report {
    /// The report or, if the archive lacks it, the first reply.
    pub(super) lead: Arc<Node>,
    /// Whether the archive lacks the report itself.
    pub(super) stands_in: bool,
    pub(super) reporter: Reporter,
    /// The lead and all mail about it, oldest first.
    pub(super) mails: Vec<Arc<Node>>,
    /// The Message-IDs of the report itself, also if it is absent, and its tickets.
    pub(super) own_ids: HashSet<u64>,
    /// The title of the patch that it answers, which is no fix for it.
    pub(super) answered: Option<Title>,
}

/// The reports in `thread`. All that is below a report is about its bug.
pub(super) fn all_in(context: &Context<'_>, thread: &Thread) -> Result<Vec<Report>> {
    let tree = arrange(&thread.nodes);
    let tracked: HashSet<u64> = thread.nodes.iter().filter_map(|node| tracked_id(node)).collect();
    let mut reports: Vec<Report> = Vec::new();
    let mut owners: Vec<Option<usize>> = Vec::with_capacity(tree.len());
    let mut by_ticket: HashMap<u64, usize> = HashMap::default();
    for (at, branch) in tree.iter().enumerate() {
        let mut owner = branch.parent.and_then(|parent| owners[parent]);
        // A mail about duplicates can join the threads of two of syzbot's bugs.
        let other_ticket = branch.mail.and_then(|mail| own_ticket(mail)).filter(|ticket| {
            owner.is_some_and(|it| reports[it].lead.is_bot && !reports[it].own_ids.contains(ticket))
        });
        if let Some(&known) = other_ticket.and_then(|ticket| by_ticket.get(&ticket)) {
            owner = Some(known);
        } else if (owner.is_none() || other_ticket.is_some())
            && let Some(lead) = lead_at(context, &tree[at..], &tracked)?
        {
            owner = Some(reports.len());
            by_ticket.extend(own_ticket(lead).zip(owner));
            reports.push(Report::new(thread, lead, branch.mail.is_none()));
        }
        if let Some(report) = owner.map(|number| &mut reports[number]) {
            report.own_ids.extend(report.mails.is_empty().then_some(*branch.id));
            report.mails.extend(branch.mail.cloned());
        }
        owners.push(owner);
    }
    for report in &mut reports {
        report.mails.sort_by_key(|mail| mail.order());
        let tracking = report.mails.iter().filter(|mail| tracked_id(mail).is_some());
        report.own_ids.extend(tracking.flat_map(|mail| mail.tickets()));
    }
    Ok(reports)
}

/// The mail that stands for a report at the first of `branches`, if there is one.
fn lead_at<'a>(
    context: &Context<'_>,
    branches: &[Branch<'a, Arc<Node>>],
    tracked: &HashSet<u64>,
) -> Result<Option<&'a Arc<Node>>> {
    let Some(mail) = branches[0].mail else {
        // An absent mail is followed by its oldest reply, or by one more absent mail.
        let reply = branches.iter().take(3).find_map(|branch| branch.mail);
        let is_tracked = tracked.contains(branches[0].id);
        return Ok(reply.filter(|it| it.is_reply && (it.reporter().is_some() || is_tracked)));
    };
    let has_form = mail.reporter().is_some()
        && (!mail.is_reply || mail.parent.is_none() || own_ticket(mail).is_some())
        && !branches.get(1).and_then(|next| next.mail).is_some_and(|next| is_cover_of(mail, next));
    let is_named =
        || Ok::<_, crate::Error>(tracked.contains(&mail.id) || is_closed(context, mail)?);
    Ok((has_form || (!mail.is_submission() && is_named()?)).then_some(mail))
}

/// Whether `mail` introduces the series that `next` starts, though its subject has no `[PATCH]`.
fn is_cover_of(mail: &Node, next: &Node) -> bool {
    next.is_patch
        && next.total > Some(1)
        && next.parent == Some(mail.id)
        && next.sender.is(mail.sender)
        && next.row.date.abs_diff(mail.row.date) <= ONE_COMMAND
}

/// Whether a patch names `mail` as the report of its bug. With `Closes:` that holds whatever the mail
/// looks like. For a reply with a trace a link is enough, unless it is from a revision of the patch
/// that is being reviewed.
pub(super) fn is_closed(context: &Context<'_>, mail: &Node) -> Result<bool> {
    for &(_, doc) in context.holders(Key::Closes(mail.id))?.iter().take(MAX_LINKED) {
        let patch = context.node(doc)?;
        let is_crash = mail.is_reply_with_trace() && patch.title != mail.title;
        let names_it = |&(id, sign, confidence): &(u64, FixSign, Confidence)| {
            id == mail.id && (sign == FixSign::Closes || (is_crash && confidence < Confidence::Low))
        };
        if patch.bug.iter().flat_map(|bug| &bug.closes).any(names_it) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The id of the mail that `mail` asks regzbot to track.
pub(super) fn tracked_id(mail: &Node) -> Option<u64> {
    mail.sayings().iter().find_map(|saying| match saying {
        Saying::Tracks { is_parent: true } => mail.parent,
        Saying::Tracks { is_parent: false } => Some(mail.id),
        _ => None,
    })
}

/// The bug that a tracker has sent `mail` for.
fn own_ticket(mail: &Node) -> Option<u64> {
    let is_tracker = matches!(mail.reporter(), Some(Reporter::Syzbot | Reporter::Bugzilla));
    mail.tickets().first().copied().filter(|_| is_tracker && mail.is_bot)
}

impl Report {
    fn new(thread: &Thread, lead: &Arc<Node>, stands_in: bool) -> Self {
        let answered = thread.places.get(&lead.doc).filter(|&&(_, member)| member != lead.doc);
        // A robot answers a patch that it has tested.
        let unnamed = if lead.is_bot { Reporter::TestRobot } else { Reporter::Person };
        Self {
            lead: Arc::clone(lead),
            stands_in,
            reporter: lead.reporter().unwrap_or(unnamed),
            mails: Vec::new(),
            own_ids: lead.tickets().iter().copied().collect(),
            answered: answered.map(|_| lead.title),
        }
    }

    /// For a tracker's bug, the tracker's first mail on it, which may be in another thread.
    pub(super) fn first_of_ticket(&self, context: &Context<'_>) -> Result<Option<DocId>> {
        // A person's forward stays a report, as the replies to it may not name the ticket.
        let is_tracker = self.reporter == Reporter::Syzbot
            || (self.reporter == Reporter::Bugzilla && self.lead.is_bot);
        let Some(&ticket) = self.lead.tickets().first().filter(|_| is_tracker) else {
            return Ok(None);
        };
        for &(_, doc) in context.holders(Key::Ticket(ticket))?.iter().take(MAX_LINKED) {
            let mail = context.node(doc)?;
            // In its own thread, the lead is the first by definition.
            if doc == self.lead.doc || (own_ticket(&mail).is_some() && !self.has(&mail)) {
                return Ok(Some(doc));
            }
        }
        Ok(None)
    }

    fn has(&self, mail: &Node) -> bool {
        self.mails.binary_search_by_key(&mail.order(), |own| own.order()).is_ok()
    }

    /// Adds the mail in other threads that is about the same bug in a tracker.
    pub(super) fn add_ticket_mail(&mut self, context: &Context<'_>) -> Result<()> {
        let mut ids: Vec<u64> = self.own_ids.iter().copied().collect();
        ids.sort_unstable();
        for &id in ids.iter().take(MAX_LINKED) {
            let holders = context.holders(Key::Ticket(id))?;
            for &(_, doc) in holders.iter().take(1).chain(holders.iter().rev().take(MAX_LINKED)) {
                self.mails.push(context.node(doc)?);
            }
        }
        self.mails.sort_by_key(|mail| mail.order());
        self.mails.dedup_by_key(|mail| mail.doc);
        Ok(())
    }

    /// Each thing that its mails say of it, oldest first. What is sent to another of syzbot's bugs
    /// is about that one.
    pub(super) fn sayings(&self) -> impl Iterator<Item = (&Arc<Node>, &Saying)> {
        let is_about_it = |mail: &&Arc<Node>| {
            self.reporter != Reporter::Syzbot
                || mail.tickets().is_empty()
                || mail.tickets().iter().any(|ticket| self.own_ids.contains(ticket))
        };
        let mails = self.mails.iter().filter(is_about_it);
        mails.flat_map(|mail| mail.sayings().iter().map(move |saying| (mail, saying)))
    }

    /// Whether the report is absent, and `mail` is the first reply or answers the same mail.
    pub(super) fn is_quoted_by(&self, mail: &Node) -> bool {
        self.stands_in && mail.parent == self.lead.parent
    }

    /// Whether `mail` is from the person who reported the bug.
    pub(super) fn is_by_reporter(&self, mail: &Node) -> bool {
        self.reporter == Reporter::Person && !self.stands_in && mail.sender.is(self.lead.sender)
    }

    /// Whether `mail` is another person's, and still has the report's subject.
    pub(super) fn is_answered_by(&self, mail: &Node) -> bool {
        mail.title == self.lead.title && !self.is_by_reporter(mail)
    }
}

//! A mail beside the outline of its thread, and a whole thread as one text.

use askama::Template;
use klmcp_tools::parts::Hit;
use klmcp_tools::{ErrorCode, ToolError, address, bug, message, search, status, thread};

use super::lines::Lines;
use super::shown;
use super::visit::{Frame, Visit, render};

/// Deeper replies are indented no further.
const MAX_DEPTH: usize = 8;

#[derive(Template)]
#[template(path = "mail.html")]
struct MailPage {
    frame: Frame,
    mail: message::Output,
    status: Option<status::Output>,
    thread: Thread,
}

#[derive(Template)]
#[template(path = "thread.html")]
struct ThreadPage {
    frame: Frame,
    thread: Thread,
}

/// A thread, and what it is part of.
struct Thread {
    entries: Vec<thread::Entry>,
    total: usize,
    patch: Option<Hit>,
    /// Its first report, and the state of that bug.
    report: Option<(Hit, &'static str)>,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let mut request = message::Request::new(visit.id());
    request.view = message::View::Decoded;
    let mail = match visit.paged(&request) {
        // The archive may still have the replies to it.
        Err(error) if error.code == ErrorCode::NotFound => return show_thread(visit),
        mail => mail?,
    };
    let key: &str = &mail.message.cite_key;
    let has_state =
        first_hit(visit, &format!("mid:{key} (is:patch OR is:cover OR is:pull) -is:backport"))?;
    let status =
        if has_state.is_some() { visit.optional(&status::Request::of_message(key))? } else { None };
    let outline = visit.whole(&thread::Request::new(key))?;
    let thread = Thread::new(visit, outline)?;
    render(&MailPage { frame: visit.frame(), mail, status, thread })
}

pub(super) fn show_thread(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let mut request = thread::Request::new(visit.id());
    request.view = thread::View::Text;
    let texts = visit.paged(&request)?;
    let thread = Thread::new(visit, texts)?;
    render(&ThreadPage { frame: visit.frame(), thread })
}

impl Thread {
    fn new(
        visit: &Visit<'_>,
        thread::Output { messages, total, .. }: thread::Output,
    ) -> Result<Self, ToolError> {
        let key = messages.iter().find(|entry| !entry.absent).map_or("", |entry| &entry.key);
        let first = |kind: &str| first_hit(visit, &format!("thread:{key} {kind}"));
        let (patch, report) = (first("is:patch -is:backport")?, first("is:report")?);
        // The hit of a report that has a diff has the state of that patch.
        let with_state = |report: Hit| {
            visit.first(&bug::Request::new(&report.cite_key)).map(|bug| (report, bug.state))
        };
        let report = report.map(with_state).transpose()?;
        Ok(Self { entries: messages, total, patch, report })
    }

    fn title(&self) -> String {
        self.entries
            .iter()
            .find(|entry| !entry.absent)
            .map(|it| shown::subject(&it.subject))
            .unwrap_or_default()
    }
}

fn first_hit(visit: &Visit<'_>, query: &str) -> Result<Option<Hit>, ToolError> {
    let mut request = search::Request::new(query);
    (request.limit, request.sort) = (1, search::Sort::Oldest);
    Ok(visit.first(&request)?.hits.pop())
}

/// An entry has a cite key only if its Message-ID would lead to another mail.
fn address_of(entry: &thread::Entry) -> String {
    if entry.cite_key.is_empty() {
        shown::mail(&entry.message_id)
    } else {
        address::of_mail(&entry.cite_key)
    }
}

fn indent(entry: &thread::Entry) -> usize {
    entry.depth.min(MAX_DEPTH)
}

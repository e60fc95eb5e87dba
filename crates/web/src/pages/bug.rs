//! A bug or a CVE, from its report to the stable branches.

use askama::Template;
use klmcp_tools::{ToolError, address, bug};

use super::shown;
use super::visit::{Frame, Visit, render};

#[derive(Template)]
#[template(path = "bug.html")]
struct Page {
    frame: Frame,
    /// `None` until one is asked for.
    bug: Option<bug::Output>,
    id: String,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let id = visit.given("id");
    let bug = id.as_ref().map(|id| visit.paged(&bug::Request::new(id))).transpose()?;
    render(&Page { frame: visit.frame(), bug, id: id.unwrap_or_default() })
}

impl Page {
    fn title(&self) -> String {
        let Some(bug) = &self.bug else { return "Bugs and CVEs".to_owned() };
        let reports = bug.reports.iter().map(|report| &report.mail);
        let fixes = bug.fixes.iter().filter_map(|fix| fix.mail.as_ref());
        let mut mails = reports.chain(bug.cves.iter().map(|cve| &cve.mail)).chain(fixes);
        mails.next().map_or(self.id.clone(), |mail| shown::subject(&mail.message.subject))
    }
}

//! `lore_bug`: a bug, from its report to every stable branch.

mod entries;
mod output;

use klmcp_mail::{Ticket, identifiers, is_object_id};
use klmcp_query_router::{BugState, State};
use klmcp_research::{CveStanding, Fix, Relation, Research, Story, cve_named};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::entries::{Branch, Cve, Introduced, Report, Said};
pub use self::output::Output;
use crate::call::Call;
use crate::common::Common;
use crate::time::day;
use crate::tool::Tool;
use crate::tools::{seen_before, thread};
use crate::{ErrorCode, Reply, ToolError};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A mail of the report or the fix, a syzbot id or URL, a Bugzilla URL, a CVE id, or a commit.
    pub id: String,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }
}

impl Tool for Request {
    const NAME: &'static str = "lore_bug";
    type Output = Output;

    fn description() -> String {
        "A bug's whole story: its reports, reproducer and duplicates, the commit that brought it in, its fixes and \
         how sure each is, its CVEs, and the fixed version of each stable branch. state is the first that holds of \
         fixed, duplicate, invalid, fix_posted, open. Example: id=\"CVE-2025-12345\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let story =
            story(call, &Research::new(call.snapshot, call.budget), self.id.trim(), &mut common)?;
        add_notes(call, &story, &mut common)?;
        let output = Output::new(call, &story, &mut common)?;
        let body = output.text();
        Ok(Reply::new(output, common, body, ""))
    }
}

/// The story of what `id` names. A Message-ID may hold a CVE id or a syzbot id, so it goes first.
fn story(
    call: &Call<'_>,
    research: &Research<'_>,
    id: &str,
    common: &mut Common,
) -> Result<Story, ToolError> {
    let not_found = |what: String| {
        Ok::<_, ToolError>(ToolError::new(
            ErrorCode::NotFound,
            format!("{what}. {}", call.holdings()?),
        ))
    };
    let named = call.named("id", id)?;
    let is_mail = !named.docs.is_empty() || !named.replies.is_empty();
    let words = || id.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    // syzbot's ids have 20 digits, which hardly anybody cuts a commit's to.
    let ticket = Ticket::parse(id).or_else(|| Ticket::syzbot(id).filter(|_| id.len() == 20));
    if let Some(cve) = words().find_map(cve_named).filter(|_| !is_mail) {
        let lacking =
            call.snapshot.cves_note()?.map(|note| format!("; {note}")).unwrap_or_default();
        let absent = || {
            not_found(format!(
                "no announcement of {cve} is here, though lore_search for that word may find mail on it{lacking}"
            ))
        };
        research.story_of_cve(&cve)?.map_or_else(|| Err(absent()?), Ok)
    } else if let Some(ticket) = ticket.filter(|_| !is_mail) {
        let absent =
            || not_found("no mail here reports that bug or says that it fixes it".to_owned());
        research.story_of_ticket(&ticket)?.map_or_else(|| Err(absent()?), Ok)
    } else if !is_mail && id.contains("syzkaller.appspot.com") {
        let remedy = "mail names syzbot's bugs by their `extid`; give the link or the Reported-by address in the report";
        Err(ToolError::new(ErrorCode::BadArgument, remedy))
    } else if !is_mail && !id.contains('@') && identifiers(id).any(is_object_id) {
        let commit = identifiers(id).find(|word| is_object_id(word)).unwrap_or_default();
        // An announcement names the commits that brought a bug in, and no other mail may.
        if call.snapshot.upstream_of(commit, call.budget)?.is_none() {
            call.commit(commit)?;
        }
        Ok(research.story_of_commit(&commit.to_ascii_lowercase())?)
    } else {
        let doc = call.message_or_reply("id", id, common)?;
        let remedy = "this mail is not known as a report, a fix or a reply to one; lore_seen_before finds reports like it";
        let story = research.story_of_mail(&call.snapshot.message_within(doc, call.budget)?)?;
        story.ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy))
    }
}

fn add_notes(call: &Call<'_>, story: &Story, common: &mut Common) -> Result<(), ToolError> {
    let counted = || story.fixes.iter().filter(|fix| fix.counts());
    match story.state {
        BugState::Open => common.note(call.snapshot.open_bugs_note()?),
        BugState::FixPosted => common.note(call.snapshot.trees_note()),
        BugState::Fixed if counted().all(|fix| fix.state != Some(State::Applied)) => {
            common.note("it is said to be fixed, but not by which patch");
        }
        BugState::Fixed if story.commit().is_none() => {
            common.note("the id of its fix in mainline is not known here")
        }
        BugState::Duplicate if story.duplicate_of.is_none() => {
            common.note("the archive lacks the report that it duplicates")
        }
        _ => {}
    }
    let is_candidate = |fix: &Fix| !fix.counts() && fix.state == Some(State::Applied);
    if story.state == BugState::Open && story.fixes.iter().any(is_candidate) {
        common
            .note("a candidate among the fixes was applied; read it before you call the bug open");
    }
    if let (BugState::Open, Some((report, _))) = (story.state, story.reports.first()) {
        let mut alike = seen_before::Request::like(report.row.key.to_string());
        alike.query = Some(format!("is:patch d:{}..", day(report.row.date)));
        common.suggest(&alike, "for a fix that does not name the report");
    }
    if story.state == BugState::Fixed {
        let cves = call.snapshot.cves_note()?.filter(|_| story.cves.is_empty());
        cves.into_iter().chain(call.snapshot.stable_note()?).for_each(|note| common.note(note));
    }
    if story.reports.is_empty() {
        common.note("the archive has no report that is known to lead to this fix");
    }
    if story.cves.first().is_some_and(|cve| cve.standing == CveStanding::Rejected) {
        common.note(
            "the CVE was rejected; the fix and its branches are as its announcement gave them",
        );
    }
    if story.fixed_in.iter().any(|on| on.stage.is_none() && on.version.is_none()) {
        common.note("a fix without a version is in the same release as the fault, so no release of its branch had the bug");
    }
    if story.later.iter().any(|one| one.relation == Relation::Revert) {
        common.note("there is a revert of a fix, so the bug may be back");
    }
    if let Some((original, _)) = &story.duplicate_of {
        common
            .suggest(&Request::new(original.row.key.to_string()), "for the bug that it duplicates");
    }
    let discussed =
        counted().find_map(|fix| fix.posting.as_ref()).or(story.reports.first().map(|it| &it.0));
    if let Some(mail) = discussed {
        common.suggest(&thread::Request::new(mail.row.key.to_string()), "for the discussion");
    }
    Ok(())
}

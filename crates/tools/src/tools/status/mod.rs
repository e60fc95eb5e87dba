//! `lore_patch_status`: what became of a patch, a series or a commit.

mod output;

use std::sync::Arc;

use klmcp_query_router::{Message, Note, State};
use klmcp_research::{Fate, Relation, Research, Sign};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::output::stage_name;
pub use self::output::{Item, Output};
use crate::call::Call;
use crate::common::Common;
use crate::tool::Tool;
use crate::tools::{bug, thread};
use crate::{ErrorCode, Reply, ToolError};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A Message-ID, lore URL or cite_key.
    pub message_id: Option<String>,
    /// 7 or more hex digits.
    pub commit: Option<String>,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    pub fn of_message(message_id: impl Into<String>) -> Self {
        Self { message_id: Some(message_id.into()), ..Self::default() }
    }

    pub fn of_commit(commit: impl Into<String>) -> Self {
        Self { commit: Some(commit.into()), ..Self::default() }
    }
}

impl Tool for Request {
    const NAME: &'static str = "lore_patch_status";
    type Output = Output;

    fn description() -> String {
        "What became of a patch, series, pull request or commit. state is the first that holds of applied, \
         superseded, rejected, reviewed, discussed, unanswered; with the mail that shows it, the commit, and later \
         fixes, reverts, stable backports and CVEs. Give message_id or commit. Example: commit=\"1da177e4c3f4\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let research = Research::new(call.snapshot, call.budget);
        let fate: Fate = match (&self.message_id, &self.commit) {
            (Some(id), None) => of_message(call, &research, id, &mut common)?,
            (None, Some(typed)) => of_commit(call, &research, typed)?,
            _ => {
                return Err(ToolError::new(
                    ErrorCode::BadArgument,
                    "give either `message_id` or `commit`",
                ));
            }
        };
        add_notes(call, &fate, &mut common);
        let output = Output::new(call, &fate, &mut common)?;
        let body = output.text();
        Ok(Reply::new(output, common, body, ""))
    }
}

fn of_message(
    call: &Call<'_>,
    research: &Research<'_>,
    id: &str,
    common: &mut Common,
) -> Result<Fate, ToolError> {
    let message = call.message("message_id", id, common)?;
    let bug_state = call.snapshot.bug_state_around(message.doc, call.budget)?;
    let remedy = match bug_state {
        Some(state) => format!(
            "this mail is about a bug that is {}, and the archive has no patch or commit that is known \
             to fix it; lore_bug tells what is known",
            state.name()
        ),
        None => "this mail is no patch or pull request, answers none, and no patch links to it; \
                 for a crash, lore_seen_before also finds fixes that only quote it"
            .to_owned(),
    };
    let fate = research
        .fate_behind(&message)?
        .ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy))?;
    if fate.patch.as_ref().is_none_or(|patch| patch.doc != message.doc) {
        common.note("this is about the patch or commit that the mail answers, backports or announces, or that fixes its bug");
    }
    if bug_state.is_some() {
        common.suggest(
            &bug::Request::new(message.row.key.to_string()),
            "for the bug, and all its fixes",
        );
    }
    Ok(fate)
}

fn of_commit(call: &Call<'_>, research: &Research<'_>, typed: &str) -> Result<Fate, ToolError> {
    let (_, resolved) = call.commit(typed)?;
    let gone = || ToolError::new(ErrorCode::NotFound, "the archive has no verdict on that commit");
    research.fate_of_commit(resolved)?.ok_or_else(gone)
}

fn add_notes(call: &Call<'_>, fate: &Fate, common: &mut Common) {
    let key = |message: &Arc<Message>| message.row.key.to_string();
    let applied = fate.parts.iter().filter(|part| part.state == State::Applied).count();
    if call.snapshot.is_reindex_advised() {
        common.note(Note::ReindexAdvised);
    }
    if fate.patch.is_none() {
        common.note("the archive has no posting that is known to have become this commit");
    }
    if applied > 0 && applied < fate.parts.len() {
        common.note(format!(
            "{applied} of its {} patches here are applied; the state is that of the others",
            fate.parts.len()
        ));
    }
    if fate.applied_earlier > 0 {
        common.note(format!(
            "patches applied from earlier revisions of this series: {}",
            fate.applied_earlier
        ));
    }
    if fate.absent > 0 {
        common.note(format!(
            "the archive lacks {} of its patches, and the state says nothing of those",
            fate.absent
        ));
    }
    if let Some(part) = fate.parts.iter().find_map(|part| part.patch.as_ref()) {
        common.suggest(
            &Request::of_message(key(part)),
            "or another of its patches, for reviews, fixes and backports",
        );
    }
    if fate.follow_ups.iter().any(|one| one.relation == Relation::Revert) {
        common.note("there is a revert of it; the state says only that it was applied once");
    }
    match fate.evidence.first().map(|one| one.sign) {
        Some(Sign::Unmatched) => common.note("the bot found no commit that matches; it may have been changed, or left out"),
        Some(Sign::LaterPatch) => common.note(
            "nobody says that it was applied; that is inferred from a later patch, whose author may only have built on it",
        ),
        Some(Sign::Siblings) => common.note("nobody says that it was applied; that is inferred from other patches of its series"),
        Some(Sign::Replaced) => common.note("no later posting of it was found here; it may have gone to other lists"),
        Some(Sign::Rewritten) => common.note("nothing links the later patch to this one; that it is a rewrite is a guess from its lines and title"),
        Some(Sign::Overtaken) => common.note("nobody says that the other patch has taken its place; that is inferred, as it was applied and edits the same lines alike"),
        _ => {}
    }
    if fate.commits.len() > 1 {
        common.note("it is known by several ids, as after a rebase or in stable trees; `commit` is the likeliest to be mainline's");
    }
    if fate.evidence.iter().any(|one| one.sign == Sign::LeftOut) {
        common.note("the later revision lacks this patch here: it was dropped, folded, taken already, or sent to other lists");
    }
    if let Some(other) = &fate.applied_instead {
        if fate.patch.as_ref().is_some_and(|patch| patch.row.date > other.row.date) {
            common.note("an earlier posting was applied, and this one may have replaced it without a notice");
        }
        common.suggest(&Request::of_message(key(other)), "for the posting that was applied");
    }
    if fate.state.is_open() || fate.state == State::Rejected {
        common.note(call.snapshot.trees_note());
    }
    if let Some(patch) =
        fate.patch.as_ref().filter(|_| [State::Rejected, State::Discussed].contains(&fate.state))
    {
        common.suggest(
            &thread::Request { view: thread::View::Text, ..thread::Request::new(key(patch)) },
            "for what was said",
        );
    }
}

//! `lore_queue`: the series of a list, a path or a person, by who must act next.

mod row;

use std::collections::BTreeMap;

use klmcp_research::{Activity, Queued, Research, Turn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::row::{LastReply, Row};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::scope::Scope;
use crate::tool::Tool;
use crate::tools::review;
use crate::{ErrorCode, Reply, ToolError};

const DEFAULT_SINCE: &str = "6m";
const DAY: f64 = 86_400.0;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A mailing list.
    pub list: Option<String>,
    /// A path, directory or glob.
    pub file: Option<String>,
    /// An author's address or name.
    pub person: Option<String>,
    /// As in lore_activity.
    pub since: Option<String>,
    /// Only this group.
    #[serde(default)]
    pub group: Group,
    /// Series per page.
    #[serde(default = "default_limit")]
    #[schemars(range(max = 100))]
    pub limit: usize,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Group {
    #[default]
    All,
    NeedsReview,
    WaitsForAuthor,
    ReadyToApply,
    Done,
}

impl Group {
    fn has(self, turn: Turn) -> bool {
        match self {
            Self::All => true,
            Self::NeedsReview => turn == Turn::NeedsReview,
            Self::WaitsForAuthor => turn == Turn::WaitsForAuthor,
            Self::ReadyToApply => turn == Turn::ReadyToApply,
            Self::Done => turn == Turn::Done,
        }
    }
}

fn default_limit() -> usize {
    50
}

impl Default for Request {
    fn default() -> Self {
        let (list, file, person, since, group, cursor) = Default::default();
        Self { list, file, person, since, group, limit: default_limit(), cursor }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// By group, and then the latest first.
    pub series: Vec<Row>,
    /// How many series each group has, on all pages.
    pub groups: BTreeMap<&'static str, usize>,
    /// The revisions sent in that time, answered or not.
    pub revisions: usize,
    /// From sending a revision to another person's first reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_for_reply: Option<Wait>,
    /// From sending a revision to its being applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_for_applying: Option<Wait>,
}

/// Only waits that have ended count.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Wait {
    pub median_days: f64,
    pub cases: usize,
}

impl From<klmcp_research::Wait> for Wait {
    fn from(wait: klmcp_research::Wait) -> Self {
        Self {
            median_days: (f64::from(wait.seconds) / DAY * 10.0).round() / 10.0,
            cases: wait.cases,
        }
    }
}

impl Tool for Request {
    const NAME: &'static str = "lore_queue";
    type Output = Output;

    fn description() -> String {
        "What waits for whom on a list or a path, or what became of all that a person sent: a row for each series at \
         its latest revision, with reviews, pings and robots' failures, grouped by who must act next; and the usual \
         waits. Give at least one of list, file and person."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let [list, file, person] = [&self.list, &self.file, &self.person].map(Option::as_deref);
        if list.or(file).or(person).is_none() {
            return Err(ToolError::new(
                ErrorCode::BadArgument,
                "give at least one of `list`, `file` and `person`",
            ));
        }
        let research = Research::new(call.snapshot, call.budget);
        let scope = Scope { file, person, list, ..Scope::default() }.through_renames(&research)?;
        let since = self.since.as_deref().unwrap_or(DEFAULT_SINCE);
        let docs = scope.select(call, &research, since, call.snapshot.now())?;
        let activity = Activity::new(&research, &docs)?;
        let queue = research.queue(activity.patches())?;

        let mut common = call.common();
        if queue.rows.is_empty() {
            common.note(scope.why_empty(call, &research)?);
        }
        if activity.backports() > 0 {
            common
                .note(format!("backports to stable trees are left out: {}", activity.backports()));
        }
        let rows: Vec<&Queued> = queue.rows.iter().filter(|row| self.group.has(row.turn)).collect();
        if let Some(first) = rows.iter().find(|row| row.turn != Turn::Done) {
            common.note(call.snapshot.trees_note());
            common.suggest(
                &review::Request::of_message(first.key.to_string()),
                "or another series, for its review",
            );
        }
        let count = |turn: Turn| queue.rows.iter().filter(|row| row.turn == turn).count();
        let mut output = Output {
            series: Vec::new(),
            groups: Turn::ALL.iter().map(|&turn| (turn.name(), count(turn))).collect(),
            revisions: queue.waits.revisions,
            wait_for_reply: queue.waits.first_reply.map(Wait::from),
            wait_for_applying: queue.waits.applied.map(Wait::from),
        };
        let keys = rows.iter().map(|row| (row.turn.name(), row.key.to_string()));
        let row = |at: usize| Row::new(call, &research, rows[at]);
        output.series = call.page_by_keys(keys, row, self.limit, &output, &mut common)?;
        let (body, summary) = (output.text(), output.summary());
        Ok(Reply::new(output, common, body, &summary))
    }
}

impl Output {
    fn text(&self) -> Body {
        let mut out = Body::default();
        for rows in self.series.chunk_by(|one, next| one.group == next.group) {
            out.mark(Tone::Heading, format!("{}:", rows[0].group.replace('_', " "))).push('\n');
            rows.iter().for_each(|row| row.write(&mut out));
        }
        out
    }

    fn summary(&self) -> String {
        let counts =
            Turn::ALL.iter().map(|turn| format!("{} {}", self.groups[turn.name()], turn.name()));
        let mut text = format!("series: {}\n", counts.collect::<Vec<_>>().join(", "));
        for (what, wait) in
            [("a first reply", self.wait_for_reply), ("applying", self.wait_for_applying)]
        {
            text.extend(wait.map(|Wait { median_days, cases }| {
                format!(
                    "median wait for {what}: {median_days} days, in {cases} of {} revisions\n",
                    self.revisions
                )
            }));
        }
        text
    }
}

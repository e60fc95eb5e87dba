//! `lore_activity`: who worked on a file or function, or what a person sent.

mod people;
mod scope;

use std::collections::BTreeSet;

use jiff::Timestamp;
use klmcp_metadata::{CiteKey, DateKey};
use klmcp_query_router::{Budget, Cap, Error as QueryError, State};
use klmcp_research::{Activity, Contributor, Posting, Research, Section, Topic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::people::role;
pub use self::people::{Contribution, Subsystem};
use self::scope::Scope;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{Brief, Part, is_default, person};
use crate::room::Room;
use crate::text::MailText;
use crate::time::day;
use crate::tool::Tool;
use crate::{Reply, ToolError};

const DEFAULT_SINCE: &str = "6m";
/// People are counted by reading threads, so only those of the newest patches are.
const MAX_COUNTED: usize = 1000;
/// With these, the first page has room for a series.
const PEOPLE_BYTES: usize = 5000;
const SUBSYSTEMS_BYTES: usize = 3000;
const PATCHES_BYTES: usize = 2500;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A path, directory or glob.
    pub file: Option<String>,
    /// A function's or struct's name.
    pub function: Option<String>,
    /// An author's address or name.
    pub person: Option<String>,
    /// As 90d, 2y, 2025-01-31, 2024..2025 or all. Default 6m.
    pub since: Option<String>,
    /// Only this mailing list.
    pub list: Option<String>,
    /// Series per page.
    #[serde(default = "default_limit")]
    #[schemars(range(max = 100))]
    pub limit: usize,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

fn default_limit() -> usize {
    20
}

impl Default for Request {
    fn default() -> Self {
        Self {
            file: None,
            function: None,
            person: None,
            since: None,
            list: None,
            limit: default_limit(),
            cursor: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    pub series: Vec<Entry>,
    /// On the first page only. A patch counts once, however many revisions it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub people: Option<Vec<Contribution>>,
    /// On the first page only: the sections of MAINTAINERS that cover the files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maintainers: Vec<Subsystem>,
    /// The patch mails concerned, on all pages and with every revision counted.
    pub total_patches: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// The cover or first patch of the latest revision.
    #[serde(flatten)]
    pub latest: Brief,
    pub version: u32,
    pub revisions: usize,
    /// Of the latest revision, as in lore_patch_status.
    pub state: &'static str,
    /// How many patches of the series were applied, from any revision.
    #[serde(skip_serializing_if = "is_default")]
    pub applied: usize,
    pub date: String,
    pub from: MailText,
    /// The sender's, by MAINTAINERS.
    #[serde(skip_serializing_if = "is_default")]
    pub role: &'static str,
    /// The version that `patches` are from, if that is not the latest revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches_from: Option<u32>,
    /// The patches concerned, from the last revision that has any.
    pub patches: Vec<Part>,
}

impl Tool for Request {
    const NAME: &'static str = "lore_activity";
    type Output = Output;

    fn description() -> String {
        "Who worked on a file, directory or function, or what a person sent: the series, most recently active \
         first, each with its latest revision and the patches concerned with their review trailers; and the \
         people, with counts and their MAINTAINERS role. Give at least one of file, function and person. \
         Example: file=\"fs/smb/server/smbacl.c\", since=\"1y\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let resumed: Option<(Timestamp, DateKey)> = call.resume(parse_cursor)?;
        let now: Timestamp = resumed.map_or_else(|| call.snapshot.now(), |(now, _)| now);
        let scope = Scope {
            file: self.file.as_deref(),
            function: self.function.as_deref(),
            person: self.person.as_deref(),
            list: self.list.as_deref(),
        };
        let since = self.since.as_deref().unwrap_or(DEFAULT_SINCE);
        let docs = scope.select(call, since, now)?;
        let research = Research::without_discussion(call.snapshot, call.budget);
        let activity = Activity::new(&research, &docs)?;

        let mut common = call.common();
        add_notes(call, &scope, &research, &activity, &mut common)?;
        let people: Vec<Contributor> =
            if call.is_first_page() { activity.people(MAX_COUNTED)? } else { Vec::new() };
        let sections: Option<Vec<&Section>> = match call.maintainers {
            Some(maintainers) => {
                let touched: BTreeSet<String> = scope.files(maintainers, &activity, MAX_COUNTED)?;
                let sections = maintainers.covering_any(call.budget.each(&touched));
                call.budget.check_time()?;
                Some(sections)
            }
            None => None,
        };
        if sections.as_ref().is_some_and(Vec::is_empty) && !activity.patches().is_empty() {
            common.note("no section of MAINTAINERS covers these files, so nobody has a role; they may have moved, or be of another project");
        }
        let sections = sections.as_deref();
        let people = people.iter().map(|one| Contribution::new(one, sections));
        let subsystems = sections
            .into_iter()
            .flatten()
            .filter(|_| call.is_first_page())
            .map(|section| Subsystem::new(section));
        let mut output = Output {
            series: Vec::new(),
            people: call.is_first_page().then(|| common.fit("people", people, PEOPLE_BYTES)),
            maintainers: common.fit("maintainers", subsystems, SUBSYSTEMS_BYTES),
            total_patches: activity.patches().len(),
        };

        // An entry may add a note, and add to `truncated`.
        let mut room = Room::beside(&common.around(&output), call.reply_bytes - 300);
        let (mut entries, mut positions): (Vec<Entry>, Vec<DateKey>) = Default::default();
        let mut has_more = false;
        for topic in activity.topics(resumed.map(|(_, after)| after)) {
            has_more = true;
            if topic.is_ok() && entries.len() == self.limit {
                break;
            }
            let entry = topic.and_then(|topic| {
                if topic.progress.state.is_open() {
                    common.note(call.snapshot.trees_note());
                }
                let entry = Entry::new(&topic, &activity, sections, &mut common, call.budget)?;
                Ok((topic.position, entry))
            });
            let (position, entry): (DateKey, Entry) = match entry {
                Err(error) if error.is_over_budget() && !entries.is_empty() => {
                    common.complete = false;
                    break;
                }
                entry => entry?,
            };
            if !room.take(&entry) {
                break;
            }
            entries.push(entry);
            positions.push(position);
            has_more = false;
        }
        entries.truncate(call.fitting(&entries, &common.around(&output)));
        if has_more || entries.len() < positions.len() {
            common.next_cursor =
                positions[..entries.len()].last().map(|DateKey { distance, key }| {
                    call.cursor(format!("{}.{distance}.{key}", now.as_second()))
                });
        }
        output.series = entries;
        let (body, summary) = (output.text(), format!("patch mails: {}\n", output.total_patches));
        Ok(Reply::new(output, common, body, &summary))
    }
}

fn parse_cursor(state: &str) -> Option<(Timestamp, DateKey)> {
    let [now, distance, key] = state.split('.').collect::<Vec<&str>>()[..] else { return None };
    Some((
        Timestamp::from_second(now.parse().ok()?).ok()?,
        DateKey { distance: distance.parse().ok()?, key: CiteKey::parse(key)? },
    ))
}

fn add_notes(
    call: &Call<'_>,
    scope: &Scope<'_>,
    research: &Research<'_>,
    activity: &Activity<'_>,
    common: &mut Common,
) -> Result<(), ToolError> {
    if call.maintainers.is_none() {
        common.note("roles are missing, as no MAINTAINERS file was given; start klmcp with --maintainers PATH");
    }
    if activity.backports() > 0 {
        common.note(format!("backports to stable trees are left out: {}", activity.backports()));
    }
    if call.is_first_page() && activity.patches().len() > MAX_COUNTED as u64 {
        call.budget.cut(Cap::People, None);
    }
    if activity.patches().is_empty() {
        let ever = scope.select(call, "all", call.snapshot.now())?;
        let cause = match Activity::new(research, &ever)?.patches().len() {
            0 => "no such patch at any time".to_owned(),
            count => {
                format!("no patch in that time, but {count} older or newer, which since=all shows")
            }
        };
        common.note(format!("{cause}. {}", call.holdings()?));
    }
    Ok(())
}

impl Entry {
    fn new(
        topic: &Topic,
        activity: &Activity<'_>,
        sections: Option<&[&Section]>,
        common: &mut Common,
        budget: &Budget,
    ) -> Result<Self, QueryError> {
        let Topic { series, posting, progress, .. } = topic;
        let latest: &Posting =
            series.revisions.last().map_or(posting, |revision| &revision.posting);
        let concerned =
            posting.patches.iter().filter(|patch| activity.patches().contains(patch.message.doc.0));
        let parts = concerned.map(|patch| Part::new(series, posting, patch, common, budget));
        let patches: Vec<Part> =
            parts.map(|part| part.map(Part::uncounted)).collect::<Result<_, _>>()?;
        Ok(Self {
            latest: Brief::new(latest.lead()),
            version: latest.version,
            revisions: series.revisions.len(),
            state: progress.state.name(),
            applied: progress.applied + progress.applied_earlier,
            date: day(latest.lead().row.date),
            from: person(&latest.lead().mail.sender),
            role: role(&latest.lead().mail.sender, sections),
            patches_from: (latest.lead().doc != posting.lead().doc).then_some(posting.version),
            patches: common.fit("patches", patches, PATCHES_BYTES),
        })
    }
}

impl Output {
    fn text(&self) -> Body {
        let mut out = Body::default();
        self.maintainers.iter().for_each(|subsystem| subsystem.write(&mut out));
        self.people.iter().flatten().for_each(|one| one.write(&mut out));
        for Entry {
            latest,
            version,
            revisions,
            state,
            applied,
            date,
            from,
            role,
            patches_from,
            patches,
        } in &self.series
        {
            let role: String =
                if ["", "none"].contains(role) { String::new() } else { format!(" ({role})") };
            let history: String = match (version, revisions) {
                (1, 1) => String::new(),
                _ => format!(", v{version}, revisions: {revisions}"),
            };
            out.push('\n').mark(Tone::Heading, date).push(' ').mark(Tone::Sender, from);
            out.push(format!("{role}{history}, ")).mark(Tone::of_state(state), state);
            let is_partly = *applied > 0 && *state != State::Applied.name();
            out.extend(is_partly.then(|| format!(", patches applied: {applied}")));
            out.push('\n');
            if !patches.iter().any(|patch| patch.is(latest)) {
                latest.write(None, out.push("  ")).push('\n');
            }
            out.extend(patches_from.map(|from| format!("  from an earlier revision, v{from}:\n")));
            Part::write_all(None, patches, &mut out);
        }
        out
    }
}

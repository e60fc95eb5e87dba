//! `lore_activity`: who worked on a file or function, or what a person sent.

mod entry;
mod people;
mod position;
mod subject;

use klmcp_metadata::DateKey;
use klmcp_query_router::Cap;
use klmcp_research::{Activity, Contributor, Research, Section, Topic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::entry::Entry;
pub use self::people::{Contribution, Subsystem};
use self::position::Position;
use self::subject::Subject;
use crate::body::Body;
use crate::call::Call;
use crate::common::Common;
use crate::parts::write_list;
use crate::room::Room;
use crate::text::MailText;
use crate::tool::Tool;
use crate::{ErrorCode, Reply, ToolError};

/// People are counted by reading threads, so only those of the newest patches are.
const MAX_COUNTED: usize = 1000;
/// For a diff, those who rank below this are no suggestion.
const MAX_SUGGESTED: usize = 15;
/// With these, the first page has room for a series.
const PEOPLE_BYTES: usize = 5000;
const SUBSYSTEMS_BYTES: usize = 3000;
const NAMES_BYTES: usize = 1000;
/// Room for the note that an entry may add.
const NOTE_BYTES: usize = 300;
/// On the pages after the last series, each of those lists has so many times that room.
const LATER_FACTOR: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A path, directory or glob.
    pub file: Option<String>,
    /// A function's or struct's name.
    pub function: Option<String>,
    /// An author's address or name.
    pub person: Option<String>,
    /// A patch: ranks people by how likely they are to reply to it.
    pub diff: Option<String>,
    /// As 90d, 2y, 2025 (from then on), 2024..2025 or all. Default 6m; 2y for a diff.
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
            diff: None,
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
    /// On the first page, and any others after the last series. A patch counts once, however many revisions it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub people: Option<Vec<Contribution>>,
    /// Likewise, the sections of MAINTAINERS that cover the files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maintainers: Vec<Subsystem>,
    /// Likewise, other paths that the files have had, which count too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub renamed: Vec<MailText>,
    /// The patch mails concerned, on all pages and with every revision counted.
    pub total_patches: u64,
}

impl Tool for Request {
    const NAME: &'static str = "lore_activity";
    type Output = Output;

    fn description() -> String {
        "Who worked on a file, directory or function, who should review a diff, or what a person sent: the people, \
         with their patches, replies, trailers and MAINTAINERS role; and the series, most recently active first. \
         Give diff, or any of file, function and person. Example: file=\"fs/smb/server/smbacl.c\", since=\"1y\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let resumed = call.resume(Position::parse)?;
        let mut position = resumed.unwrap_or(Position::first(call.snapshot.now()));
        let research = Research::without_discussion(call.snapshot, call.budget);
        let subject = Subject::new(self, &research)?;
        let activity = subject.activity(call, &research, position.now)?;

        let mut common = call.common();
        let sections = subject.sections(call, &activity, &mut common)?;
        let sections = sections.as_deref();
        add_notes(call, &subject, &research, &activity, &mut common)?;
        let mut output = Output {
            series: Vec::new(),
            people: None,
            maintainers: Vec::new(),
            renamed: Vec::new(),
            total_patches: activity.patches().len(),
        };
        if position.patches.is_some() {
            let entry = rest_of_series(call, &activity, sections, position)?;
            common.next_cursor.clone_from(&entry.patches_cursor);
            output.series.push(entry);
        } else {
            if position.series.is_none() {
                output.add_lists(call, &research, &subject, &activity, sections, &mut position)?;
            }
            if resumed.is_none_or(|resumed| resumed.series.is_some()) {
                position.series =
                    self.fill(call, &activity, position, sections, &mut output, &mut common)?;
            }
            common.next_cursor = position.has_more().then(|| call.cursor(position));
        }
        let (body, summary) = (output.text(), format!("patch mails: {}\n", output.total_patches));
        Ok(Reply::new(output, common, body, &summary))
    }
}

impl Request {
    /// Puts the series that follow `start` into `output`, and returns the last of them if there are
    /// more.
    fn fill(
        &self,
        call: &Call<'_>,
        activity: &Activity<'_>,
        start: Position,
        sections: Option<&[&Section]>,
        output: &mut Output,
        common: &mut Common,
    ) -> Result<Option<DateKey>, ToolError> {
        let mut room = Room::beside(&common.around(output), call.reply_bytes - NOTE_BYTES);
        let (mut entries, mut positions): (Vec<Entry>, Vec<DateKey>) = Default::default();
        let mut has_more = false;
        activity.read_ahead(start.series, self.limit)?;
        for topic in activity.topics(start.series) {
            has_more = true;
            if topic.is_ok() && entries.len() == self.limit {
                break;
            }
            let entry = topic.and_then(|topic| {
                if topic.progress.state.is_open() {
                    common.note(call.snapshot.trees_note());
                }
                let before =
                    Position { series: positions.last().copied().or(start.series), ..start };
                Ok((topic.position, Entry::new(call, &topic, activity, sections, before)?))
            });
            let (position, entry) = match entry {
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
        entries.truncate(call.fitting(&entries, &common.around(output)));
        has_more |= entries.len() < positions.len();
        let last = positions[..entries.len()].last().copied();
        output.series = entries;
        Ok(last.filter(|_| has_more))
    }
}

/// The entry with the further patches of the series that `position` is in.
fn rest_of_series(
    call: &Call<'_>,
    activity: &Activity<'_>,
    sections: Option<&[&Section]>,
    position: Position,
) -> Result<Entry, ToolError> {
    let is_wanted = |topic: &Topic| position.patches.is_some_and(|it| it.0 == topic.position.key);
    let topic = activity.topics(position.series).next().transpose()?.filter(is_wanted);
    let remedy = "new mail has moved that series; call again without the cursor";
    let topic = topic.ok_or_else(|| ToolError::new(ErrorCode::BadCursor, remedy))?;
    Ok(Entry::new(call, &topic, activity, sections, position)?)
}

fn add_notes(
    call: &Call<'_>,
    subject: &Subject<'_>,
    research: &Research<'_>,
    activity: &Activity<'_>,
    common: &mut Common,
) -> Result<(), ToolError> {
    if activity.backports() > 0 {
        common.note(format!("backports to stable trees are left out: {}", activity.backports()));
    }
    if subject.diff.as_ref().is_some_and(|diff| diff.authors.is_empty()) {
        common.note("the diff has no From line, so its author may be among the people");
    }
    match (activity.patches().is_empty(), &subject.diff) {
        (false, _) => {}
        (true, None) => common.note(subject.scope.why_empty(call, research)?),
        (true, Some(_)) => common.note(format!(
            "no patch in that time touches these files or their folders. {}",
            call.holdings()?
        )),
    }
    Ok(())
}

impl Output {
    /// Adds the next people, sections and other names.
    fn add_lists(
        &mut self,
        call: &Call<'_>,
        research: &Research<'_>,
        subject: &Subject<'_>,
        activity: &Activity<'_>,
        sections: Option<&[&Section]>,
        position: &mut Position,
    ) -> Result<(), ToolError> {
        let factor = if call.is_first_page() { 1 } else { LATER_FACTOR };
        let room = |bytes: usize| call.common().cap(bytes * factor);
        let subsystem = |section: &&Section| Ok::<_, ToolError>(Subsystem::new(section));
        let all = sections.unwrap_or_default();
        self.maintainers = position.maintainers.next(all, room(SUBSYSTEMS_BYTES), subsystem)?;
        let name = |path: &&String| Ok::<_, ToolError>(MailText::field(path));
        let names: Vec<&String> = subject.scope.other_names.iter().collect();
        self.renamed = position.renamed.next(&names, room(NAMES_BYTES), name)?;
        if position.people.0.is_none() {
            return Ok(());
        }
        if activity.patches().len() > MAX_COUNTED as u64 {
            call.budget.cut(Cap::People, None);
        }
        let mut all = activity.people(MAX_COUNTED)?;
        // Nobody reviews their own patch.
        let authors = subject.diff.iter().flat_map(|diff| &diff.authors);
        all.retain(|one| authors.clone().all(|author| author.address != one.person.address));
        if subject.diff.is_some() {
            all.truncate(MAX_SUGGESTED);
        }
        let contribution = |one: &Contributor| Contribution::new(research, one, sections);
        self.people = Some(position.people.next(&all, room(PEOPLE_BYTES), contribution)?);
        Ok(())
    }

    fn text(&self) -> Body {
        let mut out = Body::default();
        self.maintainers.iter().for_each(|subsystem| subsystem.write(&mut out));
        write_list("also under the names", &self.renamed, &mut out);
        self.people.iter().flatten().for_each(|one| one.write(&mut out));
        self.series.iter().for_each(|entry| entry.write(&mut out));
        out
    }
}

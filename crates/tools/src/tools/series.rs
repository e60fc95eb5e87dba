//! `lore_series_versions`: every revision of a patch or series.

use std::collections::BTreeSet;

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Reservation, State};
use klmcp_research::{Listed, Posting, Research, Revision, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{
    CHANGELOG_BYTES, Part, is_default, no_posting, person, posting_of, version_numbers,
    wanted_version, write_list,
};
use crate::room::{fits, json_size};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tool::Tool;
use crate::tools::patch_diff;
use crate::{Reply, ToolError};

/// With this, a version's entry always fits in a page.
const ENTRY_BYTES: usize = 15_000;
/// The other numbers that are missing are those that no page lists as a patch.
const MISSING_BYTES: usize = 300;
/// About so many covers and patches are read at a time. A page has room for some sixty.
const BATCH_MEMBERS: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A Message-ID, lore URL or cite_key.
    pub message_id: String,
    /// Only this revision: a number, or latest.
    pub version: Option<String>,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    pub fn new(message_id: impl Into<String>) -> Self {
        Self { message_id: message_id.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    pub versions: Vec<Version>,
    /// The revisions of the series.
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Version {
    pub version: u32,
    /// More of the entry before, which was too long for a page.
    #[serde(skip_serializing_if = "is_default")]
    pub continued: bool,
    #[serde(flatten)]
    pub details: Option<Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cover: Option<Part>,
    pub patches: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Details {
    pub date: String,
    pub from: MailText,
    /// As in lore_patch_status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    /// As "3 of 5 present": the others went to lists that the archive lacks, or were not sent.
    pub present: String,
    #[serde(skip_serializing_if = "is_default")]
    pub missing: Vec<u32>,
    /// Why it is taken for a revision of the others.
    #[serde(skip_serializing_if = "is_default")]
    pub linked_by: String,
    #[serde(skip_serializing_if = "is_default")]
    pub changelog: MailText,
}

impl Tool for Request {
    const NAME: &'static str = "lore_series_versions";
    type Output = Output;

    fn description() -> String {
        "Every revision of a patch or series, oldest first: cover, patches, changelog, the Reviewed-by and \
         other trailers given in replies, and why each revision was linked. Give any cover, patch or reply. \
         Example: message_id=\"20250101-topic-v3-0-1a2b@example.org\". lore_patch_diff then shows what changed."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let research = Research::without_discussion(call.snapshot, call.budget);
        let doc = call.message_or_reply("message_id", &self.message_id, &mut common)?;
        let listed = research.revisions(doc)?;
        let numbers: Vec<u32> = listed.iter().map(|one| one.stored.version).collect();
        add_notes(call, &research, &listed, &mut common)?;
        let wanted =
            self.version.as_deref().map(|typed| wanted_version(&numbers, typed)).transpose()?;
        let is_wanted = |version: u32| wanted.is_none_or(|wanted| wanted == version);

        // Reading mail takes nearly all the time, so a first page reads little more than it shows.
        let last = numbers.iter().rposition(|&version| is_wanted(version)).map_or(0, |at| at + 1);
        let memory = call.budget.reservation();
        let (mut versions, mut read): (Vec<Version>, usize) = (Vec::new(), 0);
        while read < last && (!call.is_first_page() || fits(&versions, call.reply_bytes)) {
            let mut members: usize = 0;
            let batch = listed[read..last].iter().take_while(|one| {
                let has_room = members == 0 || members + one.stored.patches.len() < BATCH_MEMBERS;
                members += one.stored.patches.len() + 1;
                has_room
            });
            let end = if call.is_first_page() && !call.is_uncapped() {
                read + batch.count()
            } else {
                last
            };
            let series = research.read_series(&listed[..end])?;
            for revision in
                series.revisions.iter().skip(read).filter(|it| is_wanted(it.posting.version))
            {
                let state = research.state(&revision.posting)?;
                versions.extend(Version::entries(
                    &series,
                    revision,
                    state,
                    &mut common,
                    call.budget,
                    &memory,
                )?);
            }
            read = end;
        }
        if call.is_first_page() && !fits(&versions, call.reply_bytes) {
            common.note(format!(
                "this takes several pages; `version` picks one of {}",
                version_numbers(&numbers)
            ));
        }
        let mut output = Output { versions: Vec::new(), total: listed.len() };
        output.versions = call.page(versions, &output, &mut common)?;

        let mut body = Body::default();
        output.versions.iter().for_each(|version| version.write(&mut body));
        let summary = format!("revisions: {}\n", output.total);
        Ok(Reply {
            cite_keys: cite_keys(
                call,
                &research,
                listed.iter().filter(|it| is_wanted(it.stored.version)),
            )?,
            ..Reply::new(output, common, body, &summary)
        })
    }
}

/// Of the covers, patches and replies. A patch that was not sent again is named once.
fn cite_keys<'a>(
    call: &Call<'_>,
    research: &Research<'_>,
    revisions: impl Iterator<Item = &'a Listed>,
) -> Result<Vec<String>, ToolError> {
    let mut seen: BTreeSet<DocId> = BTreeSet::new();
    let mut keys = Vec::new();
    for Listed { lead, stored, .. } in revisions {
        let patches = research.patches_of(*lead)?;
        for member in stored.cover.iter().chain(&patches).filter(|member| seen.insert(member.doc)) {
            for &doc in call.budget.each_cheap([&member.doc].into_iter().chain(&member.replies)) {
                keys.push(call.snapshot.metadata().row(doc)?.key.to_string());
            }
        }
    }
    call.budget.check_time()?;
    Ok(keys)
}

fn add_notes(
    call: &Call<'_>,
    research: &Research<'_>,
    listed: &[Listed],
    common: &mut Common,
) -> Result<(), ToolError> {
    let latest = listed.last().ok_or_else(no_posting)?;
    if listed.len() == 1 && posting_of(research, latest.lead)?.is_backport() {
        common
            .note("this is a backport to a stable tree, and so no revision of the original patch");
        return Ok(());
    }
    let seen: BTreeSet<u32> = listed.iter().map(|one| one.stored.version).collect();
    let unseen = (1..seen.last().copied().unwrap_or(1)).filter(|version| !seen.contains(version));
    let unseen: Vec<String> =
        unseen.take(listed.len() + 20).map(|version| format!("v{version}")).collect();
    if !unseen.is_empty() {
        common.note(format!("not found: {}; it may be on a list that the archive lacks, or too changed to be recognised", unseen.join(", ")));
    }
    if research.progress_at(latest.lead)?.state.is_open() {
        common.note(call.snapshot.trees_note());
    }
    if listed.len() > 1 {
        let key = call.snapshot.metadata().row(latest.lead)?.key;
        common.suggest(
            &patch_diff::Request::of_series(key.to_string()),
            "for what the latest revision changed",
        );
    }
    Ok(())
}

impl Version {
    /// One entry, or several if a page cannot hold all the patches.
    fn entries(
        series: &Series,
        revision: &Revision,
        state: Option<State>,
        common: &mut Common,
        budget: &Budget,
        memory: &Reservation,
    ) -> Result<Vec<Self>, ToolError> {
        budget.check_time()?;
        let posting: &Posting = &revision.posting;
        let link = revision
            .link
            .iter()
            .map(|(link, version, key)| format!("{link} (with v{version}, {key})"));
        let details = Details {
            date: timestamp(posting.lead().row.date),
            from: person(&posting.lead().mail.sender),
            state: state.map(State::name),
            present: format!("{} of {} present", posting.patches.len(), posting.total),
            missing: common.fit("missing", posting.missing(), MISSING_BYTES),
            linked_by: link.collect(),
            changelog: common.fit_text(
                "changelog",
                posting.changelog().unwrap_or_default(),
                CHANGELOG_BYTES,
            ),
        };
        let mut bytes = json_size(&details);
        memory.grow(size_of::<Self>() + 2 * bytes)?;
        let open = |details: Option<Details>| Self {
            version: posting.version,
            continued: details.is_none(),
            details,
            cover: None,
            patches: Vec::new(),
        };
        let (mut entries, mut entry): (Vec<Self>, Self) = (Vec::new(), open(Some(details)));
        for (at, member) in posting.members().enumerate() {
            let is_cover = at == 0 && posting.cover.is_some();
            for part in Part::entries(series, posting, member, common, budget)? {
                let size = json_size(&part);
                memory.grow(size_of::<Part>() + 2 * size)?;
                bytes += size;
                if bytes > common.cap(ENTRY_BYTES) || (is_cover && part.continued) {
                    bytes = size;
                    entries.push(std::mem::replace(&mut entry, open(None)));
                }
                if is_cover {
                    entry.cover = Some(part);
                } else {
                    entry.patches.push(part);
                }
            }
        }
        entries.push(entry);
        Ok(entries)
    }

    fn write(&self, out: &mut Body) {
        match &self.details {
            None => {
                out.push(format!("v{}, continued\n", self.version));
            }
            Some(Details { date, from, state, present, missing, linked_by, changelog }) => {
                out.mark(Tone::Heading, format!("v{} {}", self.version, &date[..10]));
                out.push(' ').mark(Tone::Sender, from).push(", ");
                out.mark(missing.first().map(|_| Tone::Bad), present);
                if let Some(state) = state {
                    out.push(", ").mark(Tone::of_state(state), state);
                }
                out.push('\n');
                write_list("  missing", missing, out);
                write_list("  linked by", Some(linked_by).filter(|link| !link.is_empty()), out);
                out.quote("  ", changelog);
            }
        }
        Part::write_all(self.cover.as_ref(), &self.patches, out);
        out.push('\n');
    }
}

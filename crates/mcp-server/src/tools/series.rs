//! `lore_series_versions`.

use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Reservation};
use klmcp_research::{Member, Posting, Research, Revision, Series};
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::MESSAGE_ID;
use super::member::Part;
use super::parts::{is_default, person, write_list};
use super::{Tool, reply, timestamp};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::reply::{Common, fits, json_size};
use crate::schema::output_schema;
use crate::text::MailText;
use crate::{ErrorCode, Reply, ToolError};

/// With these, a version's entry always fits in a page.
const PATCHES_BYTES: usize = 12_000;
const MISSING_BYTES: usize = 300;
pub(super) const CHANGELOG_BYTES: usize = 2000;

pub(super) static TOOL: Tool = Tool {
    name: "lore_series_versions",
    description: || {
        "Every revision of a patch or series, oldest first: cover, patches, changelog, the Reviewed-by and \
         other trailers given in replies, and why each revision was linked. Give any cover, patch or reply. \
         Example: message_id=\"20250101-topic-v3-0-1a2b@example.org\". lore_patch_diff then shows what changed."
            .to_owned()
    },
    parameters: &[
        MESSAGE_ID,
        Parameter {
            name: "version",
            kind: Kind::Text,
            description: "Only this revision: a number, or latest.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    versions: Vec<Version>,
    /// The revisions of the series.
    total: usize,
    #[serde(flatten)]
    common: Common,
}

#[derive(Serialize, JsonSchema)]
struct Version {
    version: u32,
    /// More patches of the entry before, which was too long for a page.
    #[serde(skip_serializing_if = "is_default")]
    continued: bool,
    #[serde(flatten)]
    details: Option<Details>,
    patches: Vec<Part>,
}

#[derive(Serialize, JsonSchema)]
struct Details {
    date: String,
    from: MailText,
    /// As "3 of 5 present": the others went to lists that the archive lacks, or were not sent.
    present: String,
    #[serde(skip_serializing_if = "is_default")]
    missing: Vec<u32>,
    /// Why it is taken for a revision of the others.
    #[serde(skip_serializing_if = "is_default")]
    linked_by: String,
    #[serde(skip_serializing_if = "is_default")]
    changelog: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    cover: Option<Part>,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut common = call.common();
    let research = Research::new(call.snapshot, call.budget);
    let posting: Arc<Posting> =
        posting_of(&research, call.message_or_reply(MESSAGE_ID.name, &mut common)?)?;
    let series: Arc<Series> = research.series(&posting)?;
    add_notes(&series, &posting, &mut common);

    let revisions: Vec<&Revision> = wanted(&series, call.arguments.optional("version"))?.collect();
    let memory: Reservation = call.budget.reservation();
    let mut versions: Vec<Version> = Vec::new();
    for revision in &revisions {
        versions.extend(Version::entries(&series, revision, &mut common, call.budget, &memory)?);
    }
    if call.is_first_page() && !fits(&versions, call.reply_bytes) {
        common
            .note(format!("this takes several pages; `version` picks one of {}", numbers(&series)));
    }
    let mut output = Output { versions: Vec::new(), total: series.revisions.len(), common };
    (output.versions, output.common.next_cursor) = call.page(versions, &output)?;

    let mut body = Body::default();
    output.versions.iter().for_each(|version| version.write(&mut body));
    let remarks = format!("revisions: {}\n{}", output.total, output.common.remarks());
    Ok(Reply { cite_keys: cite_keys(&revisions), ..reply(&output, body, remarks)? })
}

/// Of the covers, patches and replies. A patch that was not sent again is named once.
fn cite_keys(revisions: &[&Revision]) -> Vec<String> {
    let members = revisions.iter().flat_map(|revision| revision.posting.members());
    let mut seen: BTreeSet<DocId> = BTreeSet::new();
    let members = members.filter(|member| seen.insert(member.message.doc));
    let messages =
        members.flat_map(|Member { message, replies, .. }| std::iter::once(message).chain(replies));
    messages.map(|one| one.row.key.to_string()).collect()
}

/// The revisions that the `version` argument picks. Resends share a number.
pub(super) fn wanted<'a>(
    series: &'a Series,
    typed: Option<&str>,
) -> Result<impl Iterator<Item = &'a Revision>, ToolError> {
    let mut versions = series.revisions.iter().map(|revision| revision.posting.version);
    let version: Option<u32> = match typed.map(|typed| typed.trim().to_lowercase()).as_deref() {
        None => None,
        Some("latest") => versions.next_back(),
        Some(typed) => {
            let number: Option<u32> = typed.trim_start_matches('v').parse().ok();
            let remedy = || format!("`version` is latest, or one of {}", numbers(series));
            let known: Option<u32> = versions.find(|&version| Some(version) == number);
            Some(known.ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy()))?)
        }
    };
    Ok(series
        .revisions
        .iter()
        .filter(move |one| version.is_none_or(|wanted| one.posting.version == wanted)))
}

fn numbers(series: &Series) -> String {
    let versions: BTreeSet<u32> = series.revisions.iter().map(|one| one.posting.version).collect();
    versions.iter().map(u32::to_string).collect::<Vec<String>>().join(", ")
}

pub(super) fn posting_of(research: &Research<'_>, doc: DocId) -> Result<Arc<Posting>, ToolError> {
    let remedy = "this mail is no patch or cover letter, and answers none that the archive has; lore_thread shows any patch in its thread";
    research.posting(doc)?.ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy))
}

fn add_notes(series: &Series, asked: &Posting, common: &mut Common) {
    let postings = || series.revisions.iter().map(|revision| &revision.posting);
    if asked.is_backport() {
        common
            .note("this is a backport to a stable tree, and so no revision of the original patch");
        return;
    }
    let seen: BTreeSet<u32> = postings().map(|posting| posting.version).collect();
    let unseen = (1..seen.last().copied().unwrap_or(1)).filter(|version| !seen.contains(version));
    let unseen: Vec<String> =
        unseen.take(series.revisions.len() + 20).map(|version| format!("v{version}")).collect();
    if !unseen.is_empty() {
        common.note(format!("not found: {}; it may be on a list that the archive lacks, or too changed to be recognised", unseen.join(", ")));
    }
    if let Some(latest) = postings().skip(1).next_back() {
        let arguments: [(&str, &str); 2] =
            [("new", &latest.lead().row.key.to_string()), ("series", "true")];
        common.suggest("lore_patch_diff", &arguments, "for what the latest revision changed");
    }
}

impl Version {
    /// One entry, or several if a page cannot hold all the patches.
    fn entries(
        series: &Series,
        revision: &Revision,
        common: &mut Common,
        budget: &Budget,
        memory: &Reservation,
    ) -> Result<Vec<Self>, ToolError> {
        budget.check_time()?;
        let posting: &Posting = &revision.posting;
        let link = revision.link.iter().map(|(link, other)| {
            format!("{link} (with v{}, {})", other.version, other.lead().row.key)
        });
        let details = Details {
            date: timestamp(posting.lead().row.date),
            from: person(&posting.lead().mail.sender),
            present: format!("{} of {} present", posting.patches.len(), posting.total),
            missing: common.fit("missing", posting.missing(), MISSING_BYTES),
            linked_by: link.collect(),
            changelog: common.fit_text(
                "changelog",
                posting.changelog().unwrap_or_default(),
                CHANGELOG_BYTES,
            ),
            cover: posting
                .cover
                .as_ref()
                .map(|cover| Part::new(series, posting, cover, common, budget))
                .transpose()?,
        };
        memory.grow(size_of::<Self>() + 2 * json_size(&details))?;
        let mut entries: Vec<Self> = Vec::new();
        let mut entry = Self {
            version: posting.version,
            continued: false,
            details: Some(details),
            patches: Vec::new(),
        };
        let mut bytes: usize = 0;
        for patch in &posting.patches {
            let part = Part::new(series, posting, patch, common, budget)?;
            let size: usize = json_size(&part);
            memory.grow(size_of::<Part>() + 2 * size)?;
            bytes += size;
            if bytes > common.cap(PATCHES_BYTES) {
                bytes = size;
                let more = Self {
                    version: posting.version,
                    continued: true,
                    details: None,
                    patches: Vec::new(),
                };
                entries.push(std::mem::replace(&mut entry, more));
            }
            entry.patches.push(part);
        }
        entries.push(entry);
        Ok(entries)
    }

    fn write(&self, out: &mut Body) {
        match &self.details {
            None => {
                out.push(format!("v{}, continued\n", self.version));
            }
            Some(Details { date, from, present, missing, linked_by, changelog, .. }) => {
                out.mark(Tone::Heading, format!("v{} {}", self.version, &date[..10]));
                out.push(' ').mark(Tone::Sender, from).push(", ");
                out.mark(missing.first().map(|_| Tone::Bad), present).push('\n');
                write_list("  missing", missing, out);
                write_list("  linked by", Some(linked_by).filter(|link| !link.is_empty()), out);
                out.quote("  ", changelog);
            }
        }
        let cover: Option<&Part> = self.details.as_ref().and_then(|details| details.cover.as_ref());
        Part::write_all(cover, &self.patches, out);
        out.push('\n');
    }
}

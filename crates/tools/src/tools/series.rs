//! `lore_series_versions`: every revision of a patch or series.

use std::collections::BTreeSet;

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Reservation};
use klmcp_research::{Member, Posting, Research, Revision, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{
    CHANGELOG_BYTES, Part, is_default, person, posting_of, version_numbers, wanted_revisions,
    write_list,
};
use crate::room::{fits, json_size};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tool::Tool;
use crate::tools::patch_diff;
use crate::{Reply, ToolError};

/// With these, a version's entry always fits in a page.
const PATCHES_BYTES: usize = 12_000;
const MISSING_BYTES: usize = 300;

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
    /// More patches of the entry before, which was too long for a page.
    #[serde(skip_serializing_if = "is_default")]
    pub continued: bool,
    #[serde(flatten)]
    pub details: Option<Details>,
    pub patches: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Details {
    pub date: String,
    pub from: MailText,
    /// As "3 of 5 present": the others went to lists that the archive lacks, or were not sent.
    pub present: String,
    #[serde(skip_serializing_if = "is_default")]
    pub missing: Vec<u32>,
    /// Why it is taken for a revision of the others.
    #[serde(skip_serializing_if = "is_default")]
    pub linked_by: String,
    #[serde(skip_serializing_if = "is_default")]
    pub changelog: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cover: Option<Part>,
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
        let posting = posting_of(
            &research,
            call.message_or_reply("message_id", &self.message_id, &mut common)?,
        )?;
        let series = research.series(&posting)?;
        add_notes(&series, &posting, &mut common);

        let revisions: Vec<&Revision> =
            wanted_revisions(&series, self.version.as_deref())?.collect();
        let memory = call.budget.reservation();
        let mut versions: Vec<Version> = Vec::new();
        for revision in &revisions {
            versions.extend(Version::entries(
                &series,
                revision,
                &mut common,
                call.budget,
                &memory,
            )?);
        }
        if call.is_first_page() && !fits(&versions, call.reply_bytes) {
            common.note(format!(
                "this takes several pages; `version` picks one of {}",
                version_numbers(&series)
            ));
        }
        let mut output = Output { versions: Vec::new(), total: series.revisions.len() };
        output.versions = call.page(versions, &output, &mut common)?;

        let mut body = Body::default();
        output.versions.iter().for_each(|version| version.write(&mut body));
        let summary = format!("revisions: {}\n", output.total);
        Ok(Reply {
            cite_keys: cite_keys(call, &revisions)?,
            ..Reply::new(output, common, body, &summary)
        })
    }
}

/// Of the covers, patches and replies. A patch that was not sent again is named once.
fn cite_keys(call: &Call<'_>, revisions: &[&Revision]) -> Result<Vec<String>, ToolError> {
    let members = revisions.iter().flat_map(|revision| revision.posting.members());
    let mut seen: BTreeSet<DocId> = BTreeSet::new();
    let members = members.filter(|member| seen.insert(member.message.doc));
    let docs = members.flat_map(|Member { message, discussion, .. }| {
        [&message.doc].into_iter().chain(discussion)
    });
    docs.map(|&doc| Ok(call.snapshot.metadata().row(doc)?.key.to_string())).collect()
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
        let request = patch_diff::Request::of_series(latest.lead().row.key.to_string());
        common.suggest(&request, "for what the latest revision changed");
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
            let size = json_size(&part);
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

//! One series, as `lore_activity` shows it.

use klmcp_query_router::{Budget, Error as QueryError, State};
use klmcp_research::{Activity, Posting, Section, Topic};
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::common::Common;
use crate::parts::{Brief, Part, is_default, person, role};
use crate::text::MailText;
use crate::time::day;

const PATCHES_BYTES: usize = 2500;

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

impl Entry {
    pub(super) fn new(
        topic: &Topic,
        activity: &Activity<'_>,
        sections: Option<&[&Section]>,
        common: &mut Common,
        budget: &Budget,
    ) -> Result<Self, QueryError> {
        let Topic { series, posting, progress, .. } = topic;
        let latest: &Posting = series.latest();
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

    pub(super) fn write(&self, out: &mut Body) {
        let Self {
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
        } = self;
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
        Part::write_all(None, patches, out);
    }
}

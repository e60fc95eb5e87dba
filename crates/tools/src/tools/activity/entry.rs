//! One series, as `lore_activity` shows it.

use klmcp_query_router::{Error as QueryError, State};
use klmcp_research::{Activity, Posting, Section, Topic};
use schemars::JsonSchema;
use serde::Serialize;

use super::position::{Position, Shown};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::parts::{Brief, Part, is_default, notable_role, person, role, write_list};
use crate::text::MailText;
use crate::time::day;

/// The room for the patches of one series among others, and on a page of their own.
const PATCHES_BYTES: usize = 2500;
const PATCHES_ALONE_BYTES: usize = 16_000;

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
    /// The patches concerned, from the last revision that has any, and earlier ones that it did not replace.
    pub patches: Vec<Part>,
    /// Pass as `cursor` for its other patches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches_cursor: Option<String>,
}

impl Entry {
    /// `start` is the position right before it.
    pub(super) fn new(
        call: &Call<'_>,
        topic: &Topic,
        activity: &Activity<'_>,
        sections: Option<&[&Section]>,
        start: Position,
    ) -> Result<Self, QueryError> {
        let Topic { series, posting, earlier, progress, position, .. } = topic;
        let (latest, common): (&Posting, _) = (series.latest(), call.common());
        let mut parts: Vec<Part> = Vec::new();
        for patch in &posting.patches {
            if activity.patches().contains(patch.message.doc.0) {
                parts.extend(Part::entries(series, posting, patch, &common, call.budget)?);
            }
        }
        for (other, at) in earlier {
            let entries = Part::entries(series, other, &other.patches[*at], &common, call.budget)?;
            parts.extend(
                entries.into_iter().map(|part| Part { carried_from: Some(other.version), ..part }),
            );
        }
        let (mut shown, bytes) = match start.patches {
            Some((_, shown)) => (Shown(Some(shown)), PATCHES_ALONE_BYTES),
            None => (Shown(Some(0)), PATCHES_BYTES),
        };
        let uncounted = |part: &Part| Ok::<_, QueryError>(part.clone().uncounted());
        let patches = shown.next(&parts, common.cap(bytes), uncounted)?;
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
            patches,
            patches_cursor: shown.0.map(|shown| call.cursor(start.within(position.key, shown))),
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
            patches_cursor,
        } = self;
        let role: String = notable_role(role).map(|role| format!(" ({role})")).unwrap_or_default();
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
        write_list("  cursor for its other patches", patches_cursor, out);
    }
}

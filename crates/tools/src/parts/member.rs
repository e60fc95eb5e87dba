//! A cover or a patch with its trailers, as the lists of series show it.

use std::fmt;

use klmcp_mail::{Mail, Trailer};
use klmcp_query_router::{Budget, Result};
use klmcp_research::{Credit, Member, Posting, Route, Series};
use schemars::JsonSchema;
use serde::Serialize;

use super::summary::{Brief, is_default, trailer_line};
use crate::body::{Body, Tone};
use crate::common::Common;
use crate::room::in_groups;
use crate::text::MailText;

/// Room for some thirty of each kind in one entry.
const TRAILERS_BYTES: usize = 4000;

/// A cover or a patch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Part {
    pub index: u32,
    #[serde(flatten)]
    pub message: Brief,
    /// More trailers of the entry before.
    #[serde(skip_serializing_if = "is_default")]
    pub continued: bool,
    /// It was not sent again, and is that of this version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_from: Option<u32>,
    /// Not given by `lore_activity`.
    #[serde(skip_serializing_if = "is_default")]
    pub replies: usize,
    /// Its own, without Signed-off-by and links.
    #[serde(skip_serializing_if = "is_default")]
    pub trailers: Vec<MailText>,
    /// Those that replies add.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub review_trailers: Vec<ReviewTrailer>,
}

impl Part {
    /// One entry, or several if one cannot hold all the trailers.
    pub(crate) fn entries(
        series: &Series,
        posting: &Posting,
        member: &Member,
        common: &Common,
        budget: &Budget,
    ) -> Result<Vec<Self>> {
        let credits = series.credits(posting, member, budget)?.into_iter().map(ReviewTrailer::new);
        let bytes = common.cap(TRAILERS_BYTES);
        let mut own = in_groups(notable_trailers(member.mail()), bytes).into_iter();
        let mut given = in_groups(credits, bytes).into_iter();
        let entries = (0..own.len().max(given.len()).max(1)).map(|number| Self {
            index: member.index,
            message: Brief::new(&member.message),
            continued: number > 0,
            carried_from: member.carried_from,
            replies: member.discussion.len(),
            trailers: own.next().unwrap_or_default(),
            review_trailers: given.next().unwrap_or_default(),
        });
        Ok(entries.collect())
    }

    /// Clears the reply count, which would take too much room in a list of many series.
    pub(crate) fn uncounted(self) -> Self {
        Self { replies: 0, ..self }
    }

    pub(crate) fn is(&self, message: &Brief) -> bool {
        self.message.cite_key == message.cite_key
    }

    /// Writes the cover and the patches. Trailers that all patches share are written only once.
    pub(crate) fn write_all(cover: Option<&Self>, patches: &[Self], out: &mut Body) {
        let mut shared: Vec<String> = match patches {
            [first, _, ..] => first.trailer_lines().collect(),
            _ => Vec::new(),
        };
        shared.retain(|line| {
            patches.iter().all(|patch| patch.trailer_lines().any(|own| own == *line))
        });
        for part in cover.into_iter().chain(patches) {
            let carried: String =
                part.carried_from.iter().map(|version| format!(", kept from v{version}")).collect();
            let replies: String = if part.replies > 0 {
                format!(", replies: {}", part.replies)
            } else {
                String::new()
            };
            part.message.write(None, out.push("  ")).push(format!("{carried}{replies}\n"));
            write_trailers(part.trailer_lines().filter(|line| !shared.contains(line)), out);
        }
        if !shared.is_empty() {
            out.push("  on each of these patches:\n");
            write_trailers(shared, out);
        }
    }

    fn trailer_lines(&self) -> impl Iterator<Item = String> {
        let own = self.trailers.iter().map(|trailer| format!("  {trailer}"));
        own.chain(self.review_trailers.iter().map(|trailer| format!("+ {trailer}")))
    }
}

fn write_trailers(lines: impl IntoIterator<Item = String>, out: &mut Body) {
    for line in lines {
        let tone = line.starts_with('+').then_some(Tone::Added);
        out.push("    ").mark(tone, line).push('\n');
    }
}

/// The trailers worth showing: `Fixes`, `Cc: stable`, and every `*-by` except `Signed-off-by`.
fn notable_trailers(mail: &Mail) -> impl Iterator<Item = MailText> {
    let is_telling = |trailer: &&Trailer| match trailer.name.as_str() {
        "signed-off-by" => false,
        "cc" => trailer.value.contains("stable@"),
        name => name.ends_with("-by") || name == "fixes",
    };
    mail.trailers.iter().filter(is_telling).map(trailer_line)
}

/// A trailer that was given in a reply.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewTrailer {
    pub trailer: MailText,
    /// What the reply answered: `patch`, `cover`, or the same diff in an earlier version, as `v2`.
    pub via: String,
    /// The reply's cite_key.
    pub reply: String,
}

impl ReviewTrailer {
    fn new(credit: Credit<'_>) -> Self {
        let via = match credit.route {
            Route::Cover => "cover".to_owned(),
            Route::Revision(version) => format!("v{version}"),
            _ => "patch".to_owned(),
        };
        Self { trailer: trailer_line(credit.trailer), via, reply: credit.reply.row.key.to_string() }
    }
}

impl fmt::Display for ReviewTrailer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (in reply to {}: {})", self.trailer, self.via, self.reply)
    }
}

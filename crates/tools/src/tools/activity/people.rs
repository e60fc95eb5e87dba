//! People and their MAINTAINERS roles, as `lore_activity` shows them.

use std::collections::BTreeMap;

use klmcp_mail::Person;
use klmcp_query_router::Error as QueryError;
use klmcp_research::{Contributor, Research, Section};
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::parts::{is_default, notable_role, person, role, write_list};
use crate::text::MailText;
use crate::time::day;

/// No real section has half as many of anything.
const MAX_LISTED: usize = 25;
const LISTED_BYTES: usize = 100;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Contribution {
    pub name: MailText,
    pub address: MailText,
    /// `maintainer`, `reviewer` or `none`; absent without a MAINTAINERS file.
    #[serde(skip_serializing_if = "is_default")]
    pub role: &'static str,
    /// The patches that they wrote.
    pub patches: usize,
    /// Their replies to other people's patches and covers.
    #[serde(skip_serializing_if = "is_default")]
    pub replies: usize,
    /// The patches that have each trailer from them.
    #[serde(skip_serializing_if = "is_default")]
    pub trailers: BTreeMap<&'static str, usize>,
    /// The day of their last mail in the archive, about anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_active: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Subsystem {
    pub section: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<MailText>,
    pub maintainers: Vec<MailText>,
    pub reviewers: Vec<MailText>,
    pub lists: Vec<MailText>,
}

impl Contribution {
    pub(super) fn new(
        research: &Research<'_>,
        Contributor { person, patches, trailers, replies, .. }: &Contributor,
        sections: Option<&[&Section]>,
    ) -> Result<Self, QueryError> {
        Ok(Self {
            name: MailText::field(&person.name),
            address: MailText::field(&person.address),
            role: role(person, sections),
            patches: *patches,
            replies: *replies,
            trailers: trailers.clone(),
            last_active: research.last_active(person)?.map(day),
        })
    }

    pub(super) fn write(&self, out: &mut Body) {
        let role = notable_role(self.role).map(str::to_owned);
        let counts = [(&"patches", &self.patches), (&"replies", &self.replies)].into_iter();
        let counts = counts.chain(&self.trailers).filter(|(_, count)| **count > 0);
        let facts = role.into_iter().chain(counts.map(|(what, count)| format!("{what} {count}")));
        let facts = facts.chain(self.last_active.iter().map(|day| format!("last active {day}")));
        write_list(&format!("{} <{}>", self.name, self.address), facts, out);
    }
}

impl Subsystem {
    pub(super) fn new(section: &Section) -> Self {
        let bounded = |text: &str| MailText::clipped(text, LISTED_BYTES);
        let people = |people: &[Person]| {
            people.iter().take(MAX_LISTED).map(|one| bounded(person(one).as_str())).collect()
        };
        Self {
            section: MailText::field(&section.name),
            status: section.status.as_deref().map(bounded),
            maintainers: people(&section.maintainers),
            reviewers: people(&section.reviewers),
            lists: section.lists.iter().take(MAX_LISTED).map(|list| bounded(list)).collect(),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.mark(Tone::Heading, format!("MAINTAINERS: {}", self.section)).push('\n');
        write_list("  status", &self.status, out);
        write_list("  maintainers", &self.maintainers, out);
        write_list("  reviewers", &self.reviewers, out);
        write_list("  lists", &self.lists, out);
    }
}

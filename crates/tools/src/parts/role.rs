//! A person's standing in MAINTAINERS, as replies name it.

use klmcp_mail::Person;
use klmcp_research::{MaintainerRole, Section};

pub(crate) const NO_ROLES: &str =
    "roles are missing, as no MAINTAINERS file was given; start klmcp with --maintainers PATH";

/// Empty if there is no MAINTAINERS file to tell by.
pub(crate) fn role(person: &Person, sections: Option<&[&Section]>) -> &'static str {
    match sections.map(|sections| MaintainerRole::of(person, sections)) {
        Some(Some(MaintainerRole::Maintainer)) => "maintainer",
        Some(Some(_)) => "reviewer",
        Some(None) => "none",
        None => "",
    }
}

/// A [`role`] that is worth showing in text.
pub(crate) fn notable_role(role: &str) -> Option<&str> {
    Some(role).filter(|role| !["", "none"].contains(role))
}

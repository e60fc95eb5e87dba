//! How templates show the tools' values.

use std::fmt::Display;

use klmcp_tools::{MailText, Tone, address};

pub(super) use super::masking::Typed;

pub(super) fn mail(id: &MailText) -> String {
    address::of_mail(id.as_str())
}

pub(super) fn series(id: &MailText) -> String {
    address::of_series(id.as_str())
}

pub(super) fn search(query: &str) -> String {
    address::with("/", [("q", query)])
}

/// The same mail on lore.
pub(super) fn on_lore(id: &MailText) -> String {
    format!("https://lore.kernel.org{}", mail(id))
}

/// The page that explains the `state` of the mail `id`.
pub(super) fn story(id: &MailText, state: &str) -> String {
    let is_bug = klmcp_query_router::BugState::ALL.iter().any(|it| it.name() == state);
    if is_bug { address::of_bug(id.as_str()) } else { series(id) }
}

/// What the tools' notes send an agent to, and where a person finds the same.
const FOR_PEOPLE: [(&str, &str); 8] = [
    ("blind-spots://coverage", "the Archive page"),
    ("lore_search", "a search"),
    ("lore_seen_before", "a search by likeness"),
    ("lore_thread", "the page of the thread"),
    ("lore_message", "the page of each mail"),
    ("lore_patch_status", "`klmcp fate`"),
    ("lore_series_versions", "`klmcp series`"),
    ("lore_bug", "the Bugs page"),
];

/// A note or an error, which the tools word for agents.
pub(super) fn for_people(note: &str) -> String {
    FOR_PEOPLE.iter().fold(note.to_owned(), |note, (name, words)| note.replace(name, words))
}

/// One of the tools' names, such as `needs_review`, as words.
pub(super) fn words(name: &str) -> String {
    name.replace('_', " ")
}

/// The name in `Name <address>`, or else all of it.
pub(super) fn name(person: &MailText) -> String {
    let person = person.to_string();
    person
        .rsplit_once(" <")
        .map(|(name, _)| name)
        .filter(|name| !name.is_empty())
        .unwrap_or(&person)
        .to_owned()
}

/// A sender whose name and address come apart.
pub(super) fn sender<'a>(name: &'a MailText, address: &'a MailText) -> &'a MailText {
    if name.as_str().is_empty() { address } else { name }
}

/// A link without a text could not be followed.
pub(super) fn subject(subject: &MailText) -> String {
    if subject.as_str().is_empty() { "(no subject)".to_owned() } else { subject.to_string() }
}

pub(super) fn day(timestamp: &str) -> &str {
    timestamp.get(..10).unwrap_or(timestamp)
}

pub(super) fn minute(timestamp: &str) -> String {
    timestamp.get(..16).unwrap_or(timestamp).replace('T', " ")
}

pub(super) fn short(commit: &str) -> &str {
    commit.get(..12).unwrap_or(commit)
}

/// `count` with its thousands apart, and `noun` in the right number.
pub(super) fn counted(count: impl Display, noun: &str) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let ending = match noun {
        _ if digits == "1" || noun.is_empty() => "",
        "match" | "patch" => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", groups.collect::<Vec<_>>().join(","))
}

/// The class of a state's badge.
pub(super) fn of_state(state: &str) -> &'static str {
    class(Tone::of_state(state))
}

pub(super) fn class(tone: Option<Tone>) -> &'static str {
    match tone {
        Some(Tone::Added) => "added",
        Some(Tone::Removed) => "removed",
        Some(Tone::Hunk) => "hunk",
        Some(Tone::Heading) => "file",
        Some(Tone::Quote) => "quote",
        Some(Tone::Good) => "good",
        Some(Tone::Notable) => "notable",
        Some(Tone::Bad) => "bad",
        _ => "",
    }
}

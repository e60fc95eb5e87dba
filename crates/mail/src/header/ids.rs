//! Message-IDs, and the references that make threads.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{Field, Recipients};
use crate::Person;
use crate::text::deduplicate;

/// The ids in a Message-ID field. Neither brackets nor an `@` are required.
pub(super) fn own_ids(field: &Field<'_>) -> Vec<String> {
    let value: Cow<'_, str> = decode(field);
    let ids = candidates(&value).into_iter().map(without_white_space);
    ids.filter(|id| !id.is_empty()).collect()
}

/// The ids in a References or In-Reply-To field, without text that only looks like an id.
pub(super) fn referenced_ids(field: &Field<'_>) -> Vec<String> {
    let value: Cow<'_, str> = decode(field);
    let mut ids = candidates(&value);
    if !value.contains('<') && value.split_whitespace().all(|word| word.contains('@')) {
        ids = value.split_whitespace().collect();
    }
    ids.into_iter().filter(|id| is_reference(id)).map(without_white_space).collect()
}

/// A mail's place in its thread.
#[derive(Debug)]
pub(crate) struct Ancestry {
    pub(crate) parent: Option<String>,
    pub(crate) references: Vec<String>,
}

impl Ancestry {
    /// Merges the two fields. In-Reply-To names the parent, since many clients misorder References.
    pub(super) fn new(
        mut references: Vec<String>,
        mut in_reply_to: Vec<String>,
        own_id: Option<&String>,
        senders: &[Person],
        recipients: [&Recipients; 2],
    ) -> Ancestry {
        // Old clients write `In-Reply-To: message from <address>`, and an address taken for an id
        // would join unrelated threads.
        let ids = || references.iter().chain(&in_reply_to);
        let suspects = recipients.into_iter().filter(|field| field.may_hold_any(ids()));
        let people = senders.iter().chain(suspects.flat_map(|field| field.iter()));
        let mut addresses: Vec<&str> = people.map(|person| person.address.as_str()).collect();
        addresses.sort_unstable();
        let is_other_mail = |id: &String| {
            Some(id) != own_id && addresses.binary_search(&id.to_lowercase().as_str()).is_err()
        };
        references.retain(is_other_mail);
        in_reply_to.retain(is_other_mail);

        let parent = in_reply_to.first().or(references.last()).cloned();
        references.append(&mut in_reply_to);
        references.retain(|id| Some(id) != parent.as_ref());
        deduplicate(&mut references);
        references.extend(parent.clone());
        Ancestry { parent, references }
    }
}

/// The field's value, decoded only if a word starts with `=?`: an id may contain that by chance.
fn decode<'a>(field: &Field<'a>) -> Cow<'a, str> {
    let value: Cow<'a, str> = field.value.to_str_lossy();
    let is_encoded =
        value.contains("=?") && value.split_whitespace().any(|word| word.starts_with("=?"));
    if is_encoded { Cow::Owned(field.text()) } else { value }
}

/// The texts in angle brackets, or the whole value if there are no brackets.
fn candidates(value: &str) -> Vec<&str> {
    if !value.contains('<') {
        return vec![value.trim().trim_end_matches('>')];
    }
    value.split('<').skip(1).filter_map(|rest| rest.split('>').next()).collect()
}

fn is_reference(id: &str) -> bool {
    // Samsung's gateway adds a `CGME` id, which no mail has, to the references.
    let is_gateway =
        id.strip_prefix("CGME").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let words = if is_one_word(id) { 1 } else { id.split_whitespace().count() };
    !is_gateway
        && match words {
            // Short words are answers to `git send-email`'s prompt for an id: `y`, `no`.
            1 => id.contains('@') || id.len() > 8,
            // Folding may break an id, but text with more gaps is a pasted subject.
            2 | 3 => id.contains('@'),
            _ => false,
        }
}

fn without_white_space(id: &str) -> String {
    if is_one_word(id) { id.to_owned() } else { id.split_ascii_whitespace().collect() }
}

/// Whether `id` is printable ASCII without spaces. Nearly all are, and this is faster than a split.
fn is_one_word(id: &str) -> bool {
    !id.is_empty() && id.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic())
}

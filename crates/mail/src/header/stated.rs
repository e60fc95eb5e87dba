//! The From header as written, without undoing a list's rewriting.

use super::{Fields, Reading, senders};
use crate::Person;

/// The people in the From header of a raw mail, even where a list has put its own address there.
/// [`Mail::sender`](crate::Mail::sender) gives the real sender instead.
///
/// ```
/// let raw = b"From: Ada via Dev <dev@example.org>\nReply-To: ada@example.org\n\nFrom: b@example.org";
/// let stated = klmcp_mail::stated_senders(raw).map(|person| person.address);
/// assert_eq!(stated.into_iter().collect::<Vec<_>>(), ["dev@example.org"]);
/// ```
pub fn stated_senders(raw: &[u8]) -> impl Iterator<Item = Person> {
    Fields::new(raw)
        .filter(|field| field.is_named("from"))
        .flat_map(|field| senders(&field, Reading::Repaired))
}

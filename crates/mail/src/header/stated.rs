//! What a header says, before anything is made of it.

use super::{Fields, Reading, senders};
use crate::Person;

/// The people in the From header of a raw mail, even where a list has put itself there.
/// [`Mail::sender`](crate::Mail::sender) sees through that.
///
/// ```
/// let raw = b"From: Ada via Dev <dev@example.org>\nReply-To: ada@example.org\n\nFrom: b@example.org";
/// let stated = klmcp_mail::stated_senders(raw).map(|person| person.address);
/// assert_eq!(Vec::from_iter(stated), ["dev@example.org"]);
/// ```
pub fn stated_senders(raw: &[u8]) -> impl Iterator<Item = Person> {
    Fields::new(raw)
        .filter(|field| field.is_named("from"))
        .flat_map(|field| senders(&field, Reading::Repaired))
}

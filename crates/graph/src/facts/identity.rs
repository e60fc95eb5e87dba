//! Decides whether two names and addresses belong to the same person.

use klmcp_mail::{Person, stable_hash};
use serde::{Deserialize, Serialize};

/// The Latin letters and their accents end here. Other scripts are left as they are.
const FIRST_GREEK: char = '\u{370}';

/// A person, as hashes of the parts that they are recognised by. An empty part is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub(crate) address: u32,
    pub(crate) name: u32,
    /// The address before the `@`, without a `+tag`.
    mailbox: u32,
    host: u32,
    /// The host without its first label.
    domain: u32,
}

impl Identity {
    /// The identity of `person`.
    pub fn of(person: &Person) -> Self {
        let (local, host) = person.address.rsplit_once('@').unwrap_or_default();
        Self {
            address: hash(&person.address),
            name: hash_name(&person.name),
            mailbox: hash(local.split('+').next().unwrap_or_default()),
            host: hash(host),
            domain: hash(host.split_once('.').unwrap_or_default().1),
        }
    }

    /// Whether the names have the same words in any order, or the addresses are equal apart from a
    /// `+tag` or a subdomain.
    pub fn is(self, other: Self) -> bool {
        let is_same_host =
            self.host == other.host || self.domain == other.host || self.host == other.domain;
        (self.mailbox != 0 && self.mailbox == other.mailbox && is_same_host)
            || (self.name != 0 && self.name == other.name)
    }

    /// Whether `label` is exactly its address or, if it has none, its name.
    pub fn is_called(self, label: &str) -> bool {
        if self.address == 0 { self.name == hash_name(label) } else { self.address == hash(label) }
    }

    /// Whether its address is `address`, apart from a `+tag` or a subdomain.
    pub(crate) fn has_address(self, address: &str) -> bool {
        self.is(Self::of(&Person { name: String::new(), address: address.to_owned() }))
    }
}

fn hash(text: &str) -> u32 {
    if text.is_empty() { 0 } else { stable_hash(text) as u32 }
}

/// Hashes the lower-case words of a name in any order, so that `Voss, Ada (Lark Labs)` equals
/// `Ada Voss`.
pub(super) fn hash_name(name: &str) -> u32 {
    let name = unaccented(name.split('(').next().unwrap_or_default()).to_lowercase();
    name.split(|letter: char| !letter.is_alphanumeric()).map(hash).fold(0, u32::wrapping_add)
}

/// Strips accents. Many people have them in their From header, but not in their trailers.
fn unaccented(name: &str) -> String {
    let mut plain = String::new();
    for letter in name.chars() {
        match deunicode::deunicode_char(letter).filter(|_| letter < FIRST_GREEK) {
            Some(spelling) => plain.push_str(spelling),
            None => plain.push(letter),
        }
    }
    plain
}

#[test]
fn accents_do_not_count_however_they_are_encoded() {
    let is_same = |one: &str, other: &str| {
        let [one, other] =
            [one, other].map(|name| Person { name: name.into(), address: "".into() });
        Identity::of(&one).is(Identity::of(&other))
    };
    assert!(is_same("Łucja Żurawß", "zurawss, lucja") && is_same("Rene\u{301}e Ost", "Renée Øst"));
    assert!(!is_same("林雀", "琳鹊") && !is_same("", ""));
}

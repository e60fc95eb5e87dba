//! Finding mail by the people it names.
//!
//! Postings are kept per person, never per word, so that `John Smith` does not match John Doe and
//! Bob Smith on one Cc line. A directory (the `PersonWord` keys) maps words to people.

use std::collections::BTreeSet;

use klmcp_mail::Person;
use roaring::RoaringBitmap;

use crate::lookup::{Stop, scan_until};
use crate::term::{Field, KeyList, parts};
use crate::words::{Sequence, words};
use crate::{Index, Result};

/// How a message names a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// As its sender, or as the author of a patch in it.
    From,
    /// In To.
    To,
    /// In Cc.
    Cc,
    /// In a trailer of this name, in lower case.
    Trailer(String),
}

impl Role {
    /// The role's name in keys. Headers end in a colon, so they cannot collide with trailer names.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::From => "from:",
            Self::To => "to:",
            Self::Cc => "cc:",
            Self::Trailer(name) => name,
        }
    }

    pub(crate) fn push_key(&self, person: &Person, keys: &mut KeyList) {
        keys.push(Field::Person, &[self.name(), &person.address, &person.name.to_lowercase()]);
    }
}

/// The directory entries for the people among `keys`.
pub(crate) fn directory<'a>(keys: impl Iterator<Item = &'a [u8]>) -> BTreeSet<Vec<u8>> {
    let people: BTreeSet<(&str, &str)> = keys
        .filter(|key| key.first() == Some(&(Field::Person as u8)))
        .filter_map(address_and_name)
        .collect();
    let entries = people.into_iter().flat_map(|(address, name)| {
        let entry = move |word: &str| Field::PersonWord.key(&[word, address, name]);
        words(address).chain(words(name)).map(entry)
    });
    entries.collect()
}

fn address_and_name(key: &[u8]) -> Option<(&str, &str)> {
    let mut parts = parts(key).skip(1);
    parts.next().zip(parts.next())
}

/// The address in `addr@host.tld`, `<addr@host>` or `Name <addr@host>`.
fn whole_address(typed: &str) -> Option<&str> {
    let bracketed = typed.strip_suffix('>').and_then(|rest| Some(rest.rsplit_once('<')?.1));
    let address = bracketed.unwrap_or(typed);
    let (local, host) = address.rsplit_once('@')?;
    let is_whole = !local.is_empty()
        && (bracketed.is_some() || host.trim_end_matches('.').contains('.'))
        && !address.contains([' ', '*']);
    is_whole.then_some(address)
}

impl Index {
    /// A whole address matches exactly. Otherwise every piece of `typed`, between spaces, must be
    /// in one person's name or address.
    pub(crate) fn people(&self, role: &Role, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let typed = typed.trim().to_lowercase();
        if let Some(address) = whole_address(&typed) {
            return self.with_prefix(&Field::Person.key(&[role.name(), address, ""]), |_| true);
        }
        let pieces: Vec<Sequence> = typed.split_whitespace().map(Sequence::new).collect();
        // The longest word is likely the rarest.
        let longest: Option<(&str, bool)> =
            pieces.iter().flat_map(Sequence::words).max_by_key(|(word, _)| word.len());
        let prefix: Vec<u8> = match longest {
            Some((word, true)) => Field::PersonWord.key(&[word]),
            Some((word, false)) => Field::PersonWord.key(&[word, ""]),
            None if typed == "*" => {
                return self.with_prefix_until(
                    &Field::Person.key(&[role.name(), ""]),
                    stop,
                    |_| true,
                );
            }
            None => return Ok(RoaringBitmap::new()),
        };
        let mut docs = RoaringBitmap::new();
        for terms in self.segments.iter().map(|segment| &segment.terms) {
            scan_until(terms, &prefix, stop, |key, _| {
                let Some((address, name)) = address_and_name(key) else { return Ok(()) };
                if pieces.iter().all(|piece| piece.is_in(name) || piece.is_in(address))
                    && let Some(postings) =
                        terms.get(&Field::Person.key(&[role.name(), address, name]))?
                {
                    docs |= postings.to_bitmap()?;
                }
                Ok(())
            })?;
        }
        Ok(docs)
    }
}

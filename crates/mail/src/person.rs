//! A name and an address.

use std::fmt;

use crate::normalize;

/// A sender, recipient, author or reviewer. Either field may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Person {
    /// The display name, decoded and without quotes.
    pub name: String,
    /// The address, in lower case.
    pub address: String,
}

impl Person {
    pub(crate) fn new(name: &str, address: &str) -> Person {
        let is_wrapping = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '<' | '>');
        Person {
            name: normalize(name.trim_matches(is_wrapping)).into_owned(),
            address: address.trim_matches(is_wrapping).to_lowercase(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.name.is_empty() && self.address.is_empty()
    }

    /// Whether `text` has the name or the address.
    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        [&self.name, &self.address].iter().any(|own| !own.is_empty() && text.contains(*own))
    }

    /// Adds this entry of an address field to `people`. A missing comma, quote or bracket can leave
    /// several addresses in one entry; each then becomes a separate person.
    pub(crate) fn untangle_into(self, people: &mut Vec<Person>) {
        let tangle = if self.address.is_empty() { &self.name } else { &self.address };
        let is_address = |word: &&str| word.trim_matches('@').contains('@');
        let mut addresses = tangle.split(is_address_edge).filter(is_address).peekable();
        let first = addresses.next();
        match first {
            Some(first) if self.address.is_empty() || addresses.peek().is_some() => {
                let name: &str = self.name.split(first).next().unwrap_or_default();
                people.push(Person::new(name, first));
                people.extend(addresses.map(|address| Person::new("", address)));
            }
            _ => people.push(self),
        }
    }

    /// Reads a person from the start of typed text, and returns the text after it.
    ///
    /// People do not follow header syntax in a body: names hold bare commas, brackets go missing
    /// and notes follow. So this finds the address and takes what precedes it as the name.
    pub(crate) fn split_from(text: &str) -> (Person, &str) {
        let Some(at) = address_sign(text) else {
            let end = text.find(['#', '[']).unwrap_or(text.len());
            return (Person::new(&text[..end], ""), &text[end..]);
        };
        let name = text[..at].trim_end_matches(|c: char| !is_address_edge(c));
        let end = text[at..].find(is_address_edge).map_or(text.len(), |length| at + length);
        let address = text[name.len()..end].trim_end_matches('.');
        let rest = text[end..].trim_start();
        (
            Person::new(name.trim_end_matches(['(', '[']), address),
            rest.trim_start_matches(['>', ')', ']']),
        )
    }
}

fn is_address_edge(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '<' | '>' | '(' | ')' | '[' | ']' | ',' | ';' | ':' | '"' | '#')
}

/// The offset of the first person's `@`. A name may hold one too: `a@b <a@example.org>`.
fn address_sign(text: &str) -> Option<usize> {
    let first = text.find('@')?;
    let stop = text[first..].find(['<', '>', ',', ';', '#', '(', '[']);
    let bracket = stop.map(|stop| first + stop).filter(|&stop| text[stop..].starts_with('<'));
    bracket.and_then(|open| Some(open + text[open..].find('@')?)).or(Some(first))
}

impl fmt::Display for Person {
    /// Writes `Name <address>`, or whichever of the two is known.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name.as_str(), self.address.as_str()) {
            (only, "") | ("", only) => f.write_str(only),
            (name, address) => write!(f, "{name} <{address}>"),
        }
    }
}

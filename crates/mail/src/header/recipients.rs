//! To and Cc. They name dozens of people, and most who read a mail never look at them.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::{Field, Reading};
use crate::Person;

/// Beyond this many, searching the fields for each address costs more than parsing them.
const MOST_SOUGHT: usize = 64;

/// The people in all header fields of one name. It derefs to them, and parses them on first use.
#[derive(Clone, Default)]
pub struct Recipients {
    values: Vec<Vec<u8>>,
    people: OnceLock<Vec<Person>>,
}

impl Recipients {
    pub(super) fn push(&mut self, field: &Field<'_>) {
        self.values.push(field.value.to_vec());
    }

    /// False only if none of `addresses` is written in the fields.
    pub(super) fn may_hold_any<'a>(&self, addresses: impl Iterator<Item = &'a String>) -> bool {
        let mut text: Vec<u8> = self.values.concat();
        text.make_ascii_lowercase();
        let is_written = |address: &String| text.contains_str(address.to_ascii_lowercase());
        addresses.enumerate().any(|(count, address)| count == MOST_SOUGHT || is_written(address))
    }
}

impl Deref for Recipients {
    type Target = [Person];

    fn deref(&self) -> &[Person] {
        let people =
            |value: &Vec<u8>| Reading::Repaired.people(&Field { name: b"", value, start: 0 });
        self.people.get_or_init(|| self.values.iter().flat_map(people).collect())
    }
}

impl PartialEq for Recipients {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Recipients {}

impl fmt::Debug for Recipients {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

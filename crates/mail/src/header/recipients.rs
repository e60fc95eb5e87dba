//! To and Cc, parsed lazily: they can name dozens of people, and most callers never read them.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use super::{Field, Reading};
use crate::Person;

/// With more addresses than this, searching the raw fields costs more than parsing them.
const MAX_SOUGHT: usize = 64;

/// The people in all To or all Cc fields. Derefs to `[Person]`, parsed on first use.
#[derive(Clone, Default)]
pub struct Recipients {
    values: Vec<Vec<u8>>,
    people: OnceLock<Vec<Person>>,
}

impl Recipients {
    pub(super) fn push(&mut self, field: &Field<'_>) {
        self.values.push(field.value.to_vec());
    }

    /// A cheap pre-check: false only if none of `addresses` appears in the raw fields.
    pub(super) fn may_hold_any<'a>(&self, addresses: impl Iterator<Item = &'a String>) -> bool {
        let text = self.values.concat();
        let signs: Vec<usize> = memchr::memchr_iter(b'@', &text).collect();
        let is_written = |address: &String| {
            let Some(offset) = address.find('@') else { return true };
            let mut around = signs
                .iter()
                .filter_map(|sign| text.get(sign.checked_sub(offset)?..)?.get(..address.len()));
            around.any(|written| written.eq_ignore_ascii_case(address.as_bytes()))
        };
        addresses.enumerate().any(|(count, address)| count == MAX_SOUGHT || is_written(address))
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

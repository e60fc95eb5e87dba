//! Gathers what each person did, under whichever name and address.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_mail::Person;

/// What one person did. Patches are told apart by title, so that their revisions count once.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) person: Person,
    pub(super) patches: BTreeSet<String>,
    pub(super) trailers: BTreeMap<&'static str, BTreeSet<String>>,
    /// Their replies to other people's patches and covers.
    pub(super) replies: BTreeSet<DocId>,
    /// For each patch mail, how far they took part in it, from 0 to 1.
    pub(super) parts: HashMap<DocId, f32>,
}

impl Tally {
    pub(super) fn takes_part(&mut self, patch: DocId, share: f32) {
        let known = self.parts.entry(patch).or_default();
        *known = known.max(share);
    }
}

#[derive(Default)]
pub(super) struct Tallies {
    pub(super) all: Vec<Tally>,
    /// By address, and by name in lower case.
    numbers: HashMap<String, usize>,
}

impl Tallies {
    /// The number of the tally of whoever has the address or the name of `person`.
    pub(super) fn number_of(&mut self, person: &Person) -> usize {
        let keys = [person.address.clone(), person.name.to_lowercase()];
        let keys = keys.into_iter().filter(|key| !key.is_empty());
        let known = keys.clone().find_map(|key| self.numbers.get(&key).copied());
        let number = known.unwrap_or_else(|| {
            self.all.push(Tally { person: person.clone(), ..Tally::default() });
            self.all.len() - 1
        });
        keys.for_each(|key| _ = self.numbers.entry(key).or_insert(number));
        number
    }

    pub(super) fn of(&mut self, person: &Person) -> &mut Tally {
        let number = self.number_of(person);
        &mut self.all[number]
    }
}

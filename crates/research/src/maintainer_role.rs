//! Who is responsible for a set of files, according to MAINTAINERS.

use klmcp_mail::Person;

use crate::person::is_same_person;
use crate::{Maintainers, Section};

/// What MAINTAINERS says of a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MaintainerRole {
    /// `M:`.
    Maintainer,
    /// `R:`.
    Reviewer,
}

impl MaintainerRole {
    /// The highest standing that `person` has in `sections`.
    pub fn of(person: &Person, sections: &[&Section]) -> Option<Self> {
        let is_among = |people: fn(&Section) -> &[Person]| {
            sections
                .iter()
                .flat_map(|section| people(section))
                .any(|listed| is_same_person(listed, person))
        };
        if is_among(|section| &section.maintainers) {
            Some(Self::Maintainer)
        } else {
            is_among(|section| &section.reviewers).then_some(Self::Reviewer)
        }
    }
}

impl Maintainers {
    /// The addresses of the lists for `paths`, those with the most of them first.
    pub fn lists_for<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let mut lists: Vec<String> = Vec::new();
        for list in self.covering_any(paths).into_iter().flat_map(|section| &section.lists) {
            if !lists.contains(list) {
                lists.push(list.clone());
            }
        }
        lists
    }

    /// The sections that cover any of `paths`, those covering the most first. Catch-all
    /// sections are left out.
    pub fn covering_any<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Vec<&Section> {
        let mut counted: Vec<(usize, &Section)> = Vec::new();
        for section in paths
            .into_iter()
            .flat_map(|path| self.covering(path))
            .filter(|section| !section.is_catch_all())
        {
            match counted.iter_mut().find(|(_, known)| std::ptr::eq(*known, section)) {
                Some((count, _)) => *count += 1,
                None => counted.push((1, section)),
            }
        }
        counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        counted.into_iter().map(|(_, section)| section).collect()
    }
}

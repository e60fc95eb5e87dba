//! What postings are compared by, worked out once for each.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashSet;
use klmcp_mail::Mail;

use crate::citation::{Citation, citations};
use crate::likeness::Changes;
use crate::{Member, Posting};

#[derive(Debug)]
pub(crate) struct Features {
    pub(crate) title: String,
    /// The names and addresses of its sender and of its first patch's author.
    pub(crate) hands: BTreeSet<String>,
    /// In the order of the patches.
    pub(crate) titles: Vec<String>,
    pub(crate) patch_titles: HashSet<String>,
    pub(crate) is_backport: bool,
    pub(crate) files: BTreeSet<String>,
    pub(crate) changes: OnceLock<Changes>,
    pub(crate) citations: Vec<Citation>,
}

impl Features {
    pub(crate) fn of(posting: &Posting) -> Self {
        let lead: &Mail = &posting.lead().mail;
        let patches = || posting.patches.iter().map(Member::mail);
        let people = std::iter::once(&lead.sender)
            .chain(patches().take(1).flat_map(|patch| patch.authors.first()));
        let hands = people.flat_map(|person| [person.address.clone(), person.name.to_lowercase()]);
        let titles: Vec<String> = patches().map(|patch| patch.subject.title_words()).collect();
        Self {
            title: lead.subject.title_words(),
            hands: hands.filter(|hand| !hand.is_empty()).collect(),
            patch_titles: titles.iter().filter(|title| !title.is_empty()).cloned().collect(),
            titles,
            is_backport: posting.is_backport(),
            files: patches()
                .flat_map(Mail::files)
                .flat_map(|file| file.paths())
                .map(str::to_owned)
                .collect(),
            changes: OnceLock::new(),
            citations: citations(lead),
        }
    }
}

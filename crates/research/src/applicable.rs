//! A posting's patches as `git am` takes them, with the trailers that replies gave.

use klmcp_mail::{Trailer, patch_mails};

use crate::{Posting, Research, Series};

/// The maximum number of missing patches that an error lists. A subject can claim any total.
const MAX_NAMED: usize = 100;

/// One patch, ready for `git am` to make a commit of.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applicable<'a> {
    /// The number in the series of the mail that it is from.
    pub index: u32,
    /// The mail for `git am`.
    pub mail: Vec<u8>,
    /// The trailers that were added to it from replies.
    pub added: Vec<&'a Trailer>,
}

/// Why a posting cannot be applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unappliable {
    /// Applying the rest would give a tree that nobody has posted.
    #[error(
        "v{version} is incomplete: the archive lacks patch {} of {total}; it may be on a list \
         that is not synced",
        listed(missing)
    )]
    Incomplete {
        /// The posting's version.
        version: u32,
        /// The numbers of the first patches that are missing.
        missing: Vec<u32>,
        /// How many patches were announced.
        total: u32,
    },
    /// The mail with this number has its diff only in a form such as HTML, or has none.
    #[error("mail {0} of the series has no diff that git could read")]
    NoDiff(u32),
    /// The archive cannot be read.
    #[error(transparent)]
    Archive(#[from] klmcp_query_router::Error),
}

fn listed(numbers: &[u32]) -> String {
    let named: Vec<String> = numbers.iter().take(MAX_NAMED).map(u32::to_string).collect();
    named.join(", ") + if numbers.len() > MAX_NAMED { " and more" } else { "" }
}

impl Research<'_> {
    /// All patches of `posting`, a revision of `series`, in order. Fails if any is missing.
    pub fn applicable<'a>(
        &self,
        series: &'a Series,
        posting: &'a Posting,
    ) -> Result<Vec<Applicable<'a>>, Unappliable> {
        let missing: Vec<u32> = posting.missing().take(MAX_NAMED + 1).collect();
        if !missing.is_empty() {
            let Posting { version, total, .. } = *posting;
            return Err(Unappliable::Incomplete { version, missing, total });
        }
        let mut patches: Vec<Applicable<'a>> = Vec::new();
        for member in &posting.patches {
            let index = member.index;
            let added: Vec<&Trailer> = series
                .credits(posting, member, self.budget)?
                .iter()
                .map(|credit| credit.trailer)
                .collect();
            let mails = patch_mails(&self.snapshot.raw(member.message.doc)?, &added);
            if mails.is_empty() {
                return Err(Unappliable::NoDiff(index));
            }
            let patch = |mail: Vec<u8>| Applicable { index, mail, added: added.clone() };
            patches.extend(mails.into_iter().map(patch));
        }
        if patches.is_empty() { Err(Unappliable::NoDiff(0)) } else { Ok(patches) }
    }
}

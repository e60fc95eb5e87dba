//! What the replies of several tools have in common.

mod hit;
mod member;
mod revision;
mod summary;

pub use hit::{Hit, Snippet};
pub use member::{Part, ReviewTrailer};
pub(crate) use revision::{CHANGELOG_BYTES, posting_of, version_numbers, wanted_revisions};
pub use summary::{Brief, PatchSummary, Stats, TouchedFile};
pub(crate) use summary::{is_default, person, trailer_line, write_lines, write_list};

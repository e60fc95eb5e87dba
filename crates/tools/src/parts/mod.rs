//! What the replies of several tools have in common.

mod fix;
mod hit;
mod member;
mod revision;
mod role;
mod summary;

pub use fix::{Dated, FixEntry};
pub use hit::{Hit, Snippet};
pub use member::{Part, ReviewTrailer};
pub(crate) use revision::{
    CHANGELOG_BYTES, no_posting, posting_of, version_numbers, wanted_version,
};
pub(crate) use role::{NO_ROLES, notable_role, role};
pub use summary::{Brief, Cited, PatchSummary, Stats, TouchedFile};
pub(crate) use summary::{
    is_default, person, trailer_line, write_lines, write_list, write_section,
};

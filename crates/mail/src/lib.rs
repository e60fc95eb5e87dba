//! Reads Linux kernel mail: bytes in; headers, prose, diffs and trailers out.
//!
//! The crate is pure. It knows nothing of files, git, indexes or queries, so what is indexed,
//! confirmed, shown and cited can all come from the one [`Mail`] that it returns. Parsing never
//! fails: odd mail yields whatever could be read, and a list of [`Defect`]s.
//!
//! ```
//! use klmcp_mail::Mail;
//!
//! let mail = Mail::parse(
//!     b"From: Ada Quill <ada@example.org>
//! Subject: [PATCH v2 1/3] demo: close the leak
//! Message-ID: <leak@example.org>
//!
//! Free the buffer.
//!
//! Reviewed-by: Bo Tern <bo@example.org>
//! ---
//! --- a/fs/demo.c
//! +++ b/fs/demo.c
//! @@ -7 +7,2 @@ static int demo_open(void)
//! +  kfree(buf);
//!    return 0;
//! ",
//! );
//!
//! assert!(mail.is_patch());
//! assert_eq!(mail.subject.version, Some(2));
//! assert_eq!(mail.trailers[0].name, "reviewed-by");
//! assert_eq!(mail.files().next().and_then(|file| file.path()), Some("fs/demo.c"));
//! assert_eq!(mail.diff_lines().next().map(|(_, line)| line), Some("+  kfree(buf);"));
//! ```
//!
//! # Design
//!
//! The decoded body is one string, [`Mail::text`]; prose, patches and trailers are byte ranges of
//! it. Where a line is in doubt it is prose, because a line that is neither prose nor diff cannot
//! be found. Where it is in doubt whose a line is, it is not among the sender's
//! [own words](Mail::own_words), because verdicts rest on those.
//!
//! Charsets, transfer encodings, encoded words and the syntax of fields are left to `mail-parser`.
//! Half of all bytes in an archive are transport headers, so it is handed only the fields that
//! matter. The MIME tree is walked here, because its own walk bounds neither depth nor time.
//!
//! # Limits
//!
//! Anyone can post to a list, so parsing takes bounded stack, and time in proportion to the input.
//! These limits, far above real use, see to that. A mail past one keeps its headers and its other
//! parts, and has the defect.
//!
//! | Limit | Past it | Defect |
//! |---|---|---|
//! | 32 levels of multiparts and attached mails | the rest is plain text, undecoded | [`Defect::NestedTooDeep`] |
//! | 16 encoded words open at once in a field | the field stays encoded, with `= ?` for `=?` | [`Defect::UnterminatedWords`] |
//! | 8 KiB of a Content-Type or Content-Disposition | later parameters are ignored | [`Defect::OverlongContentField`] |
//! | 16 MiB, 250,000 lines or 1,000 files inflated, or archives 3 deep | the rest is not read | [`Defect::InflatedTooLarge`] |
//! | 100,000 trailers | later ones are plain prose | [`Defect::TooManyTrailers`] |
//!
//! A multipart whose boundary never comes is plain text, with [`Defect::MissingBoundary`]. What
//! stands before the first boundary or after the closing one is left out, as mail readers do.
//! Line ends become LF, so a patch to a file with CRLF line ends applies only from the raw mail.

mod address;
mod body;
mod defect;
mod diff;
mod header;
mod identity;
mod kind;
mod mail;
mod mbox;
mod patch_id;
mod person;
mod revert;
mod sketch;
mod subject;
mod text;
mod ticket;
mod time;
mod unicode;
mod url;
mod wording;
mod written;

pub use body::{
    Attachment, MAX_INFLATED_BYTES, Trailer, diff_as_sent, has_compressed_parts, patch_mails,
};
pub use defect::Defect;
pub use diff::{DiffStats, FileDiff, Hunk, Patch};
pub use header::{Recipients, stated_senders, transport_fields};
pub use mail::Mail;
pub use mbox::mboxrd;
pub use person::Person;
pub use sketch::{CodeLine, Overlap, Sketch, stable_hash};
pub use subject::Subject;
pub use text::{identifiers, is_object_id};
pub use ticket::Ticket;
pub use time::Times;
pub use unicode::normalize;
pub use url::{lore_url, message_id_from_url};
pub use wording::Weight;

/// Incremented whenever the same bytes may parse to a different [`Mail`], or more of a mail is
/// indexed, so that an index built by an earlier version can advise a rebuild.
pub const EXTRACTION_VERSION: u32 = 7;

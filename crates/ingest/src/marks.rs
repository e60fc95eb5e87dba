//! Marks: hashes that are stored among a list's removals, in place of a blob id.
//!
//! They identify a mail after its bytes are erased, and record why it was removed. What is hashed
//! is part of the file format.

use klmcp_mail::Mail;
use klmcp_metadata::CiteKey;
use klmcp_store::BlobId;
use sha2::{Digest, Sha256};

use crate::Takedown;

/// A mail's times in Unix seconds, as public-inbox gives them to its commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sent {
    pub(crate) date: i64,
    pub(crate) received: i64,
}

impl Sent {
    /// The times of `mail`. If one is missing, the other is used for both.
    pub(crate) fn of(mail: &Mail) -> Option<Self> {
        Some(Self { date: mail.date.or(mail.received)?, received: mail.received.or(mail.date)? })
    }
}

/// The marks kept of a removed mail: enough to recognise it in a file, or in a takedown.
pub(crate) fn of_removed(mail: &Mail) -> Vec<BlobId> {
    Takedown::each_of(mail).map(|name| of_name(&name)).chain([any_text_of(mail)]).collect()
}

/// The marks that keep `mail` out when it comes from a file.
pub(crate) fn against(mail: &Mail) -> [BlobId; 2] {
    [of_text(mail), any_text_of(mail)]
}

/// The mark that matches every copy of this exact version of a mail.
pub(crate) fn of_text(mail: &Mail) -> BlobId {
    of_name(&Takedown::Key(CiteKey::of(mail)))
}

/// The mark by which a later takedown of `name` finds a removed mail.
pub(crate) fn of_name(name: &Takedown) -> BlobId {
    match name {
        Takedown::Key(key) => mark(format!("removed:{key}")),
        Takedown::MessageId(_) => leading(name.hash()),
    }
}

/// The mark of a purged mail that the archive never had. Its commit keeps only these times
/// and the blob id.
pub(crate) fn sent_at(Sent { date, received }: Sent) -> BlobId {
    mark(format!("sent:{date} {received}"))
}

/// The mark that says the list purged a mail at the place where it is recorded.
pub(crate) fn purged_place() -> BlobId {
    mark("purged")
}

/// The mark that `blob` was surely purged or edited out, so that its hidden copies must be erased.
pub(crate) fn to_erase(blob: BlobId) -> BlobId {
    mark([b"condemned:", &blob.0[..]].concat())
}

/// The mark that `blob` was probably edited out: the only evidence is that one repository changed.
pub(crate) fn tentative(blob: BlobId) -> BlobId {
    mark([b"tentative:", &blob.0[..]].concat())
}

/// The mark that matches every version of a mail, including edited and truncated ones.
fn any_text_of(mail: &Mail) -> BlobId {
    leading(hash_of_id_and_date(mail))
}

/// A hash of the Message-ID and date, which all versions of a mail share.
pub(crate) fn hash_of_id_and_date(mail: &Mail) -> [u8; 32] {
    let (id, date) = (mail.message_id.to_ascii_lowercase(), mail.date.unwrap_or(0));
    Sha256::digest(format!("mail:{id} {date}")).into()
}

fn mark(text: impl AsRef<[u8]>) -> BlobId {
    leading(Sha256::digest(text).into())
}

fn leading(hash: [u8; 32]) -> BlobId {
    BlobId(std::array::from_fn(|index| hash[index]))
}

//! Marks: hashes that a list records among its removals, in the place of a blob id.
//!
//! They recognise a mail after its bytes are gone, and say why it went. What is hashed is part of
//! the file format.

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
    /// Each time stands in for the other, if that is missing.
    pub(crate) fn of(mail: &Mail) -> Option<Self> {
        Some(Self { date: mail.date.or(mail.received)?, received: mail.received.or(mail.date)? })
    }
}

/// All that is kept of a removed mail: enough to know it in a file, and in a takedown.
pub(crate) fn of_removed(mail: &Mail) -> Vec<BlobId> {
    Takedown::each_of(mail).map(|name| of_name(&name)).chain([any_text_of(mail)]).collect()
}

/// The marks that keep `mail` out when it comes from a file.
pub(crate) fn against(mail: &Mail) -> [BlobId; 2] {
    [of_text(mail), any_text_of(mail)]
}

/// Fits every copy of one text of a mail.
pub(crate) fn of_text(mail: &Mail) -> BlobId {
    of_name(&Takedown::Key(CiteKey::of(mail)))
}

/// A name that a removed mail may later be taken down by.
pub(crate) fn of_name(name: &Takedown) -> BlobId {
    match name {
        Takedown::Key(key) => mark(format!("removed:{key}")),
        Takedown::MessageId(_) => leading(name.hash()),
    }
}

/// A purged mail that the archive never had. Its commit keeps nothing else of it but the blob id.
pub(crate) fn sent_at(Sent { date, received }: Sent) -> BlobId {
    mark(format!("sent:{date} {received}"))
}

/// The list has purged a mail at the place of this mark.
pub(crate) fn purged_place() -> BlobId {
    mark("purged")
}

/// `blob` was purged or edited out for certain, so no hidden copy of it may keep its bytes.
pub(crate) fn condemned(blob: BlobId) -> BlobId {
    mark([b"condemned:", &blob.0[..]].concat())
}

/// `blob` was edited out, and the only sign of the order was that one repository changed.
pub(crate) fn tentative(blob: BlobId) -> BlobId {
    mark([b"tentative:", &blob.0[..]].concat())
}

/// Fits the mail before and after an edit, and when it is cut short.
fn any_text_of(mail: &Mail) -> BlobId {
    leading(hash_of_id_and_date(mail))
}

/// What every text of a mail has in common.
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

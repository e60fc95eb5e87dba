//! Seeded draws. The standard library's hashers may change between releases, and these must not.

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Snapshot};

/// The messages that match `query`, in an order that depends only on `seed` and the mail.
pub(crate) fn shuffled(snapshot: &Snapshot, query: &str, seed: u64) -> anyhow::Result<Vec<DocId>> {
    let mut lots: Vec<(u64, DocId)> = Vec::new();
    for doc in snapshot.select(query, snapshot.now(), &Budget::unlimited())?.iter().map(DocId) {
        lots.push((lot(seed, snapshot.metadata().row(doc)?.key.to_string()), doc));
    }
    lots.sort_by_key(|&(lot, _)| lot);
    Ok(lots.into_iter().map(|(_, doc)| doc).collect())
}

/// A number that looks random, and is the same for the same `seed` and `name`.
pub(crate) fn lot(seed: u64, name: impl AsRef<[u8]>) -> u64 {
    let mix = |state: u64, &byte: &u8| {
        (state ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    seed.to_le_bytes().iter().chain(name.as_ref()).fold(0, mix)
}

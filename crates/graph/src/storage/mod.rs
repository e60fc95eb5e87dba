//! The tier's two kinds of file.
//!
//! A `.facts` file holds the facts of one segment of the index, and is merged along with it. A
//! `.graph` file holds records that were derived together; a later one overrides an earlier one.
//! Facts and records are encoded with postcard.

mod facts;
mod records;
mod table;

use klmcp_datadir::{FileReader, Paged, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use facts::FactsFile;
pub use facts::FactsWriter;
pub(crate) use records::{Packed, RecordsFile, RecordsWriter};

/// The section that holds the version of the rules that a file was made by.
const RULES: &str = "rules";

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    // Encoding fails only for a sequence of unknown length, which no derived type has.
    postcard::to_extend(value, Vec::with_capacity(128)).unwrap_or_default()
}

/// Decodes `bytes`, which are from `section`.
fn decode<T: DeserializeOwned>(bytes: &[u8], section: &Paged<u8>) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| section.unchecked().corrupt(cause))
}

fn is_current(file: &FileReader) -> Result<bool> {
    Ok(file.value::<u32>(RULES)? == crate::RULES_VERSION)
}

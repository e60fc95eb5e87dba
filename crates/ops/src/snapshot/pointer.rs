//! `snapshot.json`: the generation that is published, and the objects that wait to be deleted.

use std::collections::BTreeMap;
use std::path::Path;

use klmcp_datadir::{Error as FileError, Generation};
use klmcp_mirror::Location;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::versioned::{Kind, Refusal};
use crate::{Error, Result};

const KIND: Kind = Kind { magic: "klmcp-snapshot", format: 1 };
/// Caps an error's reason, which may quote the untrusted pointer.
const MAX_REASON_LETTERS: usize = 200;

#[derive(Clone, PartialEq)]
pub(super) struct Pointer {
    /// When it was published, in Unix milliseconds. It rises with each new generation, even if the
    /// publisher's clock goes back.
    pub(super) published: i64,
    pub(super) generation: Generation,
    /// For each unused object's checksum, the Unix second at which it was first seen to be unused.
    pub(super) retired: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize)]
struct Fields {
    published: i64,
    generation: Value,
    retired: BTreeMap<String, i64>,
}

impl Pointer {
    pub(super) fn decode(place: &Location, json: &[u8]) -> Result<Self> {
        let Fields { published, generation, retired } =
            KIND.decode(json).map_err(|refusal| match refusal {
                Refusal::Damaged(reason) => bad(place, &reason),
                Refusal::Newer(_) => Error::NewerSnapshot(place.to_string()),
            })?;
        match Generation::from_json(Path::new(""), generation.to_string().as_bytes()) {
            Ok(generation) => Ok(Self { published, generation, retired }),
            Err(FileError::NewerFormat { .. }) => Err(Error::NewerSnapshot(place.to_string())),
            Err(FileError::Corrupt { reason, .. }) => Err(bad(place, &reason)),
            Err(other) => Err(other.into()),
        }
    }

    pub(super) fn encode(&self, place: &Location) -> Result<Vec<u8>> {
        let encode = || {
            serde_json::to_vec(&KIND.label(&Fields {
                published: self.published,
                generation: serde_json::from_slice(&self.generation.to_json()?)?,
                retired: self.retired.clone(),
            }))
        };
        encode().map_err(|cause| bad(place, &cause.to_string()))
    }
}

fn bad(place: &Location, reason: &str) -> Error {
    let letters = reason.chars().filter(|letter| !letter.is_control()).take(MAX_REASON_LETTERS);
    Error::BadPointer { place: place.to_string(), reason: letters.collect() }
}

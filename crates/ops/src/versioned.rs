//! JSON files that carry a magic string and a format version.

use std::io;
use std::path::Path;

use klmcp_datadir::{Error as FileError, replace_file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A kind of file, and the newest version of it that this release knows.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) magic: &'static str,
    pub(crate) format: u32,
}

/// Why a file is refused.
pub(crate) enum Refusal {
    Damaged(String),
    /// The file has this newer format version.
    Newer(u32),
}

/// The fields that every version of such a file has. They are read before the rest.
#[derive(Deserialize)]
struct Preamble {
    magic: String,
    format: u32,
}

#[derive(Serialize)]
struct Labelled<'a, T> {
    magic: &'static str,
    format: u32,
    #[serde(flatten)]
    fields: &'a T,
}

impl Kind {
    pub(crate) fn decode<T: DeserializeOwned>(self, json: &[u8]) -> Result<T, Refusal> {
        match serde_json::from_slice(json)? {
            Preamble { magic, .. } if magic != self.magic => {
                Err(Refusal::Damaged("its magic is wrong".to_owned()))
            }
            Preamble { format, .. } if format > self.format => Err(Refusal::Newer(format)),
            _ => Ok(serde_json::from_slice(json)?),
        }
    }

    /// Wraps `fields` with the magic and the version, ready to be written.
    pub(crate) fn label<T: Serialize>(self, fields: &T) -> impl Serialize {
        Labelled { magic: self.magic, format: self.format, fields }
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(cause: serde_json::Error) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// Atomically replaces the file at `path` with pretty-printed JSON.
pub(crate) fn save(path: &Path, contents: &impl Serialize) -> crate::Result<()> {
    let json = serde_json::to_vec_pretty(contents).map_err(io::Error::from);
    Ok(replace_file(path, &json.map_err(FileError::io(path))?)?)
}

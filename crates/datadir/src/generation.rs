//! The generation: which files make up the archive.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::{Error, Result, Tier};

/// The version of the data directory's layout and of the generation file.
const FORMAT_VERSION: u32 = 1;

pub(crate) const NAME: &str = "generation.json";
const MAGIC: &str = "klmcp-generation";
/// The field that holds the SHA-256 of all the others, as compact JSON in the file's order.
const CHECKSUM: &str = "sha256";

/// One committed file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileEntry {
    /// The folder that holds it.
    pub tier: Tier,
    /// Its name there: a serial number, a dot and an extension.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its SHA-256, in hex.
    pub sha256: String,
}

impl FileEntry {
    /// Whether `text` is spelled as a [`sha256`](Self::sha256) is, and so is safe as a file's name.
    pub fn is_checksum(text: &str) -> bool {
        text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    }
}

/// Where a generation was pulled from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The storage.
    pub source: String,
    /// When it was published there, in Unix milliseconds.
    pub published: i64,
}

impl Origin {
    /// The snapshot that `source` has had since `published`.
    pub fn new(source: String, published: i64) -> Self {
        Self { source, published }
    }
}

/// One committed state of the archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Generation {
    magic: String,
    format: u32,
    /// Counts commits; 0 is the empty archive.
    pub number: u64,
    /// The oldest version of the mail parser that any tier was built with.
    pub extraction_version: u32,
    /// The serial number of the next file. No committed name is ever used again.
    pub(crate) next_file: u64,
    /// The commit that finished the last erasure of purged, edited or redacted mail. `None` while
    /// files may still hold such mail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clean_since: Option<u64>,
    /// Every file of the archive; within a tier, oldest first.
    pub files: Vec<FileEntry>,
    /// Set by a pull and cleared by any other commit, so with it the archive has nothing of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The writer's own fields, which are committed together with the files.
    #[serde(flatten)]
    payload: Map<String, Value>,
}

/// What every version of the generation file has, read before the rest is trusted.
#[derive(Deserialize)]
struct Preamble {
    magic: String,
    format: u32,
}

impl Generation {
    pub(crate) fn empty() -> Self {
        Self {
            magic: MAGIC.to_owned(),
            format: FORMAT_VERSION,
            number: 0,
            extraction_version: 0,
            next_file: 1,
            clean_since: Some(0),
            files: Vec::new(),
            origin: None,
            payload: Map::new(),
        }
    }

    /// The version of the layout that it was written in.
    pub fn format(&self) -> u32 {
        self.format
    }

    /// Reads the fields that [`set_payload`](Self::set_payload) has stored.
    pub fn payload<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.payload).map_err(|cause| Error::corrupt(Path::new(NAME), cause))
    }

    /// Stores the fields of `payload` in the generation file, in place of the earlier payload.
    pub fn set_payload(&mut self, payload: &impl Serialize) -> Result<()> {
        let fields = serde_json::to_value(payload).and_then(serde_json::from_value);
        self.payload = fields.map_err(|cause| Error::io(Path::new(NAME))(cause.into()))?;
        Ok(())
    }

    /// Tells it from every other generation of any archive, and is the same on a replica.
    pub fn id(&self) -> String {
        let files: String =
            self.files.iter().flat_map(|file| [&*file.name, &*file.sha256]).collect();
        sha256(format!("{} {files}", self.number).as_bytes())
    }

    pub(crate) fn decode(path: &Path, json: &[u8]) -> Result<Self> {
        let corrupt = |cause: serde_json::Error| Error::corrupt(path, cause);
        let Preamble { magic, format } = serde_json::from_slice(json).map_err(corrupt)?;
        if magic != MAGIC {
            return Err(Error::corrupt(path, "its magic is wrong"));
        }
        // Before the checksum, which a later format may compute otherwise.
        if format > FORMAT_VERSION {
            let supported = FORMAT_VERSION;
            return Err(Error::NewerFormat { path: path.to_owned(), found: format, supported });
        }
        let mut fields: Map<String, Value> = serde_json::from_slice(json).map_err(corrupt)?;
        if fields.shift_remove(CHECKSUM) != Some(checksum(&fields).map_err(corrupt)?) {
            return Err(Error::corrupt(path, "its checksum is wrong"));
        }
        let generation = Self::deserialize(fields).map_err(corrupt)?;
        // Names are joined to our folders, so none may lead out of them.
        match generation.files.iter().find(|file| serial_of(&file.name).is_none()) {
            Some(file) => Err(Error::corrupt(path, format_args!("it lists {:?}", file.name))),
            None => Ok(generation),
        }
    }

    /// The contents of its file.
    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        let mut fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(self)?)?;
        fields.insert(CHECKSUM.to_owned(), checksum(&fields)?);
        serde_json::to_vec_pretty(&fields)
    }
}

fn checksum(fields: &Map<String, Value>) -> serde_json::Result<Value> {
    Ok(sha256(&serde_json::to_vec(fields)?).into())
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

pub(crate) fn file_name(serial: u64, extension: &str) -> String {
    format!("{serial:010}.{extension}")
}

/// The serial number in a name of [`file_name`]'s making; `None` for anybody else's file.
pub(crate) fn serial_of(name: &str) -> Option<u64> {
    let (serial, extension) = name.split_once('.')?;
    let serial: u64 = serial.parse().ok()?;
    let is_ours = extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && file_name(serial, extension) == name;
    is_ours.then_some(serial)
}

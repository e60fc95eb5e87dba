//! The keys of the dictionary: one byte for the field, then its parts, separated by NULs.

use sha2::{Digest, Sha256};

use crate::{CiteKey, ThreadId};

/// Longer parts are truncated, in the index and in look-ups. No real name or path comes close.
const MAX_PART_BYTES: usize = 512;

/// The first byte of a key. The numbers are part of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Field {
    /// A cite key.
    Key = 1,
    /// The hash of one of the message's own ids.
    MessageId = 2,
    /// The hash of an id in References or In-Reply-To.
    Reference = 3,
    /// The hash of an id that the prose links to.
    Linked = 4,
    /// A thread number, big-endian. After two threads merge, a message keeps the term of its old
    /// thread, but no row refers to that thread any more.
    Thread = 5,
    /// An inbox name.
    List = 6,
    /// List-Id, inbox name.
    ListId = 7,
    /// Role, address, name.
    Person = 8,
    /// Word, address, name, and no postings: the directory of people.
    PersonWord = 9,
    /// A path from one of its components on; the whole path also with a `/` in front.
    Path = 10,
    /// An identifier in a hunk header.
    Function = 11,
    OldBlob = 12,
    NewBlob = 13,
    PatchId = 14,
    ChangeId = 15,
    Fixes = 16,
    Cherry = 17,
    Tag = 18,
    Kind = 19,
    Attachment = 20,
    /// A trailer's name, then a word of its value or nothing. The key without parts
    /// means any trailer.
    Trailer = 21,
    /// A hash of values that two messages must share to be joined; see [`Term::join`].
    Join = 22,
    /// The hash of the title's words, unless the mail is a reply.
    Title = 23,
}

impl Field {
    /// The key with these parts. An empty last part gives the prefix of all keys with more parts.
    pub(crate) fn key(self, parts: &[&str]) -> Vec<u8> {
        let mut key: Vec<u8> = Vec::new();
        self.write_key(parts, &mut key);
        key
    }

    fn write_key(self, parts: &[&str], out: &mut Vec<u8>) {
        out.push(self as u8);
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                out.push(0);
            }
            let part: &str = &part[..part.floor_char_boundary(MAX_PART_BYTES)];
            out.extend(part.bytes().map(|byte| if byte == 0 { b' ' } else { byte }));
        }
    }
}

/// Splits a key built by [`Field::key`] into its parts.
pub(crate) fn parts(key: &[u8]) -> impl Iterator<Item = &str> {
    let text: &[u8] = key.get(1..).unwrap_or_default();
    str::from_utf8(text).unwrap_or_default().split('\0')
}

/// A term that ties messages together, which the writer can look up while it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term([u8; 11]);

impl Term {
    /// Held by the message with this key.
    pub fn key(key: CiteKey) -> Self {
        Self::new(Field::Key, key.0)
    }

    /// Held by the messages that have this Message-ID.
    pub fn message_id(id: &str) -> Self {
        Self::of_id(Field::MessageId, id)
    }

    /// Held by the messages that refer to this Message-ID.
    pub fn reference(id: &str) -> Self {
        Self::of_id(Field::Reference, id)
    }

    /// Held by the messages of a thread.
    pub fn thread(thread: ThreadId) -> Self {
        let mut value: [u8; 10] = [0; 10];
        value[6..].copy_from_slice(&thread.0.to_be_bytes());
        Self::new(Field::Thread, value)
    }

    /// A caller-defined term for [`Entry::add_term`](crate::Entry::add_term). Two messages share it
    /// exactly when they agree on all of `parts`.
    pub fn join(parts: &[&str]) -> Self {
        Self::hashed(Field::Join, parts)
    }

    /// Ids are hashed, as they are long and share no prefixes: the worst case for an fst.
    pub(crate) fn of_id(field: Field, id: &str) -> Self {
        Self::hashed(field, &[&id.to_ascii_lowercase()])
    }

    pub(crate) fn hashed(field: Field, parts: &[&str]) -> Self {
        Self::new(field, leading(digest(parts.iter().map(|part| part.as_bytes()))))
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    fn new(field: Field, value: [u8; 10]) -> Self {
        let mut key: [u8; 11] = [field as u8; 11];
        key[1..].copy_from_slice(&value);
        Self(key)
    }
}

/// Many keys in one allocation.
#[derive(Debug)]
pub(crate) struct KeyList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Default for KeyList {
    /// Reserves enough room for the keys of a typical mail.
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(1024), ends: Vec::with_capacity(32) }
    }
}

impl KeyList {
    pub(crate) fn push(&mut self, field: Field, parts: &[&str]) {
        field.write_key(parts, &mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    pub(crate) fn push_term(&mut self, term: Term) {
        self.bytes.extend_from_slice(term.as_bytes());
        self.ends.push(self.bytes.len());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }
}

/// The SHA-256 of length-prefixed parts, so that different splits of the same bytes hash apart.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u32).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

pub(crate) fn leading<const N: usize>(digest: [u8; 32]) -> [u8; N] {
    std::array::from_fn(|index| digest[index])
}

//! The ways to find a commit, and the keys that serve them.
//!
//! A key is a letter for its kind and 32 bits: the first seven digits of an id, which any
//! abbreviation in a message has, or a hash of a text. So it only proposes, and the record decides.

use data_encoding::HEXLOWER;
use klmcp_mail::Subject;
use sha2::{Digest, Sha256};

use crate::Commit;

/// As in git, fewer digits name nothing.
const MIN_ID_DIGITS: usize = 4;
const KEY_DIGITS: usize = 7;

pub(crate) type Key = [u8; 5];

/// Which commits are wanted. Ids are hex of either case, and at least four digits long.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommitLookup {
    /// Those whose id starts with these digits.
    Id(String),
    /// Those with this patch-id.
    PatchId(String),
    /// Those with this subject, compared by [`Subject::title_words`].
    Title(String),
    /// Those whose `Link:` or `Message-ID:` trailer names this Message-ID.
    Link(String),
    /// Those whose `Fixes:` trailer names this commit, however abbreviated.
    Fixes(String),
    /// Those that revert this commit.
    Reverts(String),
    /// The backports of this commit.
    Backports(String),
}

#[derive(Clone, Copy)]
#[repr(u8)]
enum Kind {
    Id = b'i',
    PatchId = b'p',
    Title = b't',
    Link = b'l',
    Fixes = b'f',
    Reverts = b'r',
    Backports = b'b',
}

/// A look-up, in the spelling of the records.
pub(crate) struct Wanted {
    kind: Kind,
    value: String,
}

impl Wanted {
    /// `None` if no commit can match.
    pub(crate) fn new(lookup: &CommitLookup) -> Option<Self> {
        let id = |kind: Kind, id: &str| {
            let is_id =
                id.len() >= MIN_ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_id.then(|| Self { kind, value: id.to_ascii_lowercase() })
        };
        let text = |kind: Kind, value: String| (!value.is_empty()).then_some(Self { kind, value });
        match lookup {
            CommitLookup::Id(value) => id(Kind::Id, value),
            CommitLookup::PatchId(value) => id(Kind::PatchId, value),
            CommitLookup::Title(value) => text(Kind::Title, title_words(value)),
            CommitLookup::Link(value) => text(Kind::Link, value.trim_matches(['<', '>']).into()),
            CommitLookup::Fixes(value) => id(Kind::Fixes, value),
            CommitLookup::Reverts(value) => id(Kind::Reverts, value),
            CommitLookup::Backports(value) => id(Kind::Backports, value),
        }
    }

    /// What the key of each match starts with.
    pub(crate) fn key_prefix(&self) -> Vec<u8> {
        let key = self.kind.key(&self.value);
        if self.kind.is_text() || self.value.len() >= KEY_DIGITS {
            key.to_vec()
        } else {
            key[..=self.value.len() / 2].to_vec()
        }
    }

    pub(crate) fn matches(&self, commit: &Commit) -> bool {
        self.kind.values(commit).iter().any(|own| {
            if self.kind.is_text() {
                *own == self.value
            } else {
                own.starts_with(&self.value) || self.value.starts_with(own)
            }
        })
    }
}

impl Kind {
    const ALL: [Self; 7] = [
        Self::Id,
        Self::PatchId,
        Self::Title,
        Self::Link,
        Self::Fixes,
        Self::Reverts,
        Self::Backports,
    ];

    fn is_text(self) -> bool {
        matches!(self, Self::Title | Self::Link)
    }

    fn values(self, commit: &Commit) -> Vec<String> {
        match self {
            Self::Id => vec![HEXLOWER.encode(&commit.id)],
            Self::PatchId => commit.patch_id.iter().map(|id| HEXLOWER.encode(id)).collect(),
            Self::Title => vec![title_words(&commit.subject)],
            Self::Link => commit.links.clone(),
            Self::Fixes => commit.fixes.clone(),
            Self::Reverts => commit.reverts.clone(),
            Self::Backports => commit.upstream.clone(),
        }
    }

    fn key(self, value: &str) -> Key {
        let mut key: Key = [self as u8, 0, 0, 0, 0];
        if self.is_text() {
            key[1..].copy_from_slice(&Sha256::digest(value)[..4]);
            return key;
        }
        let digits = value.chars().map_while(|digit| digit.to_digit(16)).take(KEY_DIGITS);
        for (place, digit) in digits.enumerate() {
            key[1 + place / 2] |= (digit as u8) << if place % 2 == 0 { 4 } else { 0 };
        }
        key
    }
}

/// Every key under which `commit` is found.
pub(crate) fn keys(commit: &Commit) -> impl Iterator<Item = Key> {
    Kind::ALL
        .into_iter()
        .flat_map(|kind| kind.values(commit).into_iter().map(move |value| kind.key(&value)))
}

/// As [`Kind::key`], without the way through hex: a walk asks this of every commit.
pub(crate) fn id_key(id: &[u8; 20]) -> Key {
    [Kind::Id as u8, id[0], id[1], id[2], id[3] & 0xf0]
}

fn title_words(subject: &str) -> String {
    Subject::parse(subject).title_words()
}

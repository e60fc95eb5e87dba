//! The ways to find a commit, and the keys that serve them.
//!
//! A key is a letter for its kind plus 32 bits: a hash of a text, or the first seven digits of an
//! id, which every abbreviation in a message has. Keys can collide, so each record is then checked.

use data_encoding::HEXLOWER;
use klmcp_mail::Subject;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Commit;

/// The shortest abbreviation that is looked up, as in git.
const MIN_ID_DIGITS: usize = 4;
const KEY_DIGITS: usize = 7;

pub(crate) type Key = [u8; 5];

/// A key under which commits are found. It is short and holds no text, and keys can collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommitKey(pub(crate) Key);

impl CommitKey {
    /// The key of the commits that have `hash` among their [leading](klmcp_mail::Sketch::leading)
    /// changed lines.
    pub fn of_line(hash: u32) -> Self {
        let [one, two, three, four] = hash.to_be_bytes();
        Self([b'c', one, two, three, four])
    }
}

impl CommitLookup {
    /// The key of its matches. `None` if there can be none, or if it is an id too short for one.
    pub fn key(&self) -> Option<CommitKey> {
        Wanted::new(self)?.key_prefix().try_into().ok().map(CommitKey)
    }
}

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
    /// Those that have this among their [links](crate::TreeCommit::links).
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

/// A look-up, normalized to the form that records use.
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

    /// The prefix that the keys of all matches share.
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
    let lines = commit.content.iter().flat_map(|content| content.lines.leading());
    Kind::ALL
        .into_iter()
        .flat_map(|kind| kind.values(commit).into_iter().map(move |value| kind.key(&value)))
        .chain(lines.map(|&line| CommitKey::of_line(line).0))
}

/// Like [`Kind::key`] for an id, but without going through hex: a walk calls this for every commit.
pub(crate) fn id_key(id: &[u8; 20]) -> Key {
    [Kind::Id as u8, id[0], id[1], id[2], id[3] & 0xf0]
}

fn title_words(subject: &str) -> String {
    Subject::parse(subject).title_words()
}

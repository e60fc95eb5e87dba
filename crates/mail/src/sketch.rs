//! Small samples of sets, such as a diff's changed lines, that tell how far two sets overlap.
//!
//! A sketch keeps the lowest hashes of its set. Hashes are stored, so they must never change.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

/// A set with more members is sampled. At this size a likeness is off by about 0.06.
const MAX_HASHES: usize = 64;
/// Two sets that have 40% of their union in common share one of this many lowest hashes in 98% of
/// cases.
const LEADING_HASHES: usize = 8;

/// A hash of `bytes` that is the same on every machine and in every release.
pub fn stable_hash(bytes: impl AsRef<[u8]>) -> u64 {
    XxHash3_64::oneshot(bytes.as_ref())
}

/// A line of code, apart from its white space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeLine {
    /// Its [`stable_hash`].
    pub hash: u64,
    /// Its length in bytes.
    pub length: usize,
}

impl CodeLine {
    /// `None` for a line without a letter or a digit, such as a lone brace, which every diff has.
    /// `buffer` is only there to be reused.
    pub fn new(code: &[u8], buffer: &mut Vec<u8>) -> Option<Self> {
        let code = code.trim_ascii();
        code.iter().find(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
        buffer.resize(code.len().max(buffer.len()), 0);
        let mut length: usize = 0;
        for &byte in code {
            // Write every byte and advance only past those to keep, to avoid a branch.
            buffer[length] = byte;
            length += usize::from(byte > b' ');
        }
        Some(Self { hash: stable_hash(&buffer[..length]), length })
    }

    /// What stands for it in the sketch of a diff that adds it, or that removes it.
    pub fn change(self, is_added: bool) -> u32 {
        (if is_added { self.hash } else { self.hash >> 32 }) as u32
    }
}

/// The lowest hashes of a set, in ascending order.
///
/// ```
/// use klmcp_mail::Sketch;
///
/// let [old, new] = [0..4, 1..5].map(|hashes| hashes.collect::<Sketch>());
/// assert_eq!(old.overlap(&new).likeness(), 0.75);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(Vec<u32>);

/// How many members two sets have, within the range of hashes that both sketches cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overlap {
    /// Those in both.
    pub shared: usize,
    /// Those in the first.
    pub ours: usize,
    /// Those in the second.
    pub theirs: usize,
}

impl Sketch {
    /// The sketch of the files at `paths`, by name alone, since directories move.
    pub fn of_files<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> Self {
        paths.into_iter().map(|path| Self::file_hash(path) as u32).collect()
    }

    /// The hash of the last component of `path`.
    pub fn file_hash(path: &[u8]) -> u64 {
        stable_hash(path.rsplit(|&byte| byte == b'/').next().unwrap_or_default())
    }

    /// Its hashes.
    pub fn hashes(&self) -> &[u32] {
        &self.0
    }

    /// The few hashes under which it is indexed, and by which like sketches are looked up.
    pub fn leading(&self) -> &[u32] {
        &self.0[..self.0.len().min(LEADING_HASHES)]
    }

    /// Whether it has `hash`.
    pub fn has(&self, hash: u32) -> bool {
        self.0.binary_search(&hash).is_ok()
    }

    /// Compares it with `other`.
    pub fn overlap(&self, other: &Self) -> Overlap {
        let end = |sketch: &Self| sketch.0.get(MAX_HASHES - 1).copied().unwrap_or(u32::MAX);
        let end = end(self).min(end(other));
        let [ours, theirs] =
            [self, other].map(|one| &one.0[..one.0.partition_point(|&hash| hash <= end)]);
        let (mut one, mut two, mut shared): (usize, usize, usize) = (0, 0, 0);
        while let (Some(first), Some(second)) = (ours.get(one), theirs.get(two)) {
            shared += usize::from(first == second);
            one += usize::from(first <= second);
            two += usize::from(first >= second);
        }
        Overlap { shared, ours: ours.len(), theirs: theirs.len() }
    }
}

impl FromIterator<u32> for Sketch {
    fn from_iter<I: IntoIterator<Item = u32>>(hashes: I) -> Self {
        let mut hashes: Vec<u32> = hashes.into_iter().collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.truncate(MAX_HASHES);
        hashes.shrink_to_fit();
        Self(hashes)
    }
}

impl Overlap {
    /// The Dice coefficient: 0 for disjoint or empty sets, and 1 for equal ones.
    pub fn likeness(self) -> f32 {
        2.0 * self.shared as f32 / (self.ours + self.theirs).max(1) as f32
    }

    /// Whether one set has all members of the other.
    pub fn is_nested(self) -> bool {
        self.shared == self.ours.min(self.theirs)
    }

    /// The share of the first set that the second has too.
    pub fn share_of_ours(self) -> f32 {
        self.shared as f32 / self.ours.max(1) as f32
    }

    /// The share of the second set that the first has too.
    pub fn share_of_theirs(self) -> f32 {
        self.shared as f32 / self.theirs.max(1) as f32
    }
}

#[test]
fn a_sample_tells_the_likeness_of_large_sets_and_hashes_stay_as_stored() {
    let sketch = |lines: std::ops::Range<u32>| -> Sketch {
        lines.map(|line| stable_hash(line.to_le_bytes()) as u32).collect()
    };
    let overlap = sketch(0..3000).overlap(&sketch(1500..4500));
    assert!((overlap.likeness() - 0.5).abs() < 0.15, "{overlap:?}");
    assert_eq!(sketch(0..500).overlap(&sketch(0..3000)).share_of_ours(), 1.0);

    assert_eq!(stable_hash(""), 0x2d06_8005_38d3_94c2);
    let line = |code: &str| CodeLine::new(code.as_bytes(), &mut Vec::new());
    assert_eq!((line("\tint  x;\r\n"), line(" }")), (line("int x ;"), None));
}

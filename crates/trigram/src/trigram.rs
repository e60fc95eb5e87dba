//! Trigrams: three adjacent bytes of one line, with ASCII letters in lower case.

use std::cell::RefCell;

/// Three bytes as a big-endian number, so that trigrams sort as their keys do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Trigram(u32);

const COUNT: usize = 1 << 24;

thread_local! {
    /// One bit for each trigram. All are clear between calls of [`push_distinct`].
    static SEEN: RefCell<Vec<u64>> = RefCell::new(vec![0; COUNT / 64]);
}

impl Trigram {
    pub(crate) fn new(bytes: [u8; 3]) -> Self {
        bytes.into_iter().fold(Self(0), Self::shift)
    }

    /// The trigram's key in a segment's dictionary.
    pub(crate) fn key(self) -> [u8; 3] {
        let [_, key @ ..]: [u8; 4] = self.0.to_be_bytes();
        key
    }

    /// The trigram that starts one byte further on.
    #[inline]
    fn shift(self, byte: u8) -> Self {
        Self((self.0 << 8 | u32::from(byte.to_ascii_lowercase())) % COUNT as u32)
    }
}

/// Appends each trigram of the lines in `text` once.
pub(crate) fn push_distinct(text: &[u8], out: &mut Vec<Trigram>) {
    let first = out.len();
    let mut end = first;
    out.resize(first + text.len().min(COUNT + 1), Trigram(0));
    SEEN.with_borrow_mut(|seen| {
        let mut line_start: usize = 0;
        for line_end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line: &[u8] = &text[line_start..line_end];
            line_start = line_end + 1;
            let [a, b, rest @ ..] = line else { continue };
            let mut trigram = Trigram::new([0, *a, *b]);
            for &byte in rest {
                trigram = trigram.shift(byte);
                let word: &mut u64 = &mut seen[trigram.0 as usize / 64];
                let bit: u64 = 1 << (trigram.0 % 64);
                // Write every trigram and advance only if it is new, to avoid an
                // unpredictable branch.
                out[end] = trigram;
                end += usize::from(*word & bit == 0);
                *word |= bit;
            }
        }
        out.truncate(end);
        for trigram in &out[first..] {
            seen[trigram.0 as usize / 64] = 0;
        }
    });
}

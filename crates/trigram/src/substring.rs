//! Finds a string, in any case, on lines that start with given bytes.

use std::ops::Range;

use memchr::memmem::Finder;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use crate::pattern::Stop;
use crate::{Error, Result};

/// Caps a non-ASCII needle, whose search can take one step per needle letter at every byte.
const MAX_LETTERS: usize = 2048;
/// That search runs in windows of this size so that it can be cancelled. Windows overlap by the
/// longest possible match.
const WINDOW_BYTES: usize = 16 << 10;

pub(crate) struct Substring {
    needle: Needle,
    markers: Vec<u8>,
}

/// Searches text whose ASCII letters are in lower case.
enum Needle {
    Bytes(Box<Finder<'static>>),
    /// For letters beyond ASCII, whose cases may differ in length. This engine needs no size cap,
    /// as the needle has no repeats.
    Letters(meta::Regex),
}

/// The regex for `needle` in any case, over text whose ASCII letters are in lower case.
pub(crate) fn to_hir(needle: impl Iterator<Item = char>) -> Hir {
    Hir::concat(needle.map(any_case).collect())
}

fn any_case(letter: char) -> Hir {
    match letter {
        '\n' => Hir::fail(),
        _ if letter.is_ascii() => Hir::literal([letter.to_ascii_lowercase() as u8]),
        _ => {
            let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
            cases.case_fold_simple();
            Hir::class(Class::Unicode(cases))
        }
    }
}

impl Substring {
    pub(crate) fn new(needle: &str, markers: &[u8]) -> Result<Self> {
        let hir = to_hir(needle.chars());
        let needle: Needle = match hir.kind() {
            HirKind::Literal(bytes) => Needle::Bytes(Box::new(Finder::new(&bytes.0).into_owned())),
            _ if needle.chars().count() > MAX_LETTERS => {
                return Err(Error::RegexComplexity(format!(
                    "text with letters beyond ASCII may have {MAX_LETTERS} characters; give a part of it"
                )));
            }
            _ => Needle::Letters(
                meta::Builder::new()
                    .configure(meta::Config::new().utf8_empty(false))
                    .build_from_hir(&hir)
                    .map_err(|_| Error::RegexComplexity("the text is too long".to_owned()))?,
            ),
        };
        Ok(Self { needle, markers: markers.to_vec() })
    }

    /// The first match in `lines`, which are separated by `\n`. Once `stop` returns true, the
    /// result is arbitrary.
    pub(crate) fn find(&self, lines: &[u8], stop: Stop<'_>) -> Option<Range<usize>> {
        // Lower-casing and a plain search are both vectorised, and together are faster than one
        // case-insensitive pass.
        let folded = lines.to_ascii_lowercase();
        let mut from: usize = 0;
        loop {
            let found = self.needle.find(&folded, from, stop)?;
            if self.markers.is_empty() {
                return Some(found);
            }
            let line: usize = memchr::memrchr(b'\n', &lines[..found.start]).map_or(0, |at| at + 1);
            let marker = *lines.get(line)?;
            if marker == b'\n' || !self.markers.contains(&marker) {
                from = found.start + memchr::memchr(b'\n', &lines[found.start..])? + 1;
            } else if found.start == line {
                from = line + 1;
            } else {
                return Some(found);
            }
        }
    }
}

impl Needle {
    fn find(&self, folded: &[u8], mut from: usize, stop: Stop<'_>) -> Option<Range<usize>> {
        match self {
            Self::Bytes(finder) => {
                let start = from + finder.find(&folded[from..])?;
                Some(start..start + finder.needle().len())
            }
            Self::Letters(regex) => loop {
                let end = folded.len().min(from + WINDOW_BYTES);
                let found = regex.find(Input::new(folded).range(from..end));
                if found.is_some() || end == folded.len() {
                    return Some(found?.range());
                }
                from = end - MAX_LETTERS * char::MAX_LEN_UTF8;
                if stop() {
                    return Some(from..from);
                }
            },
        }
    }
}

#[test]
fn a_needle_beyond_ascii_is_found_across_the_edge_of_a_window() {
    let needle = Substring::new("CAFÉ", b"").unwrap();
    for start in (WINDOW_BYTES - 6..WINDOW_BYTES + 2).chain([3 * WINDOW_BYTES]) {
        let line = "x".repeat(start) + "café" + &"x".repeat(WINDOW_BYTES);
        assert_eq!(needle.find(line.as_bytes(), &|| false), Some(start..start + 5));
    }
}

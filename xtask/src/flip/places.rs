//! Chooses the bits to flip. Uniformly random bits would nearly all fall in compressed text.

use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use klmcp_datadir::{DataDir, FileReader};

use crate::lot::lot;

/// The sizes of a container's header, and of the part at its end that holds the table of sections.
const HEADER_BYTES: usize = 16;
const TRAILER_BYTES: usize = 512;

/// One bit of one file.
pub(super) struct Place {
    /// The path, relative to the data directory.
    file: PathBuf,
    part: String,
    bit: usize,
}

impl Place {
    /// Flips it in the archive at `dir`, or flips it back.
    pub(super) fn flip(&self, dir: &Path) -> std::io::Result<()> {
        let file = fs::File::options().read(true).write(true).open(dir.join(&self.file))?;
        let (mut byte, at) = ([0], self.bit as u64 / 8);
        file.read_exact_at(&mut byte, at)?;
        file.write_all_at(&[byte[0] ^ (1 << (self.bit % 8))], at)
    }

    /// The extension of its file.
    pub(super) fn kind(&self) -> &str {
        self.file.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, part, bit } = self;
        write!(formatter, "{}, {part}, bit {} of byte {}", file.display(), bit % 8, bit / 8)
    }
}

/// The generation file and all files that it lists, relative to the data directory.
pub(super) fn files(dir: &DataDir) -> anyhow::Result<Vec<PathBuf>> {
    let listed = dir.generation()?.files.into_iter();
    let listed = listed.map(|file| Path::new(file.tier.name()).join(file.name));
    Ok(listed.chain(["generation.json".into()]).collect())
}

/// Draws `count` bits, one from each part of each file in turn. The parts are every non-empty
/// section, the header, the trailer, and the whole file, which also covers checksums and padding.
pub(super) fn draw(dir: &DataDir, seed: u64, count: usize) -> anyhow::Result<Vec<Place>> {
    let mut parts: Vec<(PathBuf, String, Range<usize>)> = Vec::new();
    for name in files(dir)? {
        let path = dir.root().join(&name);
        let size = fs::metadata(&path)?.len() as usize;
        let mut add = |part: &str, range| parts.push((name.clone(), part.to_owned(), range));
        add("anywhere", 0..size);
        add("header", 0..HEADER_BYTES);
        add("trailer", size.saturating_sub(TRAILER_BYTES)..size);
        if name.extension().is_some_and(|found| found == "json" || found == "parquet") {
            continue;
        }
        let file = FileReader::open_any(&path)?;
        let mut sections = Vec::new();
        for section in file.section_names() {
            let bytes = file.unchecked(section)?;
            let start = bytes.as_ptr().addr() - file.bytes().as_ptr().addr();
            sections.push((section, start..start + bytes.len()));
        }
        // tantivy's file names are random, so sort by extension for a reproducible order.
        sections.sort_by_key(|(section, _)| section.rsplit('.').next());
        sections.into_iter().for_each(|(section, range)| add(section, range));
    }
    parts.retain(|(_, _, range)| !range.is_empty());
    let turns = parts.into_iter().cycle().zip(0..count as u64);
    let place = |((file, part, range), turn): ((PathBuf, String, Range<usize>), u64)| {
        let drawn = lot(seed, turn.to_le_bytes()) % (range.len() as u64 * 8);
        Place { file, part, bit: range.start * 8 + drawn as usize }
    };
    Ok(turns.map(place).collect())
}

//! The frame of a container: the header and trailer around its sections.
//!
//! ```text
//! "KLMC" kind:[u8;4] version:u16 frame:u16 zero:u32
//! for each section: its bytes, then a CRC-32 for each page of them; both start at a multiple of 8
//! contents: JSON, {"name": [start, end], ...}
//! offset of the contents:u64  CRC-32 of the header, the contents and that offset:u32  "KLMC-SUM"
//! ```
//!
//! This layout is frame 1. Frame 0 has no checksums, and ends in the offset and "KLMC-END". The two
//! differ at both ends of the file, so damage to one end cannot switch the checksums off. A frame 0
//! reader reads `version` and `frame` as one number, and so rejects frame 1 as a newer format.

use std::collections::BTreeMap;

use crate::{Bytes, Error, Format, Result};

const MAGIC: [u8; 4] = *b"KLMC";
const FRAME: u16 = 1;
const END: [u8; 8] = *b"KLMC-SUM";
const END_OF_FRAME_0: [u8; 8] = *b"KLMC-END";

pub(crate) type Header = [u8; 16];
pub(crate) type Contents = BTreeMap<String, (usize, usize)>;

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) format: Format,
    pub(crate) contents: Contents,
    pub(crate) has_checksums: bool,
}

pub(crate) fn header(format: Format) -> Header {
    let versions = (format.version | u32::from(FRAME) << 16).to_le_bytes();
    bytemuck::cast([MAGIC, format.kind, versions, [0; 4]])
}

/// Builds the trailer of a file whose sections end at `offset`.
pub(crate) fn trailer(
    header: &Header,
    contents: &Contents,
    offset: u64,
) -> serde_json::Result<Vec<u8>> {
    let mut trailer = serde_json::to_vec(contents)?;
    trailer.extend(offset.to_le_bytes());
    trailer.extend(checksum(header, &trailer));
    trailer.extend(END);
    Ok(trailer)
}

/// Whether `header` belongs to a frame 0 container, which has no checksums.
pub(crate) fn is_frame_0(header: &Header) -> bool {
    header.starts_with(&MAGIC) && header[10..12] == [0, 0]
}

impl Frame {
    pub(crate) fn read(bytes: &Bytes) -> Result<Self> {
        let cut_short = || bytes.corrupt("it is cut short");
        let header = bytes.first_chunk().ok_or_else(cut_short)?;
        let [magic, kind, versions, _]: [[u8; 4]; 4] = bytemuck::cast(*header);
        if magic != MAGIC {
            return Err(bytes.corrupt("its magic is wrong"));
        }
        let versions = u32::from_le_bytes(versions);
        let (version, frame) = (versions & 0xffff, (versions >> 16) as u16);

        let (rest, end) = bytes.split_last_chunk().ok_or_else(cut_short)?;
        let (body, sum): (&[u8], Option<&[u8; 4]>) = match (frame, *end) {
            (0, END_OF_FRAME_0) => (rest, None),
            (1.., END) => rest
                .split_last_chunk()
                .map(|(body, sum)| (body, Some(sum)))
                .ok_or_else(cut_short)?,
            (_, END | END_OF_FRAME_0) => return Err(bytes.corrupt("its header is wrong")),
            _ => return Err(cut_short()),
        };
        let (before, offset) = body.split_last_chunk().ok_or_else(cut_short)?;
        let offset = u64::from_le_bytes(*offset) as usize;
        let contents = bytes.part(offset..before.len())?;
        // Verify this before the versions, or a flipped bit would be reported as a newer format.
        if sum.is_some_and(|sum| *sum != checksum(header, &body[offset..])) {
            return Err(bytes.corrupt("the checksum of its table of sections is wrong"));
        }
        if frame > FRAME {
            let (found, supported) = (versions, version | u32::from(FRAME) << 16);
            return Err(Error::NewerFormat { path: bytes.path().to_owned(), found, supported });
        }
        Ok(Self {
            format: Format::new(kind, version),
            contents: serde_json::from_slice(contents).map_err(|cause| bytes.corrupt(cause))?,
            has_checksums: sum.is_some(),
        })
    }
}

fn checksum(header: &Header, contents_and_offset: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header);
    hasher.update(contents_and_offset);
    hasher.finalize().to_le_bytes()
}

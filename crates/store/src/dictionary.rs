//! A list's zstd dictionary. Half of all mail is headers that differ little within a list.

use std::sync::OnceLock;

use klmcp_datadir::Bytes;
use zstd::dict::DecoderDictionary;

use crate::{NewCopy, Result};

const DICTIONARY_BYTES: usize = 64 << 10;
/// With less to learn from, a dictionary would be little more than a second copy of the mail.
const LEAST_SAMPLE_BYTES: usize = 512 << 10;
/// Training takes time in proportion, and gains little beyond this.
const MOST_SAMPLE_BYTES: usize = 1 << 20;
/// One huge mail must not be all that is learnt.
const MOST_BYTES_OF_A_MAIL: usize = 16 << 10;

/// A stored dictionary.
pub(crate) struct Dictionary {
    pub(crate) list: String,
    pub(crate) bytes: Bytes,
    /// Prepared on first use: an archive has hundreds, and a request touches few.
    decoder: OnceLock<DecoderDictionary<'static>>,
}

impl Dictionary {
    pub(crate) fn new(list: String, bytes: Bytes) -> Self {
        Self { list, bytes, decoder: OnceLock::new() }
    }

    pub(crate) fn decoder(&self) -> Result<&DecoderDictionary<'static>> {
        if let Some(decoder) = self.decoder.get() {
            return Ok(decoder);
        }
        let decoder: DecoderDictionary<'static> =
            DecoderDictionary::try_copy(&self.bytes).map_err(|cause| self.bytes.corrupt(cause))?;
        Ok(self.decoder.get_or_init(|| decoder))
    }
}

/// Trains on the first of `copies`, and says on how many. `None` if they teach too little, in
/// which case they compress without a dictionary and a later batch gets its turn.
pub(crate) fn train(copies: &[NewCopy]) -> Option<(Vec<u8>, usize)> {
    let mut samples: Vec<&[u8]> = Vec::new();
    let mut bytes: usize = 0;
    for copy in copies {
        if bytes >= MOST_SAMPLE_BYTES {
            break;
        }
        let sample: &[u8] = &copy.raw[..copy.raw.len().min(MOST_BYTES_OF_A_MAIL)];
        bytes += sample.len();
        samples.push(sample);
    }
    if bytes < LEAST_SAMPLE_BYTES {
        return None;
    }
    Some((zstd::dict::from_samples(&samples, DICTIONARY_BYTES).ok()?, samples.len()))
}

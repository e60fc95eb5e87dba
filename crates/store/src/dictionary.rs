//! A list's zstd dictionary. Headers and stock phrases differ little within a list.
//!
//! A dictionary quotes the mail that it was trained on. So each segment trains its own: erasing a
//! mail then means writing one segment anew, and damage to one file spoils no other.

use std::sync::OnceLock;

use klmcp_datadir::Bytes;
use zstd::dict::DecoderDictionary;

use crate::Result;

const DICTIONARY_BYTES: usize = 112 << 10;
/// Less mail than this would not save a dictionary's own size, and more teaches little more.
const SAMPLE_BYTES: usize = 900 << 10;
/// One huge mail must not be all that is learnt.
const MOST_BYTES_OF_A_MAIL: usize = 16 << 10;

/// A stored dictionary.
pub(crate) struct Dictionary {
    bytes: Bytes,
    /// Prepared on first use: an archive has thousands, and a request touches few.
    decoder: OnceLock<DecoderDictionary<'static>>,
}

impl Dictionary {
    pub(crate) fn new(bytes: Bytes) -> Self {
        Self { bytes, decoder: OnceLock::new() }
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

/// Trains on the first of `mails`. `None` if they teach too little, in which case they compress
/// without a dictionary and a later batch gets its turn.
pub(crate) fn train<'a>(mails: impl Iterator<Item = &'a [u8]>) -> Option<Vec<u8>> {
    let mut samples: Vec<&[u8]> = Vec::new();
    let mut bytes: usize = 0;
    for mail in mails {
        let sample: &[u8] = &mail[..mail.len().min(MOST_BYTES_OF_A_MAIL)];
        bytes += sample.len();
        samples.push(sample);
        if bytes >= SAMPLE_BYTES {
            return zstd::dict::from_samples(&samples, DICTIONARY_BYTES).ok();
        }
    }
    None
}

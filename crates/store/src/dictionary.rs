//! A list's zstd dictionary. Headers and stock phrases differ little within a list.
//!
//! A dictionary quotes the mail that it was trained on. So each segment trains its own: erasing a
//! mail then means writing one segment anew, and damage to one file spoils no other.

use std::sync::OnceLock;

use klmcp_datadir::Bytes;
use zstd::dict::DecoderDictionary;
use zstd::zstd_safe::zstd_sys::{
    ZDICT_fastCover_params_t, ZDICT_params_t, ZDICT_trainFromBuffer_fastCover,
};

use crate::Result;
use crate::pack::LEVEL;

const DICTIONARY_BYTES: usize = 112 << 10;
/// Less mail than this would not save a dictionary's own size, and more teaches little more.
const SAMPLE_BYTES: usize = 900 << 10;
/// One huge mail must not be all that is learnt.
const MAX_BYTES_OF_A_MAIL: usize = 16 << 10;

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
        let sample: &[u8] = &mail[..mail.len().min(MAX_BYTES_OF_A_MAIL)];
        bytes += sample.len();
        samples.push(sample);
        if bytes >= SAMPLE_BYTES {
            return fast_cover(&samples);
        }
    }
    None
}

/// zstd's own search for parameters takes twenty times as long, and settles on a worse dictionary.
#[allow(unsafe_code, reason = "the zstd crate wraps only that search")]
fn fast_cover(samples: &[&[u8]]) -> Option<Vec<u8>> {
    // The dictionary is made of passages of `k` bytes. Zero asks for a default.
    let parameters = ZDICT_fastCover_params_t {
        k: 1000,
        d: 8,
        f: 18,
        steps: 0,
        nbThreads: 0,
        splitPoint: 0.0,
        accel: 0,
        shrinkDict: 0,
        shrinkDictMaxRegression: 0,
        zParams: ZDICT_params_t { compressionLevel: LEVEL, notificationLevel: 0, dictID: 0 },
    };
    let sizes: Vec<usize> = samples.iter().map(|sample| sample.len()).collect();
    let samples: Vec<u8> = samples.concat();
    let count: u32 = sizes.len().try_into().ok()?;
    let mut dictionary: Vec<u8> = vec![0; DICTIONARY_BYTES];
    // SAFETY: zstd reads `count` sizes and their sum of `samples`, which is its length. It writes no
    // more than the length given, and keeps no pointer.
    let length: usize = unsafe {
        ZDICT_trainFromBuffer_fastCover(
            dictionary.as_mut_ptr().cast(),
            dictionary.len(),
            samples.as_ptr().cast(),
            sizes.as_ptr(),
            count,
            parameters,
        )
    };
    // An error code is a length near the largest.
    dictionary.get(..length).map(<[u8]>::to_vec)
}

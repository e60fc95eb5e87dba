//! A list's zstd dictionary. Headers and stock phrases differ little within a list.
//!
//! A dictionary contains fragments of the mail it was trained on, so each segment trains its own.
//! Erasing a mail then rewrites only one segment, and damage to one file affects no other.

use std::sync::OnceLock;

use klmcp_datadir::Bytes;
use zstd::dict::DecoderDictionary;
use zstd::zstd_safe::zstd_sys::{
    ZDICT_fastCover_params_t, ZDICT_params_t, ZDICT_trainFromBuffer_fastCover,
};

use crate::Result;
use crate::pack::LEVEL;

/// Kept small, as a search with a cold store reads a whole dictionary for each list and segment of
/// its hits. zstd's usual 112 KB would pack mail 1 to 2% tighter.
const DICTIONARY_BYTES: usize = 64 << 10;
/// The amount of mail to train on. Less would not repay the dictionary's size; more gains little.
const SAMPLE_BYTES: usize = 900 << 10;
/// Caps each sample, so that one huge mail cannot dominate the training.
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
        self.bytes.prefetch(0..usize::MAX);
        let decoder =
            DecoderDictionary::try_copy(&self.bytes).map_err(|cause| self.bytes.corrupt(cause))?;
        Ok(self.decoder.get_or_init(|| decoder))
    }
}

/// Trains a dictionary on the first `SAMPLE_BYTES` of `mails`. `None` if there is too little; the
/// batch is then compressed without one, and a later batch tries again.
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

/// Trains with fixed parameters: zstd's own parameter search takes twenty times as long and gives a
/// worse dictionary.
#[allow(unsafe_code, reason = "the zstd crate wraps only that search")]
fn fast_cover(samples: &[&[u8]]) -> Option<Vec<u8>> {
    // The dictionary is made of fragments of `k` bytes. Zero selects a parameter's default.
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
    let samples = samples.concat();
    let count: u32 = sizes.len().try_into().ok()?;
    let mut dictionary: Vec<u8> = vec![0; DICTIONARY_BYTES];
    // SAFETY: zstd reads `count` sizes, and as many bytes of `samples` as they add up to, which is
    // its length. It writes at most `dictionary.len()` bytes, and keeps no pointer.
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
    // zstd returns an error as a length near `usize::MAX`, so `get` yields `None`.
    dictionary.get(..length).map(<[u8]>::to_vec)
}

//! Signs cursors, so that a caller can hold our state without being able to change it.

use data_encoding::BASE64URL_NOPAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

/// The operating system gave no random bytes for the key that signs cursors.
#[derive(Debug, thiserror::Error)]
#[error("cannot make a cursor key: {0}")]
pub struct KeyError(getrandom::Error);

/// Long enough to resist guessing over a network, and short enough for a model to copy.
const TAG_BYTES: usize = 12;

pub(crate) struct Signer {
    keyed: Hmac<Sha256>,
}

impl Signer {
    pub(crate) fn new(secret: &[u8]) -> Self {
        // HMAC pads a short key with zeros to one block.
        let mut block: [u8; 64] = [0; 64];
        block[..32].copy_from_slice(&Sha256::digest(secret));
        Self { keyed: Hmac::new(&block.into()) }
    }

    pub(crate) fn random() -> Result<Self, KeyError> {
        let mut secret: [u8; 32] = [0; 32];
        getrandom::fill(&mut secret).map_err(KeyError)?;
        Ok(Self::new(&secret))
    }

    /// Signs `state` into a cursor, which [`open`](Self::open) accepts only with
    /// the same `binding`.
    pub(crate) fn seal<'a>(&self, binding: impl Iterator<Item = &'a str>, state: &str) -> String {
        let tag: [u8; 32] = self.mac(binding, state.as_bytes()).finalize().into_bytes().into();
        BASE64URL_NOPAD.encode(&[&tag[..TAG_BYTES], state.as_bytes()].concat())
    }

    pub(crate) fn open<'a>(
        &self,
        binding: impl Iterator<Item = &'a str>,
        cursor: &str,
    ) -> Option<String> {
        let bytes = BASE64URL_NOPAD.decode(cursor.trim().as_bytes()).ok()?;
        let (tag, state) = bytes.split_at_checked(TAG_BYTES)?;
        self.mac(binding, state).verify_truncated_left(tag).ok()?;
        String::from_utf8(state.to_vec()).ok()
    }

    fn mac<'a>(&self, binding: impl Iterator<Item = &'a str>, state: &[u8]) -> Hmac<Sha256> {
        let mut mac = self.keyed.clone();
        let mut add = |part: &[u8]| {
            mac.update(&(part.len() as u64).to_le_bytes());
            mac.update(part);
        };
        binding.for_each(|part| add(part.as_bytes()));
        add(state);
        mac
    }
}

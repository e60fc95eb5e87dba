//! The short name of a message.

use std::fmt;

use data_encoding::BASE32_DNSSEC;
use klmcp_mail::Mail;

/// Names one distinct message, the same on every machine, even where a Message-ID was reused.
///
/// It is the first 80 bits of the message's identity, written as 16 base32 digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CiteKey(pub(crate) [u8; 10]);

impl CiteKey {
    /// The key of `mail`, which all its copies share.
    pub fn of(mail: &Mail) -> Self {
        Self(crate::term::leading(mail.identity()))
    }

    /// Reads a key as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        BASE32_DNSSEC.decode(text.as_bytes()).ok()?.try_into().ok().map(Self)
    }
}

impl fmt::Display for CiteKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        BASE32_DNSSEC.encode_write(&self.0, formatter)
    }
}

impl From<[u8; 10]> for CiteKey {
    fn from(bytes: [u8; 10]) -> Self {
        Self(bytes)
    }
}

impl From<CiteKey> for [u8; 10] {
    fn from(key: CiteKey) -> Self {
        key.0
    }
}

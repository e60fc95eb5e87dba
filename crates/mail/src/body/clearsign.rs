//! Inline PGP: the cleartext signature framework of RFC 9580, section 7.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

const BEGIN_MESSAGE: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE-----";
const BEGIN_SIGNATURE: &[u8] = b"-----BEGIN PGP SIGNATURE-----";
const END_SIGNATURE: &[u8] = b"-----END PGP SIGNATURE-----";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Section {
    Outside,
    ArmorHeaders,
    Message,
    Signature,
}

/// The text without the armor and the dash escapes, or `None` if nothing in it is signed.
pub(super) fn unwrap(text: &[u8]) -> Option<Vec<u8>> {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(BEGIN_MESSAGE));
    FINDER.find_iter(text).find(|&at| at == 0 || text[at - 1] == b'\n')?;
    let mut plain: Vec<u8> = Vec::with_capacity(text.len());
    let mut section = Section::Outside;
    for line in text.lines_with_terminator() {
        let trimmed = line.trim_ascii_end();
        let is_header = || {
            ["Hash:", "Charset:", "Version:", "Comment:"]
                .iter()
                .any(|name| line.starts_with_str(name))
        };
        section = match section {
            Section::Outside if trimmed == BEGIN_MESSAGE => Section::ArmorHeaders,
            Section::ArmorHeaders if is_header() => Section::ArmorHeaders,
            Section::ArmorHeaders if trimmed.is_empty() => Section::Message,
            Section::Message if trimmed == BEGIN_SIGNATURE => Section::Signature,
            Section::ArmorHeaders | Section::Message => {
                plain.extend(line.strip_prefix(b"- ").unwrap_or(line));
                Section::Message
            }
            Section::Signature if trimmed == END_SIGNATURE => Section::Outside,
            // If the END line is missing, the first line with a space in it ends the signature.
            Section::Signature if is_header() || !trimmed.contains(&b' ') => Section::Signature,
            Section::Outside | Section::Signature => {
                plain.extend(line);
                Section::Outside
            }
        };
    }
    Some(plain)
}

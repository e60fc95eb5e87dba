//! Detects an attachment's type from its bytes. The declared type is unreliable, because mail
//! programs derive it from the file name.

use std::borrow::Cow;

use bstr::{ByteSlice, ByteVec};
use encoding_rs::Encoding;

/// The start of trace-cmd's `trace.dat`. That is binary, but opens with megabytes of text: the
/// formats of all events, and every symbol of the kernel.
const TRACE_DAT_MAGIC: &[u8] = b"\x17\x08\x44tracing";

/// Whether bytes of unknown type are text. A log may hold a few stray bytes, and a patch counts
/// whatever its charset.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    let stray = || bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    memchr::memchr(0, bytes).is_none()
        && (stray() <= bytes.len() / 20 || bytes.contains_str("\n@@ -"))
}

/// Decodes bytes that start with a byte-order mark, which overrides any declared charset.
pub(super) fn text_by_mark(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (encoding, _) = Encoding::for_bom(bytes)?;
    Some(encoding.decode_with_bom_removal(bytes).0)
}

/// The text of a file of unknown type, or `None` if it is binary. NULs are dropped: logs from a
/// serial line, or cut short by a crash, contain them.
pub(super) fn text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Some(text) = text_by_mark(bytes) {
        return Some(text);
    }
    if bytes.starts_with(TRACE_DAT_MAGIC) {
        return None;
    }
    if is_text(bytes) {
        return Some(bytes.to_str_lossy());
    }
    let without_nuls = |bytes: &[u8]| {
        let rest: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
        let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\r\x1b\x08".contains(byte);
        let gaps = bytes.windows(2).filter(|pair| pair[0] != 0 && pair[1] == 0).count();
        let noise = gaps + rest.iter().filter(is_control).count();
        (noise <= rest.len() / 100 + 1 && is_text(&rest)).then_some(rest)
    };
    // Check the first 4 KiB first, which is enough to reject an image or a program.
    without_nuls(&bytes[..bytes.len().min(4096)])?;
    let log = without_nuls(bytes).filter(|log| log.contains(&b'\n'))?;
    Some(Cow::Owned(log.into_string_lossy()))
}

/// The length of the kernel `.config` at the start of `text`, or 0. Its thousands of symbols would
/// match every search.
pub(super) fn config_length(text: &str) -> usize {
    const SAMPLE: usize = 200;
    let is_setting = |line: &&str| line.starts_with("CONFIG_") || line.starts_with("# CONFIG_");
    if text.lines().take(SAMPLE).filter(is_setting).count() <= SAMPLE / 2 {
        return 0;
    }
    // Some people append a log.
    let is_log = |line: &&str| !is_setting(line) && !line.starts_with("# end of");
    text.len() - text.split_inclusive('\n').rev().take_while(is_log).map(str::len).sum::<usize>()
}

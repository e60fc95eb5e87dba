//! The header fields that servers add on the way. They are two fifths of all bytes in an archive,
//! and tell nothing about the message.

use std::ops::Range;

use super::{Field, Fields};

/// Name prefixes of transport fields. The store keeps these fields apart from the rest of a mail,
/// so a parser that starts to need one must be given the whole mail.
const TRANSPORT: [&str; 12] = [
    "x-",
    "received",
    "dkim-",
    "arc-",
    "list-",
    "authentication-results",
    "return-path",
    "delivered-to",
    "errors-to",
    "autocrypt",
    "ui-",
    "ironport-",
];
const EXCEPTIONS: [&str; 6] =
    ["list-id", "x-original-from", "x-alt-message-id", "x-change-id", "x-pr-", "x-patchwork-"];

/// The ranges of the transport fields in `raw`: sorted, not adjacent, and ending before `raw` does.
/// The mail [parses](crate::Mail::parse) the same without them.
///
/// ```
/// let raw = b"From: ada@example.org\nDKIM-Signature: v=1\n\nHello.\n";
/// assert_eq!(klmcp_mail::transport_fields(raw), [22..42]);
/// ```
pub fn transport_fields(raw: &[u8]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut fields = Fields::new(raw);
    let (mut has_sender, mut has_time) = (false, false);
    let mut is_plain = raw.first().is_some_and(u8::is_ascii_graphic);
    while let Some(field) = fields.next() {
        has_sender |= field.is_named("from");
        is_plain &= field.name.is_ascii();
        if !has_time && field.is_named("received") {
            has_time = field.time().is_some();
        } else if is_transport(&field) {
            match ranges.last_mut() {
                Some(last) if last.end == field.start => last.end = fields.offset(),
                _ => ranges.push(field.start..fields.offset()),
            }
        }
    }
    // Leave malformed input whole: removing its first or last lines could change how it parses.
    let has_body = !raw[fields.offset()..].trim_ascii_start().is_empty();
    if is_plain && has_sender && has_body { ranges } else { Vec::new() }
}

fn is_transport(field: &Field<'_>) -> bool {
    let opens = |start: &&str| {
        field.name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
    };
    TRANSPORT.iter().any(opens) && !EXCEPTIONS.iter().any(opens)
}

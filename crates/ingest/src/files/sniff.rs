//! Tells mail from other files, and suggests a remedy for those that are not mail.

/// Every mail has one of these, and few other files of `name: value` lines do.
const TELLING_FIELDS: [&str; 4] = ["from", "message-id", "received", "subject"];

const UTF_16: &str = "it is UTF-16; save it as UTF-8";
const PACKED: &str = "it is an archive, or compressed other than with gzip; unpack it first";
const DIFF: &str = "it is a diff without mail headers; write it with `git format-patch`";

/// The starts of files that people mistake for mail, each with its explanation.
const LOOKALIKES: [(&[u8], &str); 13] = [
    (b"\xff\xfe", UTF_16),
    (b"\xfe\xff", UTF_16),
    (b"\xfd7zXZ", PACKED),
    (b"\x28\xb5\x2f\xfd", PACKED),
    (b"\x1f\x8b", "it is gzipped twice; run gunzip on it first"),
    (b"BZh", PACKED),
    (b"PK\x03\x04", PACKED),
    (b"\xd0\xcf\x11\xe0", "it is in a format of Microsoft Office; export it as .eml"),
    (b"<", "it is a web page; download the raw mail or the mbox that it links to"),
    (b"diff ", DIFF),
    (b"--- ", DIFF),
    (b"commit ", DIFF),
    (b"From ", "its first line has no date, as an mbox's `From ` line does; mend or remove it"),
];

/// Fails with an explanation if no mail can start with this line.
pub(super) fn check_first_line(line: &[u8]) -> Result<(), &'static str> {
    let is_run_together = line.trim_ascii_end().contains(&b'\r');
    if field_name(line).is_some() && !is_run_together {
        return Ok(());
    }
    let is_text = str::from_utf8(line).is_ok();
    Err(match LOOKALIKES.iter().find(|(start, _)| line.starts_with(start)) {
        _ if is_run_together && is_text => "its lines end in CR alone; save it with LF or CRLF",
        Some((_, cause)) => cause,
        None => "it starts with neither a header nor a `From ` line; give the mail's raw source",
    })
}

/// Fails with an explanation if `raw` does not start with the headers of a mail.
pub(super) fn check_headers(raw: &[u8]) -> Result<(), &'static str> {
    let lines = raw.split(|&byte| byte == b'\n').take_while(|line| !matches!(line, [] | [b'\r']));
    let is_telling = |name: &[u8]| {
        TELLING_FIELDS.iter().any(|telling| name.eq_ignore_ascii_case(telling.as_bytes()))
    };
    if lines.filter_map(field_name).any(is_telling) {
        Ok(())
    } else {
        Err("it has no From, Subject or Message-ID header; give the mail's raw source")
    }
}

fn field_name(line: &[u8]) -> Option<&[u8]> {
    let name = line[..line.iter().position(|&byte| byte == b':')?].trim_ascii_end();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    (!name.is_empty() && name.iter().all(is_plain)).then_some(name)
}

//! Cuts the body of a multipart into its parts.

/// The parts of one multipart, each with its header block.
#[derive(Debug)]
pub(super) struct Multipart<'a> {
    pub(super) parts: Vec<&'a [u8]>,
    /// Whether the closing delimiter was found. If not, the last part runs to the end.
    pub(super) is_closed: bool,
}

impl<'a> Multipart<'a> {
    /// Splits `body` at `boundary`; `None` if no line opens a part. Only a whole line is a
    /// delimiter: a patch may mention the boundary, and an inner boundary may start with the outer.
    pub(super) fn split(body: &'a [u8], boundary: &str) -> Option<Multipart<'a>> {
        let mut parts: Vec<&'a [u8]> = Vec::new();
        let mut part_start: Option<usize> = None;
        let mut line_start: usize = 0;
        for line_end in memchr::memchr_iter(b'\n', body).map(|at| at + 1).chain([body.len()]) {
            let after = body[line_start..line_end]
                .strip_prefix(b"--")
                .and_then(|rest| rest.strip_prefix(boundary.as_bytes()));
            if let Some(ending @ (b"" | b"--")) = after.map(<[u8]>::trim_ascii_end) {
                parts.extend(part_start.map(|start| without_line_end(&body[start..line_start])));
                if !ending.is_empty() {
                    return part_start.map(|_| Multipart { parts, is_closed: true });
                }
                part_start = Some(line_end);
            }
            line_start = line_end;
        }
        parts.push(&body[part_start?..]);
        Some(Multipart { parts, is_closed: false })
    }
}

/// The line end before a delimiter belongs to the delimiter.
fn without_line_end(part: &[u8]) -> &[u8] {
    part.strip_suffix(b"\r\n").or_else(|| part.strip_suffix(b"\n")).unwrap_or(part)
}

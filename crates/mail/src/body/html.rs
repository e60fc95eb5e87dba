//! The words of an HTML part.

use mail_parser::decoders::html::html_to_text;

use crate::text::is_one_of;

/// Elements that start a line. `mail-parser` would join the words on either side into one.
const BLOCKS: [&str; 14] =
    ["div", "p", "pre", "blockquote", "li", "td", "th", "hr", "h1", "h2", "h3", "h4", "h5", "h6"];
/// Lines that carry the bounds of a quote through the conversion. Unicode reserves these
/// characters for such uses.
const QUOTE_START: &str = "\u{fdd0}";
const QUOTE_END: &str = "\u{fdd1}";
/// Deeper quotes get no more marks, so that the text stays in proportion to the markup.
const MAX_QUOTE_MARKS: usize = 4;

/// The text, with a line for each block and no empty lines.
pub(super) fn to_text(html: &str) -> String {
    let mut broken: String = String::with_capacity(html.len());
    let mut pieces = html.split('<');
    broken.extend(pieces.next());
    for piece in pieces {
        // A `br` is only recognised without attributes.
        let is_break = is_one_of(name(piece), &BLOCKS) || name(piece).eq_ignore_ascii_case("br");
        broken.extend([if is_break { "<br><" } else { "<" }, piece]);
    }
    html_to_text(&broken).split_inclusive('\n').filter(|line| *line != "\n").collect()
}

/// The text with `>` before quoted lines, or `None` if the markup quotes nothing.
pub(super) fn to_text_with_quotes(html: &str, is_reply: bool) -> Option<String> {
    let mut marked = String::with_capacity(html.len());
    let mut open: Vec<bool> = Vec::new();
    let mut pieces = html.split('<');
    marked.extend(pieces.next());
    for piece in pieces {
        if name(piece).eq_ignore_ascii_case("blockquote") {
            if !piece.starts_with('/') {
                open.push(is_quote(piece, is_reply));
                marked.extend(["<br>", if open.ends_with(&[true]) { QUOTE_START } else { "" }]);
            } else if open.pop() == Some(true) {
                marked.extend(["<br>", QUOTE_END]);
            }
        }
        marked.extend(["<", piece]);
    }
    if !marked.contains(QUOTE_START) {
        return None;
    }
    let mut text = String::new();
    let mut depth: usize = 0;
    for line in to_text(&marked).lines() {
        match line.trim() {
            QUOTE_START => depth += 1,
            QUOTE_END => depth = depth.saturating_sub(1),
            _ => text.extend([&"> ".repeat(depth.min(MAX_QUOTE_MARKS)), line, "\n"]),
        }
    }
    Some(text)
}

/// The element's name in what follows a `<`.
fn name(tag: &str) -> &str {
    tag.trim_start_matches('/')
        .split(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default()
}

/// Editors also indent the writer's own text with a `blockquote`, and then take its border away.
fn is_quote(tag: &str, is_reply: bool) -> bool {
    let attributes: &str = tag["blockquote".len()..].split('>').next().unwrap_or_default();
    let attributes: String = attributes.to_ascii_lowercase().replace(' ', "");
    attributes.contains("cite")
        || attributes.contains("quote")
        || (is_reply && !attributes.contains("border:none"))
}

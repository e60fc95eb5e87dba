//! The words of an HTML part.

use mail_parser::decoders::html::html_to_text;

use crate::text::is_one_of;

/// Elements that start a line. `mail-parser` would join the words on either side into one.
const BLOCKS: [&str; 14] =
    ["div", "p", "pre", "blockquote", "li", "td", "th", "hr", "h1", "h2", "h3", "h4", "h5", "h6"];

/// The text, with a line for each block and no empty lines.
pub(super) fn to_text(html: &str) -> String {
    let mut broken: String = String::with_capacity(html.len());
    let mut pieces: std::str::Split<'_, char> = html.split('<');
    broken.extend(pieces.next());
    for piece in pieces {
        let name: Option<&str> =
            piece.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next();
        // A `br` is only recognised without attributes.
        let is_break: bool =
            name.is_some_and(|name| is_one_of(name, &BLOCKS) || name.eq_ignore_ascii_case("br"));
        broken.extend([if is_break { "<br><" } else { "<" }, piece]);
    }
    html_to_text(&broken).split_inclusive('\n').filter(|line| *line != "\n").collect()
}

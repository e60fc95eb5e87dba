//! Converts an HTML part to text.

use mail_parser::decoders::html::html_to_text;

use crate::text::is_one_of;

/// Elements that start a line. `mail-parser` would join the words on either side into one.
const BLOCKS: [&str; 14] =
    ["div", "p", "pre", "blockquote", "li", "td", "th", "hr", "h1", "h2", "h3", "h4", "h5", "h6"];
/// Placeholders for layout that the conversion to text would lose. They are Unicode noncharacters,
/// which are reserved for internal use.
const QUOTE_START: &str = "\u{fdd0}";
const INDENT_START: &str = "\u{fdd1}";
const QUOTE_END: &str = "\u{fdd2}";
const LINE_END: &str = "\u{fdd3}";
const SPACE: &str = "\u{fdd4}";
const TAB: &str = "\u{fdd5}";
/// The maximum number of `>` markers on a line, so that the output stays linear in the input.
const MAX_QUOTE_MARKS: usize = 4;

/// The text, with a line for each block and no empty lines.
pub(super) fn to_text(html: &str) -> String {
    let mut broken = String::with_capacity(html.len());
    let mut pieces = html.split('<');
    broken.extend(pieces.next());
    for piece in pieces {
        // A `br` is only recognised without attributes.
        let is_break = is_one_of(name(piece), &BLOCKS) || name(piece).eq_ignore_ascii_case("br");
        broken.extend([if is_break { "<br><" } else { "<" }, piece]);
    }
    html_to_text(&broken).split_inclusive('\n').filter(|line| *line != "\n").collect()
}

/// The text with `>` before quoted lines and with the white space of `pre`, or `None` if it has neither.
pub(super) fn to_text_with_layout(html: &str, is_reply: bool) -> Option<String> {
    let marked = mark_layout(html, is_reply);
    if marked.len() == html.len() {
        return None;
    }
    let mut text = String::new();
    let mut marks: Vec<&str> = Vec::new();
    for line in to_text(&marked).lines() {
        match line.trim() {
            QUOTE_START => marks.push("> "),
            // An indented `>` lets the quote detector decide from context whether this is a quote.
            INDENT_START => marks.push(" > "),
            QUOTE_END => drop(marks.pop()),
            _ => {
                text.extend(marks.iter().take(MAX_QUOTE_MARKS).copied());
                text.extend([
                    &line.replace(LINE_END, "").replace(SPACE, " ").replace(TAB, "\t"),
                    "\n",
                ]);
            }
        }
    }
    Some(text)
}

fn mark_layout(html: &str, is_reply: bool) -> String {
    let mut marked = String::with_capacity(html.len());
    let mut open: Vec<Option<&str>> = Vec::new();
    let mut is_preformatted = false;
    let mut pieces = html.split('<');
    marked.extend(pieces.next());
    for piece in pieces {
        let is_closing = piece.starts_with('/');
        if name(piece).eq_ignore_ascii_case("pre") {
            is_preformatted = !is_closing;
        } else if name(piece).eq_ignore_ascii_case("blockquote") {
            let mark = if is_closing {
                open.pop().flatten().map(|_| QUOTE_END)
            } else {
                quote_start(piece, is_reply)
            };
            open.extend((!is_closing).then_some(mark));
            marked.extend(mark.into_iter().flat_map(|mark| ["<br>", mark]));
        }
        match piece.split_once('>').filter(|_| is_preformatted) {
            Some((tag, text)) => {
                let text = text.replace('\r', "").replace(' ', SPACE).replace('\t', TAB);
                marked.extend(["<", tag, ">", &text.replace('\n', &format!("{LINE_END}<br>"))]);
            }
            None => marked.extend(["<", piece]),
        }
    }
    marked
}

/// The element's name in what follows a `<`.
fn name(tag: &str) -> &str {
    tag.trim_start_matches('/')
        .split(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default()
}

/// The placeholder for a `blockquote` tag, or `None` if it is not a quote. Editors also use a
/// borderless `blockquote` to indent the writer's own text.
fn quote_start(tag: &str, is_reply: bool) -> Option<&'static str> {
    let attributes: &str = tag["blockquote".len()..].split('>').next().unwrap_or_default();
    let attributes = attributes.to_ascii_lowercase().replace(' ', "");
    if attributes.contains("cite") || attributes.contains("quote") {
        return Some(QUOTE_START);
    }
    (is_reply && !attributes.contains("border:none")).then_some(INDENT_START)
}

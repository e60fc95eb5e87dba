//! Builders of series and reviews, and helpers that extract what tests compare from tools' replies.

use serde_json::{Value, json};

use crate::{Draft, mail, time};

/// The sender of mail that names no other.
pub const ADA: &str = "Ada Voss <ada@example.org>";

/// A reviewer.
pub const BO: &str = "Bo Lind <bo@example.org>";

/// Another reviewer.
pub const CY: &str = "Cy Okon <cy@example.org>";

/// Noon, `days` days after 2025-01-01, as a Unix time.
pub fn day(days: i64) -> i64 {
    time("2025-01-01T12:00:00") + days * 86_400
}

/// A patch that adds four lines to `fs/lark/WORD.c`. If `word` ends in `'`, the last line differs.
pub fn patch(name: &str, tags: &str, days: i64, word: &str) -> Draft {
    let last = if word.ends_with('\'') { "better" } else { "last" };
    let word = word.trim_end_matches('\'');
    let lines = ["first", "second", "third", last].map(|step| format!("+{word}_{step}();"));
    mail(name)
        .at(day(days))
        .subject(&format!("[{tags}] lark: {word}"))
        .text("Why.\n\nSigned-off-by: Ada Voss <ada@example.org>")
        .diff(&format!("fs/lark/{word}.c"), &lines)
}

/// The cover `NAME-0`, and below it a [`patch`] for each word: `NAME-1`, `NAME-2` ...
pub fn series(name: &str, tags: &str, days: i64, title: &str, words: &str) -> Vec<Draft> {
    let (cover, total) = (format!("{name}-0"), words.split(' ').count());
    let patches = words.split(' ').zip(1..).map(|(word, index)| {
        patch(&format!("{name}-{index}"), &format!("{tags} {index}/{total}"), days, word)
            .at(day(days) + index)
            .below(&[&cover])
    });
    let first = mail(&cover).at(day(days)).subject(&format!("[{tags} 0/{total}] {title}"));
    std::iter::once(first.text("About it.")).chain(patches).collect()
}

/// `mails`, with the one at `index` changed.
pub fn amend(
    mut mails: Vec<Draft>,
    index: usize,
    change: impl FnOnce(Draft) -> Draft,
) -> Vec<Draft> {
    mails[index] = change(mails[index].clone());
    mails
}

/// A reply below `ancestors`, sent on [`day`] 100.
pub fn reply(name: &str, from: &str, ancestors: &[&str], text: &str) -> Draft {
    mail(name).at(day(100)).from(from).subject("Re: it").below(ancestors).text(text)
}

/// The arguments that name one mail.
pub fn about(name: &str) -> Value {
    json!({ "message_id": id(name) })
}

/// The Message-ID of a short name.
pub fn id(name: &str) -> String {
    format!("{name}@example.org")
}

/// The short name in an entry's `message_id`, or `-` if it has none.
pub fn name(entry: &Value) -> &str {
    entry["message_id"].as_str().unwrap_or("-").trim_end_matches("@example.org")
}

/// The items of an array, which may have been left out for being empty.
pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// The items of `field` on all pages.
pub fn listed<'a>(pages: &'a [Value], field: &str) -> Vec<&'a Value> {
    pages.iter().flat_map(|page| page[field].as_array().unwrap()).collect()
}

/// The text of `field` on all pages.
pub fn joined(pages: &[Value], field: &str) -> String {
    pages.iter().map(|page| page[field].as_str().unwrap()).collect()
}

/// Checks that `text` has each of `parts`.
#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
}

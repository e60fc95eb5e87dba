//! Series and reviews to order, and replies boiled down to what a test compares.

use serde_json::{Value, json};

use crate::support::{Draft, mail, time};

pub(super) const BO: &str = "Bo Lind <bo@example.org>";
pub(super) const CY: &str = "Cy Okon <cy@example.org>";

/// So many days into 2025.
pub(super) fn day(days: i64) -> i64 {
    time("2025-01-01T12:00:00") + days * 86_400
}

/// A patch of `fs/lark/WORD.c`. With a `'` after the word, one of its four lines is another.
pub(super) fn patch(name: &str, tags: &str, days: i64, word: &str) -> Draft {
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
pub(super) fn series(name: &str, tags: &str, days: i64, title: &str, words: &str) -> Vec<Draft> {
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
pub(super) fn amend(
    mut mails: Vec<Draft>,
    index: usize,
    change: impl FnOnce(Draft) -> Draft,
) -> Vec<Draft> {
    mails[index] = change(mails[index].clone());
    mails
}

pub(super) fn reply(name: &str, from: &str, ancestors: &[&str], text: &str) -> Draft {
    mail(name).at(day(100)).from(from).subject("Re: it").below(ancestors).text(text)
}

/// The arguments that name one mail.
pub(super) fn about(name: &str) -> Value {
    json!({ "message_id": id(name) })
}

pub(super) fn id(name: &str) -> String {
    format!("{name}@example.org")
}

/// The short name of what has a `message_id`; `-` for nothing.
pub(super) fn name(entry: &Value) -> &str {
    entry["message_id"].as_str().unwrap_or("-").trim_end_matches("@example.org")
}

/// The items of an array, which may have been left out for being empty.
pub(super) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// The items of `field` on all pages.
pub(super) fn listed<'a>(pages: &'a [Value], field: &str) -> Vec<&'a Value> {
    pages.iter().flat_map(|page| page[field].as_array().unwrap()).collect()
}

/// The text of `field` on all pages.
pub(super) fn joined(pages: &[Value], field: &str) -> String {
    pages.iter().map(|page| page[field].as_str().unwrap()).collect()
}

#[track_caller]
pub(super) fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
}

//! The addresses of the pages that show answers to people, from the top of their site.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::question::Question;
use crate::{
    Tool, bug, count, message, patch, patch_diff, queue, review, search, series, status, thread,
};

/// `@` is escaped too, since many Message-IDs end in their sender's address.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Servers refuse much longer ones.
const MAX_BYTES: usize = 2000;

/// The page of a mail and its thread, in lore's own form.
///
/// ```
/// assert_eq!(klmcp_tools::address::of_mail("a/b@example.org"), "/all/a%2Fb%40example.org/");
/// ```
pub fn of_mail(id: &str) -> String {
    format!("/all/{}/", utf8_percent_encode(id, ESCAPED))
}

/// The page of the series that a mail is part of.
pub fn of_series(id: &str) -> String {
    of_mail(id) + "series"
}

/// The page of a bug.
pub fn of_bug(id: &str) -> String {
    with("/bug", [("id", id)])
}

/// `path`, with those of `parameters` that are not empty.
pub fn with<'a>(path: &str, parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = parameters.into_iter().filter(|(_, value)| !value.is_empty());
    let pairs =
        given.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED)));
    let query = pairs.collect::<Vec<String>>().join("&");
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// The page that answers the same `question`, if there is one.
pub(crate) fn of_question(question: &Question) -> Option<String> {
    let given = |name: &str| question.arguments.get(name).map(String::as_str);
    let named = |names: &'static [&'static str]| {
        names.iter().filter_map(|&name| Some((name, given(name)?)))
    };
    let address = match question.tool {
        search::Request::NAME | count::Request::NAME => {
            with("/", [("q", given("query")?)].into_iter().chain(named(&["sort", "group"])))
        }
        message::Request::NAME
        | thread::Request::NAME
        | patch::Request::NAME
        | status::Request::NAME => of_mail(given("message_id")?),
        series::Request::NAME | review::Request::NAME => of_series(given("message_id")?),
        patch_diff::Request::NAME => of_series(given("new")?),
        queue::Request::NAME => {
            with("/queue", named(&["list", "file", "person", "since", "group"]))
        }
        bug::Request::NAME => of_bug(given("id")?),
        _ => return None,
    };
    (address.len() <= MAX_BYTES).then_some(address)
}

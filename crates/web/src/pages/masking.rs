//! Keeps people's addresses from those who harvest them.

use std::fmt;

use askama::filters::{Escaper, Html, HtmlSafe};

/// `html` with each address cut down to its first letter and its host, as in `a…@example.org`. Links
/// are not affected, since their `@` is escaped.
pub(super) fn without_addresses(html: &str) -> String {
    let is_of_name = |letter: char| letter.is_alphanumeric() || "._+-=".contains(letter);
    let is_of_host = |letter: char| letter.is_alphanumeric() || ".-".contains(letter);
    let mut pieces = html.split('@');
    let mut masked = String::with_capacity(html.len());
    masked.extend(pieces.next());
    for after in pieces {
        let host = after.split(|letter| !is_of_host(letter)).next().unwrap_or_default();
        // Device trees have `uart@1000`, and kernel-doc has `@page.flags`.
        let has_domain =
            host.split('.').skip(1).any(|label| label.starts_with(char::is_alphabetic));
        let start = masked.trim_end_matches(is_of_name).len();
        if let Some(first) = masked[start..].find(char::is_alphanumeric).filter(|_| has_domain) {
            masked.truncate(masked.ceil_char_boundary(start + first + 1));
            masked.push('…');
        }
        masked.extend(["@", after]);
    }
    masked
}

/// What the visitor has typed into a form. It must come back as it was, so it is escaped beyond the
/// reach of [`without_addresses`].
pub(super) struct Typed<'a>(pub(super) &'a str);

impl fmt::Display for Typed<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut escaped = String::new();
        Html.write_escaped_str(&mut escaped, self.0)?;
        out.write_str(&escaped.replace('@', "&#64;"))
    }
}

impl HtmlSafe for Typed<'_> {}

#[test]
fn addresses_lose_their_names_and_code_stays_as_it_is() {
    let masked =
        without_addresses("+Ada &#60;ada.voss+lk@example.org&#62;, é@例.org +bo@example.org");
    assert_eq!(masked, "+Ada &#60;a…@example.org&#62;, é…@例.org +b…@example.org");
    let code = "@@ -1 +1 @@ uart@10.5 * @page.flags x@y.";
    assert_eq!(without_addresses(code), code);
    let typed = Typed("f:ada@example.org \"<").to_string();
    assert_eq!(without_addresses(&typed), "f:ada&#64;example.org &#34;&#60;");
}

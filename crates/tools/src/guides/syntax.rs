//! The query language on one page, with the prefixes from the parser's own table.

use klmcp_query_router::{PREFIXES, Prefix};

const RULES: &str = r#"The syntax of lore_search is lei's, extended.

    dfn:fs/smb/server/ b:"out of bounds" -is:backport
    (dfhh:io_free_req OR dfb:io_put_req) f:ada@example.org d:2025-01..2025-06
    /^\+.*copy_from_user\(.*len\)/ rt:all

- Terms side by side must all match. OR and NOT are operators in upper case; -term is NOT term.
  Parentheses group, also after a prefix: s:(leak OR race).
- Words match whole and are not stemmed; refcount* matches any ending. Case is ignored, except in regexes.
- A word without a prefix matches subject or prose, and diffs too if it looks like code. Paths,
  addresses, commit ids, Message-IDs and lore URLs are recognised.
- Prose is a mail's own text, without quoted lines, signature and diffs.
- /regex/ or /regex/i matches one diff line with its +, - or space in front.
- Dates: 2025-01-31, 2025-01, 2025, 2.weeks.ago; 12h, 90d, 6m and 5y mean since then. A..B includes
  both ends, and either may be left out. All times are UTC.
- A query without a date or an id covers the last five years; rt:all covers everything.

prefix | matches | example
"#;

/// The query language, with every prefix.
pub fn syntax() -> String {
    let row = |Prefix { names, summary, example, .. }: &Prefix| {
        format!("{}: | {summary} | {example}\n", names.join(": "))
    };
    std::iter::once(RULES.to_owned()).chain(PREFIXES.iter().map(row)).collect()
}

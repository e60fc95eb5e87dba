//! A crate's README: the start of its documentation, as Markdown that needs no rustdoc.

const FOOTER: &str = "\nIt is part of kernel-lore-mcp, whose program is the crate `klmcp`. \
    `cargo xtask docs` makes this page from `src/lib.rs`.\n";

/// The crate's documentation in `source`, up to the end of its first example.
pub(super) fn of(name: &str, source: &str) -> String {
    let mut page = format!("# {name}\n\n");
    let mut is_code = false;
    for line in source.lines().map_while(|line| line.strip_prefix("//!")) {
        let line = line.strip_prefix(' ').unwrap_or(line);
        match (line.starts_with("```"), is_code) {
            (true, true) => return page + "```\n" + FOOTER,
            (true, false) => (page, is_code) = (page + "```rust\n", true),
            (false, true) if line.starts_with("# Ok::") => {}
            (false, true) => page.extend([line.trim_start_matches("# "), "\n"]),
            (false, false) => page.extend([&without_links(line), "\n"]),
        }
    }
    page + FOOTER
}

/// Reduces links such as ``[`Index`]`` or `[merge](Index::merge)` to text. Only
/// rustdoc follows them.
fn without_links(line: &str) -> String {
    let mut pieces: std::str::Split<'_, char> = line.split('[');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (text, after) = piece.split_once(']').unwrap_or((piece, ""));
        let past_target = after.strip_prefix('(').and_then(|target| target.split_once(')'));
        plain.extend([text, past_target.map_or(after, |(_, rest)| rest)]);
    }
    plain
}

#[test]
fn links_become_text_and_the_page_ends_with_the_first_example() {
    let source = "//! A [`B`] can [merge](B::merge) (fast).\n//!\n//! ```no_run\n//! # let a = [1];\n\
                  //! # Ok::<(), E>(())\n//! ```\n//! More.\n";
    let page = "# x\n\nA `B` can merge (fast).\n\n```rust\nlet a = [1];\n```\n";
    assert_eq!(of("x", source), page.to_owned() + FOOTER);
}

//! Generates the manual's table of prefixes from the one that the parser uses.

use std::fs;

use anyhow::Context;
use klmcp_query_router::PREFIXES;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/queries.md");
const START: &str = "<!-- from the code: cargo xtask docs -->\n";
const END: &str = "<!-- end -->\n";

pub(crate) fn write() -> anyhow::Result<()> {
    Ok(fs::write(PAGE, updated(&fs::read_to_string(PAGE)?)?)?)
}

fn updated(page: &str) -> anyhow::Result<String> {
    let (before, rest): (&str, &str) =
        page.split_once(START).context("the table's start is not marked")?;
    let (_, after): (&str, &str) = rest.split_once(END).context("the table's end is not marked")?;
    let rows = PREFIXES.iter().map(|prefix| {
        format!(
            "| `{}:` | {} | `{}` |\n",
            prefix.names.join(":` `"),
            prefix.summary,
            prefix.example
        )
    });
    let rows: String = rows.collect();
    Ok(format!("{before}{START}| Prefix | Matches | Example |\n|---|---|---|\n{rows}{END}{after}"))
}

#[test]
fn the_manual_is_up_to_date() {
    let page = fs::read_to_string(PAGE).unwrap();
    assert_eq!(page, updated(&page).unwrap(), "run `cargo xtask docs`");
}

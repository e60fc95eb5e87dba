//! Writes the parts of the manual that come from the code.

mod commands;
mod readme;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::workspace::{self, ROOT};

const START: &str = "<!-- from the code: cargo xtask docs -->\n";
const END: &str = "<!-- end -->\n";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Write nothing, and fail if a page is out of date
    #[arg(long)]
    check: bool,
}

pub(crate) fn write(options: &Options) -> anyhow::Result<()> {
    let mut pages: Vec<(PathBuf, String)> = Vec::new();
    for (name, part) in [
        ("commands.md", commands::reference()?),
        ("queries.md", tables::prefixes()),
        ("tools.md", tables::tools()?),
    ] {
        let path = Path::new(ROOT).join("docs").join(name);
        let page = with_part(&fs::read_to_string(&path)?, &part).context(name)?;
        pages.push((path, page));
    }
    for package in workspace::published(&workspace::metadata()?)? {
        // The README of the `klmcp` crate is the project's own, and is not generated.
        if package.name != "klmcp" {
            let source = fs::read_to_string(package.folder.join("src/lib.rs"))?;
            pages.push((package.folder.join("README.md"), readme::of(&package.name, &source)));
        }
    }
    pages.retain(|(path, page)| fs::read_to_string(path).ok().as_ref() != Some(page));
    for (path, page) in pages {
        ensure!(!options.check, "{} is out of date; run `cargo xtask docs`", path.display());
        fs::write(path, page)?;
    }
    Ok(())
}

fn with_part(page: &str, part: &str) -> anyhow::Result<String> {
    let (before, rest) = page.split_once(START).context("no start is marked")?;
    let (_, after) = rest.split_once(END).context("no end is marked")?;
    Ok(format!("{before}{START}{part}{END}{after}"))
}

/// Escapes plain text for a cell of a Markdown table.
fn cell(text: &str) -> String {
    let escaped = |(place, piece): (usize, &str)| match place % 2 {
        0 => piece.replace('*', "\\*").replace('<', "\\<"),
        _ => piece.to_owned(),
    };
    let pieces: Vec<String> = text.split('`').enumerate().map(escaped).collect();
    pieces.join("`").replace('|', "\\|").replace('\n', " ")
}

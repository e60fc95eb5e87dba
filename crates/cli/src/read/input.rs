//! A text from a file or from standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, ensure};

/// `-` or no path stands for standard input. It reads no more than it takes for a tool to refuse
/// what is above `max_bytes`, also in UTF-16.
pub(super) fn text(path: Option<&Path>, max_bytes: usize, wanted: &str) -> anyhow::Result<String> {
    let mut bytes: Vec<u8> = Vec::new();
    let mut read =
        |source: &mut dyn Read| source.take(2 * (max_bytes as u64 + 2)).read_to_end(&mut bytes);
    ensure!(path.is_some() || !io::stdin().is_terminal(), "give {wanted}, or pipe one in");
    match path.filter(|path| *path != "-") {
        Some(path) => File::open(path)
            .and_then(|mut file| read(&mut file))
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => read(&mut io::stdin())?,
    };
    // Stray bytes are replaced, as a serial console's noise is not UTF-8.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

//! A text from a file or from standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, ensure};

/// Reads the file at `path`, or standard input if it is `-` or `None`. It stops after about twice
/// `max_bytes`, which is enough for the tool to see that a text is too long, even in UTF-16.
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
    // Invalid bytes are replaced, since logs from a serial console may have noise
    // that is not UTF-8.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

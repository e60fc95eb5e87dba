//! List names, and how they are derived from file names.

use std::path::Path;

/// The list for mail whose path does not name one.
pub(crate) const LOCAL: &str = "local";

const MAX_BYTES: usize = 128;
const MBOX_EXTENSIONS: [&str; 4] = ["mbox", "mboxo", "mboxrd", "mbx"];
const MAIL_EXTENSIONS: [&str; 2] = ["eml", "patch"];
/// Only known extensions are dropped, so that `linux-6.1.mbox` keeps its version.
const OTHER_EXTENSIONS: [&str; 5] = ["git", "gz", "mail", "maildir", "txt"];

/// Whether `name` can be used in a query.
pub(super) fn is_fit(name: &str) -> bool {
    (1..=MAX_BYTES).contains(&name.len()) && name.chars().all(is_plain)
}

/// The list that a file or folder is named after: `Net Dev (1).mbox.gz` gives `net-dev-1`.
pub(crate) fn list_of(path: &Path) -> String {
    let (stem, _) = split(path);
    let stem = normal(&stem);
    let words = stem.split(|letter| !is_plain(letter)).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-");
    match joined[..joined.floor_char_boundary(MAX_BYTES)].trim_matches(['.', '-']) {
        "" => LOCAL.to_owned(),
        name => name.to_owned(),
    }
}

/// The canonical form of a list name: lower case, with accents composed (macOS decomposes them). A
/// list's removals reach all its mail only if the name is always the same.
pub(crate) fn normal(name: &str) -> String {
    gix::utils::str::precompose(name.into()).to_lowercase()
}

pub(crate) fn says_mbox(path: &Path) -> bool {
    split(path).1.iter().any(|extension| MBOX_EXTENSIONS.contains(extension))
}

pub(crate) fn says_mail(path: &Path) -> bool {
    split(path).1.iter().any(|extension| MAIL_EXTENSIONS.contains(extension))
}

fn is_plain(letter: char) -> bool {
    letter.is_alphanumeric() || "._+-".contains(letter)
}

/// The last part of `path` in lower case, and the known extensions that were taken off it.
fn split(path: &Path) -> (String, Vec<&'static str>) {
    let mut stem = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut extensions: Vec<&str> = Vec::new();
    let known = || MBOX_EXTENSIONS.into_iter().chain(MAIL_EXTENSIONS).chain(OTHER_EXTENSIONS);
    while let Some((before, last)) = stem.rsplit_once('.').filter(|(before, _)| !before.is_empty())
        && let Some(extension) = known().find(|&known| known == last)
    {
        stem.truncate(before.len());
        extensions.push(extension);
    }
    (stem, extensions)
}

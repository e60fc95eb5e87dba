//! From the names in a file header to paths in the tree.

/// The prefixes that git writes by default and with `diff.mnemonicPrefix`, and that of `./file`.
const PREFIXES: [&str; 9] = ["a", "b", "c", "i", "o", "w", "1", "2", "."];
/// Suffixes that people give the backup copy they diff against.
const BACKUP_SUFFIXES: [&str; 5] = [".orig", ".org", ".old", ".bak", "~"];

/// The names that a file header offers, as written.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// From the `---` line.
    pub(super) old: Option<String>,
    /// From the `+++` line.
    pub(super) new: Option<String>,
    /// From the `diff --git` line, unquoted.
    command: Option<(String, String)>,
    /// From the `rename` or `copy` lines, which carry no prefix.
    moved_from: Option<String>,
    moved_to: Option<String>,
    is_created: bool,
    is_deleted: bool,
}

impl Names {
    pub(super) fn from_markers(old: Option<String>, new: Option<String>) -> Names {
        Names { old, new, ..Names::default() }
    }

    /// Parses the names after `diff --git`. Git does not quote names that contain spaces.
    pub(super) fn from_git_command(command: &str) -> Names {
        let middle = command.len() / 2;
        let split = (command.find(" \""))
            .or_else(|| command.find(" b/"))
            .or_else(|| (command.as_bytes().get(middle) == Some(&b' ')).then_some(middle))
            .or_else(|| command.rfind(' '));
        let command: Option<(String, String)> =
            split.map(|at| (unquote(command[..at].trim()), unquote(command[at..].trim())));
        Names { command, ..Names::default() }
    }

    /// Notes what one of git's extended header lines says about the paths.
    pub(super) fn read_git_line(&mut self, line: &str) {
        let moved = line.strip_prefix("rename ").or_else(|| line.strip_prefix("copy "));
        match moved.and_then(|moved| moved.split_once(' ')) {
            Some((_, "")) | None => {}
            Some(("from", path)) => self.moved_from = Some(unquote(path.trim())),
            Some((_, path)) => self.moved_to = Some(unquote(path.trim())),
        }
        self.is_created |= line.starts_with("new file");
        self.is_deleted |= line.starts_with("deleted file");
    }

    /// The old and the new path.
    pub(super) fn resolve(self) -> (Option<String>, Option<String>) {
        if self.moved_from.is_some() && self.moved_to.is_some() {
            return (self.moved_from, self.moved_to);
        }
        let old = self.old.as_deref().map(without_time);
        let new = self.new.as_deref().map(without_time);
        let is_null = |name: &Option<String>| name.as_deref() == Some("/dev/null");
        let is_created = self.is_created || is_null(&old);
        let is_deleted = self.is_deleted || is_null(&new);

        let (command_old, command_new): (Option<String>, Option<String>) = self.command.unzip();
        let old = old.filter(|_| !is_created).or(command_old);
        let new = new.filter(|_| !is_deleted).or(command_new);
        let (old, new): (&str, &str) = match (&old, &new) {
            (Some(old), Some(new)) => without_prefixes(old, new),
            (Some(only), None) | (None, Some(only)) => without_prefixes(only, only),
            (None, None) => return (None, None),
        };
        let path = |name: &str, is_absent: bool| {
            (!is_absent && !name.is_empty()).then(|| crate::normalize(name).into_owned())
        };
        (path(old, is_created), path(new, is_deleted))
    }
}

/// Drops the first component if that is all the names differ in, or if it is a customary prefix.
/// Equal names come from `--no-prefix`, and their first component is part of the path.
fn without_prefixes<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let old = without_backup_suffix(old, new);
    match (old.split_once('/'), new.split_once('/')) {
        (Some((old_top, old_rest)), Some((new_top, new_rest)))
            if old_top != new_top && old_rest == new_rest =>
        {
            (old_rest, new_rest)
        }
        _ => (without_customary_prefix(old), without_customary_prefix(new)),
    }
}

fn without_backup_suffix<'a>(old: &'a str, new: &str) -> &'a str {
    let original = BACKUP_SUFFIXES.iter().find_map(|suffix| old.strip_suffix(suffix));
    original.filter(|original| original.rsplit('/').next() == new.rsplit('/').next()).unwrap_or(old)
}

fn without_customary_prefix(name: &str) -> &str {
    match name.split_once('/') {
        Some((top, rest))
            if PREFIXES.contains(&top) || top.starts_with("linux-") || top.ends_with(".orig") =>
        {
            rest
        }
        _ => name,
    }
}

/// The name on a `---` or `+++` line, without the timestamp. A tab separates the two, unless a
/// client turned it into spaces.
fn without_time(name: &str) -> String {
    let starts_time = |at: &usize| {
        matches!(
            name.as_bytes()[at + 1..],
            [b' ' | b'(', ..] | [b'1' | b'2', _, _, _, b'-' | b'/', ..]
        )
    };
    let spaces = name.match_indices(' ').map(|(at, _)| at).find(starts_time);
    let end = name.find('\t').or(spaces).unwrap_or(name.len());
    unquote(name[..end].trim_end())
}

/// Undoes git's C-style quoting of unusual names.
fn unquote(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let mut bytes: Vec<u8> = Vec::with_capacity(inner.len());
    let mut rest = inner.as_bytes();
    loop {
        let (byte, tail): (u8, &[u8]) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', tail @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), tail)
            }
            [b'\\', b't', tail @ ..] => (b'\t', tail),
            [b'\\', b'n', tail @ ..] => (b'\n', tail),
            [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}

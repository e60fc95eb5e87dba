//! `git patch-id --stable`, quirks included.
//!
//! An id is only useful if git computes the same one, so this follows git's parser line by line and
//! shares nothing with the more forgiving parser in `diff`.

use data_encoding::HEXLOWER;
use sha1::{Digest, Sha1};

use crate::Mail;
use crate::text::{Lines, deduplicate, starts_with_any};

impl Mail {
    /// What `git patch-id --stable` prints for each decoded part: distinct ids of 40 hex digits.
    ///
    /// Git gives no id to a diff without a `diff ` line.
    pub fn patch_ids(&self) -> Vec<String> {
        let mut ids: Vec<String> = Vec::new();
        let mut starts = self.patches.iter().map(|patch| patch.span.start).peekable();
        for (part, written) in
            self.own_parts.iter().zip(self.as_written(self.own_parts.iter().cloned()))
        {
            let patches = std::iter::from_fn(|| starts.next_if(|&start| start < part.end)).count();
            let mut lines = Lines::new(written, 0..written.len());
            while patches > 0 && !lines.rest().is_empty() {
                ids.extend(next_id(&mut lines));
            }
        }
        deduplicate(&mut ids);
        ids
    }
}

/// For each byte value, whether git includes it in the hash.
const IS_KEPT: [bool; 256] = {
    let mut kept: [bool; 256] = [true; 256];
    (kept[b' ' as usize], kept[b'\t' as usize], kept[b'\r' as usize]) = (false, false, false);
    kept
};

/// The sum of the files' digests, which makes the id independent of their order.
#[derive(Default)]
struct Sum {
    total: [u8; 20],
    /// The current file so far, without line ends.
    file: Vec<u8>,
    has_input: bool,
}

impl Sum {
    fn add_line(&mut self, line: &str) {
        self.file.extend_from_slice(line.as_bytes());
        self.has_input = true;
    }

    fn close_file(&mut self) {
        let file: &mut [u8] = &mut self.file;
        let mut end: usize = 0;
        for at in 0..file.len() {
            // Write every byte and advance only past those to keep, to avoid an
            // unpredictable branch.
            let byte = file[at];
            file[end] = byte;
            end += usize::from(IS_KEPT[usize::from(byte)]);
        }
        let mut carry = false;
        for (total, byte) in self.total.iter_mut().zip(Sha1::digest(&file[..end])) {
            (*total, carry) = total.carrying_add(byte, carry);
        }
        self.file.clear();
    }
}

/// Reads up to where git sees the end of a patch, and returns its id if there was one.
fn next_id(lines: &mut Lines<'_>) -> Option<String> {
    let mut sum = Sum { file: Vec::with_capacity(4 << 10), ..Sum::default() };
    // The lines still expected on each side. As in git, a negative `old` means "in a file header",
    // even if a wrong count made it negative.
    let (mut old, mut new): (i64, i64) = (-1, -1);
    let mut blobs: (&str, &str) = ("", "");
    let mut is_binary = false;
    for line in lines.map(|line| line.text) {
        if line.starts_with("\\ ") && line.len() >= 12 {
            continue;
        }
        if starts_commit(line) {
            break;
        }
        if !sum.has_input && !line.starts_with("diff ") {
            continue;
        }
        if old < 0 {
            if starts_with_any(line, &["GIT binary patch", "Binary files"]) {
                (old, new, is_binary) = (0, 0, true);
                sum.add_line(blobs.0);
                sum.add_line(blobs.1);
                sum.close_file();
                continue;
            } else if let Some(ids) = line.strip_prefix("index ") {
                if let Some((before, rest)) = ids.split_once("..") {
                    blobs = (clip(before), clip(rest.split(' ').next().unwrap_or(rest)));
                }
                continue;
            } else if line.starts_with("--- ") {
                (old, new) = (1, 1);
            } else if !line.starts_with(|c: char| c.is_ascii_alphabetic()) {
                break;
            }
        }
        if is_binary {
            if line.starts_with("diff ") {
                (old, is_binary) = (-1, false);
            }
            continue;
        }
        if (old, new) == (0, 0) {
            if let Some(ranges) = line.strip_prefix("@@ -") {
                (old, new) = counts(ranges);
                continue;
            } else if !line.starts_with("diff ") {
                break;
            }
            sum.close_file();
            (old, new) = (-1, -1);
        }
        old -= i64::from(line.starts_with(['-', ' ']));
        new -= i64::from(line.starts_with(['+', ' ']));
        sum.add_line(line);
    }
    sum.has_input.then(|| {
        sum.close_file();
        HEXLOWER.encode(&sum.total)
    })
}

/// Truncates a blob id to 64 bytes, as git does. That also bounds the hashing per binary file.
fn clip(id: &str) -> &str {
    &id[..id.floor_char_boundary(64)]
}

fn starts_commit(line: &str) -> bool {
    let rest = line.strip_prefix("commit ").or_else(|| line.strip_prefix("From ")).unwrap_or(line);
    rest.as_bytes().get(..40).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
}

/// The two counts in `1,2 +3,4 @@`. Like git, this leaves the second at 0 if it cannot be found.
fn counts(ranges: &str) -> (i64, i64) {
    let (old, rest) = count(ranges);
    (old, rest.strip_prefix(" +").map_or(0, |range| count(range).0))
}

/// The count of the range that starts `text`, and what follows the range.
fn count(text: &str) -> (i64, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let Some(digits) = rest.strip_prefix(',') else {
        return (1, rest);
    };
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    (digits[..digits.len() - rest.len()].parse().unwrap_or(0), rest)
}

//! The lines and the words of one revision, ready to be searched.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use klmcp_mail::{Mail, identifiers, stable_hash};
use klmcp_query_router::Budget;

use super::file_name;
use super::place::prose_of;
use crate::{Member, Posting};

/// Changed lines that follow each other in one file.
pub(super) struct Run<'a> {
    /// The name of the file, without its directory.
    pub(super) file: &'a str,
    pub(super) lines: Vec<&'a str>,
}

/// What one revision has.
pub(super) struct Content<'a> {
    /// The lines that its patches add and remove, in order.
    changes: Vec<&'a str>,
    /// The file name of each line in `changes`.
    file_of: Vec<&'a str>,
    places: HashMap<&'a str, Vec<usize>>,
    /// The identifiers and the headers in the lines that it adds.
    pub(super) names: HashSet<&'a str>,
    /// The names of its files, without their directories.
    pub(super) files: HashSet<&'a str>,
    /// Of its cover and its patches, without white space.
    pub(super) prose: String,
    posting: &'a Posting,
    /// The [`neighbours`] of all its hunks. Few comments need them.
    neighbours: OnceCell<HashSet<[u64; 2]>>,
}

impl<'a> Content<'a> {
    pub(super) fn of(posting: &'a Posting, budget: &Budget) -> Self {
        let mails = || budget.each(&posting.patches).map(Member::mail);
        let (file_of, changes): (Vec<&str>, Vec<&str>) = mails()
            .flat_map(by_file)
            .flat_map(|Run { file, lines }| lines.into_iter().map(move |line| (file, line)))
            .unzip();
        let mut places: HashMap<&str, Vec<usize>> = HashMap::default();
        for (at, line) in budget.each_cheap(changes.iter().enumerate()) {
            places.entry(line).or_default().push(at);
        }
        let paths = mails().flat_map(Mail::files).flat_map(|file| file.paths());
        let prose = budget.each(posting.members()).map(|member| prose_of(member.mail())).collect();
        let added = budget.each_cheap(&changes).filter(|line| line.starts_with('+'));
        let names = added.flat_map(|line| identifiers(line).chain(headers(line))).collect();
        let files = paths.map(file_name).collect();
        Self { changes, file_of, places, names, files, prose, posting, neighbours: OnceCell::new() }
    }

    /// Whether the second of `lines` still follows the first.
    pub(super) fn has_in_order(&self, lines: &[u64; 2]) -> bool {
        let of_mail = |mail: &'a Mail| {
            let hunks = mail.files().flat_map(|file| &file.hunks);
            hunks.flat_map(|hunk| neighbours(mail.text[hunk.lines.clone()].lines()))
        };
        let all = || self.posting.patches.iter().map(Member::mail).flat_map(of_mail).collect();
        self.neighbours.get_or_init(all).contains(lines)
    }

    /// Whether it has all of `run`, in one piece and in its file. A file that is gone may have been
    /// renamed, so any other will do for that.
    pub(super) fn has(&self, Run { file, lines: run }: &Run<'_>) -> bool {
        const MAX_CANDIDATES: usize = 256;
        let is_in_file = |at: usize| self.file_of[at] == *file || !self.files.contains(file);
        let places = |line: &str| self.places.get(line).map_or(&[][..], Vec::as_slice);
        let rarest = run.iter().map(|line| places(line)).zip(0..).min_by_key(|(all, _)| all.len());
        rarest.is_none_or(|(all, offset): (_, usize)| {
            let mut starts =
                all.iter().take(MAX_CANDIDATES).filter_map(|at| at.checked_sub(offset));
            starts.any(|start| self.changes[start..].starts_with(run) && is_in_file(start))
        })
    }
}

/// The changed lines of each file of a patch.
pub(super) fn by_file(mail: &Mail) -> impl Iterator<Item = Run<'_>> {
    mail.files().map(|file| Run {
        file: file_name(file.path().unwrap_or_default()),
        lines: changed(file.hunks.iter().flat_map(|hunk| mail.text[hunk.lines.clone()].lines())),
    })
}

/// The C headers that `text` names, without their directories.
pub(super) fn headers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter));
    words.map(|word| word.trim_end_matches('.')).filter(|word| word.ends_with(".h"))
}

/// Context is left out, as a rebase changes that. Git's mark of a missing last newline stays.
pub(super) fn changed<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    lines.filter(|line| line.starts_with(['+', '-', '\\'])).map(str::trim_end).collect()
}

/// As hashes, each added line with the one before it in the patched file, and with the one after it.
pub(super) fn neighbours<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<[u64; 2]> {
    let kept = lines.filter(|line| line.starts_with(['+', ' ']) && !line[1..].trim().is_empty());
    let kept: Vec<&str> = kept.collect();
    let pairs = kept.array_windows().filter(|pair| pair.iter().any(|line| line.starts_with('+')));
    pairs.map(|pair: &[&str; 2]| pair.map(|line| stable_hash(line[1..].trim()))).collect()
}

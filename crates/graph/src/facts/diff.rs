//! The facts of a mail's diff: what it changes, and what it takes for granted.

use klmcp_mail::{CodeLine, FileDiff, Mail, Sketch, Subject, stable_hash};
use klmcp_trees::{CommitKey, CommitLookup};
use serde::{Deserialize, Serialize};

use super::edit::{self, Edit};
use super::key::{Key, mix};
use super::{Facts, Title, hash_title, without_first_subsystem};

/// A shorter line, without its white space, may well be anywhere else in its file.
pub(super) const MIN_LINE_BYTES: usize = 16;
/// How many new lines are sampled to see whether later patches have them.
const MAX_NEW_LINES: usize = 12;
/// The samples are the lowest hashes, so a large patch's new lines are among a later one's sample.
const MAX_BASE_LINES: usize = 64;
/// Likewise for blobs. Tree-wide changes have many, and are often the first to touch a file again.
const MAX_NEW_BLOBS: usize = 12;
const MAX_BASE_BLOBS: usize = 128;

/// The facts of all diffs in one mail.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Diff {
    /// A hash of its patch-id.
    pub(crate) patch_id: Option<u64>,
    /// The titles that its commit may have, apart from that of the mail.
    pub(crate) other_titles: Vec<Title>,
    /// The added and the removed lines.
    pub(crate) changes: Sketch,
    pub(crate) files: Sketch,
    /// It documents a device tree binding.
    pub(crate) is_binding: bool,
    pub(super) has_rename: bool,
    /// A sample of the lines that it adds, each hashed with the name of its file.
    pub(crate) new_lines: Vec<u64>,
    /// Likewise, the blobs that it produces.
    pub(crate) new_blobs: Vec<u64>,
    /// Likewise, its context and its removed lines, sorted.
    old_lines: Vec<u64>,
    /// Likewise, the blobs that it starts from.
    old_blobs: Vec<u64>,
    /// Its edits, if it is a small patch.
    pub(crate) edits: Vec<Edit>,
    /// The keys under which its commit is found: by link, patch-id and title.
    pub(crate) commit_keys: Vec<CommitKey>,
}

impl Diff {
    /// `title` has the words of the mail's title.
    pub(super) fn of(mail: &Mail, facts: &Facts, title: &str, patch_id: Option<&str>) -> Self {
        let mut lines = Lines::default();
        mail.files().for_each(|file| lines.read(&mail.text, file));
        let paths = || mail.files().flat_map(FileDiff::paths);
        let other_titles = other_titles(mail, title);
        let titles = other_titles.iter().map(String::as_str).chain(facts.is_patch.then_some(title));
        let lookups = (titles.map(|title| CommitLookup::Title(title.to_owned())))
            .chain(patch_id.map(|id| CommitLookup::PatchId(id.to_owned())))
            .chain([CommitLookup::Link(mail.message_id.clone())]);
        let mut diff = Self {
            patch_id: patch_id.map(stable_hash),
            other_titles: other_titles.iter().map(|title| hash_title(title)).collect(),
            changes: lines.changes.into_iter().collect(),
            files: Sketch::of_files(paths().map(str::as_bytes)),
            is_binding: paths().any(|path| path.starts_with("Documentation/devicetree/bindings/")),
            has_rename: facts.is_patch
                && mail.files().any(|file| file.renamed(&mail.text).is_some()),
            new_lines: Vec::new(),
            new_blobs: Vec::new(),
            old_lines: Vec::new(),
            old_blobs: Vec::new(),
            edits: Vec::new(),
            commit_keys: lookups.filter_map(|lookup| lookup.key()).collect(),
        };
        // A backport is made against an old kernel, and a diff in a reply often on top of the patch.
        if facts.is_patch && !facts.is_backport {
            let mut base = lowest(lines.base, usize::MAX);
            lines.added.retain(|line| base.binary_search(line).is_err());
            // What a revert brings back is also in every older tree.
            if !title.starts_with("revert ") {
                diff.new_lines = lowest(lines.added, MAX_NEW_LINES);
                diff.new_blobs = lowest(lines.new_blobs, MAX_NEW_BLOBS);
            }
            base.truncate(MAX_BASE_LINES);
            diff.old_lines = base;
            diff.old_blobs = lowest(lines.old_blobs, MAX_BASE_BLOBS);
            diff.edits = edit::read(mail);
        }
        diff
    }

    /// The sampled lines and blobs that it brings about.
    pub(crate) fn adds(&self) -> impl Iterator<Item = u64> {
        self.new_lines.iter().chain(&self.new_blobs).copied()
    }

    /// Those that it takes for granted.
    pub(crate) fn needs(&self) -> impl Iterator<Item = u64> {
        self.old_lines.iter().chain(&self.old_blobs).copied()
    }

    /// Whether it needs what `earlier` adds, and so goes on top of it.
    pub(crate) fn builds_on(&self, earlier: &Self) -> bool {
        earlier.new_lines.iter().any(|line| self.old_lines.binary_search(line).is_ok())
            || earlier.new_blobs.iter().any(|blob| self.old_blobs.contains(blob))
    }

    pub(crate) fn has_common_file(&self, other: &Self) -> bool {
        self.files.overlap(&other.files).shared > 0
    }

    /// Whether both start from the very same content of some file.
    pub(crate) fn has_same_base(&self, other: &Self) -> bool {
        self.old_blobs.iter().any(|blob| other.old_blobs.binary_search(blob).is_ok())
    }

    /// The share of its context and its removed lines that `other` has too.
    pub(crate) fn share_of_place(&self, other: &Self) -> f32 {
        let shared =
            self.old_lines.iter().filter(|line| other.old_lines.binary_search(line).is_ok());
        shared.count() as f32 / self.old_lines.len().max(1) as f32
    }

    /// Whether both change the same place of a file, as far as their context tells.
    pub(crate) fn is_at_same_place(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.old_lines, &other.old_lines);
        self.has_common_file(other)
            && (ours.is_empty()
                || theirs.is_empty()
                || ours.iter().any(|line| theirs.binary_search(line).is_ok()))
    }
}

/// The hashes of all lines and blobs of a diff.
#[derive(Default)]
struct Lines {
    changes: Vec<u32>,
    added: Vec<u64>,
    base: Vec<u64>,
    old_blobs: Vec<u64>,
    new_blobs: Vec<u64>,
    buffer: Vec<u8>,
}

impl Lines {
    fn read(&mut self, text: &str, file: &FileDiff) {
        // By its last two components, since most directories have a `Makefile` or a `core.c`.
        let path = file.path().unwrap_or_default();
        let start = path.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
        let name = stable_hash(&path[start..]);
        let in_file = |hash: u64| mix(hash, name) >> (u64::BITS - Key::BITS);
        let blob = |id: &Option<String>| Some(in_file(stable_hash(id.as_ref()?.get(..7)?)));
        self.old_blobs.extend(blob(&file.old_blob));
        self.new_blobs.extend(blob(&file.new_blob));
        for line in file.hunks.iter().flat_map(|hunk| text[hunk.lines.clone()].lines()) {
            let [marker @ (b'+' | b'-' | b' '), code @ ..] = line.as_bytes() else { continue };
            let Some(line) = CodeLine::new(code, &mut self.buffer) else { continue };
            self.changes.extend((*marker != b' ').then(|| line.change(*marker == b'+')));
            if line.length >= MIN_LINE_BYTES {
                let side = if *marker == b'+' { &mut self.added } else { &mut self.base };
                side.push(in_file(line.hash));
            }
        }
    }
}

/// The lowest `count` distinct hashes, in ascending order.
fn lowest(mut hashes: Vec<u64>, count: usize) -> Vec<u64> {
    hashes.sort_unstable();
    hashes.dedup();
    hashes.truncate(count);
    hashes
}

/// The words of an attached patch's title, and of the mail's title without its first subsystem,
/// since maintainers cut `fs: lark: ...` down to `lark: ...`.
fn other_titles(mail: &Mail, own: &str) -> Vec<String> {
    let attached = mail.patches.first().and_then(|patch| patch.title.as_deref());
    let shorter = without_first_subsystem(&mail.subject.title);
    let titles = attached.into_iter().chain(shorter.filter(|_| !mail.is_reply()));
    let titles = titles.map(|title| Subject::parse(title).title_words());
    titles.filter(|title| !title.is_empty() && (mail.is_reply() || title != own)).collect()
}

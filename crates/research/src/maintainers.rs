//! The kernel's MAINTAINERS file, read as `scripts/get_maintainer.pl` reads it.

use std::sync::OnceLock;

use klmcp_mail::{Mail, Person};
use regex_automata::meta::Regex;

/// A parsed MAINTAINERS file.
#[derive(Debug)]
pub struct Maintainers {
    sections: Vec<Section>,
}

/// One subsystem's entry.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Section {
    /// Its title.
    pub name: String,
    /// `S:`.
    pub status: Option<String>,
    /// `M:`.
    pub maintainers: Vec<Person>,
    /// `R:`.
    pub reviewers: Vec<Person>,
    /// The addresses of `L:`.
    pub lists: Vec<String>,
    files: Vec<FilePattern>,
    excluded: Vec<FilePattern>,
    names: Vec<Regex>,
    /// `K:`. Few calls need these, so they are compiled on demand.
    keywords: Vec<(String, OnceLock<Option<Regex>>)>,
}

/// Why a text is not a usable MAINTAINERS file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MaintainersError {
    /// It is some other file.
    #[error(
        "it has no section with an `F:` or `N:` line; give the MAINTAINERS file of a kernel tree"
    )]
    NoSections,
    /// The `F:`, `X:` or `N:` line with this number is not a valid pattern.
    #[error("line {0} has a pattern that cannot be read; correct or remove it")]
    Pattern(usize),
}

impl Maintainers {
    /// Parses the text of the file.
    ///
    /// ```
    /// let file = "LARKFS\nM:\tAda Voss <ada@example.org>\nF:\tfs/larkfs/\n";
    /// let maintainers = klmcp_research::Maintainers::parse(file)?;
    /// assert_eq!(maintainers.covering("fs/larkfs/dir.c")[0].maintainers[0].name, "Ada Voss");
    /// # Ok::<(), klmcp_research::MaintainersError>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, MaintainersError> {
        let mut sections: Vec<Section> = Vec::new();
        let mut follows_field = false;
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (index, line) in lines.enumerate() {
            // Only in the first column: the preamble explains the fields in indented lines.
            let field: Option<(u8, &str)> = match line.as_bytes() {
                [letter, b':', ..] if letter.is_ascii_uppercase() => {
                    Some((*letter, line[2..].trim()))
                }
                _ => None,
            };
            match (field, sections.last_mut()) {
                (Some((letter, value)), Some(section)) => {
                    section.read(letter, value).ok_or(MaintainersError::Pattern(index + 1))?;
                }
                _ if line.trim().is_empty() || line.starts_with('#') => continue,
                // If several lines of text precede the fields, the last one is the title.
                (_, Some(section)) if !follows_field => section.name = line.trim().to_owned(),
                _ => sections.push(Section { name: line.trim().to_owned(), ..Section::default() }),
            }
            follows_field = field.is_some();
        }
        let has_files = |section: &Section| !section.files.is_empty() || !section.names.is_empty();
        sections.retain(|section| has_files(section) || !section.keywords.is_empty());
        if sections.iter().any(has_files) {
            Ok(Self { sections })
        } else {
            Err(MaintainersError::NoSections)
        }
    }

    /// The sections with a `K:` pattern that matches the subject, the message or a changed line of
    /// `patch`, and the number of patterns that need more of Perl's syntax than can be read.
    pub fn matching(&self, patch: &Mail) -> (Vec<&Section>, usize) {
        let changed = patch.diff_lines().filter_map(|(_, line)| line.strip_prefix(['+', '-']));
        let subject = format!("Subject: {}", patch.subject.raw);
        let prose = patch.prose_runs().flat_map(|(_, run)| run.lines());
        let lines: Vec<&str> = changed.chain(prose).chain([&*subject]).collect();
        let (mut found, mut unread) = (Vec::new(), 0);
        for section in &self.sections {
            let mut has_match = false;
            for (source, regex) in &section.keywords {
                // The script matches with Perl's `x` flag.
                match regex.get_or_init(|| Regex::new(&format!("(?x){source}")).ok()) {
                    Some(regex) => has_match |= lines.iter().any(|line| regex.is_match(*line)),
                    None => unread += 1,
                }
            }
            found.extend(has_match.then_some(section));
        }
        (found, unread)
    }

    /// The sections that cover a path from the root of the tree, the most specific first.
    pub fn covering(&self, path: &str) -> Vec<&Section> {
        let mut found: Vec<(usize, &Section)> = self
            .sections
            .iter()
            .filter_map(|section| Some((section.depth_for(path)?, section)))
            .collect();
        found.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        found.into_iter().map(|(_, section)| section).collect()
    }

    /// Whether a pattern starts with `folder`, which ends in a slash.
    pub fn knows_folder(&self, folder: &str) -> bool {
        let mut patterns =
            self.sections.iter().flat_map(|one| one.files.iter().chain(&one.excluded));
        patterns.any(|pattern| pattern.text.starts_with(folder))
    }
}

impl Section {
    /// Whether it covers every file, as `THE REST` does, and so is uninformative.
    pub(crate) fn is_catch_all(&self) -> bool {
        self.files.iter().any(|pattern| pattern.text == "*/")
    }

    /// Stores one field. `None` if the value is a malformed pattern.
    fn read(&mut self, letter: u8, value: &str) -> Option<()> {
        match letter {
            _ if value.is_empty() => {}
            b'M' => self.maintainers.push(person(value)),
            b'R' => self.reviewers.push(person(value)),
            b'L' => self.lists.push(person(value).address),
            b'S' => self.status = Some(value.to_owned()),
            b'F' => self.files.push(FilePattern::new(value)?),
            b'X' => self.excluded.push(FilePattern::new(value)?),
            b'N' => self.names.push(Regex::new(&format!("(?x){value}")).ok()?),
            b'K' => self.keywords.push((value.to_owned(), OnceLock::new())),
            _ => {}
        }
        Some(())
    }

    /// The depth of the most specific pattern that covers `path`, if any does.
    fn depth_for(&self, path: &str) -> Option<usize> {
        if self.excluded.iter().any(|pattern| pattern.matches(path)) {
            return None;
        }
        let by_file =
            self.files.iter().filter(|pattern| pattern.matches(path)).map(FilePattern::depth);
        by_file.max().or_else(|| self.names.iter().any(|name| name.is_match(path)).then_some(0))
    }
}

/// An `F:` or `X:` line.
#[derive(Debug)]
struct FilePattern {
    text: String,
    /// The length of what precedes its first wildcard.
    literal: usize,
    /// Set only if the pattern has wildcards; nearly all are plain prefixes.
    regex: Option<Regex>,
}

impl FilePattern {
    fn new(text: &str) -> Option<Self> {
        let source =
            || format!("^{}", text.replace('.', r"\.").replace('*', ".*").replace('?', "."));
        let wildcard: Option<usize> = text.find(['*', '?', '[']);
        let regex: Option<Regex> = match wildcard {
            Some(_) => Some(Regex::new(&source()).ok()?),
            None => None,
        };
        Some(Self { text: text.to_owned(), literal: wildcard.unwrap_or(text.len()), regex })
    }

    /// Whether the pattern covers `path`. It is anchored only at the start: `foo.c`
    /// covers `foo.conf`.
    fn matches(&self, path: &str) -> bool {
        let starts = path.starts_with(&self.text[..self.literal])
            && self.regex.as_ref().is_none_or(|regex| regex.is_match(path));
        // The script checks the source tree to see if a pattern is a folder; we infer
        // it from `path`.
        let names_folder = || {
            self.text.ends_with('/')
                || path.strip_prefix(&self.text).is_some_and(|rest| rest.starts_with('/'))
        };
        starts
            && (names_folder()
                || self.text.contains("**")
                || path.matches('/').count() == self.text.matches('/').count())
    }

    fn depth(&self) -> usize {
        if self.text.starts_with('*') {
            0
        } else {
            self.text.trim_end_matches('/').split('/').count()
        }
    }
}

/// Parses `Name <address>`. The name may be missing, and a remark in parentheses may follow.
fn person(value: &str) -> Person {
    let (name, rest) = value.split_once('<').unwrap_or(("", value));
    let address: &str = rest.split(['>', ' ', '\t']).next().unwrap_or_default();
    Person { name: name.trim().trim_matches('"').to_owned(), address: address.to_lowercase() }
}

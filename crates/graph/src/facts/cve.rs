//! The announcements of the kernel's CVE team.

use klmcp_mail::{Mail, identifiers};

use super::{MAX_ITEMS, clipped, object_id};

/// What opens each link to a fix, at the end of an announcement.
const FIX_LINK: &str = "https://git.kernel.org/stable/c/";

/// What each announcement starts with.
const OPENING: &str = "In the Linux kernel, the following vulnerability has been resolved";

/// What a mail with the subject `CVE-2024-1234: TITLE` says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Announcement {
    /// As `CVE-2024-1234`.
    pub id: String,
    /// The title of the fix.
    pub title: String,
    /// It takes the id back.
    pub is_rejection: bool,
    /// Where the fault came in, on each branch.
    pub introduced: Vec<Release>,
    /// Where it was fixed, mainline first.
    pub fixed: Vec<Release>,
}

/// A commit, and the first release that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// As `6.9`, `6.9-rc1` or `6.9.1`. An announcement leaves it out for a fix that is in the same
    /// release as the fault.
    pub version: Option<String>,
    /// Its id, in lower case.
    pub commit: String,
    /// Whether it is mainline's, and not a stable branch's.
    pub is_mainline: bool,
}

impl Release {
    /// Reads `6.9 with commit ID`.
    fn read(text: &str) -> Option<Self> {
        let (version, rest) = text.split_once("with commit")?;
        let version = version.trim();
        // Until 3.0, mainline's releases had three numbers.
        let is_mainline = version.trim_start_matches("2.6.").matches('.').count()
            == usize::from(!version.starts_with("2.6."));
        let commit = object_id(identifiers(rest).next()?)?;
        Some(Self { version: Some(clipped(version)), commit, is_mainline })
    }

    /// The stable branch that it is on, as `6.9`, if that is known.
    pub fn branch(&self) -> Option<String> {
        stable_branch(self.version.as_ref().filter(|_| !self.is_mainline)?)
    }
}

impl Announcement {
    /// `None` for other mail. A reply to an announcement has its id and title, and no more.
    pub fn read(mail: &Mail) -> Option<Self> {
        let rejected = mail.subject.title.strip_prefix("REJECTED: ");
        let (id, title) = rejected.unwrap_or(&mail.subject.title).split_once(": ")?;
        let mut read = Self {
            id: cve_named(id).filter(|_| !mail.is_patch())?,
            title: clipped(title),
            is_rejection: rejected.is_some() && !mail.is_reply(),
            introduced: Vec::new(),
            fixed: Vec::new(),
        };
        let runs = mail.own_runs().filter(|_| !mail.is_reply());
        let mut linked: Vec<String> = Vec::new();
        for line in runs.flat_map(|(_, run)| run.lines()).map(str::trim).take(MAX_ITEMS) {
            let introduced = line.strip_prefix("Issue introduced in ");
            read.introduced.extend(introduced.and_then(Release::read));
            let fixed = introduced.and_then(|rest| Some(rest.split_once(" and fixed in ")?.1));
            read.fixed.extend(fixed.or(line.strip_prefix("Fixed in ")).and_then(Release::read));
            linked.extend(line.strip_prefix(FIX_LINK).and_then(object_id));
        }
        read.add_unversioned(&linked);
        for releases in [&mut read.introduced, &mut read.fixed] {
            let mut seen = foldhash::HashSet::default();
            releases.retain(|release| seen.insert(release.commit.clone()));
            releases.sort_by_key(|release| !release.is_mainline);
        }
        // Other projects' bug trackers and advisories have such subjects too.
        let is_the_teams =
            !read.fixed.is_empty() || mail.own_runs().any(|(_, run)| run.contains(OPENING));
        (is_the_teams || read.is_rejection || mail.is_reply()).then_some(read)
    }

    /// Adds the `linked` fixes that no line has named, and takes the full ids of the others. The
    /// links are in the order of their versions, so mainline's is the last.
    fn add_unversioned(&mut self, linked: &[String]) {
        let has_mainline = self.fixed.iter().any(|release| release.is_mainline);
        let mut by_digits: foldhash::HashMap<String, usize> =
            self.fixed.iter().map(|it| it.commit[..7].to_owned()).zip(0..).collect();
        for (at, commit) in linked.iter().enumerate() {
            match by_digits.remove(&commit[..7]) {
                Some(known) => self.fixed[known].commit.clone_from(commit),
                None => self.fixed.push(Release {
                    version: None,
                    commit: commit.clone(),
                    is_mainline: !has_mainline && at + 1 == linked.len(),
                }),
            }
        }
    }
}

/// `text` in upper case, if it is a CVE id.
///
/// ```
/// assert_eq!(klmcp_graph::cve_named("cve-2025-1234").as_deref(), Some("CVE-2025-1234"));
/// assert_eq!(klmcp_graph::cve_named("CVE-2025"), None);
/// ```
pub fn cve_named(text: &str) -> Option<String> {
    let (year, number) =
        text.get(4..).filter(|_| text[..4].eq_ignore_ascii_case("cve-"))?.split_once('-')?;
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_id = year.len() == 4 && (4..=10).contains(&number.len());
    (is_id && is_number(year) && is_number(number)).then(|| format!("CVE-{year}-{number}"))
}

/// The stable branch that a version or the name of a git branch is of.
///
/// ```
/// for name in ["6.6", "v6.6.17", "linux-6.6.y", "6.6-stable"] {
///     assert_eq!(klmcp_graph::stable_branch(name).as_deref(), Some("6.6"));
/// }
/// ```
pub fn stable_branch(name: &str) -> Option<String> {
    let version = name.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let mut numbers = version.split(['.', '-']).map(str::parse::<u16>);
    let (major, minor) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
    Some(match numbers.next() {
        Some(Ok(third)) if (major, minor) == (2, 6) => format!("2.6.{third}"),
        _ => format!("{major}.{minor}"),
    })
}

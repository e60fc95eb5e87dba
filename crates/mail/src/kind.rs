//! What kind of mail this is, judged from the mail alone.

use crate::body::lineage::upstream_commit;
use crate::text::{is_one_of, starts_with_any, strip_prefix_folded};
use crate::{Mail, Person};

/// Address prefixes of bots whose mailbox name lacks `bot` as a separate word.
const BOT_ADDRESSES: [&str; 9] = [
    "syzbot",
    "tipbot@",
    "lkp@",
    "bugzilla-daemon@",
    "samba-bugs@",
    "bugbot@",
    "sashiko",
    "bluez.test.bot@",
    "patchwork@",
];
/// The Intel robots that post under the addresses of people.
const BOT_NAMES: [&str; 2] = ["kernel test robot", "kbuild test robot"];
/// How git opens a file's part of the diff of a merge.
const COMBINED_HEADERS: [&str; 2] = ["diff --cc ", "diff --combined "];

impl Mail {
    /// Whether there is any unquoted diff, in the body or attached.
    pub fn has_patch(&self) -> bool {
        !self.patches.is_empty()
    }

    /// Whether the subject marks a reply or a forward. Having a parent is not enough.
    pub fn is_reply(&self) -> bool {
        self.subject.is_reply
    }

    /// Whether this is a cover letter by its counter, `0/N`.
    pub fn is_cover(&self) -> bool {
        !self.is_reply() && self.subject.index == Some(0)
    }

    /// Whether this submits a patch, as opposed to suggesting, pulling or reporting on one.
    pub fn is_patch(&self) -> bool {
        self.has_patch()
            && !(self.is_reply() || self.is_cover() || self.is_pull() || self.is_notice())
            && !self.has_only_combined_diffs()
    }

    /// A combined diff shows how a merge was resolved, and nobody can apply it.
    fn has_only_combined_diffs(&self) -> bool {
        let mut files = self.patches.iter().flat_map(|patch| &patch.files);
        files.all(|file| starts_with_any(&self.text[file.span.clone()], &COMBINED_HEADERS))
    }

    /// Whether this is a pull request.
    pub fn is_pull(&self) -> bool {
        let is_tagged = self
            .subject
            .tags
            .iter()
            .any(|tag| is_one_of(tag, &["git pull", "git-pull", "pull", "pull-request"]));
        let is_titled = ["pull request", "pull-request", "git pull"]
            .iter()
            .any(|opening| strip_prefix_folded(&self.subject.title, opening).is_some());
        !self.is_reply() && (is_tagged || is_titled || self.has_request_pull_text())
    }

    /// Whether this carries a fix to a stable kernel, or reports on one.
    pub fn is_backport(&self) -> bool {
        // A report may quote the backport that broke something.
        let is_tagged = |tags: &[&str]| tags.iter().any(|tag| self.subject.has_tag(tag));
        let is_submission =
            || is_tagged(&["patch"]) || (self.has_patch() && !is_tagged(&["regression", "bug"]));
        !self.is_reply()
            && ((!self.upstream_commits.is_empty() && is_submission())
                || self.subject.has_tag("autosel")
                || self.is_stable_notice()
                || self.targets_stable_kernel())
    }

    /// Whether a program wrote this.
    pub fn is_bot(&self) -> bool {
        let Person { name, address } = &self.sender;
        let mailbox: &str = address.split('@').next().unwrap_or_default();
        starts_with_any(address, &BOT_ADDRESSES)
            || is_one_of(name, &BOT_NAMES)
            || mailbox.split(['-', '+', '_']).any(|word| matches!(word, "bot" | "bot2" | "robot"))
    }

    /// The title and the tree of a notice whose subject is `Applied "TITLE" to the NAME tree`.
    pub fn applied_title(&self) -> Option<(&str, &str)> {
        let rest = self.subject.title.strip_prefix("Applied \"").filter(|_| !self.is_reply())?;
        rest.strip_suffix(" tree")?.rsplit_once("\" to the ")
    }

    /// Whether it names its [upstream commit](Mail::upstream_commits) only as `git cherry-pick -x`
    /// does. Mainline has such commits too, and the id that they name may be in no public tree.
    pub fn is_mere_cherry_pick(&self) -> bool {
        let mut lines = self.own_runs().flat_map(|(_, run)| run.lines());
        let first = lines.find(|line| upstream_commit(line).is_some());
        first.is_some_and(|line| line.to_ascii_lowercase().contains("cherry"))
    }

    /// Whether this is a notice that repeats a patch to report its status, such as "added to".
    fn is_notice(&self) -> bool {
        let title: &str = &self.subject.title;
        self.is_stable_notice()
            || self.subject.tags.first().is_some_and(|tag| tag.starts_with("tip:"))
            || (self.subject.tags.first().is_some_and(|tag| tag.ends_with(':'))
                && self.text.starts_with("The following commit has been merged into the"))
            || self.applied_title().is_some()
            || starts_with_any(
                &self.sender.address,
                &["tip-bot", "tipbot@", "bugzilla-daemon@", "samba-bugs@"],
            )
            || (title.starts_with("patch \"") && title.contains("\" added to "))
            || title.ends_with(".patch removed from -mm tree")
            || (title.starts_with("+ ") && title.contains(".patch added to "))
    }

    fn is_stable_notice(&self) -> bool {
        let title: &str = &self.subject.title;
        starts_with_any(title, &["FAILED: patch ", "FAILED: Patch ", "WTF: patch "])
            || (title.starts_with("Patch \"") && title.contains(" has been added to "))
    }

    /// Whether this patch is for a stable kernel. A tag such as `6.1` can also mean the upcoming
    /// release, so it counts only if the stable list is a recipient.
    fn targets_stable_kernel(&self) -> bool {
        let is_stable_list = |person: &Person| person.address == "stable@vger.kernel.org";
        // `git send-email` copies the stable list on any fix that asks for a later backport.
        let asks_for_backport = || {
            self.trailers.iter().filter_map(|trailer| trailer.person.as_ref()).any(is_stable_list)
        };
        let tags: &[String] = &self.subject.tags;
        let is_series_tag = |tag: &String| {
            tag.eq_ignore_ascii_case("stable")
                || (tag.ends_with(".y") && tag.contains(char::is_numeric))
        };
        self.subject.has_tag("patch")
            && (tags.iter().any(is_series_tag)
                || (tags.iter().any(|tag| is_kernel_version(tag))
                    && (self.to.iter().any(is_stable_list)
                        || (self.cc.iter().any(is_stable_list) && !asks_for_backport()))))
    }

    /// Whether the prose holds what `git request-pull` writes, outside a series.
    fn has_request_pull_text(&self) -> bool {
        let says = |words: &str| self.own_runs().any(|(_, run)| run.contains(words));
        self.subject.index.is_none()
            && says("The following changes since commit ")
            && says("for you to fetch changes up to ")
    }
}

fn is_kernel_version(tag: &str) -> bool {
    matches!(tag.trim_start_matches(['v', 'V']).as_bytes(), [b'2'..=b'9', b'.', b'0'..=b'9', ..])
}

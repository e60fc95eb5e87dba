//! Finds the `This reverts commit <id>` sentence that `git revert` writes.

use crate::Mail;
use crate::text::{deduplicate, is_object_id};

impl Mail {
    /// The commits that the prose says are reverted, however it was wrapped; in lower case, and
    /// each once.
    ///
    /// ```
    /// let mail = klmcp_mail::Mail::parse(b"Subject: x\n\nThis reverts\ncommit 1A2B3C4D5E6F.\n");
    /// assert_eq!(mail.reverted_commits(), ["1a2b3c4d5e6f"]);
    /// ```
    pub fn reverted_commits(&self) -> Vec<String> {
        let rests = self.own_runs().flat_map(|(_, run)| run.split("This reverts").skip(1));
        let id = |rest: &str| {
            let word =
                rest.split_whitespace().find(|word| !["commit", "commit:"].contains(word))?;
            let id = crate::identifiers(word).next()?;
            is_object_id(id).then(|| id.to_ascii_lowercase())
        };
        let mut ids: Vec<String> = rests.filter_map(id).collect();
        deduplicate(&mut ids);
        ids
    }
}

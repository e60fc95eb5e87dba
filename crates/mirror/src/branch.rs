//! Our copy of one branch of a git tree, such as Linus's.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use crate::git::Git;
use crate::repository::Repository;
use crate::{Error, Remote, Result, Upstream};

/// The address of a git repository. It holds no secret, and so may be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeUrl {
    /// With `http` in place of `git`.
    site: Upstream,
    url: String,
}

impl TreeUrl {
    /// Its host and port. Failures are counted by these, since one host has many trees.
    pub fn host(&self) -> &str {
        self.url.split('/').nth(2).unwrap_or_default()
    }

    /// Brings `branch` up to date in the bare repository at `path`, which is made if need be, and
    /// returns the branch's name. The default is the repository's own.
    ///
    /// It is one exchange, in which nothing is downloaded if nothing is new. The caller must ensure
    /// that only one process at a time changes `path`.
    pub fn fetch(&self, branch: Option<&str>, path: &Path, timeout: Duration) -> Result<String> {
        let remote = Remote::new(self.site.clone()).git_timeout(timeout);
        let branch = match branch {
            Some(branch) => branch.to_owned(),
            None => self.default_branch(&remote)?,
        };
        // Under `refs/tags/` a ref may point at a tag as well as at a commit.
        let own = format!("refs/tags/{branch}");
        if Git::new(&["check-ref-format", &own]).outside_any_repository().run().is_err() {
            return Err(Error::BadBranch);
        }
        let clone = match Repository::open(path.to_owned()) {
            Some(clone) => clone,
            None => {
                Git::new(&["init", "--quiet", "--bare", "--template=", "--"]).arg(path).run()?;
                Repository::adopt(path.to_owned())?
            }
        };
        clone.sweep()?;
        let fetch =
            Git::new(&["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", &self.url]);
        remote.talk(fetch.arg(format!("+{branch}:{own}")).inside(path), &self.url)?;
        Ok(branch)
    }

    fn default_branch(&self, remote: &Remote) -> Result<String> {
        let ask = Git::new(&["ls-remote", "--symref", "--", &self.url, "HEAD"]);
        let refs = remote.talk(ask.outside_any_repository(), &self.url)?;
        let named =
            refs.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.split('\t').next());
        Ok(named.unwrap_or("HEAD").to_owned())
    }
}

impl FromStr for TreeUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let as_http =
            text.strip_prefix("git://").map_or(text.to_owned(), |rest| format!("http://{rest}"));
        let site: Upstream = as_http.parse().map_err(|_| Error::BadTreeUrl)?;
        let url = site.to_string();
        let url = if as_http == text { url } else { url.replacen("http", "git", 1) };
        Ok(Self { site, url })
    }
}

impl fmt::Display for TreeUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.url)
    }
}

//! What the operator asks of a sync.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use klmcp_mirror::{Credential, Remote, Upstream};

use crate::Error;

/// How to sync. The default brings up to date what is followed already.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SyncOptions {
    /// The upstream to use from now on. `None` means the previous one, or lore at first.
    pub upstream: Option<Upstream>,
    /// Names and globs to follow from now on, besides those that are followed already.
    pub follow: Vec<String>,
    /// Names and globs to stop following. They are applied after `follow`.
    pub forget: Vec<String>,
    /// How far back to fetch from now on. `None` means as before, and at first everything.
    pub since: Option<Since>,
    /// Keeps clones that would otherwise be deleted to save space.
    pub keep_shards: bool,
    /// Ignores a pause after repeated failures, but not one that upstream asked for.
    pub retry_now: bool,
    /// Accepts upstream's version of a mail even where nothing shows that it is the newer one.
    pub accept_edits: bool,
    /// How long one clone or fetch may take.
    pub git_timeout: Duration,
    /// For a private upstream.
    pub credential: Option<CredentialSource>,
}

/// How far back mail is fetched. It is written as `all`, or as a date in a query: `2y`, `2024-03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Since(pub(super) Option<i64>);

impl Since {
    /// As a Unix time; `None` for all.
    pub fn time(self) -> Option<i64> {
        self.0
    }
}

impl FromStr for Since {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self(None));
        }
        let now = Timestamp::now();
        let start =
            klmcp_query_router::start_of(text, now).filter(|&start| start <= now.as_second());
        start.map(|start| Self(Some(start))).ok_or(Error::BadSince)
    }
}

/// Where a credential is. It is looked up for each sync, so it can be changed under a watch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CredentialSource {
    /// Given directly.
    Given(Credential),
    /// In this file.
    File(PathBuf),
    /// With git's credential helper.
    Helper,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self {
            upstream: None,
            follow: Vec::new(),
            forget: Vec::new(),
            since: None,
            keep_shards: false,
            retry_now: false,
            accept_edits: false,
            git_timeout: Remote::GIT_TIMEOUT,
            credential: None,
        }
    }
}

impl CredentialSource {
    pub(super) fn read(&self, upstream: &Upstream) -> klmcp_mirror::Result<Credential> {
        match self {
            Self::Given(credential) => Ok(credential.clone()),
            Self::File(path) => Credential::from_file(path),
            Self::Helper => Credential::from_helper(upstream),
        }
    }
}

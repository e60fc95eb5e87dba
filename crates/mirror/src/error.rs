//! What can go wrong with an upstream or a clone. Each message ends in the remedy.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

/// The result of a request, or of work on a clone.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to mirror. No variant holds a credential, or a control character from upstream.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The upstream is not a plain HTTP URL. It is not quoted, since it may hold a secret.
    #[error("the upstream is no http or https URL without a query; write https://HOST/PATH")]
    BadUpstream,
    /// A tree's URL is of a kind that is not fetched. It is not quoted, since it may hold a secret.
    #[error(
        "a tree's URL must start with https://, http:// or git://, and hold no user name or query; \
         clone any other repository yourself, and give its path"
    )]
    BadTreeUrl,
    /// Git would not take the name for that of a branch.
    #[error("that is no name of a branch or a tag; give one such as master or v6.12")]
    BadBranch,
    /// The upstream's URL has a user name or a password in it.
    #[error(
        "the upstream's URL holds a user name or password, which others on this machine can see; \
         use KLMCP_CREDENTIAL, --credential-file or --credential-helper"
    )]
    CredentialInUrl,
    /// A credential is empty, or cannot be sent in a header.
    #[error("the credential is malformed; give one line, either USER:PASSWORD or a bearer token")]
    BadCredential,
    /// git's credential helper knows nothing for the upstream.
    #[error("git's credential helper has nothing for {0}; store it with `git credential approve`")]
    NoCredential(String),
    /// A credential would go to lore, or over the network in the clear.
    #[error(
        "a credential is set, and {0} is lore or is not encrypted; unset it, or name your own \
         https upstream with --upstream"
    )]
    CredentialWithheld(String),
    /// No reply came.
    #[error("cannot reach {url} ({cause}); check --upstream and the network")]
    Unreachable {
        /// The requested URL.
        url: String,
        /// What went wrong.
        cause: String,
    },
    /// Upstream is overloaded, or wants fewer requests.
    #[error("{url} is busy (HTTP {status}); sync again {}", when(*.until))]
    Busy {
        /// The requested URL.
        url: String,
        /// 429, 503, or another error that came with `Retry-After`.
        status: u16,
        /// Upstream wants no request before this time.
        until: Option<Timestamp>,
    },
    /// Upstream answered with another error, or with a redirect that may not be followed.
    #[error("{url} answered HTTP {status}; {}", remedy(*.status))]
    Status {
        /// The requested URL.
        url: String,
        /// The reply's status.
        status: u16,
    },
    /// A web page came in place of data.
    #[error(
        "{0} answered with an HTML page, probably a bot wall; check --upstream, or ask its \
         operator to let in the User-Agent `klmcp`"
    )]
    BotWall(String),
    /// The manifest is too large or malformed.
    #[error("{url} is no grokmirror manifest ({reason}); check --upstream, or tell its operator")]
    BadManifest {
        /// The requested URL.
        url: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A path in the manifest could lead out of the mirror, or has odd characters.
    #[error("the manifest has the unsafe path `{0}`, which was skipped; tell upstream's operator")]
    UnsafePath(String),
    /// A glob does not parse.
    #[error("`{0}` is no list name or glob; write it as in `netdev` or `linux-*`")]
    BadPattern(String),
    /// Upstream offers no list of that name.
    #[error(
        "upstream has no list `{name}`; {}`klmcp sync --available` shows what it has",
        .similar.as_ref().map_or(String::new(), |list| format!("did you mean `{list}`? "))
    )]
    UnknownList {
        /// The name or glob.
        name: String,
        /// The list that was probably meant.
        similar: Option<String>,
    },
    /// Upstream has a repository of that name, but it is not a v2 inbox with epochs.
    #[error("upstream's `{0}` is no public-inbox v2 list; clone it and run `klmcp ingest PATH`")]
    NotV2(String),
    /// A list that is followed has left the manifest.
    #[error("upstream no longer has `{0}`; stop following it with `klmcp sync --forget '{0}'`")]
    Withdrawn(String),
    /// A list that is not followed cannot be forgotten.
    #[error("`{0}` is not followed; `klmcp status` shows what is")]
    NotFollowed(String),
    /// A shard that has a fingerprint came without any refs.
    #[error(
        "{0} came empty, though the manifest says otherwise, as it does from behind a bot wall; \
         tell upstream's operator"
    )]
    EmptyShard(String),
    /// git could not be started.
    #[error("cannot run git ({0}); install git 2.32 or later")]
    NoGit(io::Error),
    /// git failed.
    #[error("git failed ({0}); check the address, the network and the disk, and try again")]
    Git(String),
    /// git was killed for taking this many seconds.
    #[error("git did not finish in {0} s and was stopped; on a slow line, raise --git-timeout")]
    Timeout(u64),
    /// Something that we did not clone is at a clone's path.
    #[error("{0} was not cloned by klmcp and is left alone; move it away")]
    Foreign(PathBuf),
    /// A file operation failed.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| klmcp_datadir::Error::io(path)(cause).into()
    }
}

/// Truncates and escapes untrusted text, so that it is safe for a terminal or a log.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_LETTERS: usize = 300;
    let mut safe = String::new();
    for letter in text.chars().take(MAX_LETTERS) {
        match letter {
            ' '..='~' => safe.push(letter),
            _ => safe.extend(letter.escape_default()),
        }
    }
    safe
}

/// The innermost cause of `error`. An HTTP client's outer errors only repeat the request.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn when(until: Option<Timestamp>) -> String {
    until.map_or("later".to_owned(), |time| format!("after {time:.0}"))
}

fn remedy(status: u16) -> &'static str {
    match status {
        300..400 => "a credential follows no redirect, so give the final address as --upstream",
        401 | 403 => {
            "check the credential: KLMCP_CREDENTIAL, --credential-file or --credential-helper"
        }
        400..500 => "check that --upstream is the top of a public-inbox or grokmirror site",
        _ => "sync again later, and tell upstream's operator if it lasts",
    }
}

//! Every request of a sync: one for the manifest, and git's for the shards.

use std::io;
use std::path::Path;

use std::time::Duration;

use crate::error::quoted;
use crate::git::{self, Git};
use crate::http::Head;
use crate::manifest::Validators;
use crate::net::{MAX_REDIRECTS, Net, USER_AGENT};
use crate::process::Finished;
use crate::{Credential, Error, Manifest, Refs, Result, ShardId, Upstream};
use jiff::Timestamp;
use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, StatusCode, header};

const MANIFEST_TIMEOUT: Duration = Duration::from_secs(60);

/// git gives up on a connection that is silent for this many seconds.
const MAX_SILENCE: &str = "300";
/// For how many seconds conditional requests are used after a full download. public-inbox's
/// `Last-Modified` is the date of its newest commit, which a purge or late mail may not change.
const VALIDATORS_LAST: i64 = 60 * 60;

/// An upstream, and how to talk to it.
#[derive(Clone, Debug)]
pub struct Remote {
    upstream: Upstream,
    credential: Option<Credential>,
    git_timeout: Duration,
}

impl Remote {
    /// The default limit for one clone or fetch; see [`git_timeout`](Self::git_timeout).
    pub const GIT_TIMEOUT: Duration = git::TIMEOUT;

    /// A remote for `upstream`. This makes no request.
    pub fn new(upstream: Upstream) -> Self {
        Self { upstream, credential: None, git_timeout: Self::GIT_TIMEOUT }
    }

    /// Sends `credential` with every request, and so follows no redirect.
    pub fn with_credential(self, credential: Credential) -> Result<Self> {
        if self.upstream.may_get_credential() {
            Ok(Self { credential: Some(credential), ..self })
        } else {
            Err(Error::CredentialWithheld(self.upstream.to_string()))
        }
    }

    /// Kills a clone or a fetch that takes longer than this.
    pub fn git_timeout(self, git_timeout: Duration) -> Self {
        Self { git_timeout, ..self }
    }

    /// Fetches the current manifest in one request. On a 304 it returns a copy of `known`, so that
    /// a caller cannot mistake "not modified" for "nothing to do".
    pub fn manifest(&self, known: Option<&Manifest>) -> Result<Manifest> {
        let url = self.upstream.join("manifest.js.gz");
        let now = Timestamp::now().as_second();
        let known: Option<&Manifest> = known.filter(|known| {
            (0..VALIDATORS_LAST).contains(&now.saturating_sub(known.validators.received))
        });
        let unreachable = |cause: io::Error| Error::Unreachable {
            url: url.clone(),
            cause: quoted(&self.without_secret(&cause.to_string())),
        };
        let net = self.net().map_err(unreachable)?;
        let request: RequestBuilder =
            self.request(&net, &url, known.map(|known| &known.validators));
        let response = net.send(request).map_err(unreachable)?;
        if let (StatusCode::NOT_MODIFIED, Some(known)) = (response.status(), known) {
            return Ok(known.clone());
        }
        // Some servers label everything as HTML, so a 200 is judged by its body instead.
        let refusal: Option<Error> = Head::of(&response).refusal(&url);
        if let Some(refusal) = refusal.filter(|_| response.status() != StatusCode::OK) {
            return Err(refusal);
        }
        let value = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let validators = Validators {
            etag: value(header::ETAG),
            last_modified: value(header::LAST_MODIFIED),
            received: now,
        };
        Manifest::read(&url, net.body(response), validators)
    }

    fn request(&self, net: &Net, url: &str, known: Option<&Validators>) -> RequestBuilder {
        let mut request: RequestBuilder = net.client.get(url).timeout(MANIFEST_TIMEOUT);
        for (name, value) in [
            (header::AUTHORIZATION, self.credential.as_ref().map(Credential::header)),
            (header::IF_NONE_MATCH, known.and_then(|known| known.etag.clone())),
            (header::IF_MODIFIED_SINCE, known.and_then(|known| known.last_modified.clone())),
        ] {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        request
    }

    fn net(&self) -> io::Result<Net> {
        let redirects: fn() -> Policy = match self.credential {
            Some(_) => Policy::none,
            None => || Policy::limited(MAX_REDIRECTS),
        };
        Net::new(Some(&self.upstream), redirects)
    }

    /// Lists a shard's refs upstream, which costs as much as an empty fetch.
    pub fn refs(&self, shard: &ShardId) -> Result<Refs> {
        let url = self.upstream.join(shard);
        let git = Git::new(&["ls-remote", "--refs", &url]).outside_any_repository();
        Ok(Refs::parse(&self.talk(git, &url)?))
    }

    /// Clones the newest `commits` of `shard`.
    pub(crate) fn clone_to(&self, shard: &ShardId, path: &Path, commits: u64) -> Result<()> {
        let url = self.upstream.join(shard);
        let clone = |depth: &[&str]| {
            let all =
                [&["clone", "--quiet", "--mirror", "--template="], depth, &["--", &url]].concat();
            self.talk(Git::new(&all).arg(path), &url).map(drop)
        };
        match clone(&[&format!("--depth={commits}"), "--no-single-branch"]) {
            // A server of static files cannot make a pack to measure.
            Err(Error::Git(reason)) if reason.contains("does not support shallow") => clone(&[]),
            outcome => outcome,
        }
    }

    /// Fetches what is new in `shard` into the clone at `path`, whose current refs are `held`, and so
    /// many `older` commits.
    pub(crate) fn fetch_into(
        &self,
        shard: &ShardId,
        path: &Path,
        held: &Refs,
        older: Option<u64>,
    ) -> Result<()> {
        let url = self.upstream.join(shard);
        // Forced, since a purge rewrites history; every ref, since the fingerprint covers them all.
        let mut git = Git::new(&["fetch", "--quiet", "--prune", "--no-write-fetch-head"]);
        if let Some(commits) = older {
            git = git.arg(format!("--deepen={commits}"));
        }
        git = git.arg(&url);
        // git takes a bot wall's page for a repository without refs, and would prune all of ours.
        // Asking for one ref by name makes the fetch fail instead.
        if held.master().is_some() {
            git = git.arg("+refs/heads/master:refs/heads/master");
        }
        self.talk(git.arg("+refs/*:refs/*").inside(path), &url).map(drop)
    }

    pub(crate) fn talk(&self, git: Git, url: &str) -> Result<String> {
        let mut git = git
            .timeout(self.git_timeout)
            .env("GIT_ALLOW_PROTOCOL", if url.starts_with("git:") { "git" } else { "http:https" })
            .env("GIT_TRACE_CURL", "1")
            .env("GIT_TRACE_CURL_NO_DATA", "1")
            // Some hosts speak git's protocol only to an agent that starts with `git/`.
            .set("http.userAgent", &format!("git/2 {USER_AGENT}"))
            .set("http.maxRequests", "1")
            .set("http.lowSpeedLimit", "1")
            .set("http.lowSpeedTime", MAX_SILENCE);
        if self.upstream.is_loopback() {
            git = git.set("http.proxy", "");
        }
        if let Some(credential) = &self.credential {
            git = git
                .set("http.extraHeader", &format!("Authorization: {}", credential.header()))
                .set("http.followRedirects", "false");
        }
        let Finished { is_success, stdout, stderr } = git.finish()?;
        if is_success {
            return Ok(stdout);
        }
        let refusal: Option<Error> =
            Head::last_in_trace(&stderr).and_then(|head| head.refusal(url));
        Err(refusal.unwrap_or_else(|| git::complaint(&self.without_secret(&stderr))))
    }

    fn without_secret(&self, text: &str) -> String {
        self.credential.as_ref().map_or(text.to_owned(), |credential| credential.struck_from(text))
    }
}

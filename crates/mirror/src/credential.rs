//! The credential for a private upstream.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs};

use data_encoding::BASE64;

use crate::git::Git;
use crate::{Error, Result, Upstream};

/// `USER:PASSWORD` for basic authentication, or a bearer token. It cannot be printed or stored.
#[derive(Clone)]
pub struct Credential {
    scheme: &'static str,
    /// The credential as it is sent in the header.
    token: String,
    /// The password, or the token.
    secret: String,
}

impl Credential {
    /// Reads the credential from a file of one line.
    pub fn from_file(path: &Path) -> Result<Self> {
        fs::read_to_string(path).map_err(Error::io(path))?.parse()
    }

    /// Asks the user's git credential helper, and so the system's keychain, for `upstream`.
    pub fn from_helper(upstream: &Upstream) -> Result<Self> {
        let nothing = || Error::NoCredential(upstream.to_string());
        let fill = Git::with_user_config(&["credential", "fill"]);
        let reply: String = match fill.input(format!("url={upstream}\n\n")).run() {
            // git's error is dropped, because a helper may print anything, including secrets.
            Err(Error::Git(_)) => return Err(nothing()),
            other => other?,
        };
        let field = |name: &str| reply.lines().find_map(|line| line.strip_prefix(name));
        let (user, password) = field("username=").zip(field("password=")).ok_or_else(nothing)?;
        format!("{user}:{password}").parse()
    }

    /// The value of the `Authorization` header.
    pub(crate) fn header(&self) -> String {
        format!("{} {}", self.scheme, self.token)
    }

    /// Masks the secret in `text`, in case a server echoes the request in an error.
    pub(crate) fn struck_from(&self, text: &str) -> String {
        let secrets = [&self.token, &self.secret].into_iter().filter(|secret| !secret.is_empty());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

impl FromStr for Credential {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let line = text.trim_end_matches(['\r', '\n']);
        let is_token = !line.is_empty() && line.bytes().all(|byte| byte.is_ascii_graphic());
        let (scheme, token, secret): (&str, String, &str) = match line.split_once(':') {
            Some((_, password)) if !line.contains(char::is_control) => {
                ("Basic", BASE64.encode(line.as_bytes()), password)
            }
            None if is_token => ("Bearer", line.to_owned(), line),
            _ => return Err(Error::BadCredential),
        };
        Ok(Self { scheme, token, secret: secret.to_owned() })
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Credential").finish_non_exhaustive()
    }
}

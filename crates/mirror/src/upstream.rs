//! The address of an upstream.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use http::Uri;

use crate::{Error, Result};

const LORE_HOST: &str = "lore.kernel.org";

/// The top of a site that serves `manifest.js.gz`. It holds no secret, and so may be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    /// Without a final slash.
    url: String,
    host: String,
}

impl Upstream {
    /// `https://lore.kernel.org`.
    pub fn lore() -> Self {
        Self { url: format!("https://{LORE_HOST}"), host: LORE_HOST.to_owned() }
    }

    pub(crate) fn join(&self, path: impl fmt::Display) -> String {
        format!("{}/{path}", self.url)
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let address: Option<IpAddr> = self.host.trim_matches(['[', ']']).parse().ok();
        self.host == "localhost" || address.is_some_and(|address| address.is_loopback())
    }

    /// Whether a credential may be sent here: only over HTTPS or loopback, and never to lore,
    /// which needs none.
    pub(crate) fn may_get_credential(&self) -> bool {
        self.host != LORE_HOST && (self.url.starts_with("https:") || self.is_loopback())
    }
}

impl FromStr for Upstream {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Reject `@` anywhere, since a password with a slash in it would parse as a path.
        if text.contains('@') {
            return Err(Error::CredentialInUrl);
        }
        let uri: Uri = text.parse().map_err(|_| Error::BadUpstream)?;
        match (uri.scheme_str(), uri.authority()) {
            (Some(scheme @ ("http" | "https")), Some(authority)) if !text.contains(['?', '#']) => {
                let site = authority.as_str().to_ascii_lowercase();
                let url = format!("{scheme}://{site}{}", uri.path().trim_end_matches('/'));
                Ok(Self { url, host: authority.host().to_ascii_lowercase() })
            }
            _ => Err(Error::BadUpstream),
        }
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.url)
    }
}

#[test]
fn one_site_has_one_spelling_and_only_a_private_encrypted_one_gets_a_credential() {
    assert_eq!("https://LORE.kernel.org/".parse::<Upstream>().unwrap(), Upstream::lore());
    for (url, expected) in [
        ("https://lore.kernel.org/all", false),
        ("http://lists.example.org", false),
        ("https://lists.example.org/inboxes/", true),
        ("http://[::1]:8080", true),
    ] {
        assert_eq!(url.parse::<Upstream>().unwrap().may_get_credential(), expected, "{url}");
    }
}

//! Hosts and origins, as options and headers spell them.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use axum::http::uri::Authority;

#[derive(Debug, thiserror::Error)]
pub(crate) enum NameError {
    #[error("give a host such as lore.example.org or [2001:db8::1]:8080, without wildcards")]
    Host,
    #[error("give an origin such as https://app.example.org, without a path or wildcards")]
    Origin,
}

/// A name or an address in lower case, and perhaps a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Host {
    name: String,
    port: Option<u16>,
}

impl Host {
    pub(super) fn is_loopback(&self) -> bool {
        let address: Option<IpAddr> = self.name.trim_matches(['[', ']']).parse().ok();
        self.name == "localhost" || address.is_some_and(|address| address.is_loopback())
    }

    /// Whether this allowed host matches `other`. If it has no port, it matches every port.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.name == other.name && (self.port.is_none() || self.port == other.port)
    }
}

impl FromStr for Host {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let authority: Authority = text.parse().map_err(|_| NameError::Host)?;
        let (name, port) = (authority.host(), authority.port_u16());
        // `Authority` accepts a user name and a malformed port, so reject those here.
        if name.is_empty() || text.contains(['*', '@']) || (port.is_none() && name != text) {
            return Err(NameError::Host);
        }
        Ok(Self { name: name.to_ascii_lowercase(), port })
    }
}

/// The origin of a web page. The scheme's default port is omitted, as browsers omit it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    scheme: String,
    pub(super) host: Host,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}://{}", self.scheme, self.host.name)?;
        self.host.port.map_or(Ok(()), |port| write!(out, ":{port}"))
    }
}

impl FromStr for Origin {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let (scheme, rest) = text.split_once("://").ok_or(NameError::Origin)?;
        let scheme = scheme.to_ascii_lowercase();
        let mut host: Host = rest.trim_end_matches('/').parse().map_err(|_| NameError::Origin)?;
        host.port.take_if(|port| matches!((&*scheme, *port), ("http", 80) | ("https", 443)));
        Ok(Self { scheme, host })
    }
}

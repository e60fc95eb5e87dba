//! Checks the Host and Origin of every request.
//!
//! There is no authentication, so only these checks stop a web page from reading an archive through
//! its visitor's browser. The Origin check stops a plain cross-site request, and the Host check
//! stops one made after DNS rebinding.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Host, Origin};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Refusal {
    #[error("this Host is not allowed; the operator can add it with --allowed-host")]
    Host,
    #[error("this Origin is not allowed; the operator can add it with --allowed-origin")]
    Origin,
}

/// What is allowed besides loopback names and the server's own origin.
pub(super) struct Guard {
    hosts: Vec<Host>,
    origins: Vec<Origin>,
}

impl Guard {
    /// An entry that was left blank allows nothing.
    pub(super) fn new(hosts: &[Option<Host>], origins: &[Option<Origin>]) -> Self {
        Self {
            hosts: hosts.iter().flatten().cloned().collect(),
            origins: origins.iter().flatten().cloned().collect(),
        }
    }

    /// A hint for a server that listens beyond loopback but has no allowed host. This is not an
    /// error, since a container's port may well be published on its host's loopback.
    pub(super) fn hint(&self, bound: IpAddr) -> Option<&'static str> {
        (self.hosts.is_empty() && !bound.is_loopback()).then_some(
            "requests for any host but localhost will get 403; name the one that clients use with \
             --allowed-host or KLMCP_ALLOWED_HOST",
        )
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let is_allowed =
            |host: &Host| host.is_loopback() || self.hosts.iter().any(|own| own.covers(host));
        let host = only(headers, header::HOST).filter(is_allowed).ok_or(Refusal::Host)?;
        // Only browsers send an Origin.
        if headers.contains_key(header::ORIGIN) {
            only::<Origin>(headers, header::ORIGIN)
                .filter(|origin| origin.host == host || self.origins.contains(origin))
                .ok_or(Refusal::Origin)?;
        }
        Ok(())
    }
}

/// Parses a header. `None` unless it occurs exactly once and is well formed.
fn only<T: FromStr>(headers: &HeaderMap, name: HeaderName) -> Option<T> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()?.parse().ok()
}

pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    if let Err(refusal) = guard.admit(request.headers()) {
        return (StatusCode::FORBIDDEN, format!("{refusal}\n")).into_response();
    }
    // A browser lets an allowed page read the response only if the CORS headers say so.
    let origin: Option<HeaderValue> = request.headers().get(header::ORIGIN).cloned();
    let mut response = match (request.method(), &origin) {
        (&Method::OPTIONS, Some(_)) => preflight(request.headers()),
        _ => next.run(request).await,
    };
    let headers: &mut HeaderMap = response.headers_mut();
    headers.extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    headers.append(header::VARY, header::ORIGIN.into());
    response
}

fn preflight(asked: &HeaderMap) -> Response {
    let names: Option<HeaderValue> = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let allowed: Option<[(HeaderName, HeaderValue); 1]> =
        names.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names)]);
    (StatusCode::NO_CONTENT, allowed, ()).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(hosts: &[&str], origins: &[&str]) -> Result<(), Refusal> {
        let guard = Guard::new(
            &["Lore.example.org".parse().ok(), "one.example.org:81".parse().ok(), None],
            &["https://app.example.org:443/".parse().ok(), None],
        );
        let hosts = hosts.iter().map(|value| (header::HOST, value.parse().unwrap()));
        let origins = origins.iter().map(|value| (header::ORIGIN, value.parse().unwrap()));
        guard.admit(&hosts.chain(origins).collect())
    }

    #[test]
    fn a_host_is_loopback_or_named() {
        let good = "localhost 127.0.0.1:9 [::1]:9 LORE.example.org:9 one.example.org:81";
        for host in good.split(' ') {
            assert_eq!(admit(&[host], &[]), Ok(()), "{host}");
        }
        let bad = "example.org localhost.example.org x.lore.example.org one.example.org \
                   one.example.org:82 x@localhost:9 localhost:x localhost:99999 :9 * ";
        for host in bad.split(' ') {
            assert_eq!(admit(&[host], &[]), Err(Refusal::Host), "{host}");
        }
        assert_eq!(admit(&[], &[]), Err(Refusal::Host));
        assert_eq!(admit(&["localhost", "example.org"], &[]), Err(Refusal::Host));
    }

    #[test]
    fn an_origin_is_our_own_or_named() {
        for origin in ["http://localhost:9", "https://app.example.org"] {
            assert_eq!(admit(&["localhost:9"], &[origin]), Ok(()), "{origin}");
        }
        let bad = "http://localhost:8 http://app.example.org https://app.example.org:8 \
                   https://lore.example.org null ";
        for origin in bad.split(' ') {
            assert_eq!(admit(&["localhost:9"], &[origin]), Err(Refusal::Origin), "{origin}");
        }
    }

    #[test]
    fn the_hint_is_for_an_open_address_without_a_name() {
        let [open, loopback] = [[0, 0, 0, 0], [127, 0, 0, 1]].map(IpAddr::from);
        assert!(Guard::new(&[None], &[]).hint(open).unwrap().contains("--allowed-host"));
        assert_eq!(Guard::new(&[], &[]).hint(loopback), None);
        assert_eq!(Guard::new(&["example.org".parse().ok()], &[]).hint(open), None);
    }
}

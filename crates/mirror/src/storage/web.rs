//! Storage behind any static web server, with or without ranges. It gets no credential.

use std::io::{self, Read};

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{RequestBuilder, Response, StatusCode, header};

use super::{Body, POINTER, Readable, Result, StorageError};
use crate::Upstream;
use crate::net::{MAX_REDIRECTS, Net};

pub(super) struct Web {
    site: Upstream,
    net: Net,
}

impl Web {
    pub(super) fn open(site: &Upstream) -> Result<Self> {
        let net = Net::new(Some(site), || Policy::custom(within_site))
            .map_err(|cause| StorageError::failed(&site.to_string(), &cause))?;
        Ok(Self { site: site.clone(), net })
    }

    fn get(&self, name: &str, from: u64) -> io::Result<Option<Box<dyn Read + '_>>> {
        let mut request: RequestBuilder = self.net.client.get(self.site.join(name));
        if name == POINTER {
            request = request.header(header::CACHE_CONTROL, "no-cache");
        }
        if from > 0 {
            request = request.header(header::RANGE, format!("bytes={from}-"));
        }
        let response = self.net.send(request)?;
        let start: Option<u64> = match response.status() {
            StatusCode::OK => Some(0),
            StatusCode::PARTIAL_CONTENT => range_start(&response),
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(Some(Box::new(io::empty()))),
            StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(None),
            status => return Err(io::Error::other(format!("HTTP {status} for {name}"))),
        };
        let known = start
            .and_then(|start| from.checked_sub(start))
            .ok_or_else(|| io::Error::other("it sent another range than was asked for"))?;
        let mut bytes: Box<dyn Read + '_> = self.net.body(response);
        io::copy(&mut bytes.by_ref().take(known), &mut io::sink())?;
        Ok(Some(bytes))
    }
}

impl Readable for Web {
    fn open(&self, name: &str, from: u64) -> Result<Option<Body<'_>>> {
        match self.get(name, from) {
            Ok(bytes) => Ok(bytes.map(|bytes| Body { bytes, version: None })),
            Err(cause) => Err(StorageError::failed(&self.site.to_string(), &cause)),
        }
    }
}

/// Follows redirects only within the site. Snapshots are unsigned, so only the site that the
/// operator named is trusted or contacted.
fn within_site(attempt: Attempt<'_>) -> Action {
    let is_same =
        attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    match is_same {
        true if attempt.previous().len() <= MAX_REDIRECTS => attempt.follow(),
        true => attempt.error("it redirects too often"),
        false => {
            let site = attempt.url().origin().ascii_serialization();
            attempt
                .error(format!("it redirects to {site}; if you trust that site, pull from there"))
        }
    }
}

fn range_start(response: &Response) -> Option<u64> {
    let range = response.headers().get(header::CONTENT_RANGE)?.to_str().ok()?;
    range.strip_prefix("bytes ")?.split_once('-')?.0.parse().ok()
}

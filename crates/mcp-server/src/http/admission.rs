//! Assigns each request an id, identifies its client, and enforces the rate limit and body limits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::{HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::connections::Peer;
use super::proxies::Proxies;
use super::rate::RateLimit;
use super::refusal::Refusal;
use crate::client::{Caller, PerClient};
use crate::observe::{Observer, RequestId};
use crate::options::LimitOptions;

const REQUEST_ID: &str = "x-request-id";
/// Only a body with a pasted log or diff is larger than this. A parsed body can take many times its
/// size in memory, so only a few large ones are admitted at once.
const SMALL_BODY_BYTES: usize = 32 << 10;
/// The most JSON values in a body. A two-byte value takes over 100 bytes once parsed, and parsing
/// happens before the scheduler admits the call. A legitimate large body is one long string.
const MAX_VALUES: usize = SMALL_BODY_BYTES / 2;
const MAX_LARGE_BODIES: usize = 16;
const MAX_LARGE_BODIES_OF_CLIENT: usize = 4;

pub(super) struct Admission {
    observer: Arc<Observer>,
    proxies: Proxies,
    rate: RateLimit,
    max_body_bytes: usize,
    client_timeout: Duration,
    large_bodies: Semaphore,
    own_large_bodies: PerClient<Semaphore>,
}

impl Admission {
    pub(super) fn new(observer: Arc<Observer>, options: &LimitOptions) -> Self {
        Self {
            observer,
            proxies: Proxies::new(&options.trusted_proxies),
            rate: RateLimit::new(options.rate_limit, options.rate_burst),
            max_body_bytes: options.max_body as usize,
            client_timeout: options.client_timeout,
            large_bodies: Semaphore::new(MAX_LARGE_BODIES),
            own_large_bodies: PerClient::new(),
        }
    }

    fn caller(&self, Peer { address, was_cheap }: Peer, headers: &HeaderMap) -> Caller {
        let given = (headers.get(REQUEST_ID))
            .filter(|_| self.proxies.include(address))
            .and_then(|id| RequestId::parse(id.to_str().ok()?));
        let request = given.unwrap_or_else(RequestId::new);
        Caller { client: self.proxies.client(address, headers), request, was_cheap }
    }

    async fn pass(
        &self,
        caller: Caller,
        request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        self.rate.admit(caller.client, Instant::now()).map_err(Refusal::Rate)?;
        let (mut parts, body) = request.into_parts();
        let too_large = Refusal::TooLarge(self.max_body_bytes);
        // A chunked body has no stated length.
        let stated = body.size_hint().exact();
        if stated.is_some_and(|bytes| bytes > self.max_body_bytes as u64) {
            return Err(too_large);
        }
        let is_small = stated.is_some_and(|bytes| bytes <= SMALL_BODY_BYTES as u64);
        let own = (!is_small).then(|| {
            self.own_large_bodies.get(caller.client, || Semaphore::new(MAX_LARGE_BODIES_OF_CLIENT))
        });
        let mut permits: Vec<SemaphorePermit<'_>> = Vec::new();
        for bodies in own.iter().flat_map(|own| [own, &self.large_bodies]) {
            let place = timeout(self.client_timeout, bodies.acquire()).await;
            permits.push(place.ok().and_then(Result::ok).ok_or(Refusal::Bodies)?);
        }
        let bytes = timeout(self.client_timeout, to_bytes(body, self.max_body_bytes))
            .await
            .map_err(|_| Refusal::Slow)?
            .map_err(|_| if stated.is_none() { too_large } else { Refusal::Slow })?;
        if bytes.len() <= SMALL_BODY_BYTES {
            permits.clear();
        } else if values_in(&bytes) > MAX_VALUES {
            return Err(Refusal::TooManyValues(MAX_VALUES));
        }
        parts.extensions.insert(caller);
        Ok(next.run(Request::from_parts(parts, bytes.into())).await)
    }
}

/// Estimates the number of values in a JSON text, without parsing it.
fn values_in(json: &[u8]) -> usize {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let starts_value = |&&byte: &&u8| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.iter().filter(starts_value).count()
}

pub(super) async fn check(
    State(admission): State<Arc<Admission>>,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let caller = admission.caller(peer, request.headers());
    let id = caller.request;
    let mut response = admission.pass(caller, request, next).await.unwrap_or_else(|refusal| {
        admission.observer.metrics.count_refusal(refusal.reason());
        // Not at `info`, or a flood would fill the disk.
        tracing::debug!(request_id = %id, reason = refusal.reason(), "refused");
        refusal.into_response()
    });
    if let Ok(id) = HeaderValue::try_from(id.to_string()) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    response
}

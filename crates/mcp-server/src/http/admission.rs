//! Names each request and its sender, and holds it to the rate limit and the caps on its body.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, request::Parts};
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
/// Only a pasted log or diff is larger. Parsed, a body can take many times its size, so few large
/// ones are let in at once.
const SMALL_BODY_BYTES: usize = 32 << 10;
/// A JSON value of two bytes takes over a hundred once it is parsed, and that is done before a call
/// has a turn. An honest large body is one long string.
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
        let given: Option<RequestId> = (headers.get(REQUEST_ID))
            .filter(|_| self.proxies.include(address))
            .and_then(|id| RequestId::parse(id.to_str().ok()?));
        let request: RequestId = given.unwrap_or_else(RequestId::new);
        Caller { client: self.proxies.client(address, headers), request, was_cheap }
    }

    async fn pass(
        &self,
        caller: Caller,
        request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        self.rate.admit(caller.client, Instant::now()).map_err(Refusal::Rate)?;
        let (mut parts, body): (Parts, Body) = request.into_parts();
        let too_large = Refusal::TooLarge(self.max_body_bytes);
        // A chunked body has no stated length.
        let stated: Option<u64> = body.size_hint().exact();
        if stated.is_some_and(|bytes| bytes > self.max_body_bytes as u64) {
            return Err(too_large);
        }
        let is_small = stated.is_some_and(|bytes| bytes <= SMALL_BODY_BYTES as u64);
        let own: Option<Arc<Semaphore>> = (!is_small).then(|| {
            self.own_large_bodies.get(caller.client, || Semaphore::new(MAX_LARGE_BODIES_OF_CLIENT))
        });
        let mut places: Vec<SemaphorePermit<'_>> = Vec::new();
        for bodies in own.iter().flat_map(|own| [own, &self.large_bodies]) {
            let place = timeout(self.client_timeout, bodies.acquire()).await;
            places.push(place.ok().and_then(Result::ok).ok_or(Refusal::Bodies)?);
        }
        let bytes: Bytes = timeout(self.client_timeout, to_bytes(body, self.max_body_bytes))
            .await
            .map_err(|_| Refusal::Slow)?
            .map_err(|_| if stated.is_none() { too_large } else { Refusal::Slow })?;
        if bytes.len() <= SMALL_BODY_BYTES {
            places.clear();
        } else if values_in(&bytes) > MAX_VALUES {
            return Err(Refusal::TooManyValues(MAX_VALUES));
        }
        parts.extensions.insert(caller);
        Ok(next.run(Request::from_parts(parts, bytes.into())).await)
    }
}

/// About how many values a JSON text has, told without building any.
fn values_in(json: &[u8]) -> usize {
    let (mut is_in_string, mut is_escaped): (bool, bool) = (false, false);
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
    let id: RequestId = caller.request;
    let mut response: Response =
        admission.pass(caller, request, next).await.unwrap_or_else(|refusal| {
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

//! `/status`: what the archive holds, for anyone who asks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use klmcp_query_router::{Budget, Coverage};
use klmcp_tools::{ErrorCode, Service, ToolError};
use serde::Serialize;

use super::health::check_sound;
use super::replica::ReplicaReport;
use crate::blocking;

const FRESH_FOR: Duration = Duration::from_secs(30);

pub(super) struct Status {
    service: Arc<Service>,
    cached: Mutex<Option<(Instant, Arc<Coverage>)>>,
}

/// The body of `/status`. It has an error's code but not its message, which may name local paths.
#[derive(Serialize)]
struct Report<'a> {
    version: &'static str,
    state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    replica: Option<ReplicaReport>,
    #[serde(flatten)]
    coverage: Option<&'a Coverage>,
}

impl Status {
    pub(super) fn new(service: Arc<Service>) -> Self {
        Self { service, cached: Mutex::default() }
    }

    /// Only the counts are cached. Damage is checked on every request, so that it shows at once.
    fn report(&self, budget: &Budget) -> Result<Arc<Coverage>, ToolError> {
        check_sound(&self.service, &*self.service.snapshot()?)?;
        self.coverage(Instant::now(), budget)
    }

    /// The lock is held while counting, so that concurrent callers count only once.
    fn coverage(&self, now: Instant, budget: &Budget) -> Result<Arc<Coverage>, ToolError> {
        let mut cached: MutexGuard<'_, Option<(Instant, Arc<Coverage>)>> =
            self.cached.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, coverage)) = cached.as_ref().filter(|(made, _)| now < *made + FRESH_FOR) {
            return Ok(Arc::clone(coverage));
        }
        let snapshot = self.service.snapshot()?;
        Ok(Arc::clone(&cached.insert((now, Arc::new(snapshot.coverage(budget)?))).1))
    }
}

pub(super) async fn get(State(status): State<Arc<Status>>) -> Response {
    let budget = status.service.budget();
    let replica = ReplicaReport::of(status.service.archive().root());
    let outcome: Result<Arc<Coverage>, ToolError> =
        blocking::run(budget, move |budget| status.report(budget)).await;
    let (code, state): (StatusCode, &str) = match &outcome {
        Ok(_) => (StatusCode::OK, "ready"),
        // The server itself is healthy, and restarting it would not help.
        Err(error) if error.code == ErrorCode::NoArchive => (StatusCode::OK, error.code.name()),
        Err(error) => {
            tracing::warn!("/status: {error}");
            (StatusCode::SERVICE_UNAVAILABLE, error.code.name())
        }
    };
    let coverage = outcome.as_deref().ok();
    (code, Json(Report { version: env!("CARGO_PKG_VERSION"), state, replica, coverage }))
        .into_response()
}

#[test]
fn a_count_is_kept_for_thirty_seconds() {
    let service = Service::new(klmcp_query_router::Archive::new("/nowhere")).unwrap();
    let status = Status::new(Arc::new(service));
    let made = Instant::now();
    let mut coverage = Coverage::default();
    coverage.generation = 7;
    *status.cached.lock().unwrap() = Some((made, Arc::new(coverage)));
    let after = |seconds| {
        let outcome = status.coverage(made + Duration::from_secs(seconds), &Budget::unlimited());
        outcome.map(|coverage| coverage.generation).map_err(|error| error.code)
    };
    assert_eq!([after(29), after(30)], [Ok(7), Err(ErrorCode::NoArchive)]);
}

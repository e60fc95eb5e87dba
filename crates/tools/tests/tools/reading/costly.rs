//! Mail that is costly to answer about, and calls within a budget of the test's own.

use klmcp_query_router::{Archive, Budget};
use klmcp_testkit::series::{day, patch, series};
use klmcp_testkit::{Draft, TestArchive};
use klmcp_tools::{ErrorCode, Service};
use serde_json::Value;

/// The series `a`, and each of its patches sent again as `bN`, in reply to itself. They are two
/// hours apart, so each is a revision of its own.
pub(super) fn resent(count: i64) -> Vec<Draft> {
    let words = (1..=count).map(|n| format!("part{n}")).collect::<Vec<_>>().join(" ");
    let again = (1..=count).map(|n| {
        patch(&format!("b{n}"), &format!("PATCH v2 {n}/{count}"), 0, &format!("part{n}'"))
            .at(day(1) + 7200 * n)
            .below(&[format!("a-{n}")])
    });
    series("a", "PATCH", 0, "all", &words).into_iter().chain(again).collect()
}

/// The patches `p0`, `p1` ..., each by itself in the thread of `p0`.
pub(super) fn lone(count: i64) -> Vec<Draft> {
    let one = |n| patch(&format!("p{n}"), "PATCH", 0, &format!("part{n}")).at(day(0) + n);
    (0..count).map(|n| if n == 0 { one(n) } else { one(n).below(&["p0"]) }).collect()
}

/// Lone patches that all have the Message-ID of `p0`.
pub(super) fn under_one_id(count: i64) -> Vec<Draft> {
    (0..count).map(|n| patch("p0", "PATCH", 0, &format!("part{n}")).at(day(0) + n)).collect()
}

pub(super) struct Tools {
    service: Service,
    pub(super) archive: TestArchive,
}

impl Tools {
    pub(super) fn of(mails: &[Draft]) -> Self {
        let archive = TestArchive::of(mails);
        Self { service: Service::new(Archive::new(archive.dir.root())).unwrap(), archive }
    }

    pub(super) fn within(
        &self,
        budget: &Budget,
        tool: &str,
        arguments: &Value,
    ) -> Result<Value, ErrorCode> {
        let outcome = self.service.call_within(tool, arguments, budget);
        outcome.map(|reply| reply.into_structured()).map_err(|error| error.code)
    }

    /// With a server's caps, and no deadline.
    #[track_caller]
    pub(super) fn call(&self, tool: &str, arguments: &Value) -> Value {
        self.within(&Budget::unlimited().capped(), tool, arguments).unwrap()
    }

    /// Every page, each within a new `budget`.
    #[track_caller]
    pub(super) fn pages(
        &self,
        budget: impl Fn() -> Budget,
        tool: &str,
        arguments: &Value,
    ) -> Vec<Value> {
        let (mut arguments, mut pages) = (arguments.clone(), Vec::new());
        while pages.is_empty() || !arguments["cursor"].is_null() {
            let page = self.within(&budget(), tool, &arguments).unwrap();
            assert!(page["next_cursor"].is_null() || page["next_cursor"] != arguments["cursor"]);
            arguments["cursor"] = page["next_cursor"].clone();
            pages.push(page);
        }
        pages
    }

    /// How often a call that is never stopped looks at the clock.
    #[track_caller]
    pub(super) fn checks(&self, tool: &str, arguments: &Value) -> u64 {
        let budget = Budget::checks(u64::MAX);
        self.within(&budget, tool, arguments).unwrap();
        budget.checks_made()
    }
}

//! Runs the calls of a plan in parallel. Equal calls run only once.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use klmcp_query_router::Error as QueryError;
use serde_json::Value;

use crate::call::Call;
use crate::question::Question;
use crate::tool::{AnyRequest, AnyTool};
use crate::{Reply, ToolError, catch_panic};

/// The calls that were added so far, each identified by its index.
pub(super) struct Calls<'a> {
    plan: &'a Call<'a>,
    reply_bytes: usize,
    calls: Vec<Made>,
    numbers: BTreeMap<Question, usize>,
    first_unmade: usize,
}

struct Made {
    request: Box<dyn AnyRequest>,
    outcome: OnceLock<Result<Reply, ToolError>>,
}

impl<'a> Calls<'a> {
    /// Calls within `plan`, each with a reply of at most `reply_bytes`.
    pub(super) fn new(plan: &'a Call<'a>, reply_bytes: usize) -> Self {
        Self { plan, reply_bytes, calls: Vec::new(), numbers: BTreeMap::new(), first_unmade: 0 }
    }

    /// Adds a call and returns its index. If an equal call was added before, returns that one's.
    pub(super) fn add(&mut self, tool: &AnyTool, given: &Value) -> Result<usize, ToolError> {
        let request = tool.read(given)?;
        Ok(*self.numbers.entry(request.question()).or_insert_with(|| {
            self.calls.push(Made { request, outcome: OnceLock::new() });
            self.calls.len() - 1
        }))
    }

    /// Runs the calls added since the last run, starting them in order, until the budget is spent.
    pub(super) fn make(&mut self) {
        let unmade: &[Made] = &self.calls[self.first_unmade..];
        let next = AtomicUsize::new(0);
        let work = || {
            while !self.plan.budget.is_spent()
                && let Some(call) = unmade.get(next.fetch_add(1, Ordering::Relaxed))
            {
                call.outcome.get_or_init(|| self.run(&*call.request));
            }
        };
        // Run one loop on each thread of the caller's pool, so that the server's limits cover all
        // calls. As rayon jobs, a call could be stolen by a thread that is waiting inside another
        // call, which would then be blocked until the stolen one ends.
        match unmade.len() {
            0 | 1 => work(),
            _ => drop(rayon::broadcast(|_| work())),
        }
        self.first_unmade = self.calls.len();
    }

    /// Makes one call, on the plan's snapshot and within the plan's budget.
    fn run(&self, request: &dyn AnyRequest) -> Result<Reply, ToolError> {
        let (question, budget) = (&request.question(), &self.plan.budget.part());
        let call = Call { question, budget, reply_bytes: self.reply_bytes, ..*self.plan };
        // Drop the cite keys: a long thread has megabytes of them, and only the CLI needs them.
        Ok(Reply { cite_keys: Vec::new(), ..catch_panic(|| request.run_untyped(&call))? })
    }

    pub(super) fn outcome(&self, number: usize) -> Result<&Reply, ToolError> {
        match self.calls[number].outcome.get() {
            Some(Ok(reply)) => Ok(reply),
            Some(Err(error)) => Err(error.clone()),
            None => Err(QueryError::OutOfTime.into()),
        }
    }

    pub(super) fn is_made(&self, number: usize) -> bool {
        self.calls[number].outcome.get().is_some()
    }

    /// How many calls have run.
    pub(super) fn count(&self) -> usize {
        (0..self.calls.len()).filter(|&number| self.is_made(number)).count()
    }
}

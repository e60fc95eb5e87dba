//! The calls of a plan: each made once, several at a time.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use klmcp_query_router::Error as QueryError;
use serde_json::Value;

use crate::arguments::{Arguments, CURSOR};
use crate::call::Call;
use crate::tools::Tool;
use crate::{Reply, ToolError};

/// The calls that were asked for so far, by number.
pub(super) struct Calls<'a> {
    plan: &'a Call<'a>,
    reply_bytes: usize,
    calls: Vec<Made>,
    /// By tool, page size and arguments in their one spelling.
    numbers: BTreeMap<(&'static str, usize, Vec<String>), usize>,
    first_unmade: usize,
}

struct Made {
    tool: &'static Tool,
    arguments: Arguments,
    outcome: OnceLock<Result<Reply, ToolError>>,
}

impl<'a> Calls<'a> {
    /// Calls within `plan`, each with a reply of at most `reply_bytes`.
    pub(super) fn new(plan: &'a Call<'a>, reply_bytes: usize) -> Self {
        Self { plan, reply_bytes, calls: Vec::new(), numbers: BTreeMap::new(), first_unmade: 0 }
    }

    /// The number of this call, which is that of any equal one.
    pub(super) fn add(&mut self, tool: &'static Tool, given: &Value) -> Result<usize, ToolError> {
        let arguments = Arguments::read(tool.parameters, given)?;
        let spelled = arguments.binding().chain(arguments.optional(CURSOR.name));
        let key = (tool.name, arguments.limit, spelled.map(str::to_owned).collect());
        Ok(*self.numbers.entry(key).or_insert_with(|| {
            self.calls.push(Made { tool, arguments, outcome: OnceLock::new() });
            self.calls.len() - 1
        }))
    }

    /// Makes the new calls, starting them in order, for as long as the budget lasts.
    pub(super) fn make(&mut self) {
        let unmade: &[Made] = &self.calls[self.first_unmade..];
        let next = AtomicUsize::new(0);
        let work = || {
            while !self.plan.budget.is_spent()
                && let Some(call) = unmade.get(next.fetch_add(1, Ordering::Relaxed))
            {
                let make = || self.plan.nested(call.tool, call.arguments.clone(), self.reply_bytes);
                call.outcome.get_or_init(make);
            }
        };
        // One loop on each thread of the caller's pool, so the server's limits hold for all. As
        // jobs to steal, the calls would bury one another on their stacks.
        match unmade.len() {
            0 | 1 => work(),
            _ => drop(rayon::broadcast(|_| work())),
        }
        self.first_unmade = self.calls.len();
    }

    pub(super) fn outcome(&self, number: usize) -> Result<&Reply, ToolError> {
        match self.calls[number].outcome.get() {
            Some(Ok(reply)) => Ok(reply),
            Some(Err(error)) => Err(ToolError::new(error.code, &error.message)),
            None => Err(QueryError::OutOfTime.into()),
        }
    }

    pub(super) fn is_made(&self, number: usize) -> bool {
        self.calls[number].outcome.get().is_some()
    }

    /// How many were made.
    pub(super) fn count(&self) -> usize {
        (0..self.calls.len()).filter(|&number| self.is_made(number)).count()
    }
}

//! Runs a plan, a stage at a time.
//!
//! Each later page runs the plan again, but skips calls that an earlier page returned and that no
//! step refers to. So a long for-each makes progress on every page, even if each hits the deadline.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::argument::Reference;
use super::calls::Calls;
use super::check::{Plan, certain_calls};
use super::limits::MAX_CALLS;
use super::path;
use super::step::{ForEach, ITEM, Step};
use crate::{ErrorCode, ToolError};

/// One call of a step, or the reason why the step made none.
pub(super) struct Row<'a> {
    pub(super) step: &'a Step,
    pub(super) arguments: Map<String, Value>,
    pub(super) state: State,
}

pub(super) enum State {
    Called(usize),
    Failed(ToolError),
    Skipped(String),
    /// An earlier page returned this row, so its call is not made again.
    Given,
}

pub(super) struct Run<'a> {
    pub(super) calls: Calls<'a>,
    /// In the order of the stages, up to the first call that the deadline cut off.
    pub(super) rows: Vec<Row<'a>>,
    pub(super) is_complete: bool,
    /// The stage in which a failure stopped the plan.
    pub(super) stopped_in: Option<usize>,
    /// The results that references read, by step id. A for-each has a list of its
    /// successful results.
    results: BTreeMap<&'a str, Value>,
    calls_left: usize,
}

impl<'a> Run<'a> {
    /// Runs `plan`. Earlier pages returned `given` rows, and `stopped_in` is the stage in which
    /// they saw a failure stop the plan, if any.
    pub(super) fn new(
        plan: &'a Plan,
        calls: Calls<'a>,
        given: usize,
        stopped_in: Option<usize>,
    ) -> Result<Self, ToolError> {
        let calls_left = MAX_CALLS - plan.steps().map(certain_calls).sum::<usize>();
        let (rows, results) = Default::default();
        let mut run = Self { calls, rows, is_complete: true, stopped_in, results, calls_left };
        for (stage, steps) in plan.stages.iter().enumerate() {
            let start = run.rows.len();
            for step in steps {
                let first_needed: usize = if plan.needs(step) { 0 } else { given };
                match run.stopped_in {
                    Some(stop) if stop < stage => {
                        run.skip(step, "a failure stopped the plan".into())
                    }
                    _ => run.expand(step, first_needed),
                }
            }
            run.calls.make();
            run.collect(plan, stage, start, given)?;
            if !run.is_complete {
                break;
            }
        }
        Ok(run)
    }

    fn skip(&mut self, step: &'a Step, reason: String) {
        self.rows.push(Row { step, arguments: Map::new(), state: State::Skipped(reason) });
    }

    /// Adds the rows of a step. Calls are queued only for rows at index `first_needed` or later.
    fn expand(&mut self, step: &'a Step, first_needed: usize) {
        let is_lacking =
            |one: &&Reference| one.root != ITEM && !self.results.contains_key(&*one.root);
        if let Some(lacking) = step.references().find(is_lacking) {
            return self.skip(step, format!("`{}` has no result", lacking.root));
        }
        let items: Vec<&Value> = match &step.for_each {
            None => vec![&Value::Null],
            Some(ForEach::Given(items)) => items.iter().collect(),
            Some(ForEach::Found(list)) => path::get(&self.results[&*list.root], &list.path),
        };
        if items.is_empty() {
            return self.skip(step, "its list is empty".into());
        }
        let Some(left) = self.calls_left.checked_sub(items.len() - certain_calls(step)) else {
            let message = format!(
                "its list has {} items, and {} of a plan's {MAX_CALLS} calls are left, so none was \
                 made; give the step before a lower limit",
                items.len(),
                self.calls_left
            );
            let state = State::Failed(ToolError::new(ErrorCode::TooLarge, message));
            return self.rows.push(Row { step, arguments: Map::new(), state });
        };
        self.calls_left = left;
        for item in items {
            let find = |one: &Reference| {
                path::get(self.results.get(&*one.root).unwrap_or(item), &one.path)
            };
            let resolved =
                step.arguments.iter().map(|one| Ok((one.name.clone(), one.resolve(find)?)));
            let (arguments, state): (Map<String, Value>, State) = match resolved.collect() {
                Err(error) => (Map::new(), State::Failed(error)),
                Ok(arguments) if self.rows.len() < first_needed => (arguments, State::Given),
                Ok(arguments) => {
                    let added = self.calls.add(step.tool, &Value::Object(Map::clone(&arguments)));
                    (arguments, added.map_or_else(State::Failed, State::Called))
                }
            };
            self.rows.push(Row { step, arguments, state });
        }
    }

    /// Records the outcomes of the rows from `start` on.
    fn collect(
        &mut self,
        plan: &Plan,
        stage: usize,
        start: usize,
        given: usize,
    ) -> Result<(), ToolError> {
        for at in start..self.rows.len() {
            let Row { step, state, .. } = &mut self.rows[at];
            if let State::Called(number) = *state {
                match self.calls.outcome(number) {
                    Ok(reply) if plan.needs(step) => {
                        let result: Value = reply.clone().into_structured();
                        match self.results.entry(&step.id).or_default() {
                            Value::Array(all) => all.push(result),
                            none if step.for_each.is_some() => *none = vec![result].into(),
                            none => *none = result,
                        }
                    }
                    Ok(_) => {}
                    Err(error) => match error.code {
                        // This was the page's first call, so the next page would
                        // time out on it too.
                        ErrorCode::Deadline
                            if at == given && step.may_fail && self.calls.is_made(number) =>
                        {
                            *state = State::Failed(error);
                        }
                        ErrorCode::Deadline => {
                            self.is_complete = false;
                            self.rows.truncate(at);
                            return Ok(());
                        }
                        // Not the step's fault. Fail the plan, so the handler can strip the paths.
                        ErrorCode::NoArchive | ErrorCode::BadArchive => return Err(error),
                        _ => *state = State::Failed(error),
                    },
                }
            }
            if matches!(state, State::Failed(_)) && !step.may_fail {
                self.stopped_in.get_or_insert(stage);
            }
        }
        Ok(())
    }
}

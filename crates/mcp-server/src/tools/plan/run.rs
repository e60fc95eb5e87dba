//! Runs a plan, a stage at a time.
//!
//! A later page runs it again, but for the calls that earlier pages gave and no step refers to. So
//! a long for-each gets further with each deadline.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::MAX_CALLS;
use super::argument::Reference;
use super::calls::Calls;
use super::check::{Plan, certain_calls};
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
    /// An earlier page gave it.
    Given,
}

pub(super) struct Run<'a> {
    pub(super) calls: Calls<'a>,
    /// In the order of the stages, up to the first call that the deadline cut off.
    pub(super) rows: Vec<Row<'a>>,
    pub(super) is_complete: bool,
    /// The stage in which a failure stopped the plan.
    pub(super) stopped_in: Option<usize>,
    /// What references read: a step's result, or for a for-each the list of those that succeeded.
    results: BTreeMap<&'a str, Value>,
    calls_left: usize,
}

impl<'a> Run<'a> {
    /// Earlier pages had `given` rows, and may have found that the plan is `stopped_in` a stage.
    pub(super) fn new(
        plan: &'a Plan,
        calls: Calls<'a>,
        given: usize,
        stopped_in: Option<usize>,
    ) -> Result<Self, ToolError> {
        let calls_left: usize = MAX_CALLS - plan.steps().map(certain_calls).sum::<usize>();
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

    /// Adds the rows of a step, with calls for those from `first_needed` on.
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

    /// Takes in the outcomes of the rows from `start` on.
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
                        let result: Value = reply.structured.clone();
                        match self.results.entry(&step.id).or_default() {
                            Value::Array(all) => all.push(result),
                            none if step.for_each.is_some() => *none = vec![result].into(),
                            none => *none = result,
                        }
                    }
                    Ok(_) => {}
                    Err(error) => match error.code {
                        // It was the first in line, so another page would only stop at it again.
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
                        // No fault of the step's, and the handler must see it to hide its paths.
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

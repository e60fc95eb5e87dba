//! Parses a whole plan, and finds every error that can be found without running it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::argument::Reference;
use super::limits::{MAX_BYTES, MAX_CALLS, MAX_STEPS, refuse};
use super::path::Shape;
use super::step::{ForEach, ITEM, Step};
use crate::tools::TABLE;
use crate::{ErrorCode, ToolError};

static SCHEMAS: LazyLock<BTreeMap<&str, Value>> =
    LazyLock::new(|| TABLE.iter().map(|tool| (tool.name(), tool.output_schema().into())).collect());

/// Validated steps, grouped in stages. Each is in the earliest stage after the steps it refers to.
pub(super) struct Plan {
    pub(super) stages: Vec<Vec<Step>>,
}

impl Plan {
    /// Parses and validates `json`, a JSON list of steps.
    pub(super) fn parse(json: &str) -> Result<Self, ToolError> {
        if json.len() > MAX_BYTES {
            return too_large(format!("the plan is longer than {MAX_BYTES} bytes"));
        }
        let written: Vec<Value> = match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
            Ok(Value::Array(steps)) if !steps.is_empty() => steps,
            Ok(_) => return refuse("`steps` is a list of one or more steps"),
            Err(cause) => return refuse(format!("`steps` is no JSON: {cause}")),
        };
        if written.len() > MAX_STEPS {
            return too_large(format!(
                "the plan has {} steps, and {MAX_STEPS} are allowed",
                written.len()
            ));
        }
        let mut steps: Vec<Step> = Vec::new();
        for (number, written) in (1..).zip(&written) {
            let step = Step::parse(number, written).map_err(blame(number))?;
            if steps.iter().any(|other| other.id == step.id) {
                return refuse(format!("two steps have the id `{}`", step.id));
            }
            steps.push(step);
        }
        let calls: usize = steps.iter().map(certain_calls).sum();
        if calls > MAX_CALLS {
            return too_large(format!("the plan has {calls} calls, and {MAX_CALLS} are allowed"));
        }
        for (number, step) in (1..).zip(&steps) {
            check(step, &steps).map_err(blame(number))?;
        }
        Self::in_stages(steps)
    }

    fn in_stages(mut waiting: Vec<Step>) -> Result<Self, ToolError> {
        let mut stages: Vec<Vec<Step>> = Vec::new();
        while !waiting.is_empty() {
            let ids: Vec<String> = waiting.iter().map(|step| step.id.clone()).collect();
            let is_ready = |step: &mut Step| step.references().all(|one| !ids.contains(&one.root));
            let ready: Vec<Step> = waiting.extract_if(.., is_ready).collect();
            if ready.is_empty() {
                return refuse(format!(
                    "a cycle of references keeps these steps from running: {}",
                    ids.join(", ")
                ));
            }
            stages.push(ready);
        }
        Ok(Self { stages })
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flatten()
    }

    /// Whether another step refers to the result of `step`.
    pub(super) fn needs(&self, step: &Step) -> bool {
        self.steps().flat_map(Step::references).any(|reference| reference.root == step.id)
    }
}

/// How many calls a step is known to make before the plan runs.
pub(super) fn certain_calls(step: &Step) -> usize {
    match &step.for_each {
        None => 1,
        Some(ForEach::Given(items)) => items.len(),
        Some(ForEach::Found(_)) => 0,
    }
}

/// Checks every path in `step` against the tools' output schemas.
fn check(step: &Step, steps: &[Step]) -> Result<(), ToolError> {
    let item: Option<Shape<'_>> = match &step.for_each {
        None => None,
        Some(ForEach::Given(_)) => Some(Shape { schema: &Value::Null, is_list: false }),
        Some(ForEach::Found(list)) => match shape(list, None, steps)? {
            Shape { schema, is_list: true } => Some(Shape { schema, is_list: false }),
            _ => return refuse(format!("`for_each` needs a list, and `{}` is none", list.text)),
        },
    };
    for argument in &step.arguments {
        for reference in &argument.references {
            let (found, text) = (shape(reference, item, steps)?, &reference.text);
            if found.is_object() {
                return refuse(format!("`${{{text}}}` is an object; name one of its fields"));
            } else if found.is_list && !argument.takes_lists() {
                return refuse(format!(
                    "`${{{text}}}` is a list; take one item with [0], or use for_each"
                ));
            }
        }
    }
    let result = Shape { schema: &SCHEMAS[step.tool.name()], is_list: false };
    for path in step.select.iter().flatten() {
        result.at(path).map(drop).or_else(|problem| refuse(format!("in `select`, {problem}")))?;
    }
    Ok(())
}

fn shape<'a>(
    Reference { text, root, path }: &Reference,
    item: Option<Shape<'a>>,
    steps: &[Step],
) -> Result<Shape<'a>, ToolError> {
    let start: Shape<'a> = match (steps.iter().find(|step| step.id == *root), item) {
        (Some(step), _) => {
            Shape { schema: &SCHEMAS[step.tool.name()], is_list: step.for_each.is_some() }
        }
        (None, Some(item)) if root == ITEM => item,
        (None, None) if root == ITEM => {
            return refuse(format!("`${{{text}}}` belongs in the args of a step with for_each"));
        }
        _ => return refuse(format!("`${{{text}}}` names no step's id; as text, write `$${{`")),
    };
    start.at(path).or_else(|problem| refuse(format!("in `${{{text}}}`, {problem}")))
}

fn blame(number: usize) -> impl Fn(ToolError) -> ToolError {
    move |error| ToolError::new(error.code, format!("step {number}: {}", error.message))
}

fn too_large<T>(problem: String) -> Result<T, ToolError> {
    Err(ToolError::new(ErrorCode::TooLarge, problem + "; split it"))
}

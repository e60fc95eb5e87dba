//! The [`Tool`] trait, and its type-erased form [`AnyTool`].

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::arguments::Parameters;
use crate::call::Call;
use crate::common::{Common, NextAction};
use crate::question::Question;
use crate::schema::output_schema;
use crate::{Reply, ToolError};

/// A tool, implemented by its request. The request's fields are the tool's parameters, and their
/// doc comments are the descriptions that a model reads. Every request has a `cursor:
/// Option<String>`.
pub trait Tool:
    Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static
{
    /// The name that clients call it by.
    const NAME: &'static str;

    /// The tool's own part of a reply.
    type Output: Serialize + JsonSchema;

    /// What a model is told about the tool.
    fn description() -> String;

    /// Answers the request. Only a [`Service`](crate::Service) can call this.
    fn run(&self, call: &Call<'_>) -> Result<Reply<Self::Output>, ToolError>;

    /// Parses a JSON object of arguments. `"10"` is accepted for a number and `"true"` for a flag,
    /// and a blank optional argument counts as not given.
    fn from_json(arguments: &Value) -> Result<Self, ToolError> {
        Parameters::of::<Self>().read(arguments)
    }
}

impl Common {
    /// Suggests a follow-up call. `request` should name mail by cite key, as
    /// Message-IDs are untrusted.
    pub(crate) fn suggest<T: Tool>(&mut self, request: &T, why: &'static str) {
        let defaults = Question::new(T::NAME, &T::default()).arguments;
        let mut arguments = Question::new(T::NAME, request).arguments;
        arguments.retain(|name, value| defaults.get(name) != Some(value));
        self.next_actions.push(NextAction { tool: T::NAME, arguments, why });
    }
}

type ReadRequest = fn(&Parameters, &Value) -> Result<Box<dyn AnyRequest>, ToolError>;

/// A tool for callers that pick it by name, and pass its arguments as JSON.
pub struct AnyTool {
    name: &'static str,
    description: fn() -> String,
    output_schema: fn() -> Map<String, Value>,
    pub(crate) parameters: Parameters,
    read: ReadRequest,
}

impl AnyTool {
    pub(crate) fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            description: T::description,
            output_schema: output_schema::<T::Output>,
            parameters: Parameters::of::<T>(),
            read: |parameters, given| Ok(Box::new(parameters.read::<T>(given)?)),
        }
    }

    /// The name that clients call it by.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What a model is told about the tool.
    pub fn description(&self) -> String {
        (self.description)()
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(&self) -> Map<String, Value> {
        self.parameters.input_schema()
    }

    /// The JSON Schema of its structured reply.
    pub fn output_schema(&self) -> Map<String, Value> {
        (self.output_schema)()
    }

    pub(crate) fn read(&self, arguments: &Value) -> Result<Box<dyn AnyRequest>, ToolError> {
        (self.read)(&self.parameters, arguments)
    }
}

/// The request of any tool.
pub(crate) trait AnyRequest: Send + Sync {
    fn question(&self) -> Question;

    fn run_untyped(&self, call: &Call<'_>) -> Result<Reply, ToolError>;
}

impl<T: Tool> AnyRequest for T {
    fn question(&self) -> Question {
        Question::new(T::NAME, self)
    }

    fn run_untyped(&self, call: &Call<'_>) -> Result<Reply, ToolError> {
        call.with_cuts(self.run(call))?.untyped()
    }
}

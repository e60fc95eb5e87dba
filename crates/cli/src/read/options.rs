//! Kinds of argument that several commands take.

use std::num::ParseIntError;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use klmcp_tools::choices;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

/// Reads `--limit`, where 0 stands for all.
pub(super) fn limit(typed: &str) -> Result<usize, ParseIntError> {
    typed.parse().map(|limit| if limit == 0 { usize::MAX } else { limit })
}

/// Reads one of the values of a tool's enum.
pub(super) fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: JsonSchema + DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(choices::<T>()).try_map(|name| serde_json::from_value(name.into()))
}

/// The name of the default value of a tool's enum.
pub(super) fn default_choice<T: JsonSchema>() -> String {
    choices::<T>().into_iter().next().unwrap_or_default()
}

//! A tool's parameters, derived from its request type, and lenient parsing of its arguments.
//!
//! The input schema is kept simple enough for the strictest client: flat, one type per property, no
//! `$ref` and no null. Parsing is lenient, since clients send `"10"`, `"true"` and `"null"`.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::schema::{request_schema, strings};
use crate::{ErrorCode, ToolError};

/// The fields of a request type, in order.
pub(crate) struct Parameters(Vec<Parameter>);

struct Parameter {
    name: String,
    kind: Kind,
    is_required: bool,
    description: String,
}

enum Kind {
    Text,
    /// A list, with the schema of its items. The request holds the list as JSON text.
    List(Value),
    Choice(Vec<String>),
    Flag,
    /// An integer of at least 1. Values above `max` are accepted, since uncapped callers need them.
    Count {
        default: Value,
        max: Value,
    },
}

impl Parameters {
    pub(crate) fn of<T: JsonSchema>() -> Self {
        let schema = request_schema::<T>();
        let required = strings(schema.get("required"));
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let parameter = |(name, property): (&String, &Value)| Parameter {
            name: name.clone(),
            kind: Kind::of(property),
            is_required: required.contains(name),
            description: property["description"].as_str().unwrap_or_default().replace('\n', " "),
        };
        Self(properties.map(parameter).collect())
    }

    pub(crate) fn input_schema(&self) -> Map<String, Value> {
        let property = |Parameter { name, kind, description, .. }: &Parameter| {
            let mut schema = kind.schema();
            schema["description"] = description.as_str().into();
            (name.clone(), schema)
        };
        let required = self.0.iter().filter(|parameter| parameter.is_required);
        Map::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), Value::Object(self.0.iter().map(property).collect())),
            ("required".to_owned(), required.map(|parameter| parameter.name.as_str()).collect()),
        ])
    }

    pub(crate) fn is_required(&self, name: &str) -> bool {
        self.0.iter().any(|parameter| parameter.name == name && parameter.is_required)
    }

    /// Parses a JSON object of arguments into a request.
    pub(crate) fn read<T: DeserializeOwned>(&self, given: &Value) -> Result<T, ToolError> {
        let known = || self.0.iter().map(|parameter| parameter.name.as_str());
        let mut names = given.as_object().into_iter().flat_map(Map::keys);
        // Silently ignoring an unknown argument could drop a filter, and give a wrong answer.
        if let Some(unknown) = names.find(|name| known().all(|known| known != *name)) {
            let known = known().collect::<Vec<_>>().join(", ");
            return refuse(format!("there is no argument `{unknown}`; this tool takes {known}"));
        }
        let mut fields = Map::new();
        for parameter in &self.0 {
            match parameter.text(&given[&parameter.name])? {
                Some(text) => drop(fields.insert(parameter.name.clone(), parameter.parse(text)?)),
                None if parameter.is_required => {
                    return refuse(format!("`{}` is missing", parameter.name));
                }
                None => {}
            }
        }
        T::deserialize(fields).or_else(refuse)
    }
}

impl Parameter {
    /// The argument as text, or `None` if it counts as not given.
    fn text(&self, given: &Value) -> Result<Option<String>, ToolError> {
        let text = match given {
            Value::Null => return Ok(None),
            Value::String(text) => text.clone(),
            Value::Array(_) | Value::Object(_) if !matches!(self.kind, Kind::List(_)) => {
                return refuse(format!("`{}` takes a single value", self.name));
            }
            other => other.to_string(),
        };
        // Required text is taken literally, since someone may want to search for `null`.
        let is_literal = self.is_required && matches!(self.kind, Kind::Text);
        Ok(Some(text).filter(|text| is_literal || !["", "null"].contains(&text.trim())))
    }

    /// The value that the request's field deserializes from.
    fn parse(&self, text: String) -> Result<Value, ToolError> {
        let (name, word) = (&self.name, text.trim());
        match &self.kind {
            Kind::Text | Kind::List(_) => Ok(text.into()),
            Kind::Choice(choices) => {
                match choices.iter().find(|choice| choice.eq_ignore_ascii_case(word)) {
                    Some(choice) => Ok(choice.as_str().into()),
                    None => refuse(format!("`{name}` is one of {}", choices.join(", "))),
                }
            }
            Kind::Flag => match word.to_lowercase().parse::<bool>() {
                Ok(is_set) => Ok(is_set.into()),
                Err(_) => refuse(format!("`{name}` is true or false")),
            },
            Kind::Count { max, .. } => match word.trim_end_matches(".0").parse::<usize>() {
                Ok(count @ 1..) => Ok(count.into()),
                _ => refuse(format!("`{name}` is a whole number from 1 to {max}")),
            },
        }
    }
}

impl Kind {
    fn of(property: &Value) -> Self {
        match (property["type"].as_str(), property.get("enum")) {
            (_, choices @ Some(_)) => Self::Choice(strings(choices)),
            (Some("array"), _) => Self::List(property["items"].clone()),
            (Some("boolean"), _) => Self::Flag,
            (Some("integer"), _) => Self::Count {
                default: property["default"].clone(),
                max: property["maximum"].clone(),
            },
            _ => Self::Text,
        }
    }

    fn schema(&self) -> Value {
        match self {
            Self::Text => json!({ "type": "string" }),
            Self::List(item) => json!({ "type": "array", "items": item }),
            Self::Choice(choices) => json!({ "type": "string", "enum": choices }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Count { default, max } => {
                json!({ "type": "integer", "minimum": 1, "maximum": max, "default": default })
            }
        }
    }
}

fn refuse<T>(message: impl ToString) -> Result<T, ToolError> {
    Err(ToolError::new(ErrorCode::BadArgument, message))
}

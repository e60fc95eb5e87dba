//! A tool's parameters: one table gives its input schema and reads its arguments.
//!
//! The schema is as plain as the least tolerant client needs: flat, one type to a property, no
//! `$ref` and no null. Reading is lenient, since clients send `"10"`, `"true"` and `"null"`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{ErrorCode, ToolError};

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) description: &'static str,
}

pub(crate) enum Kind {
    RequiredText,
    Text,
    /// With the schema of an item. It is kept as JSON text, in which form it may also come.
    RequiredList(fn() -> Value),
    /// The first is the default.
    Choice(&'static [&'static str]),
    Flag,
    /// How many results a page may have. A cursor is not bound to it.
    PageSize {
        default: usize,
        max: usize,
    },
}

/// Every tool pages, so every tool has this one.
pub(crate) const CURSOR: Parameter = Parameter {
    name: "cursor",
    kind: Kind::Text,
    description: "next_cursor of the last reply; repeat the other arguments.",
};

pub(crate) fn input_schema(parameters: &[Parameter]) -> Map<String, Value> {
    let property = |parameter: &Parameter| {
        let mut schema: Value = match parameter.kind {
            Kind::RequiredText | Kind::Text => json!({ "type": "string" }),
            Kind::RequiredList(item) => json!({ "type": "array", "items": item() }),
            Kind::Choice(choices) => json!({ "type": "string", "enum": choices }),
            Kind::Flag => json!({ "type": "boolean" }),
            Kind::PageSize { default, max } => {
                json!({ "type": "integer", "minimum": 1, "maximum": max, "default": default })
            }
        };
        schema["description"] = parameter.description.into();
        (parameter.name.to_owned(), schema)
    };
    let required = parameters
        .iter()
        .filter(|parameter| matches!(parameter.kind, Kind::RequiredText | Kind::RequiredList(_)));
    Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), Value::Object(parameters.iter().map(property).collect())),
        ("required".to_owned(), required.map(|parameter| parameter.name).collect()),
    ])
}

/// Checked arguments, with defaults filled in, each in one canonical spelling.
#[derive(Clone)]
pub(crate) struct Arguments {
    values: BTreeMap<&'static str, String>,
    /// The page size that was asked for, which may be above what one reply can hold.
    pub(crate) limit: usize,
}

impl Arguments {
    pub(crate) fn read(parameters: &[Parameter], given: &Value) -> Result<Self, ToolError> {
        let refuse = |message: String| Err(ToolError::new(ErrorCode::BadArgument, message));
        let mut names = given.as_object().into_iter().flat_map(Map::keys);
        // A filter that was passed over in silence would give a wrong answer.
        if let Some(unknown) = names.find(|name| parameters.iter().all(|known| known.name != *name))
        {
            let known: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
            return refuse(format!(
                "there is no argument `{unknown}`; this tool takes {}",
                known.join(", ")
            ));
        }

        let mut arguments = Self { values: BTreeMap::new(), limit: usize::MAX };
        for Parameter { name, kind, .. } in parameters {
            let text: Option<String> = match &given[name] {
                Value::Null => None,
                Value::String(text) => Some(text.clone()),
                list if matches!(kind, Kind::RequiredList(_)) => Some(list.to_string()),
                Value::Array(_) | Value::Object(_) => {
                    return refuse(format!("`{name}` takes a single value"));
                }
                scalar => Some(scalar.to_string()),
            };
            // `null` is a fair thing to search for.
            let is_given = |text: &String| {
                matches!(kind, Kind::RequiredText) || !["", "null"].contains(&text.trim())
            };
            let value: Option<String> = match (kind, text.filter(is_given)) {
                (Kind::RequiredText | Kind::RequiredList(_), None) => {
                    return refuse(format!("`{name}` is missing"));
                }
                (Kind::RequiredText | Kind::RequiredList(_) | Kind::Text, text) => text,
                (Kind::Choice(choices), None) => Some(choices[0].to_owned()),
                (Kind::Choice(choices), Some(text)) => match choices
                    .iter()
                    .find(|choice| choice.eq_ignore_ascii_case(text.trim()))
                {
                    Some(&choice) => Some(choice.to_owned()),
                    None => return refuse(format!("`{name}` is one of {}", choices.join(", "))),
                },
                (Kind::Flag, text) => {
                    match text.map_or(Ok(false), |text| text.trim().to_lowercase().parse()) {
                        Ok(is_set) => is_set.then(String::new),
                        Err(_) => return refuse(format!("`{name}` is true or false")),
                    }
                }
                (Kind::PageSize { default, max }, text) => {
                    match text
                        .map_or(Ok(*default), |text| text.trim().trim_end_matches(".0").parse())
                    {
                        Ok(limit @ 1..) => arguments.limit = limit,
                        _ => return refuse(format!("`{name}` is a whole number from 1 to {max}")),
                    }
                    None
                }
            };
            arguments.values.extend(value.map(|value| (*name, value)));
        }
        Ok(arguments)
    }

    pub(crate) fn optional(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// A required text, or a choice.
    pub(crate) fn text(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_default()
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// The names and values that a cursor is bound to.
    pub(crate) fn binding(&self) -> impl Iterator<Item = &str> {
        let bound = self.values.iter().filter(|(name, _)| **name != CURSOR.name);
        bound.flat_map(|(name, value)| [name, value.as_str()])
    }
}

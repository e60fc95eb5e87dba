//! An argument of a step: text, with references such as `${found.hits[0].cite_key}` in it.

use std::collections::BTreeSet;

use klmcp_query_router::QueryTemplate;
use serde_json::Value;

use super::limits::{MAX_BYTES, refuse};
use super::path::{self, Part};
use crate::{ErrorCode, ToolError};

/// The argument that is in the query language, in every tool that has one.
const QUERY: &str = "query";
const MAX_REFERENCES: usize = 16;
/// The most values per reference. Each becomes a query term, and a query allows not many more.
const MAX_VALUES: usize = 500;

/// A path into the result of a step, or into the item of a for-each.
pub(super) struct Reference {
    /// As it was written, without `${` and `}`.
    pub(super) text: String,
    pub(super) root: String,
    pub(super) path: Vec<Part>,
}

impl Reference {
    pub(super) fn parse(text: &str) -> Self {
        let (root, path) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        Self { text: text.to_owned(), root: root.trim().to_owned(), path: path::parse(path) }
    }
}

pub(super) struct Argument {
    pub(super) name: String,
    pub(super) references: Vec<Reference>,
    form: Form,
}

enum Form {
    Fixed(Value),
    /// The text around the references.
    Text(Vec<String>),
    Query(QueryTemplate),
}

impl Argument {
    pub(super) fn parse(name: &str, value: &Value) -> Result<Self, ToolError> {
        let mut references: Vec<Reference> = Vec::new();
        let mut pieces: Vec<String> = Vec::new();
        let (mut piece, mut rest): (String, &str) =
            (String::new(), value.as_str().unwrap_or_default());
        while let Some((before, after)) = rest.split_once("${") {
            piece += before;
            if before.ends_with('$') {
                piece.push('{');
                rest = after;
                continue;
            }
            let Some((inside, after)) = after.split_once('}') else {
                return refuse(format!(
                    "a `${{` in `{name}` is never closed; as text, write `$${{`"
                ));
            };
            references.push(Reference::parse(inside));
            pieces.push(std::mem::take(&mut piece));
            rest = after;
        }
        pieces.push(piece + rest);
        if references.len() > MAX_REFERENCES {
            let message = format!("`{name}` has more than {MAX_REFERENCES} references");
            return Err(ToolError::new(ErrorCode::TooLarge, message));
        }
        let form = match value {
            Value::String(_) if name == QUERY => Form::Query(QueryTemplate::new(
                &pieces.iter().map(String::as_str).collect::<Vec<_>>(),
            )?),
            Value::String(_) => Form::Text(pieces),
            other => Form::Fixed(other.clone()),
        };
        Ok(Self { name: name.to_owned(), references, form })
    }

    /// Whether a reference in this argument may expand to several values.
    pub(super) fn takes_lists(&self) -> bool {
        matches!(self.form, Form::Query(_))
    }

    /// The argument's value, with each reference replaced by what `find` returns for it. The
    /// inserted text is not scanned for further references.
    pub(super) fn resolve<'a>(
        &self,
        find: impl Fn(&Reference) -> Vec<&'a Value>,
    ) -> Result<Value, ToolError> {
        let values = self.references.iter().map(|one| self.texts(one, &find(one)));
        let values: Vec<Vec<String>> = values.collect::<Result<_, _>>()?;
        Ok(match &self.form {
            Form::Fixed(value) => value.clone(),
            Form::Query(template) => template.fill(&values)?.into(),
            Form::Text(pieces) => {
                let filled = values.iter().flatten().map(String::as_str).chain([""]);
                pieces
                    .iter()
                    .zip(filled)
                    .flat_map(|(piece, value)| [piece, value])
                    .collect::<String>()
                    .into()
            }
        })
    }

    fn texts(&self, reference: &Reference, found: &[&Value]) -> Result<Vec<String>, ToolError> {
        let fault = |code: ErrorCode, problem: &str| {
            Err(ToolError::new(code, format!("`${{{}}}` {problem}", reference.text)))
        };
        let text = |value: &&Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut seen: BTreeSet<String> = BTreeSet::new();
        let texts = found.iter().map(text).filter(|text| !text.trim().is_empty());
        let texts: Vec<String> = texts.filter(|text| seen.insert(text.clone())).collect();
        if texts.is_empty() {
            // Omitting the argument instead would silently drop a filter.
            fault(ErrorCode::NotFound, "has no value in that result")
        } else if found.iter().any(|value| value.is_object())
            || (texts.len() > 1 && !self.takes_lists())
        {
            fault(ErrorCode::BadArgument, "is more than a single value")
        } else if texts.len() > MAX_VALUES
            || texts.iter().map(String::len).sum::<usize>() > MAX_BYTES / self.references.len()
        {
            fault(ErrorCode::TooLarge, "is too long to be passed on; make that call by itself")
        } else {
            Ok(texts)
        }
    }
}

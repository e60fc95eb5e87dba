//! Paths into a result, such as `hits[0].subject`. A field of a list is that field of each item.

use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Field(String),
    /// A negative index counts from the end.
    Index(isize),
}

/// Parses a path. As other languages have these forms, it also accepts `hits.0` for `hits[0]`, and
/// `hits[]`, `hits[*]` and `hits.*` for `hits`.
pub(super) fn parse(text: &str) -> Vec<Part> {
    let words = text.split(['.', '[', ']']).map(str::trim).filter(|word| !["", "*"].contains(word));
    words.map(|word| word.parse().map_or_else(|_| Part::Field(word.into()), Part::Index)).collect()
}

fn place(index: isize, length: usize) -> Option<usize> {
    if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) }
}

/// What is at `path`, with every list on the way flattened.
pub(super) fn get<'a>(root: &'a Value, path: &[Part]) -> Vec<&'a Value> {
    let items = |value: &'a Value| match value {
        Value::Array(items) => &items[..],
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    path.iter().fold(items(root).iter().collect(), |found: Vec<&Value>, part| match part {
        Part::Field(name) => found.into_iter().flat_map(|one| items(&one[name])).collect(),
        Part::Index(index) => {
            place(*index, found.len()).and_then(|at| found.get(at).copied()).into_iter().collect()
        }
    })
}

/// `value` with only what lies at `paths`.
pub(super) fn select(value: &Value, paths: &[&[Part]]) -> Value {
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => value.clone(),
        Value::Object(fields) => {
            let keep = |(name, field): (&String, &Value)| {
                let below = paths.iter().filter_map(|path| match path {
                    [Part::Field(wanted), rest @ ..] if wanted == name => Some(rest),
                    _ => None,
                });
                let below: Vec<&[Part]> = below.collect();
                (!below.is_empty()).then(|| (name.clone(), select(field, &below)))
            };
            fields.iter().filter_map(keep).collect::<Map<String, Value>>().into()
        }
        Value::Array(items) => {
            let keep = |(at, item): (usize, &Value)| {
                let below = paths.iter().filter_map(|&path| match path {
                    [Part::Index(index), rest @ ..] => {
                        (place(*index, items.len()) == Some(at)).then_some(rest)
                    }
                    all => Some(all),
                });
                let below: Vec<&[Part]> = below.collect();
                (!below.is_empty()).then(|| select(item, &below))
            };
            items.iter().enumerate().filter_map(keep).collect()
        }
        _ => value.clone(),
    }
}

/// The type that an output schema gives to the value at some path.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    /// The schema of the value, or of each item if it is a list. Null if unknown.
    pub(super) schema: &'a Value,
    pub(super) is_list: bool,
}

impl<'a> Shape<'a> {
    pub(super) fn is_object(self) -> bool {
        self.schema["type"] == "object"
    }

    /// The shape at `path`, or why there is none.
    pub(super) fn at(mut self, path: &[Part]) -> Result<Self, String> {
        for part in path {
            match part {
                Part::Index(_) if self.is_list || self.schema.is_null() => self.is_list = false,
                Part::Index(index) => return Err(format!("`[{index}]` follows no list")),
                Part::Field(name) => self.schema = self.field(name)?,
            }
            if self.schema["type"] == "array" {
                self = Self { schema: &self.schema["items"], is_list: true };
            }
        }
        Ok(self)
    }

    fn field(self, name: &str) -> Result<&'a Value, String> {
        match self.schema["properties"].as_object() {
            Some(fields) => fields.get(name).ok_or_else(|| {
                let names: Vec<&str> = fields.keys().map(String::as_str).collect();
                format!("there is no field `{name}`; use one of {}", names.join(", "))
            }),
            None if self.is_object() || self.schema.is_null() => Ok(&Value::Null),
            None => Err(format!("`{name}` follows a single value, which has no fields")),
        }
    }
}

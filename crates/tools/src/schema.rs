//! JSON Schemas, derived from the request and reply types and simplified so that every
//! client accepts them.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

use crate::common::{Common, Structured};

/// The schema of a reply whose own fields are `T`.
pub(crate) fn output_schema<T: JsonSchema>() -> Map<String, Value> {
    derive::<Structured<T, Common>>(SchemaSettings::draft2020_12().for_serialize())
}

/// The schema of a request, before `Parameters` simplifies it.
pub(crate) fn request_schema<T: JsonSchema>() -> Map<String, Value> {
    derive::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

/// The names of the values of an argument's enum, the default first.
///
/// ```
/// assert_eq!(klmcp_tools::choices::<klmcp_tools::thread::View>(), ["outline", "text"]);
/// ```
pub fn choices<T: JsonSchema>() -> Vec<String> {
    strings(request_schema::<T>().get("enum"))
}

/// The items of a schema's list of strings, such as `enum` or `required`.
pub(crate) fn strings(list: Option<&Value>) -> Vec<String> {
    let items = list.and_then(Value::as_array).into_iter().flatten();
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Map<String, Value> {
    let settings = settings
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema.ensure_object().clone()
}

/// Removes `format`, `minimum` and the null type. Replies omit absent fields, so none is ever null.
fn simplify(schema: &mut Schema) {
    // The Ajv validator warns about formats such as `uint32`.
    schema.remove("format");
    schema.remove("minimum");
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".to_owned(), only);
    }
}

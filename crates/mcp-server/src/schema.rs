//! Output schemas, derived from the reply types and then made as plain as every client accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

pub(crate) fn output_schema<T: JsonSchema>() -> Map<String, Value> {
    let settings: SchemaSettings = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify));
    let mut schema: Schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema.ensure_object().clone()
}

/// Replies leave out what they do not have, so nothing is ever null.
fn simplify(schema: &mut Schema) {
    // Ajv warns of `uint32` and its kin.
    schema.remove("format");
    schema.remove("minimum");
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".to_owned(), only);
    }
}

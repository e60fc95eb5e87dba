//! Turns a TOML value into the arguments that would have been typed, and checks them.

use std::error::Error as _;
use std::ffi::OsString;
use std::path::Path;

use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, Command, ValueHint};
use toml::de::DeValue;

use crate::{Fault, path, variables};

/// Shorter values are not masked: they are hardly secrets, and masking them would
/// garble the message.
const MIN_MASKED_BYTES: usize = 3;

/// Converts `value` to arguments for `option`. Relative paths are resolved against `folder`.
pub(crate) fn arguments(
    value: &DeValue<'_>,
    option: &Arg,
    folder: &Path,
) -> Result<Vec<OsString>, Fault> {
    match (value, option.get_action()) {
        (_, ArgAction::SetTrue) => Ok(vec![switch(value)?.to_string().into()]),
        (DeValue::Array(items), ArgAction::Append) => {
            items.iter().map(|item| argument(item.get_ref(), option, folder)).collect()
        }
        (DeValue::Array(_), _) => Err(Fault::WrongType("one value, without [brackets]")),
        _ => Ok(vec![argument(value, option, folder)?]),
    }
}

/// Reads `true` or `false`. This is stricter than the environment, where most words mean true.
fn switch(value: &DeValue<'_>) -> Result<bool, Fault> {
    let switch: Option<bool> = match value {
        DeValue::String(text) => variables::expand(text, variables::from_environment)?.parse().ok(),
        _ => value.as_bool(),
    };
    switch.ok_or(Fault::WrongType("true or false"))
}

fn argument(value: &DeValue<'_>, option: &Arg, folder: &Path) -> Result<OsString, Fault> {
    let is_path = matches!(
        option.get_value_hint(),
        ValueHint::AnyPath | ValueHint::DirPath | ValueHint::FilePath
    );
    let text: String = match value {
        DeValue::String(text) => variables::expand(text, variables::from_environment)?,
        _ if is_path => return Err(Fault::WrongType("a path in quotes")),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_err(|_| Fault::BadValue("give a smaller number, or put it in quotes".to_owned()))?
            .to_string(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Datetime(date) => date.to_string(),
        _ => return Err(Fault::WrongType("a number, or text in quotes")),
    };
    if is_path {
        return Ok(path::resolve(&text, folder)?.into());
    }
    let is_delimiter = |letter: char| Some(letter) == option.get_value_delimiter();
    text.split(is_delimiter).try_for_each(|piece| check(piece, option))?;
    Ok(text.into())
}

/// Validates `text` with the option's own parser. clap's later error would quote the value, and
/// could not name the line.
fn check(text: &str, option: &Arg) -> Result<(), Fault> {
    let alone = Arg::new("value")
        .value_parser(option.get_value_parser().clone())
        .ignore_case(option.is_ignore_case_set());
    let Err(error) = Command::new("").arg(alone).try_get_matches_from(["", "--", text]) else {
        return Ok(());
    };
    let choices = option.get_possible_values();
    let choices: Vec<&str> = choices.iter().map(PossibleValue::get_name).collect();
    Err(Fault::BadValue(match error.source().filter(|_| !option.is_hide_env_values_set()) {
        _ if !choices.is_empty() => format!("use one of: {}", choices.join(", ")),
        Some(reason) => masked(&reason.to_string(), text.trim()),
        None => "--help says what it takes".to_owned(),
    }))
}

fn masked(reason: &str, value: &str) -> String {
    if value.len() < MIN_MASKED_BYTES {
        return reason.to_owned();
    }
    reason.replace(&format!("{value:?}"), "the value").replace(value, "the value")
}

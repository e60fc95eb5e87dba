//! What can be wrong with the file. Each message ends in the remedy, and none repeats a value.

use std::io;
use std::path::PathBuf;

/// The result of reading the configuration.
pub type Result<T> = std::result::Result<T, Error>;

/// A configuration file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, forbidden or not UTF-8.
    #[error(
        "cannot read the configuration in {path}: {cause}; give --config a TOML file saved as UTF-8"
    )]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file is not TOML.
    #[error(
        "{path}, line {line}: {reason}; write each key once, as `key = \"text\"`, `key = 10` or \
         `key = true`"
    )]
    Syntax {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// The parser's message.
        reason: String,
    },
    /// A key or its value is wrong.
    #[error("{path}, line {line}: `{}` {fault}", key.escape_debug())]
    Key {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// The key, as it is written.
        key: String,
        /// What is wrong with it.
        fault: Fault,
    },
}

/// What is wrong with one key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// No option or subcommand has this name. The field is a similar name.
    #[error("is unknown; did you mean `{0}`?")]
    Misspelt(String),
    /// No option or subcommand has this name. The field lists the valid names.
    #[error("is unknown; {}", one_of(.0))]
    Unknown(Vec<String>),
    /// The key is an option of the named subcommand.
    #[error("is in the wrong place; move it below [{0}]")]
    BelongsBelow(String),
    /// The key is a global option.
    #[error("is in the wrong place; move it to the top, above the first table")]
    BelongsOnTop,
    /// The key is set twice, spelled with `-` and with `_`.
    #[error("is set twice; remove one")]
    Repeated,
    /// The value has the wrong type. The field names the expected one.
    #[error("has the wrong type; give {0}")]
    WrongType(&'static str),
    /// The option's parser rejects the value, for this reason.
    #[error("has a bad value; {0}")]
    BadValue(String),
    /// The value uses this environment variable, which is not set.
    #[error("needs the variable {0}; set it, or write `${{{0}:-default}}`")]
    UnsetVariable(String),
    /// The value has a malformed `${`.
    #[error("has a broken `${{`; write `${{NAME}}`, `${{NAME:-default}}`, or `$${{` for the text")]
    BrokenVariable,
}

fn one_of(names: &[String]) -> String {
    match names {
        [] => "this table takes no keys, so remove it".to_owned(),
        names => format!("use one of: {}", names.join(", ")),
    }
}

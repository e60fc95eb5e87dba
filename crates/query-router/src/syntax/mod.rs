//! From the text of a query to a tree. Nothing here knows an index.

mod arguments;
mod lexer;
mod lore;
mod parser;
mod prefix;
pub(crate) mod range;
mod template;

pub use arguments::join_arguments;
pub(crate) use lexer::has_regex_syntax;
pub(crate) use lore::Dialect;
pub(crate) use parser::{parse, parse_in};
pub(crate) use prefix::Meaning;
pub use prefix::{PREFIXES, Prefix};
pub use template::QueryTemplate;

/// A boolean expression over leaves: terms as typed, and later predicates.
#[derive(Debug)]
pub(crate) enum Tree<Leaf> {
    Leaf(Leaf),
    /// With no children, it matches everything.
    And(Vec<Self>),
    Or(Vec<Self>),
    Not(Box<Self>),
    /// All of each thread that holds a match.
    Thread(Box<Self>),
    /// The mail with one hunk that matches by itself.
    Hunk(Box<Self>),
}

/// One term as it was typed.
#[derive(Debug)]
pub(crate) struct Term {
    pub(crate) prefix: Option<&'static Prefix>,
    /// Without prefix, quotes or slashes.
    pub(crate) value: String,
    pub(crate) form: Form,
    /// The `*` that ends the value stood outside its quotes.
    pub(crate) is_starred: bool,
    /// Where the value starts.
    pub(crate) column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    Quoted,
    /// `[PATCH v2 1/3]`, as part of a pasted subject.
    Bracketed,
    Regex {
        ignore_case: bool,
    },
}

impl std::fmt::Display for Term {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(prefix) = self.prefix {
            write!(formatter, "{}:", prefix.names[0])?;
        }
        let value: &str = &self.value;
        match self.form {
            Form::Plain | Form::Bracketed => write!(formatter, "{value}"),
            Form::Quoted => write!(formatter, "\"{value}\""),
            Form::Regex { ignore_case } => {
                write!(formatter, "/{value}/{}", if ignore_case { "i" } else { "" })
            }
        }
    }
}

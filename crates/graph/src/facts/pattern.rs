//! Regexes that are part of the rules.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// A regex that ignores the case of ASCII letters, and is compiled when it is first used. Its source
/// may be wrapped: line breaks, and the indentation after them, are no part of it.
pub(super) struct Pattern {
    source: &'static str,
    regex: OnceLock<Regex>,
}

impl Pattern {
    pub(super) const fn new(source: &'static str) -> Self {
        Self { source, regex: OnceLock::new() }
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.regex.get_or_init(|| self.compile()).is_match(text)
    }

    /// Each match in `text`, in order.
    pub(super) fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex.get_or_init(|| self.compile()).find_iter(text).map(|found| found.range())
    }

    fn compile(&self) -> Regex {
        let source: String = self.source.lines().map(str::trim_start).collect();
        let syntax = syntax::Config::new().case_insensitive(true).unicode(false).utf8(false);
        Regex::builder().syntax(syntax).build(&source).expect("the patterns are constants")
    }
}

//! A search pattern: a trigram plan that selects candidate chunks, and a matcher that checks them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use regex_syntax::hir::Hir;

use crate::plan::Plan;
use crate::regex::Regex;
use crate::substring::{self, Substring};
use crate::{Result, planner, syntax};

/// Only this many characters of a needle are used for the plan; more would not narrow it.
const MAX_PLANNED_CHARS: usize = 256;

/// A compiled substring or regex, which matches within one line. Clones share it.
#[derive(Clone)]
pub struct Pattern {
    compiled: Arc<Compiled>,
    stop: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

/// Returns whether to cancel the search.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

struct Compiled {
    source: String,
    plan: Plan,
    matcher: Matcher,
}

enum Matcher {
    Substring(Substring),
    Regex(Box<Regex>),
}

impl Pattern {
    /// Matches `needle` in any case.
    ///
    /// Only lines whose first byte is one of `markers` count, and only from their second byte on.
    /// With no markers, all of every line counts. A needle under three bytes is found by reading
    /// every chunk, and one that holds `\n` is found nowhere.
    ///
    /// ```
    /// let added = klmcp_trigram::Pattern::substring("KFREE(", b"+")?;
    /// assert_eq!(added.find(b"+\tkfree(p);"), Some(2..8));
    /// assert_eq!(added.find(b"-\tkfree(p);"), None);
    /// # Ok::<(), klmcp_trigram::Error>(())
    /// ```
    pub fn substring(needle: &str, markers: &[u8]) -> Result<Self> {
        let matcher = Matcher::Substring(Substring::new(needle, markers)?);
        Ok(Self::new(needle, &substring::to_hir(needle.chars().take(MAX_PLANNED_CHARS)), matcher))
    }

    /// Matches a regex, in the syntax of the `regex` crate, against each whole line.
    ///
    /// `^`, `$`, `\A` and `\z` stand for the ends of the line, and nothing matches `\n`. Classes
    /// and `\b` are ASCII, and `.` is one byte. Other characters may be written out, alone or in
    /// brackets. The flags `u` and `R` are refused.
    ///
    /// # Errors
    ///
    /// [`RegexSyntax`](crate::Error::RegexSyntax) if it is malformed,
    /// [`LineBreak`](crate::Error::LineBreak) if every match would contain `\n`, and
    /// [`RegexComplexity`](crate::Error::RegexComplexity) if its DFA would be over the size cap.
    pub fn regex(source: &str, ignore_case: bool) -> Result<Self> {
        let hir = syntax::parse(source, ignore_case)?;
        let matcher = Matcher::Regex(Box::new(Regex::new(&hir)?));
        Ok(Self::new(source, &hir, matcher))
    }

    fn new(source: &str, required: &Hir, matcher: Matcher) -> Self {
        let plan = planner::plan(required);
        let compiled = Arc::new(Compiled { source: source.to_owned(), plan, matcher });
        Self { compiled, stop: None }
    }

    /// The same pattern, cancelled once `stop` returns true. From then on every document counts as
    /// a candidate and as a match, which ends a search quickly. So the caller must check `stop`
    /// before trusting a match.
    pub fn until(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Some(Arc::new(stop)), ..self }
    }

    fn is_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop())
    }

    /// The leftmost match in `line`, which is given without its `\n`. As `.` is one byte, the range
    /// of a regex may start or end inside a UTF-8 character. In a line of over 4 KB, a regex is
    /// located only within a window around the end of its first match.
    pub fn find(&self, line: &[u8]) -> Option<Range<usize>> {
        match &self.compiled.matcher {
            Matcher::Substring(substring) => substring.find(line, &|| self.is_stopped()),
            Matcher::Regex(regex) => regex.find(line, &|| self.is_stopped()),
        }
    }

    pub(crate) fn matches_any_line(&self, chunk: &[u8]) -> bool {
        // No line follows the last `\n`, though `^$` would see an empty one there.
        let lines = chunk.strip_suffix(b"\n").unwrap_or(chunk);
        let stop = || self.is_stopped();
        stop()
            || match &self.compiled.matcher {
                Matcher::Substring(substring) => substring.find(lines, &stop).is_some(),
                Matcher::Regex(regex) => regex.is_match(lines, &stop),
            }
    }

    pub(crate) fn plan(&self) -> &Plan {
        static ANY: Plan = Plan::ANY;
        if self.is_stopped() { &ANY } else { &self.compiled.plan }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.compiled.matcher {
            Matcher::Substring(_) => "Substring",
            Matcher::Regex(_) => "Regex",
        };
        formatter.debug_tuple(kind).field(&self.compiled.source).finish()
    }
}

//! Compiles each term of a query to predicates.

use jiff::Timestamp;
use klmcp_graph::Label;
use klmcp_metadata::{CommitRole, Kind, Lookup, Measure};
use klmcp_trigram::Pattern;

use super::state::states_named;
use super::{Compiled, Plan, Predicate, hunk};
use crate::error::malformed;
use crate::find::MAX_TERM_WORDS;
use crate::syntax::{self, Dialect, Form, Meaning, Prefix, Term, Tree, has_regex_syntax, range};
use crate::{Budget, Error, Named, Note, ParseError, Reservation, Result, Snapshot};

/// The span of the default window, as the value of `rt:`.
const DEFAULT_WINDOW: &str = "5y";

pub(super) struct Compiler<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) budget: &'a Budget,
    dialect: Dialect,
    now: Timestamp,
    /// The query has a date term, or looks something up by id.
    pub(super) lifts_window: bool,
    pub(super) notes: Vec<Note>,
    memory: Reservation,
}

impl Plan {
    pub(crate) fn new(
        snapshot: &Snapshot,
        query: &str,
        now: Timestamp,
        budget: &Budget,
    ) -> Result<Self> {
        Self::in_dialect(Dialect::Own, snapshot, query, now, budget)
    }

    pub(crate) fn in_dialect(
        dialect: Dialect,
        snapshot: &Snapshot,
        query: &str,
        now: Timestamp,
        budget: &Budget,
    ) -> Result<Self> {
        let lifts_window = dialect == Dialect::Lore;
        let mut compiler = Compiler {
            snapshot,
            budget,
            dialect,
            now,
            lifts_window,
            notes: Vec::new(),
            memory: budget.reservation(),
        };
        let Some(tree) = compiler.tree(syntax::parse_in(dialect, query)?)? else {
            return malformed(
                1,
                "the query has no word",
                "find punctuation in diffs with `diff:\"...\"`",
            );
        };
        let window = Term {
            prefix: None,
            value: DEFAULT_WINDOW.to_owned(),
            form: Form::Plain,
            is_starred: false,
            column: 1,
        };
        let window =
            (!compiler.lifts_window).then(|| range::times(&window, Meaning::Received, now));
        Ok(Self {
            tree,
            window: window.transpose()?,
            notes: compiler.notes,
            _memory: compiler.memory,
        })
    }

    /// The default window as a term, if it applies.
    pub(crate) fn default_applied(&self) -> Vec<String> {
        self.window.iter().map(|_| format!("rt:{DEFAULT_WINDOW}")).collect()
    }
}

impl Compiler<'_> {
    /// Compiles a subtree. `None` if it holds nothing but punctuation.
    fn tree(&mut self, tree: Tree<Term>) -> Result<Option<Tree<Compiled>>> {
        Ok(match tree {
            Tree::Leaf(term) => self.term(&term)?,
            Tree::And(children) => self.children(children)?.map(Tree::And),
            Tree::Or(children) => self.children(children)?.map(Tree::Or),
            Tree::Not(inner) => self.tree(*inner)?.map(Box::new).map(Tree::Not),
            Tree::Thread(inner) => self.tree(*inner)?.map(Box::new).map(Tree::Thread),
            Tree::Hunk(inner) => {
                hunk::check(&inner)?;
                self.tree(*inner)?.map(Box::new).map(Tree::Hunk)
            }
        })
    }

    fn children(&mut self, children: Vec<Tree<Term>>) -> Result<Option<Vec<Tree<Compiled>>>> {
        let compiled = children.into_iter().filter_map(|child| self.tree(child).transpose());
        Ok(Some(compiled.collect::<Result<Vec<_>>>()?).filter(|children| !children.is_empty()))
    }

    fn term(&mut self, term: &Term) -> Result<Option<Tree<Compiled>>> {
        self.budget.check_time()?;
        check_length(term)?;
        let mut any_of: Vec<Predicate> = match self.dialect {
            Dialect::Own => self.meaning(term)?,
            Dialect::Lore => self.as_on_lore(term)?,
        };
        for predicate in &mut any_of {
            self.memory.grow(predicate.bytes())?;
            if let Predicate::Diff(pattern) = predicate {
                // Allow the grace period: the pattern also finds snippets, after the deadline.
                let budget = self.budget.with_grace();
                *pattern = pattern.clone().until(move || budget.is_out_of_time());
            }
        }
        self.note_lookalikes(term)?;
        Ok((!any_of.is_empty()).then(|| Tree::Leaf(Compiled { typed: term.to_string(), any_of })))
    }

    /// The predicates for a term, any of which may match. Empty if the term is to be ignored.
    pub(super) fn meaning(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        match (term.prefix, term.form) {
            (None, Form::Regex { ignore_case }) => Ok(vec![regex(term, ignore_case)?]),
            (None, _) => self.bare(term),
            (Some(prefix), _) => self.prefixed(prefix, term),
        }
    }

    fn prefixed(&mut self, prefix: &Prefix, term: &Term) -> Result<Vec<Predicate>> {
        check_value(prefix, term)?;
        let value = term.value.clone();
        let one: Predicate = match prefix.meaning {
            Meaning::Words(scope) => {
                return match self.words(term, scope)? {
                    any_of if any_of.is_empty() => malformed(
                        term.column,
                        "there is no word in this term",
                        "find punctuation in diffs with `diff:\"...\"`",
                    ),
                    any_of => Ok(any_of),
                };
            }
            Meaning::People(roles) => {
                return roles
                    .iter()
                    .map(|role| self.find(Lookup::Person(role.clone(), value.clone()), term))
                    .collect();
            }
            Meaning::Diff(markers, blob) => {
                let mut any_of: Vec<Predicate> = vec![substring(term, markers)?];
                if let Some(role) = blob.filter(|_| is_object_id(&value)) {
                    any_of.push(self.object(role, term)?);
                }
                return Ok(any_of);
            }
            Meaning::Object(roles) => {
                return roles.iter().map(|&role| self.object(role, term)).collect();
            }
            Meaning::MessageId => Predicate::Set(self.named(&value)?.docs),
            Meaning::References => Predicate::Set(self.named(&value)?.replies),
            Meaning::Thread => {
                let Named { docs, replies, .. } = self.named(&value)?;
                Predicate::Set(self.snapshot.metadata.whole_threads(&(docs | replies))?)
            }
            Meaning::Day | Meaning::Date | Meaning::Received => {
                self.lifts_window = true;
                let measure = match prefix.meaning {
                    Meaning::Received => Measure::Received,
                    _ => Measure::Date,
                };
                Predicate::Range(measure, range::times(term, prefix.meaning, self.now)?)
            }
            Meaning::Size => Predicate::Range(Measure::Size, range::sizes(term)?),
            Meaning::List => self.find(Lookup::List(value), term)?,
            Meaning::Attachment => self.find(Lookup::Attachment(value), term)?,
            Meaning::Path => self.find(Lookup::Path(without_line(&value).to_owned()), term)?,
            Meaning::Function => self.find(Lookup::Function(value), term)?,
            Meaning::Tag => {
                self.find(Lookup::Tag(value.trim_matches(['[', ']']).to_owned()), term)?
            }
            Meaning::ChangeId => {
                self.lifts_window = true;
                self.find(Lookup::ChangeId(value), term)?
            }
            Meaning::Trailer => return self.trailer(prefix.names[0], &value, term),
            Meaning::AnyTrailer => {
                let (name, value) = value.split_once(':').unwrap_or((&value, ""));
                return self.trailer(&name.to_lowercase(), value.trim(), term);
            }
            Meaning::Applied => self.applied(term)?,
            Meaning::State => self.in_state(states_named(&value), term)?,
            Meaning::Hunk => {
                let fix = format!("write for example `{}`", prefix.example);
                return malformed(term.column, "`hunk:` takes terms in braces", fix);
            }
            Meaning::Bug => self.bug(term)?,
            Meaning::Has => self.has(term)?,
            Meaning::Cve => self.cve(term)?,
            Meaning::Stable => self.stable(term)?,
            Meaning::Kind if value.eq_ignore_ascii_case("report") => {
                self.labelled(&Label::Report)?
            }
            Meaning::Kind if !states_named(&value).is_empty() => {
                self.in_state(states_named(&value), term)?
            }
            Meaning::Kind => {
                match Kind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(&value)) {
                    Some(&kind) => self.find(Lookup::Kind(kind), term)?,
                    None => {
                        return malformed(
                            term.column,
                            format!("`{value}` is no kind of mail"),
                            format!("use {}", prefix.summary),
                        );
                    }
                }
            }
        };
        Ok(vec![one])
    }

    pub(super) fn object(&mut self, role: CommitRole, term: &Term) -> Result<Predicate> {
        if !is_object_id(&term.value) {
            return malformed(
                term.column,
                format!("`{}` is no git id", term.value),
                "give 7 to 40 hex digits",
            );
        }
        self.lifts_window = true;
        self.find(Lookup::Commit(role, term.value.clone()), term)
    }

    pub(super) fn named(&mut self, typed: &str) -> Result<Named> {
        self.lifts_window = true;
        self.snapshot.named(typed)
    }

    pub(super) fn find(&self, lookup: Lookup, term: &Term) -> Result<Predicate> {
        match self.snapshot.look_up(&lookup, self.budget) {
            Ok(docs) => Ok(Predicate::Found(lookup, docs)),
            Err(Error::Metadata(klmcp_metadata::Error::Glob(problem))) => {
                malformed(term.column, problem, "a glob has `*`, `**`, `?`, `[a-z]` and `{a,b}`")
            }
            Err(Error::Metadata(klmcp_metadata::Error::UnknownList(name))) => {
                let held = self.snapshot.metadata.lists()?.join(", ");
                malformed(
                    term.column,
                    format!("this archive has no list `{name}`"),
                    format!("it has: {held}"),
                )
            }
            Err(other) => Err(other),
        }
    }
}

fn check_length(term: &Term) -> Result<()> {
    let is_pattern = matches!(term.form, Form::Regex { .. })
        || term.prefix.is_some_and(|prefix| matches!(prefix.meaning, Meaning::Diff(..)));
    if !is_pattern && klmcp_bm25::words(&term.value).nth(MAX_TERM_WORDS).is_some() {
        let problem = format!("this term has more than {MAX_TERM_WORDS} words");
        return Err(Error::TooLarge(ParseError::new(term.column, problem, "give a part of it")));
    }
    Ok(())
}

/// Refuses values that would otherwise be searched for as typed, and quietly find nothing.
fn check_value(prefix: &Prefix, term: &Term) -> Result<()> {
    let name = prefix.names[0];
    let slashed = term.value.strip_prefix('/').filter(|_| term.form == Form::Plain);
    let is_glob = matches!(prefix.meaning, Meaning::Path) && !term.value.contains(['\\', '^', '|']);
    if matches!(term.form, Form::Regex { .. })
        || (slashed.is_some_and(has_regex_syntax) && !is_glob)
    {
        let fix = "a regex stands alone and matches one diff line, as in `/^\\+.*kfree\\(/`; quote the value to take it as text";
        return malformed(term.column, format!("`{name}:` takes no regex"), fix);
    }
    if term.value.is_empty()
        || (term.value.trim().is_empty() && !matches!(prefix.meaning, Meaning::Diff(..)))
    {
        return malformed(
            term.column,
            format!("`{name}:` has no value"),
            format!("write for example `{}`", prefix.example),
        );
    }
    if matches!(prefix.meaning, Meaning::Diff(..)) && term.value.contains('\n') {
        return malformed(
            term.column,
            "a substring is matched within one line",
            "give each line a term of its own",
        );
    }
    Ok(())
}

/// Whether `text` can be a git id. The kernel uses SHA-1, so over 40 digits is another digest.
pub(super) fn is_object_id(text: &str) -> bool {
    klmcp_mail::is_object_id(text) && text.len() <= 40
}

/// Strips a line number, as traces and compilers write it: `data.c:120`, `data.c:120-140` and
/// `data.c:120:7` all give `data.c`.
pub(super) fn without_line(word: &str) -> &str {
    let stem = word.trim_end_matches(|letter: char| matches!(letter, '0'..='9' | ':' | '-'));
    &word[..word[stem.len()..].find(':').map_or(word.len(), |colon| stem.len() + colon)]
}

const ONE_LINE: &str = "each line of a diff is searched alone, so give each line a term of its own";

fn substring(term: &Term, markers: &[u8]) -> Result<Predicate> {
    if term.value.contains('\n') {
        return malformed(
            term.column,
            "the text holds a line break, and so can never match",
            ONE_LINE,
        );
    }
    // Drop a trailing wildcard `*`: a substring is open-ended anyway.
    let open = term.value.strip_suffix('*').filter(|rest| {
        let ends_word = rest.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        term.is_starred || (term.form == Form::Plain && ends_word)
    });
    pattern(Pattern::substring(open.unwrap_or(&term.value), markers), term)
}

fn regex(term: &Term, ignore_case: bool) -> Result<Predicate> {
    pattern(Pattern::regex(&term.value, ignore_case), term)
}

pub(super) fn pattern(compiled: klmcp_trigram::Result<Pattern>, term: &Term) -> Result<Predicate> {
    match compiled {
        Ok(pattern) => Ok(Predicate::Diff(pattern)),
        Err(klmcp_trigram::Error::RegexSyntax { offset, message }) => {
            let before = term.value.char_indices().take_while(|&(at, _)| at < offset).count();
            malformed(
                term.column + before,
                message,
                "put `\\` before punctuation that is meant as text, or use `diff:\"...\"`",
            )
        }
        Err(error @ klmcp_trigram::Error::LineBreak) => {
            malformed(term.column, error.to_string(), ONE_LINE)
        }
        Err(klmcp_trigram::Error::RegexComplexity(reason)) => Err(Error::RegexComplexity(
            ParseError::new(term.column, "the pattern is too complex", reason),
        )),
        Err(other) => Err(other.into()),
    }
}

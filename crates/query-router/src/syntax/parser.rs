//! The grammar, and the limits on a query's size.
//!
//! ```text
//! any   = all { "OR" all }
//! all   = unary { ["AND"] unary }
//! unary = ("NOT" | "-") unary | [prefix] "(" any ")" | ("thread:{" | "hunk:{") any "}" | term
//! ```

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lexer::{Head, Token, tokens};
use super::lore::or_same_prefix_terms;
use super::{Dialect, Form, Term, Tree};
use crate::error::malformed;
use crate::{Error, ParseError, Result};

const MAX_BYTES: usize = 32 << 10;
const MAX_TERMS: usize = 512;
/// Higher limits for lore's dialect, set to what the longest URL holds. b4 asks for all patch-ids
/// of a thread in one query, at 52 bytes and one term each.
const MAX_BYTES_FOR_LORE: usize = 64 << 10;
const MAX_TERMS_FOR_LORE: usize = 1_200;
const MAX_DEPTH: usize = 32;
/// Regexes have a lower limit, because each is compiled to its own automaton.
const MAX_REGEXES: usize = 16;

pub(crate) fn parse(query: &str) -> Result<Tree<Term>> {
    parse_in(Dialect::Own, query)
}

pub(crate) fn parse_in(dialect: Dialect, query: &str) -> Result<Tree<Term>> {
    let (max_bytes, max_terms) = match dialect {
        Dialect::Own => (MAX_BYTES, MAX_TERMS),
        Dialect::Lore => (MAX_BYTES_FOR_LORE, MAX_TERMS_FOR_LORE),
    };
    if query.len() > max_bytes {
        let column = query[..query.floor_char_boundary(max_bytes)].chars().count() + 1;
        return too_large(column, format!("the query is longer than {max_bytes} bytes"));
    }
    let tokens: Vec<(usize, Token)> = tokens(&klmcp_mail::normalize(query), dialect)?;
    let terms = || {
        tokens.iter().filter_map(|(column, token)| match token {
            Token::Term(term) => Some((*column, term)),
            _ => None,
        })
    };
    if let Some((column, _)) = terms().nth(max_terms) {
        return too_large(column, format!("the query has more than {max_terms} terms"));
    }
    let mut regexes = terms().filter(|(_, term)| matches!(term.form, Form::Regex { .. }));
    if let Some((column, _)) = regexes.nth(MAX_REGEXES) {
        return too_large(column, format!("the query has more than {MAX_REGEXES} regexes"));
    }
    if tokens.is_empty() {
        return malformed(
            1,
            "the query is empty",
            "give a word or a term such as `dfn:fs/smb/`; `rt:all` matches all mail",
        );
    }
    let end = query.trim_end().chars().count() + 1;
    Parser { dialect, tokens: tokens.into_iter().peekable(), end }.or_expr(None, 0)
}

fn too_large<T>(column: usize, problem: String) -> Result<T> {
    Err(Error::TooLarge(ParseError::new(column, problem, "simplify it, or split it into several")))
}

struct Parser {
    dialect: Dialect,
    tokens: Peekable<IntoIter<(usize, Token)>>,
    /// The column after the last token.
    end: usize,
}

/// The prefix of the enclosing `prefix:(...)`, which its bare terms inherit.
type Inherited<'a> = Option<&'a Head>;

impl Parser {
    fn or_expr(&mut self, prefix: Inherited<'_>, depth: usize) -> Result<Tree<Term>> {
        let mut choices: Vec<Tree<Term>> = vec![self.and_expr(prefix, depth)?];
        while self.tokens.next_if(|(_, token)| matches!(token, Token::Or)).is_some() {
            choices.push(self.and_expr(prefix, depth)?);
        }
        Ok(join(choices, Tree::Or))
    }

    fn and_expr(&mut self, prefix: Inherited<'_>, depth: usize) -> Result<Tree<Term>> {
        let mut parts: Vec<Tree<Term>> = self.adjacent(prefix, depth)?;
        while self.tokens.next_if(|(_, token)| matches!(token, Token::And)).is_some() {
            parts.extend(self.adjacent(prefix, depth)?);
        }
        Ok(join(parts, Tree::And))
    }

    /// The parts of an AND that have no operator between them.
    fn adjacent(&mut self, prefix: Inherited<'_>, depth: usize) -> Result<Vec<Tree<Term>>> {
        let mut parts: Vec<Tree<Term>> = vec![self.unary(prefix, depth)?];
        while !matches!(self.tokens.peek(), None | Some((_, Token::And | Token::Or | Token::Close)))
        {
            parts.push(self.unary(prefix, depth)?);
        }
        Ok(if self.dialect == Dialect::Lore { or_same_prefix_terms(parts) } else { parts })
    }

    fn unary(&mut self, prefix: Inherited<'_>, depth: usize) -> Result<Tree<Term>> {
        let (column, token) = self.tokens.next().unwrap_or((self.end, Token::Close));
        if depth > MAX_DEPTH {
            return too_large(column, format!("the query nests deeper than {MAX_DEPTH} levels"));
        }
        match token {
            Token::Term(term) => Ok(Tree::Leaf(match prefix.filter(|_| term.prefix.is_none()) {
                Some(Head { prefix, name }) => {
                    Term { prefix: Some(prefix), value: format!("{name}{}", term.value), ..term }
                }
                None => term,
            })),
            Token::Not => Ok(Tree::Not(Box::new(self.unary(prefix, depth + 1)?))),
            Token::Open(own) => self.group(own.as_ref().or(prefix), depth),
            Token::OpenThread => Ok(Tree::Thread(Box::new(self.group(None, depth)?))),
            Token::OpenHunk => Ok(Tree::Hunk(Box::new(self.group(None, depth)?))),
            Token::And | Token::Or | Token::Close => malformed(
                column,
                "a term is missing here",
                "add one, or remove the operator or the empty group; in quotes, \"OR\" is a word",
            ),
        }
    }

    fn group(&mut self, prefix: Inherited<'_>, depth: usize) -> Result<Tree<Term>> {
        let inside: Tree<Term> = self.or_expr(prefix, depth + 1)?;
        // The lexer has matched the brackets.
        self.tokens.next();
        Ok(inside)
    }
}

pub(super) fn join(
    children: Vec<Tree<Term>>,
    node: fn(Vec<Tree<Term>>) -> Tree<Term>,
) -> Tree<Term> {
    match <[Tree<Term>; 1]>::try_from(children) {
        Ok([only]) => only,
        Err(children) => node(children),
    }
}

//! Parses a regex, and confines it to one line.
//!
//! The result can never match `\n`, and its anchors are line anchors. So one pass over a whole
//! chunk finds just what a pass over each line would.

use regex_syntax::ast::{self, Ast, Flag, Flags, FlagsItem, FlagsItemKind, GroupKind, Span};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{
    self, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look,
    Repetition,
};

use crate::{Error, Result};

/// Bounds the time spent before the size of the automaton is known.
const MAX_SOURCE_BYTES: usize = 4096;

/// Bounds the recursion here, in the planner and in the compiler.
const MAX_DEPTH: u32 = 100;

pub(crate) fn parse(source: &str, ignore_case: bool) -> Result<Hir> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error::RegexComplexity(format!(
            "it is longer than {MAX_SOURCE_BYTES} bytes; split it into several"
        )));
    }
    let mut ast: Ast =
        ast::parse::ParserBuilder::new().nest_limit(MAX_DEPTH).build().parse(source).map_err(
            |error| match error.kind() {
                ast::ErrorKind::NestLimitExceeded(_) => {
                    Error::RegexComplexity("it is nested too deeply; use fewer groups".to_owned())
                }
                kind => syntax_error(error.span(), kind),
            },
        )?;
    settle_flags(&mut ast, source)?;
    let hir: Hir = TranslatorBuilder::new()
        .unicode(false)
        .utf8(false)
        .case_insensitive(ignore_case)
        .build()
        .translate(source, &ast)
        .map_err(|error| match error.kind() {
            hir::ErrorKind::UnicodeNotAllowed => {
                syntax_error(error.span(), "classes are ASCII; write out other characters")
            }
            kind => syntax_error(error.span(), kind),
        })?;
    if needs_line_break(&hir) {
        return Err(Error::LineBreak);
    }
    Ok(confine(hir))
}

/// Whether every match would have `\n` in it.
fn needs_line_break(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => false,
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        // A mail's text has no CR at the end of a line, so `[\r\n]` is meant as a line break too.
        HirKind::Class(class) => {
            let [bytes, chars] = [
                Class::Bytes(ClassBytes::new(
                    [b'\n', b'\r'].map(|end| ClassBytesRange::new(end, end)),
                )),
                Class::Unicode(ClassUnicode::new(
                    ['\n', '\r'].map(|end| ClassUnicodeRange::new(end, end)),
                )),
            ];
            *class == bytes || *class == chars
        }
        HirKind::Repetition(repetition) => repetition.min > 0 && needs_line_break(&repetition.sub),
        HirKind::Capture(capture) => needs_line_break(&capture.sub),
        HirKind::Concat(parts) => parts.iter().any(needs_line_break),
        HirKind::Alternation(parts) => parts.iter().all(needs_line_break),
    }
}

fn syntax_error(span: &Span, message: impl ToString) -> Error {
    Error::RegexSyntax { offset: span.start.offset, message: message.to_string() }
}

/// Turns Unicode on for just the literals and brackets that have non-ASCII characters, so that
/// those fold case and count as one character. Rejects the flags `u` and `R`.
fn settle_flags(ast: &mut Ast, source: &str) -> Result<()> {
    let span = *ast.span();
    let settle_all =
        |parts: &mut [Ast]| parts.iter_mut().try_for_each(|part| settle_flags(part, source));
    match ast {
        Ast::Literal(_) | Ast::ClassBracketed(_)
            if !source[span.start.offset..span.end.offset].is_ascii() =>
        {
            let unicode = FlagsItem { span, kind: FlagsItemKind::Flag(Flag::Unicode) };
            *ast = Ast::group(ast::Group {
                span,
                kind: GroupKind::NonCapturing(Flags { span, items: vec![unicode] }),
                ast: Box::new(std::mem::replace(ast, Ast::empty(span))),
            });
            Ok(())
        }
        Ast::Flags(set) => check_flags(&set.flags),
        Ast::Group(group) => {
            group.flags().map_or(Ok(()), check_flags)?;
            settle_flags(&mut group.ast, source)
        }
        Ast::Repetition(repetition) => settle_flags(&mut repetition.ast, source),
        Ast::Alternation(alternation) => settle_all(&mut alternation.asts),
        Ast::Concat(concat) => settle_all(&mut concat.asts),
        _ => Ok(()),
    }
}

fn check_flags(flags: &Flags) -> Result<()> {
    let is_on = |flag: Flag| flags.flag_state(flag) == Some(true);
    if is_on(Flag::Unicode) {
        Err(syntax_error(&flags.span, r"classes and \b are ASCII; drop the flag `u`"))
    } else if is_on(Flag::CRLF) {
        Err(syntax_error(&flags.span, r"only \n ends a line; drop the flag `R` and write \r?$"))
    } else {
        Ok(())
    }
}

/// Takes `\n` out of all that can match it, turns text anchors into line anchors, drops captures.
fn confine(hir: Hir) -> Hir {
    match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: Box::new(confine(*sub)) })
        }
        HirKind::Capture(capture) => confine(*capture.sub),
        HirKind::Concat(parts) => Hir::concat(parts.into_iter().map(confine).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.into_iter().map(confine).collect()),
    }
}

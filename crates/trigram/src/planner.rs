//! Derives a [`Plan`] from a regex, in the manner of Russ Cox's Code Search.
//!
//! Each part of the regex is summarized by the set of strings that it matches, while that is small.
//! When it grows too large, its trigrams go into the plan, and only the first and last two bytes
//! are kept, to form trigrams with the neighbouring parts. Every cap here only loosens the plan, so
//! no match is lost. Because sets are capped, time is linear in the size of the regex.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use crate::plan::Plan;

/// The maximum number of strings in a set: enough for a hex digit.
const MAX_STRINGS: usize = 16;

/// The maximum number of suffix-prefix pairs that are looked up where two parts meet.
const MAX_SEAMS: usize = 64;

/// Exact strings stop growing at this length, as each step copies them.
const MAX_EXACT_BYTES: usize = 48;

/// Further copies of a repeated part hold no trigram that the first three lack.
const MAX_COPIES: u32 = 3;

/// Byte strings, with ASCII letters in lower case.
type Strings = BTreeSet<Vec<u8>>;

pub(crate) fn plan(hir: &Hir) -> Plan {
    Summary::of(hir).into_outline().plan
}

/// What is known about every match of a part of the regex.
#[derive(Clone)]
enum Summary {
    /// The match is one of these strings.
    Exact(Strings),
    Outline(Outline),
}

#[derive(Clone)]
struct Outline {
    /// A match starts with one of these. The empty string means that nothing is known.
    prefixes: Strings,
    /// A match ends with one of these.
    suffixes: Strings,
    plan: Plan,
}

impl Summary {
    fn of(hir: &Hir) -> Self {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Self::empty(),
            HirKind::Literal(literal) => Self::Exact([literal.0.to_ascii_lowercase()].into()),
            HirKind::Class(class) => members(class).map_or_else(Self::unknown, Self::Exact),
            HirKind::Capture(capture) => Self::of(&capture.sub),
            HirKind::Repetition(repetition) => Self::repeated(repetition),
            HirKind::Concat(parts) => parts.iter().map(Self::of).fold(Self::empty(), Self::then),
            HirKind::Alternation(parts) => {
                parts.iter().map(Self::of).fold(Self::Exact(Strings::new()), Self::or)
            }
        }
    }

    fn empty() -> Self {
        Self::Exact([Vec::new()].into())
    }

    fn unknown() -> Self {
        Self::Outline(Self::empty().into_outline())
    }

    fn repeated(repetition: &Repetition) -> Self {
        match (repetition.min, repetition.max) {
            (0, Some(1)) => Self::of(&repetition.sub).or(Self::empty()),
            (0, _) => Self::unknown(),
            (min, max) => {
                let copies = min.min(MAX_COPIES);
                let run = std::iter::repeat_n(Self::of(&repetition.sub), copies as usize)
                    .fold(Self::empty(), Self::then);
                // A longer run still starts and ends with this one.
                if max == Some(copies) { run } else { Self::Outline(run.into_outline()) }
            }
        }
    }

    fn then(self, next: Self) -> Self {
        if let (Self::Exact(left), Self::Exact(right)) = (&self, &next)
            && left.len() * right.len() <= MAX_STRINGS
            && left.iter().all(|string| string.len() < MAX_EXACT_BYTES)
        {
            return Self::Exact(cross(left, right));
        }
        let (left_exact, right_exact) = (self.exact(), next.exact());
        let (left, right) = (self.into_outline(), next.into_outline());
        let seam = match left.suffixes.len() * right.prefixes.len() {
            ..=MAX_SEAMS => Plan::one_of(&cross(&left.suffixes, &right.prefixes)),
            _ => Plan::ANY,
        };
        Self::Outline(Outline {
            // Prefixes extend into the next part only if this one is exact; suffixes likewise.
            prefixes: left_exact
                .map_or(left.prefixes, |exact| trim(&cross(&exact, &right.prefixes), head)),
            suffixes: right_exact
                .map_or(right.suffixes, |exact| trim(&cross(&left.suffixes, &exact), tail)),
            plan: Plan::and([left.plan, right.plan, seam]),
        })
    }

    fn or(self, other: Self) -> Self {
        if let (Self::Exact(left), Self::Exact(right)) = (&self, &other)
            && left.len() + right.len() <= MAX_STRINGS
        {
            return Self::Exact(left | right);
        }
        let (left, right) = (self.into_outline(), other.into_outline());
        Self::Outline(Outline {
            prefixes: trim(&(&left.prefixes | &right.prefixes), head),
            suffixes: trim(&(&left.suffixes | &right.suffixes), tail),
            plan: Plan::or([left.plan, right.plan]),
        })
    }

    fn exact(&self) -> Option<Strings> {
        match self {
            Self::Exact(strings) => Some(strings.clone()),
            Self::Outline(_) => None,
        }
    }

    fn into_outline(self) -> Outline {
        match self {
            Self::Outline(outline) => outline,
            Self::Exact(strings) => Outline {
                prefixes: trim(&strings, head),
                suffixes: trim(&strings, tail),
                plan: Plan::one_of(&strings),
            },
        }
    }
}

/// The members of a class, if they are few.
fn members(class: &Class) -> Option<Strings> {
    // Folding case at most halves a class, so one more than twice the cap shows it to be too big.
    const ENOUGH: usize = 2 * MAX_STRINGS + 1;
    let members: Strings = match class {
        Class::Bytes(class) => (class.iter().flat_map(|range| range.start()..=range.end()))
            .take(ENOUGH)
            .map(|byte| vec![byte.to_ascii_lowercase()])
            .collect(),
        Class::Unicode(class) => (class.iter().flat_map(|range| range.start()..=range.end()))
            .take(ENOUGH)
            .map(|letter| letter.to_ascii_lowercase().to_string().into_bytes())
            .collect(),
    };
    (members.len() <= MAX_STRINGS).then_some(members)
}

fn cross(left: &Strings, right: &Strings) -> Strings {
    left.iter()
        .flat_map(|left| right.iter().map(move |right| [&left[..], right].concat()))
        .collect()
}

/// Truncates the strings to two bytes at one edge, or shorter until at most `MAX_STRINGS` remain.
fn trim(strings: &Strings, edge: fn(&[u8], usize) -> &[u8]) -> Strings {
    [2, 1]
        .into_iter()
        .map(|len| strings.iter().map(|string| edge(string, len).to_vec()).collect::<Strings>())
        .find(|edges| edges.len() <= MAX_STRINGS)
        .unwrap_or_else(|| [Vec::new()].into())
}

fn head(string: &[u8], len: usize) -> &[u8] {
    &string[..len.min(string.len())]
}

fn tail(string: &[u8], len: usize) -> &[u8] {
    &string[string.len().saturating_sub(len)..]
}

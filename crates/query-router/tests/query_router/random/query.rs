//! Random queries, and their answers by a linear scan that shares no code with the engine.

use std::collections::BTreeSet;
use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use regex_automata::meta::Regex;

use super::model::{self, DAYS, IDENTIFIER, LISTS, Message, PEOPLE, Person, WORDS, address};

const SUBSTRINGS: &[&str] = &["kfree(", "free", "rx_ring", "->", "n", "LEN = 4", "} }", "é"];

const REGEXES: &[&str] = &[
    r"^\+.*kfree\(",
    r"^-",
    ".*",
    "[{}]{2}",
    r"rx_ring\b",
    "KFREE|skb->len$",
    r"len = \d+;",
    "(kfree)?.buf",
];

/// Each prefix with the markers of the lines that it searches.
const SIDES: &[(&str, &str)] = &[
    ("dfa", "-"),
    ("dfb", "+"),
    ("dfctx", " "),
    ("df", "+-"),
    ("diff", "+- "),
    ("dfpre", "- "),
    ("dfpost", "+ "),
];

const PATH_PIECES: &[&str] = &["fs/", "lark/", "fs/lark", "inode.c", "lark/inode.c", "node.c"];

#[derive(Clone, Debug)]
pub(super) enum Query {
    /// A prefix such as `s:` or none, and a word, a word's start with `*`, or a phrase.
    Words(&'static str, Vec<&'static str>),
    /// `s:(a OR b)`.
    EitherWord(&'static str, &'static str, &'static str),
    Substring((&'static str, &'static str), &'static str),
    Regex(&'static str, bool),
    /// By address if set, else by family name.
    Person(&'static str, Person, bool),
    List(&'static str),
    Path(&'static str),
    Days(&'static str, &'static str, &'static str),
    /// With the operator written out if set.
    And(Vec<Query>, bool),
    Or(Vec<Query>),
    /// With `-` if set.
    Not(Box<Query>, bool),
    Thread(Box<Query>),
    Hunk(Box<Query>),
}

pub(super) fn queries() -> impl Strategy<Value = Query> {
    let scope = || select(&["", "s:", "b:", "nq:", "bs:"][..]);
    let special = select(&["lea*", "lock*", "ring", IDENTIFIER][..]);
    let role = select(&["f", "t", "a", "reviewed-by"][..]);
    let leaf = prop_oneof![
        3 => (scope(), vec(select(WORDS), 1..3)).prop_map(|(scope, words)| Query::Words(scope, words)),
        1 => (scope(), special).prop_map(|(scope, word)| Query::Words(scope, vec![word])),
        1 => (scope(), select(WORDS), select(WORDS)).prop_map(|(scope, a, b)| Query::EitherWord(scope, a, b)),
        4 => of_lines(),
        3 => of_lines().prop_recursive(2, 4, 2, combined).prop_map(|inner| Query::Hunk(inner.into())),
        2 => (role, select(PEOPLE), any::<bool>()).prop_map(|(role, who, exact)| Query::Person(role, who, exact)),
        1 => select(LISTS).prop_map(Query::List),
        1 => select(PATH_PIECES).prop_map(Query::Path),
        1 => (select(&["d", "rt"][..]), select(DAYS), select(DAYS))
            .prop_map(|(clock, a, b)| Query::Days(clock, a.min(b), a.max(b))),
    ];
    leaf.prop_recursive(4, 10, 2, |inner| {
        prop_oneof![9 => combined(inner.clone()), 1 => inner.prop_map(|inner| Query::Thread(inner.into()))]
    })
}

fn of_lines() -> impl Strategy<Value = Query> {
    prop_oneof![
        (select(SIDES), select(SUBSTRINGS)).prop_map(|(side, text)| Query::Substring(side, text)),
        (select(REGEXES), any::<bool>()).prop_map(|(source, folds)| Query::Regex(source, folds)),
    ]
}

fn combined(inner: BoxedStrategy<Query>) -> impl Strategy<Value = Query> {
    prop_oneof![
        (vec(inner.clone(), 2), any::<bool>()).prop_map(|(parts, spelt)| Query::And(parts, spelt)),
        vec(inner.clone(), 2).prop_map(Query::Or),
        (inner, any::<bool>()).prop_map(|(inner, dash)| Query::Not(inner.into(), dash)),
    ]
}

/// With no more parentheses than precedence calls for.
impl fmt::Display for Query {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group_if = |query: &Query, needed: bool| {
            if needed { format!("({query})") } else { query.to_string() }
        };
        match self {
            Self::Words(scope, words) if words.len() == 1 => write!(out, "{scope}{}", words[0]),
            Self::Words(scope, words) => write!(out, "{scope}\"{}\"", words.join(" ")),
            Self::EitherWord(scope, a, b) => write!(out, "{scope}({a} OR {b})"),
            Self::Substring((prefix, _), text) => write!(out, "{prefix}:\"{text}\""),
            Self::Regex(source, folds) => {
                write!(out, "/{source}/{}", if *folds { "i" } else { "" })
            }
            Self::Person(role, who, true) => write!(out, "{role}:{}", address(*who)),
            Self::Person(role, (_, family), false) => write!(out, "{role}:{family}"),
            Self::List(list) => write!(out, "l:{list}"),
            Self::Path(piece) => write!(out, "dfn:{piece}"),
            Self::Days(clock, first, last) => write!(out, "{clock}:{first}..{last}"),
            Self::And(parts, spelt) => {
                let parts = parts.iter().map(|part| group_if(part, matches!(part, Self::Or(_))));
                out.write_str(&parts.collect::<Vec<_>>().join(if *spelt { " AND " } else { " " }))
            }
            Self::Or(parts) => {
                out.write_str(&parts.iter().map(Self::to_string).collect::<Vec<_>>().join(" OR "))
            }
            Self::Not(inner, dash) => {
                let needed = matches!(**inner, Self::And(..) | Self::Or(_) | Self::Not(..));
                write!(out, "{}{}", if *dash { "-" } else { "NOT " }, group_if(inner, needed))
            }
            Self::Thread(inner) => write!(out, "thread:{{{inner}}}"),
            Self::Hunk(inner) => write!(out, "hunk:{{{inner}}}"),
        }
    }
}

impl Query {
    /// The numbers of the messages that match, within the default window if that applies.
    pub(super) fn answer(&self, messages: &[Message]) -> BTreeSet<usize> {
        let mut answer = self.scan(messages);
        answer.retain(|&number| self.has_date() || messages[number].day >= "2020-07-01");
        answer
    }

    fn has_date(&self) -> bool {
        match self {
            Self::And(parts, _) | Self::Or(parts) => parts.iter().any(Self::has_date),
            Self::Not(inner, _) | Self::Thread(inner) => inner.has_date(),
            leaf => matches!(leaf, Self::Days(..)),
        }
    }

    fn scan(&self, messages: &[Message]) -> BTreeSet<usize> {
        let those = |holds: &dyn Fn(&Message) -> bool| -> BTreeSet<usize> {
            (0..messages.len()).filter(|&number| holds(&messages[number])).collect()
        };
        let each =
            |parts: &[Query]| parts.iter().map(|part| part.scan(messages)).collect::<Vec<_>>();
        match self {
            Self::Words(scope, words) => those(&|message| has_words(message, scope, words)),
            Self::EitherWord(scope, a, b) => {
                those(&|message| [a, b].iter().any(|word| has_words(message, scope, &[word])))
            }
            Self::Substring((_, markers), text) => those(&|message| {
                diff_lines(message).any(|line| {
                    markers.contains(&line[..1])
                        && line[1..].to_lowercase().contains(&text.to_lowercase())
                })
            }),
            Self::Regex(source, folds) => {
                let flags = if *folds { "(?i)" } else { "" };
                let regex = Regex::new(&format!("{flags}{source}")).unwrap();
                those(&|message| diff_lines(message).any(|line| regex.is_match(line)))
            }
            Self::Person(role, who, exact) => those(&|message| {
                let to = message.copies.iter().map(|copy| copy.to);
                let named: Vec<Person> = match *role {
                    "f" => vec![message.from],
                    "t" => to.collect(),
                    "a" => to.chain([message.from]).collect(),
                    _ => message.reviewer.into_iter().collect(),
                };
                named.iter().any(|person| if *exact { person == who } else { person.1 == who.1 })
            }),
            Self::List(list) => those(&|message| message.copies.iter().any(|c| c.list == *list)),
            Self::Path(piece) => those(&|message| {
                let piece = format!("/{}/", piece.trim_end_matches('/'));
                message.diff.iter().any(|(path, _)| format!("/{path}/").contains(&piece))
            }),
            Self::Days(_, first, last) => those(&|message| (*first..=*last).contains(&message.day)),
            Self::And(parts, _) => each(parts).into_iter().reduce(|a, b| &a & &b).unwrap(),
            Self::Or(parts) => each(parts).into_iter().flatten().collect(),
            Self::Not(inner, _) => &those(&|_| true) - &inner.scan(messages),
            Self::Thread(inner) => model::threads(messages, inner.scan(messages)),
            Self::Hunk(inner) => those(&|message| !inner.scan(&message.by_hunk()).is_empty()),
        }
    }
}

fn diff_lines(message: &Message) -> impl Iterator<Item = &str> {
    message.diff.iter().flat_map(|(_, hunks)| hunks).flatten().map(String::as_str)
}

fn has_words(message: &Message, scope: &str, wanted: &[&str]) -> bool {
    let is_word = |(word, wanted): (&&str, &&str)| match wanted.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == wanted || word.split('_').any(|part| part == *wanted),
    };
    let is_in =
        |words: &[&str]| words.windows(wanted.len()).any(|run| run.iter().zip(wanted).all(is_word));
    let prose: Vec<_> = message.prose.iter().map(|&(word, _)| word).collect();
    let is_code = scope.is_empty() && wanted == [IDENTIFIER];
    (!matches!(scope, "b:" | "nq:") && is_in(&message.subject))
        || (scope != "s:" && is_in(&prose))
        || (is_code
            && diff_lines(message).any(|line| line[1..].split(' ').any(|w| w == IDENTIFIER)))
}

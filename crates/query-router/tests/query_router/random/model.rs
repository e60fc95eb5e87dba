//! Random mail, kept as the facts that it was written from.

use std::collections::BTreeSet;

use klmcp_testkit::{Draft, mail, time};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

pub(super) const MESSAGES: usize = 72;

pub(super) const LISTS: &[&str] = &["alpha", "beta", "gamma"];

pub(super) const WORDS: &[&str] = &["leak", "leaked", "lock", "locking", "page", "race", "queue"];

/// A word with parts, which diffs have too.
pub(super) const IDENTIFIER: &str = "rx_ring";

pub(super) const PEOPLE: &[Person] =
    &[("Ada", "Voss"), ("Boris", "Voss"), ("Adam", "Okon"), ("Chiara", "Lind")];

pub(super) const PATHS: &[&str] =
    &["fs/lark/inode.c", "fs/lark/dir.h", "fs/larkfs/inode.c", "net/lark/rx.c"];

const CODE: &[&str] =
    &["kfree(buf);", "KFREE", "rx_ring", "rx_rings", "skb->len", "{", "}}", "len = 42;", "é"];

/// Few, so that dates tie; the first two are before the default window.
pub(super) const DAYS: &[&str] =
    &["2018-05-05", "2020-06-30", "2020-07-01", "2023-12-31", "2024-01-01", "2025-06-15"];

pub(super) type Person = (&'static str, &'static str);

pub(super) fn address((first, _): Person) -> String {
    format!("{}@example.org", first.to_lowercase())
}

fn mailbox(person: Person) -> String {
    format!("{} {} <{}>", person.0, person.1, address(person))
}

#[derive(Clone, Debug)]
pub(super) struct Message {
    pub(super) subject: Vec<&'static str>,
    /// Each word with what follows it.
    pub(super) prose: Vec<(&'static str, &'static str)>,
    quote: Vec<&'static str>,
    pub(super) from: Person,
    pub(super) reviewer: Option<Person>,
    pub(super) day: &'static str,
    /// Numbers of other messages, which may be later or absent.
    pub(super) references: Vec<usize>,
    /// A path, and the lines of each hunk.
    pub(super) diff: Option<(&'static str, Vec<Vec<String>>)>,
    pub(super) copies: Vec<Copy>,
}

#[derive(Clone, Debug)]
pub(super) struct Copy {
    pub(super) list: &'static str,
    pub(super) to: Person,
    is_relayed: bool,
}

pub(super) fn messages() -> impl Strategy<Value = Vec<Message>> {
    let word = || prop_oneof![9 => select(WORDS), 1 => Just(IDENTIFIER)];
    let line = (select(&["+", "-", " "][..]), vec(select(CODE), 0..3))
        .prop_map(|(marker, code)| format!("{marker}{}", code.join(" ")));
    let change = select(CODE).prop_map(|code| format!("+{code}"));
    let lines = (vec(line, 0..3), change).prop_map(|(lines, last)| [lines, vec![last]].concat());
    let copies = (subsequence(LISTS, 1..=2), vec((select(PEOPLE), any::<bool>()), 2)).prop_map(
        |(lists, traits)| {
            let copies = lists.into_iter().zip(traits);
            copies.map(|(list, (to, is_relayed))| Copy { list, to, is_relayed }).collect()
        },
    );
    let facts = (
        vec(word(), 1..4),
        vec((word(), select(&[" ", " ", ", ", "\n"][..])), 0..9),
        vec(word(), 0..3),
        select(PEOPLE),
        weighted(0.4, select(PEOPLE)),
        select(DAYS),
        weighted(0.5, vec(0..MESSAGES + 8, 1..3)).prop_map(Option::unwrap_or_default),
        weighted(0.6, (select(PATHS), vec(lines, 1..4))),
        copies,
    );
    let message =
        facts.prop_map(|(subject, prose, quote, from, reviewer, day, references, diff, copies)| {
            Message { subject, prose, quote, from, reviewer, day, references, diff, copies }
        });
    vec(message, MESSAGES)
}

/// The copies of `messages` that are on `list`. Each message is named by its number.
pub(super) fn drafts(messages: &[Message], list: &str) -> Vec<Draft> {
    let on_list = |(number, message): (usize, &Message)| {
        let copy = message.copies.iter().find(|copy| copy.list == list)?;
        let draft = message.draft(number).header("To", &mailbox(copy.to));
        Some(if copy.is_relayed { draft.relayed_by(list) } else { draft })
    };
    messages.iter().enumerate().filter_map(on_list).collect()
}

impl Message {
    /// For each of its hunks, a message that has only that one.
    pub(super) fn by_hunk(&self) -> Vec<Self> {
        let hunks = self
            .diff
            .iter()
            .flat_map(|(path, hunks)| hunks.iter().map(|hunk| (*path, vec![hunk.clone()])));
        hunks.map(|diff| Self { diff: Some(diff), ..self.clone() }).collect()
    }

    fn draft(&self, number: usize) -> Draft {
        let ancestors: Vec<_> = self.references.iter().map(usize::to_string).collect();
        let prose: String = self.prose.iter().flat_map(|&(word, gap)| [word, gap]).collect();
        let trailer = self.reviewer.map(|person| format!("Reviewed-by: {}", mailbox(person)));
        let draft = mail(&number.to_string())
            .at(time(self.day))
            .from(&mailbox(self.from))
            .subject(&self.subject.join(" "))
            .below(&ancestors)
            .text(format!(
                "> {}\n\n{prose}\n\n{}",
                self.quote.join(" "),
                trailer.unwrap_or_default()
            ));
        match &self.diff {
            Some((path, hunks)) => hunks.iter().fold(draft, |draft, lines| draft.diff(path, lines)),
            None => draft,
        }
    }
}

/// `seeds`, and every message that references join to one of them.
pub(super) fn threads(messages: &[Message], seeds: BTreeSet<usize>) -> BTreeSet<usize> {
    let mut reached = seeds;
    loop {
        let before = reached.len();
        for (number, message) in messages.iter().enumerate() {
            let ids = [&[number][..], &message.references].concat();
            if ids.iter().any(|id| reached.contains(id)) {
                reached.extend(ids);
            }
        }
        if reached.len() == before {
            return reached.into_iter().filter(|&number| number < messages.len()).collect();
        }
    }
}

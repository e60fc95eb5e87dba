//! Splits people's replies into comments.

use std::ops::Range;

use klmcp_graph::Intent;
use klmcp_mail::{Mail, Weight};
use klmcp_query_router::{Budget, Message, Result};

use super::place::Places;
use super::{Answer, Later, Place, Since, answer, is_telling};
use crate::person::is_same_person;
use crate::trim::{Passage, own_passages, passages};
use crate::{Member, Posting, Research};

/// "Applied to for-next, thanks" is no comment, but what goes on for longer than this has one.
const MAX_ACCEPTANCE_WORDS: usize = 14;
/// Only the start of a comment is searched for what it refers to. A longer one is a pasted log.
const MAX_READ_BYTES: usize = 64 << 10;

/// One remark in a review.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comment<'a> {
    /// The revision that it is about.
    pub posting: &'a Posting,
    /// The cover or the patch that it is about.
    pub member: &'a Member,
    /// The reply that holds it.
    pub reply: &'a Message,
    /// The reviewer's words.
    pub text: &'a str,
    /// The end of the quote before it, from its last distinctive line; empty if there is none.
    pub quoted: String,
    /// What in the patch it is about.
    pub place: Place<'a>,
    /// What the author said to it.
    pub answer: Option<Answer<'a>>,
    /// Whether that place has changed. It hints that the remark was addressed, but is no proof.
    pub since: Since,
}

impl Comment<'_> {
    /// Whether it has had neither an answer nor a change.
    pub fn is_open(&self) -> bool {
        self.answer.is_none() && !matches!(self.since, Since::ChangedIn(_))
    }
}

impl Research<'_> {
    /// Other people's comments on `member`, held against the revisions of `later` that follow its own,
    /// which is numbered `at`.
    pub fn comments<'s>(
        &self,
        later: &Later<'s>,
        at: usize,
        member: &'s Member,
    ) -> Result<Vec<Comment<'s>>> {
        let posting = later.posting(at);
        let (graph, budget) = (self.graph()?, self.budget);
        let is_author = |reply: &Message| {
            let people = [&member.mail().sender, member.author()];
            people.into_iter().any(|person| is_same_person(person, &reply.mail.sender))
        };
        let mut places = Places::new(member.mail(), budget);
        let mut comments: Vec<Comment<'s>> = Vec::new();
        for reply in &member.replies {
            budget.check_time()?;
            let intent = graph.head(reply.doc)?.intent;
            if intent.is_automated() {
                continue;
            }
            if is_author(reply) {
                answer::assign(reply, &mut comments, budget);
                continue;
            }
            for (passage, span) in budget.each(remarks(&reply.mail, budget)) {
                let text = &reply.mail.text[span];
                let opening = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
                if intent == Intent::Acceptance && is_mere_acceptance(opening) {
                    continue;
                }
                let place = places.of(&passage, opening, &comments);
                let quoted = passage.quoted();
                let start = quoted.iter().rposition(|line| is_telling(line)).unwrap_or(0);
                let quoted = quoted[start..].join("\n");
                self.memory.grow(2 * size_of::<Comment<'_>>() + quoted.len())?;
                let since = later.since(self, at, member, &place, opening)?;
                comments.push(Comment {
                    posting,
                    member,
                    reply,
                    text,
                    quoted,
                    place,
                    answer: None,
                    since,
                });
            }
        }
        budget.check_time().map(|()| comments)
    }
}

fn is_mere_acceptance(text: &str) -> bool {
    const VERBS: [&str; 8] = ["appl", "queu", "merg", "pick", "push", "added", "pull", "commit"];
    let lower = text.to_lowercase();
    lower.split_whitespace().nth(MAX_ACCEPTANCE_WORDS).is_none()
        && VERBS.iter().any(|verb| lower.contains(verb))
}

/// Each passage that says something, with the range of those words. Without a quote between them,
/// as around a suggested diff, two passages are one remark.
fn remarks<'m>(mail: &'m Mail, budget: &Budget) -> Vec<(Passage<'m>, Range<usize>)> {
    fn of<'a>(
        mail: &Mail,
        passages: impl Iterator<Item = Passage<'a>>,
    ) -> Vec<(Passage<'a>, Range<usize>)> {
        let mut remarks: Vec<(Passage<'a>, Range<usize>)> = Vec::new();
        let mut is_joined = false;
        for passage in passages {
            is_joined &= passage.quote().next().is_none();
            let Some(span) = passage.saying(mail, Weight::Substance) else { continue };
            match remarks.last_mut() {
                Some((_, last)) if is_joined => last.end = span.end,
                _ => remarks.push((passage, span)),
            }
            is_joined = true;
        }
        remarks
    }
    let own = of(mail, budget.each_cheap(own_passages(mail)));
    // Some people comment inside a quote that has no marks.
    let is_top_post =
        budget.each_cheap(own_passages(mail)).any(|it| it.saying(mail, Weight::Courtesy).is_some());
    if own.is_empty() && !is_top_post && mail.trailers.is_empty() {
        of(mail, budget.each_cheap(passages(mail)))
    } else {
        own
    }
}

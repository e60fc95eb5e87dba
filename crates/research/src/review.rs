//! What reviewers said about a patch, and whether the lines they quoted changed in
//! the next version.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashSet;
use klmcp_mail::Mail;
use klmcp_query_router::{Budget, Message, Result};

use crate::Member;
use crate::person::is_same_person;
use crate::trim::{Passage, passages};

/// One remark in a review.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comment<'a> {
    /// The reply that holds it.
    pub reply: &'a Message,
    /// The end of the quote before it; empty if there is none.
    pub quoted: String,
    /// The reviewer's words.
    pub text: &'a str,
    /// Whether the patch's sender replied to that mail.
    pub is_answered: bool,
    /// Whether the quoted diff lines changed in the new version; `None` without such lines or a new
    /// version. It hints that the remark was addressed, but is no proof either way.
    pub is_code_changed: Option<bool>,
}

impl Member {
    /// Other people's remarks on this mail, checked against `revised`, its next version if any.
    pub fn comments(&self, revised: Option<&Mail>, budget: &Budget) -> Result<Vec<Comment<'_>>> {
        let (own, others): (Vec<&Arc<Message>>, Vec<&Arc<Message>>) = (budget.each(&self.replies))
            .partition(|reply| is_same_person(&reply.mail.sender, &self.mail().sender));
        let changed = |patch: &Mail| changed_lines(patch, budget);
        let before = LazyCell::new(|| changed(self.mail()));
        let after = LazyCell::new(|| revised.map(changed));
        let memory = budget.reservation();
        let mut comments: Vec<Comment<'_>> = Vec::new();
        for reply in budget.each(others) {
            let is_answered = own
                .iter()
                .any(|answer| answer.mail.parent.as_ref() == Some(&reply.mail.message_id));
            for Passage { quoted, words, .. } in
                budget.each(passages(&reply.mail)).filter(|passage| is_remark(&reply.mail, passage))
            {
                let lines = quoted.iter().map(|line| squeeze(line.trim_start_matches(['>', ' '])));
                let code: Vec<String> = lines.filter(|line| before.contains(line)).collect();
                let is_code_changed: Option<bool> = after
                    .as_ref()
                    .filter(|_| !code.is_empty())
                    .map(|after| code.iter().any(|line| !after.contains(line)));
                memory.grow(2 * size_of::<Comment<'_>>())?;
                comments.push(Comment {
                    reply,
                    quoted: telling_end(&quoted).join("\n"),
                    text: words,
                    is_answered,
                    is_code_changed,
                });
            }
        }
        budget.check_time().map(|()| comments)
    }
}

/// The end of a quote, from its last distinctive line: a `}` or `#endif` alone locates nothing.
fn telling_end<'a, 'b>(quoted: &'b [&'a str]) -> &'b [&'a str] {
    const MIN_LETTERS: usize = 12;
    let is_telling =
        |line: &&str| line.chars().filter(|letter| letter.is_alphanumeric()).count() >= MIN_LETTERS;
    &quoted[quoted.iter().rposition(is_telling).unwrap_or(0)..]
}

/// Whether a passage is more than a greeting, or a trailer with a name under it.
fn is_remark(reply: &Mail, passage: &Passage<'_>) -> bool {
    const FORMALITY_WORDS: usize = 3;
    let trailers =
        reply.trailers.iter().filter(|trailer| passage.span.contains(&trailer.span.start));
    let trailer_words: usize =
        trailers.map(|trailer| reply.text[trailer.span.clone()].split_whitespace().count()).sum();
    // Under a quote, one word can be a remark.
    let allowance: usize =
        if trailer_words > 0 || passage.quoted.is_empty() { FORMALITY_WORDS } else { 0 };
    passage.words.split_whitespace().count() > trailer_words + allowance
}

fn changed_lines(patch: &Mail, budget: &Budget) -> HashSet<String> {
    let changed = budget
        .each_cheap(patch.diff_lines())
        .filter(|(_, line)| !line.starts_with(' ') && line.contains(char::is_alphanumeric));
    changed.map(|(_, line)| squeeze(line)).collect()
}

/// Removes all white space, because quoting turns tabs into spaces.
fn squeeze(line: &str) -> String {
    line.split_whitespace().collect()
}

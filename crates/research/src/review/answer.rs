//! Finds the comments that the author's reply answers.

use klmcp_mail::Weight;
use klmcp_query_router::{Budget, Message};

use super::{Comment, squeeze, unquoted};
use crate::trim::own_passages;

/// With one of these, a short answer is also to the comments that it does not quote.
const WIDE_WORDS: [&str; 8] =
    ["comments", "suggestions", "remarks", "points", "nits", "rest", "everything", "both"];
const MAX_WIDE_BYTES: usize = 240;
/// With one of these, so is an answer that quotes none.
const PROMISES: [&str; 7] = ["will", "ll", "fixed", "done", "agree", "agreed", "addressed"];
/// Words that quote nothing answer a lone comment, unless they are as few as in a note on a resend.
const MIN_WORDS: usize = 5;
/// So many of the last lines of a quote are sought in the comments.
const MAX_QUOTED_LINES: usize = 6;

/// What the author said to a comment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Answer<'a> {
    /// The reply that holds it.
    pub reply: &'a Message,
    /// The author's words.
    pub text: &'a str,
}

/// Gives each passage of `reply` to the comment that it quotes, among those of the mail that it
/// answers. A passage that speaks of them all, or a promise that quotes none, answers the rest.
pub(super) fn assign<'a>(reply: &'a Message, comments: &mut [Comment<'a>], budget: &Budget) {
    let mail = &reply.mail;
    let is_answered =
        |comment: &Comment<'_>| mail.parent.as_ref() == Some(&comment.reply.mail.message_id);
    let Some(start) = comments.iter().position(is_answered) else { return };
    let count = comments[start..].iter().take_while(|comment| is_answered(comment)).count();
    let comments = &mut comments[start..start + count];
    let texts: Vec<String> = comments.iter().map(|comment| squeeze(comment.text)).collect();

    let (mut wide, mut unplaced): (Option<Answer<'a>>, Option<Answer<'a>>) = (None, None);
    let (mut next, mut has_placed): (usize, bool) = (0, false);
    for passage in budget.each(own_passages(mail)) {
        let Some(span) = passage.saying(mail, Weight::Courtesy) else { continue };
        let answer = Answer { reply, text: &mail.text[span] };
        let quoted = passage.quote().take(MAX_QUOTED_LINES).map(unquoted);
        // Comments such as "Ditto" recur, so look on from the last one that was answered.
        let found = quoted.filter(|line| line.contains(char::is_alphanumeric)).find_map(|line| {
            (next..texts.len()).chain(0..next).find(|&at| texts[at].contains(&line))
        });
        if let Some(at) = found {
            comments[at].answer.get_or_insert(answer);
            (next, has_placed) = (at + 1, true);
        }
        if passage.saying(mail, Weight::Substance).is_some() {
            let lower = answer.text.to_lowercase();
            let words = || {
                lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty())
            };
            let says = |known: &[&str]| words().any(|word| known.contains(&word));
            let is_wide =
                lower.len() <= MAX_WIDE_BYTES && (says(&WIDE_WORDS) || lower.contains("to all"));
            let is_general = says(&PROMISES) || (count == 1 && words().count() >= MIN_WORDS);
            wide = wide.or(is_wide.then_some(answer));
            unplaced = unplaced.or(is_general.then_some(answer));
        }
    }
    let general = wide.or(unplaced.filter(|_| !has_placed));
    comments.iter_mut().for_each(|comment| comment.answer = comment.answer.or(general));
}

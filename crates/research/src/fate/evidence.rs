//! A verdict's evidence with its mail, and the words that the tier does not store.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_datadir::DocId;
use klmcp_mail::Trailer;
use klmcp_query_router::{Message, Result};

use crate::person::is_same_person;
use crate::{Research, Sign, gist};

const APPROVALS: [&str; 2] = ["reviewed-by", "acked-by"];

/// One piece of evidence. Its texts are from mail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// Its kind.
    pub sign: Sign,
    /// The mail; `None` for a commit in a git tree.
    pub message: Option<Arc<Message>>,
    /// The commit that it names, in lower case and perhaps abbreviated.
    pub commit: Option<String>,
    /// The tree or branch that it names.
    pub tree: Option<String>,
    /// The words that it rests on.
    pub quote: Option<String>,
}

impl Evidence {
    fn of_review(trailer: &Trailer, message: &Arc<Message>) -> Self {
        let quote = Some(on_one_line(&format!("{}: {}", trailer.name, trailer.value)));
        Self {
            sign: Sign::Review,
            message: Some(Arc::clone(message)),
            commit: None,
            tree: None,
            quote,
        }
    }

    pub(super) fn is_approval(&self) -> bool {
        self.quote.iter().any(|quote| APPROVALS.iter().any(|name| quote.starts_with(name)))
    }
}

fn on_one_line(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Research<'_> {
    pub(super) fn with_quotes(&self, stored: &[klmcp_graph::Evidence]) -> Result<Vec<Evidence>> {
        let with_quote = |stored: &klmcp_graph::Evidence| {
            self.budget.check_time()?;
            let klmcp_graph::Evidence { sign, mail, commit, tree, quote, .. } = stored.clone();
            let message = mail.map(|doc| self.message(doc)).transpose()?;
            let said = message.as_ref().and_then(|message| match sign {
                Sign::Reply => gist(&message.mail).map(on_one_line),
                Sign::Review => {
                    let mut trailers = message.mail.trailers.iter();
                    let first = trailers.find(|one| APPROVALS.contains(&one.name.as_str()))?;
                    Evidence::of_review(first, message).quote
                }
                _ => None,
            });
            Ok(Evidence { sign, message, commit, tree, quote: quote.or(said) })
        };
        stored.iter().map(with_quote).collect()
    }

    /// The reviews, acks and tests that `replies` give a patch, and then those that it carries.
    pub(super) fn reviews(&self, patch: &Arc<Message>, replies: &[DocId]) -> Result<Vec<Evidence>> {
        fn in_mail(message: &Message) -> impl Iterator<Item = &Trailer> {
            let is_review =
                |one: &&Trailer| one.name == "tested-by" || APPROVALS.contains(&&*one.name);
            message.mail.trailers.iter().filter(is_review)
        }
        let replies = replies.iter().map(|&doc| self.message(doc)).collect::<Result<Vec<_>>>()?;
        let mut reviews: Vec<Evidence> = Vec::new();
        let mut seen: HashSet<(&str, &str)> = HashSet::default();
        for reply in &replies {
            let is_senders = |one: &&Trailer| {
                one.person.as_ref().is_some_and(|person| is_same_person(person, &reply.mail.sender))
            };
            for trailer in self.budget.each_cheap(in_mail(reply)).filter(is_senders) {
                if seen.insert((&trailer.name, &reply.mail.sender.address))
                    && !self
                        .budget
                        .each_cheap(in_mail(patch))
                        .filter(|own| own.name == trailer.name)
                        .any(|own| is_senders(&own))
                {
                    reviews.push(Evidence::of_review(trailer, reply));
                }
            }
        }
        for trailer in self.budget.each_cheap(in_mail(patch)) {
            self.memory.grow(size_of::<Evidence>() + 2 * trailer.value.len())?;
            reviews.push(Evidence::of_review(trailer, patch));
        }
        self.budget.check_time().map(|()| reviews)
    }
}

//! Trailers that were given in replies, and the patches that they count for.

use std::sync::Arc;

use klmcp_mail::{Person, Trailer};
use klmcp_query_router::Message;

use crate::{Member, Posting, Series};

/// The trailers without a person that b4 collects.
const LINK_TRAILERS: [&str; 5] = ["link", "buglink", "closes", "fixes", "obsoleted-by"];
/// What a reply can give while it also proposes a patch, whose own trailers are not for ours.
const VERDICTS: [&str; 4] = ["reviewed-by", "acked-by", "tested-by", "nacked-by"];

/// A trailer from a reply.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Credit<'a> {
    /// The trailer.
    pub trailer: &'a Trailer,
    /// The reply that gives it.
    pub reply: &'a Arc<Message>,
    /// How it comes to count for the patch.
    pub route: Route,
}

/// What the reply that gave a trailer answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// The patch itself.
    Patch,
    /// Its cover letter.
    Cover,
    /// The very same diff, by patch-id, in the earlier revision with this version.
    Revision(u32),
}

impl Member {
    /// The trailers in the replies to it. One that names a person counts only from that person.
    fn given(&self, route: Route) -> impl Iterator<Item = Credit<'_>> {
        self.replies.iter().flat_map(move |reply| {
            let counts = |trailer: &&Trailer| {
                let name: &str = &trailer.name;
                let is_own: bool = match &trailer.person {
                    Some(person) => {
                        name != "cc"
                            && person.address.contains('@')
                            && is_same_person(person, &reply.mail.sender)
                    }
                    None => LINK_TRAILERS.contains(&name),
                };
                is_own && (!reply.mail.has_patch() || VERDICTS.contains(&name))
            };
            reply.mail.trailers.iter().filter(counts).map(move |trailer| Credit {
                trailer,
                reply,
                route,
            })
        })
    }
}

impl Posting {
    /// What the replies in this posting give one of its members, and it does not have itself.
    pub fn credits<'a>(&'a self, member: &'a Member) -> Vec<Credit<'a>> {
        news(member, self.given(member))
    }

    fn given<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = Credit<'a>> {
        let cover: Option<&Member> = self.cover.as_ref().filter(|_| member.index > 0);
        member
            .given(if member.index > 0 { Route::Patch } else { Route::Cover })
            .chain(cover.into_iter().flat_map(|cover| cover.given(Route::Cover)))
    }
}

impl Series {
    /// As [`Posting::credits`], with those that the same diff got in earlier revisions.
    pub fn credits<'a>(&'a self, posting: &'a Posting, member: &'a Member) -> Vec<Credit<'a>> {
        let others = self
            .revisions
            .iter()
            .map(|revision| &*revision.posting)
            .take_while(|other| other.lead().doc != posting.lead().doc);
        let carried = others.flat_map(|other| {
            let is_twin = |twin: &&Member| {
                member.index > 0
                    && twin.patch_id().is_some()
                    && twin.patch_id() == member.patch_id()
            };
            let given = other.patches.iter().filter(is_twin).flat_map(|twin| other.given(twin));
            given.map(|credit| Credit { route: Route::Revision(other.version), ..credit })
        });
        // People change employers between revisions, and authors then update the address.
        let is_known = |Credit { trailer, .. }: &Credit<'_>| {
            let alike = member.mail().trailers.iter().filter(|own| own.name == trailer.name);
            let mut people =
                alike.filter_map(|own| own.person.as_ref().zip(trailer.person.as_ref()));
            people.any(|(own, given)| is_same_person(own, given))
        };
        news(member, posting.given(member).chain(carried.filter(|credit| !is_known(credit))))
    }
}

fn news<'a>(member: &'a Member, given: impl Iterator<Item = Credit<'a>>) -> Vec<Credit<'a>> {
    let identity = |trailer: &'a Trailer| -> (&'a str, String) {
        let address: Option<&String> = trailer.person.as_ref().map(|person| &person.address);
        (&trailer.name, address.unwrap_or(&trailer.value).to_lowercase())
    };
    let mut seen: foldhash::HashSet<(&str, String)> =
        member.mail().trailers.iter().map(identity).collect();
    given.filter(|credit| seen.insert(identity(credit.trailer))).collect()
}

/// By name in any order, or by address without its `+tag` and up to a subdomain.
pub(crate) fn is_same_person(one: &Person, other: &Person) -> bool {
    fn mailbox(address: &str) -> Option<(&str, &str)> {
        let (local, host): (&str, &str) = address.rsplit_once('@')?;
        Some((local.split('+').next()?, host))
    }
    let is_below =
        |inner: &str, outer: &str| inner.split_once('.').is_some_and(|(_, rest)| rest == outer);
    let is_same_mailbox: bool = mailbox(&one.address).zip(mailbox(&other.address)).is_some_and(
        |((local, host), (other_local, other_host))| {
            local == other_local
                && (host == other_host || is_below(host, other_host) || is_below(other_host, host))
        },
    );
    is_same_mailbox || (!name_words(one).is_empty() && name_words(one) == name_words(other))
}

/// `Voss, Ada (Lark Labs)` is `Ada Voss`.
fn name_words(person: &Person) -> Vec<String> {
    let name: &str = person.name.split('(').next().unwrap_or_default();
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<String> =
        words.map(|word| word.to_lowercase().chars().map(unaccented).collect()).collect();
    words.sort();
    words
}

/// Many people have accents in their From header, and type their trailers without.
fn unaccented(letter: char) -> char {
    const LETTERS: [&str; 15] = [
        "aàáâãäåāăą",
        "cçćč",
        "dďđ",
        "eèéêëēėęě",
        "gğ",
        "iìíîïīı",
        "lľł",
        "nñńň",
        "oòóôõöøōő",
        "rř",
        "sśşšș",
        "tţťț",
        "uùúûüūůű",
        "yýÿ",
        "zźżž",
    ];
    let family = || LETTERS.iter().find(|family| family.contains(letter))?.chars().next();
    if letter.is_ascii() { letter } else { family().unwrap_or(letter) }
}

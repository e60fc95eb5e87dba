//! Trailers that were given in replies, and the patches that they count for.

use std::sync::Arc;

use klmcp_mail::Trailer;
use klmcp_query_router::{Budget, Message, Result};

use crate::person::is_same_person;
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
    fn given<'a>(&'a self, route: Route, budget: &Budget) -> impl Iterator<Item = Credit<'a>> {
        budget.each_cheap(&self.replies).flat_map(move |reply| {
            let counts = |trailer: &&Trailer| {
                let name: &str = &trailer.name;
                let is_own = match &trailer.person {
                    Some(person) => {
                        name != "cc"
                            && person.address.contains('@')
                            && is_same_person(person, &reply.mail.sender)
                    }
                    None => LINK_TRAILERS.contains(&name),
                };
                is_own && (!reply.mail.has_patch() || VERDICTS.contains(&name))
            };
            budget.each(&reply.mail.trailers).filter(counts).map(move |trailer| Credit {
                trailer,
                reply,
                route,
            })
        })
    }
}

impl Posting {
    /// What the replies in this posting give one of its members, and it does not have itself.
    pub fn credits<'a>(&'a self, member: &'a Member, budget: &Budget) -> Result<Vec<Credit<'a>>> {
        news(member, self.given(member, budget), budget)
    }

    fn given<'a>(
        &'a self,
        member: &'a Member,
        budget: &Budget,
    ) -> impl Iterator<Item = Credit<'a>> {
        let cover: Option<&Member> = self.cover.as_ref().filter(|_| member.index > 0);
        member
            .given(if member.index > 0 { Route::Patch } else { Route::Cover }, budget)
            .chain(cover.into_iter().flat_map(|cover| cover.given(Route::Cover, budget)))
    }
}

impl Series {
    /// As [`Posting::credits`], with those that the same diff got in earlier revisions.
    pub fn credits<'a>(
        &'a self,
        posting: &'a Posting,
        member: &'a Member,
        budget: &Budget,
    ) -> Result<Vec<Credit<'a>>> {
        let others = self
            .revisions
            .iter()
            .map(|revision| &*revision.posting)
            .take_while(|other| other.lead().doc != posting.lead().doc);
        let carried = budget.each(others).flat_map(|other| {
            let is_twin = |twin: &&Member| {
                member.index > 0
                    && twin.patch_id().is_some()
                    && twin.patch_id() == member.patch_id()
            };
            let given = budget
                .each(&other.patches)
                .filter(is_twin)
                .flat_map(|twin| other.given(twin, budget));
            given.map(|credit| Credit { route: Route::Revision(other.version), ..credit })
        });
        // People change employers between revisions, and authors then update the address.
        let is_known = |Credit { trailer, .. }: &Credit<'_>| {
            let alike =
                budget.each_cheap(&member.mail().trailers).filter(|own| own.name == trailer.name);
            let mut people =
                alike.filter_map(|own| own.person.as_ref().zip(trailer.person.as_ref()));
            people.any(|(own, given)| is_same_person(own, given))
        };
        news(
            member,
            posting.given(member, budget).chain(carried.filter(|credit| !is_known(credit))),
            budget,
        )
    }
}

fn news<'a>(
    member: &'a Member,
    given: impl Iterator<Item = Credit<'a>>,
    budget: &Budget,
) -> Result<Vec<Credit<'a>>> {
    let identity = |trailer: &'a Trailer| -> (&'a str, String) {
        let address: Option<&String> = trailer.person.as_ref().map(|person| &person.address);
        (&trailer.name, address.unwrap_or(&trailer.value).to_lowercase())
    };
    let mut seen: foldhash::HashSet<(&str, String)> =
        budget.each_cheap(&member.mail().trailers).map(identity).collect();
    let news = given.filter(|credit| seen.insert(identity(credit.trailer))).collect();
    budget.check_time().map(|()| news)
}

//! Trailers that were given in replies, and the patches that they count for.

use std::sync::Arc;

use klmcp_mail::Trailer;
use klmcp_query_router::{Budget, Message, Result};

use crate::person::is_same_person;
use crate::{Member, Posting, Series};

/// The trailers without a person that b4 collects.
const LINK_TRAILERS: [&str; 5] = ["link", "buglink", "closes", "fixes", "obsoleted-by"];
/// The only trailers taken from a reply that has its own patch. Others belong to that patch.
const VERDICTS: [&str; 4] = ["reviewed-by", "acked-by", "tested-by", "nacked-by"];

const MIN_ID_DIGITS: usize = 7;

/// A trailer from a reply.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Credit<'a> {
    /// The trailer.
    pub trailer: &'a Trailer,
    /// The reply that gives it.
    pub reply: &'a Arc<Message>,
    /// How it reaches the patch.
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
    /// The same diff, by patch-id, in the earlier revision with this version.
    Revision(u32),
}

impl Member {
    /// The trailers in the replies to this mail. One that names a person must be sent
    /// by that person.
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
    /// The trailers that replies in this posting give `member`, and that it does not already have.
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
    /// Like [`Posting::credits`], plus those that the same diff got in earlier revisions.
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
        // Match by person, not by address: authors update a trailer when its giver
        // changes employer.
        let is_known = |Credit { trailer, .. }: &Credit<'_>| {
            let mut alike =
                budget.each_cheap(&member.mail().trailers).filter(|own| own.name == trailer.name);
            // The author has since chosen which commit the patch fixes.
            if trailer.name == "fixes" {
                return alike.next().is_some();
            }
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
        // People abbreviate a commit's id to different lengths.
        let commit = trailer.commits.first().and_then(|id| id.get(..MIN_ID_DIGITS));
        (&trailer.name, commit.unwrap_or(address.unwrap_or(&trailer.value)).to_lowercase())
    };
    let mut seen: foldhash::HashSet<(&str, String)> =
        budget.each_cheap(&member.mail().trailers).map(identity).collect();
    let news = given.filter(|credit| seen.insert(identity(credit.trailer))).collect();
    budget.check_time().map(|()| news)
}

//! From the evidence to a state.

use std::sync::Arc;

use klmcp_mail::{Mail, Trailer};
use klmcp_query_router::{Message, Result, State};

use super::claims::Claim;
use super::lineage::{Lineage, Sending};
use super::spoken::Verb;
use super::{Evidence, Fate, Says, Sign};
use crate::person::is_same_person;
use crate::{DAY, Research, gist};

/// Who sends a patch again this long after it was taken knows that it did not stay.
const MONTH: u32 = 30 * DAY;
const APPROVALS: [&str; 2] = ["reviewed-by", "acked-by"];
const NAKS: [&str; 4] = ["nacked-by", "naked-by", "nack-by", "nak-by"];

/// Which posting was applied, and what shows it.
pub(super) struct Outcome {
    pub(super) place: Option<usize>,
    /// For that posting, the surest first.
    pub(super) proof: Vec<Evidence>,
    /// What was said of the one asked about, and no longer holds.
    pub(super) undone: Vec<Evidence>,
}

impl Outcome {
    /// A patch becomes one commit, so one posting at most is applied: the last that was taken.
    pub(super) fn of(lineage: &Lineage<'_>, claims: Vec<Claim>) -> Result<Self> {
        let (drops, mut claims): (Vec<Claim>, Vec<Claim>) =
            claims.into_iter().partition(|claim| claim.evidence.sign == Sign::Dropped);
        let mut undone: Vec<Claim> = Vec::new();
        for drop in drops {
            let count: usize = undone.len();
            let is_undone =
                |claim: &mut Claim| !lineage.budget.is_out_of_time() && undoes(&drop, claim);
            undone.extend(claims.extract_if(.., is_undone));
            lineage.budget.check_time()?;
            undone.extend((undone.len() > count).then_some(drop));
        }
        let last_sent: u32 = lineage.sendings.last().map_or(0, |last| last.message().row.date);
        let has_lasted = |claim: &Claim| {
            !is_answer(claim) || claim.evidence.date().saturating_add(MONTH) > last_sent
        };
        let place: Option<usize> =
            choose(lineage, &claims).filter(|_| claims.iter().any(has_lasted));
        // What goes by a title is about the commit, whichever posting that came from.
        let is_proof = |claim: &mut Claim| {
            let is_of_commit: bool = !is_answer(claim) && claim.evidence.sign != Sign::PullRequest;
            place.is_some_and(|place| {
                claim.about.contains(&place)
                    || is_of_commit
                    || (!is_answer(claim) && claim.about[0] > place)
            })
        };
        let mut proof: Vec<Evidence> =
            claims.extract_if(.., is_proof).map(|claim| claim.evidence).collect();
        // A maintainer who thanks twice has applied it anew.
        let age = |one: &Evidence| if one.sign <= Sign::Thanks { !one.date() } else { one.date() };
        proof.sort_by_key(|one| (one.sign, age(one)));
        undone.extend(claims);
        undone.retain(|claim| claim.about == [lineage.asked]);
        undone.sort_by_key(|claim| claim.evidence.date());
        Ok(Self { place, proof, undone: undone.into_iter().map(|claim| claim.evidence).collect() })
    }
}

/// Whether it is about a posting, and not about a commit that has its title.
fn is_answer(claim: &Claim) -> bool {
    !matches!(
        claim.evidence.sign,
        Sign::TreeTitle | Sign::Backport | Sign::PullRequest | Sign::Citation
    )
}

/// Only who applied a patch can drop it. patchwork-bot speaks for them, and names them.
fn undoes(drop: &Claim, claim: &Claim) -> bool {
    let Some((dropped, taken)) =
        drop.evidence.message.as_ref().zip(claim.evidence.message.as_ref())
    else {
        return false;
    };
    let is_theirs: bool = is_same_person(&dropped.mail.sender, &taken.mail.sender)
        || (taken.mail.is_bot()
            && taken.mail.text.contains(&format!("<{}>", dropped.mail.sender.address)));
    is_answer(claim)
        && is_theirs
        && taken.row.date < dropped.row.date
        && claim.about.iter().any(|place| drop.about.binary_search(place).is_ok())
}

fn choose(lineage: &Lineage<'_>, claims: &[Claim]) -> Option<usize> {
    let of =
        |wanted: fn(Sign) -> bool| claims.iter().filter(move |claim| wanted(claim.evidence.sign));
    let is_notice = |sign: Sign| {
        sign > Sign::Tree && sign <= Sign::Mm && sign != Sign::TreeTitle && sign != Sign::Backport
    };
    let last = |claim: &Claim| claim.about.last().copied();
    let answered = |wanted: fn(Sign) -> bool| {
        of(wanted).filter(|claim| claim.about.len() == 1).filter_map(last).max()
    };
    let (noticed, said): (Option<usize>, Option<usize>) =
        (answered(is_notice), answered(|sign| sign == Sign::Words));
    // Of the postings that a claim cannot tell apart: the one that was answered, else the latest.
    let narrowed = |claim: &Claim| {
        [noticed, said]
            .into_iter()
            .flatten()
            .find(|place| claim.about.contains(place))
            .or(last(claim))
    };
    let likeliest = |wanted: fn(Sign) -> bool| of(wanted).filter_map(narrowed).max();
    // Words are often tentative, so a revision that came after them may have taken its place.
    let by_title = || {
        let date = |claim: &&Claim| claim.evidence.date();
        // A title is in a second pull request only if the first was not merged.
        let pull: Option<&Claim> = of(|sign| sign == Sign::PullRequest).max_by_key(date);
        let first: &Claim =
            pull.or(claims.iter().filter(|claim| !is_answer(claim)).min_by_key(date))?;
        let is_same = |place: &usize| {
            let id = |place: usize| lineage.sendings[place].patch().patch_id();
            last(first).is_some_and(|last| id(last) == id(*place))
        };
        said.filter(is_same).or(last(first))
    };
    likeliest(|sign| sign == Sign::Tree)
        .or_else(|| likeliest(is_notice).map(|place| place.max(said.unwrap_or(0))))
        .or_else(|| {
            likeliest(|sign| sign == Sign::Backport).map(|place| place.max(said.unwrap_or(0)))
        })
        .or_else(|| by_title().max(likeliest(|sign| sign == Sign::Words)))
        .or_else(|| {
            likeliest(|sign| sign == Sign::Unmatched)
                .filter(|place| place + 1 == lineage.sendings.len())
        })
}

/// The state of a posting that was not applied, and what shows it.
pub(super) fn short_of_applied(
    research: &Research<'_>,
    lineage: &Lineage<'_>,
    fate: &Fate,
) -> Result<(State, Vec<Evidence>)> {
    let sending: &Sending = &lineage.sendings[lineage.asked];
    let is_remark = |reply: &&Arc<Message>| {
        !reply.mail.is_bot() && !is_same_person(&reply.mail.sender, &sending.patch().mail().sender)
    };
    let successors = lineage.sendings[lineage.asked + 1..]
        .iter()
        .map(|next| Evidence::new(Sign::Revision, next.message()));
    let mut successors: Vec<Evidence> = successors.collect();
    if successors.is_empty() {
        successors.extend(lineage.left_out_of()?.map(|lead| Evidence::new(Sign::LeftOut, lead)));
    }
    if !successors.is_empty() {
        return Ok((State::Superseded, successors));
    }
    let is_approval = |review: &&Evidence| {
        let quote: String = review.quote.as_deref().unwrap_or_default().to_lowercase();
        APPROVALS.iter().any(|name| quote.starts_with(name))
    };
    let replies =
        || research.budget.each(sending.replies()).map(|(_, reply)| reply).filter(is_remark);
    let is_in = |known: &[Evidence], reply: &Message| {
        known.iter().flat_map(|one| &one.message).any(|one| one.doc == reply.doc)
    };
    let remark = |reply: &Arc<Message>| -> Result<Evidence> {
        Ok(match research.says(reply)?.notice {
            Some(_) if is_in(&fate.history, reply) => Evidence::new(Sign::Reply, reply),
            Some(_) => Evidence::new(Sign::Unlisted, reply),
            None => Evidence::new(Sign::Reply, reply).quoting(gist(&reply.mail)),
        })
    };
    let naks: Vec<Evidence> = naks(research, sending)?;
    if !naks.is_empty() {
        return Ok((State::Rejected, naks));
    }
    let mut evidence: Vec<Evidence> = fate.reviews.iter().filter(is_approval).cloned().collect();
    let is_reviewed: bool = !evidence.is_empty();
    // One review does not answer another person's objection.
    for reply in replies().filter(|reply| !is_reviewed || !is_in(&fate.reviews, reply)) {
        evidence.push(remark(reply)?);
    }
    research.budget.check_time()?;
    let short_of_reviewed = if evidence.is_empty() { State::Unanswered } else { State::Discussed };
    Ok((if is_reviewed { State::Reviewed } else { short_of_reviewed }, evidence))
}

/// The NAKs whose senders have not approved since.
pub(super) fn naks(research: &Research<'_>, sending: &Sending) -> Result<Vec<Evidence>> {
    fn own<'a>(mail: &'a Mail, names: &[&str]) -> Option<&'a Trailer> {
        mail.trailers.iter().find(|Trailer { name, person, .. }| {
            names.contains(&name.as_str())
                && person.as_ref().is_some_and(|one| is_same_person(one, &mail.sender))
        })
    }
    let nak = |answered: u32, reply: &Arc<Message>, says: &Says| {
        let mail: &Mail = &reply.mail;
        let mut said = says.statements.iter().filter(|one| one.verb == Verb::Nak);
        let sentence = said
            .find(|one| one.scope.covers(sending.patch().index, answered))
            .map(|one| one.sentence.as_str());
        let words: &str =
            own(mail, &NAKS).map(|trailer| &mail.text[trailer.span.clone()]).or(sentence)?;
        let is_withdrawn: bool = research.budget.each(sending.replies()).any(|(_, later)| {
            later.row.date >= reply.row.date
                && is_same_person(&later.mail.sender, &mail.sender)
                && own(&later.mail, &APPROVALS).is_some()
        });
        let is_own: bool = is_same_person(&mail.sender, &sending.patch().mail().sender);
        (!is_withdrawn && !is_own && !mail.is_bot())
            .then(|| Evidence::new(Sign::Nak, reply).quoting(Some(words)))
    };
    let mut naks: Vec<Evidence> = Vec::new();
    for (answered, reply) in sending.replies() {
        naks.extend(nak(answered, reply, &*research.says(reply)?));
    }
    research.budget.check_time().map(|()| naks)
}

/// The reviews, acks and tests that a posting has, from replies or in its own text.
pub(super) fn reviews(lineage: &Lineage<'_>) -> Result<Vec<Evidence>> {
    let sending: &Sending = &lineage.sendings[lineage.asked];
    let given = lineage.series.credits(&sending.posting, sending.patch(), lineage.budget)?;
    let given = given.into_iter().map(|credit| (credit.trailer, credit.reply));
    let carried =
        sending.patch().mail().trailers.iter().map(|trailer| (trailer, sending.message()));
    let is_review = |(trailer, _): &(&Trailer, &Arc<Message>)| {
        trailer.name == "tested-by" || APPROVALS.contains(&trailer.name.as_str())
    };
    let review = |(trailer, message): (&Trailer, &Arc<Message>)| {
        Evidence::new(Sign::Review, message)
            .quoting(Some(&format!("{}: {}", trailer.name, trailer.value)))
    };
    let reviews =
        lineage.budget.each_cheap(given.chain(carried)).filter(is_review).map(review).collect();
    lineage.budget.check_time().map(|()| reviews)
}

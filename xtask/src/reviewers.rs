//! Measures how often the people that `lore_activity` suggests for a patch really replied to it.

use std::path::PathBuf;

use anyhow::ensure;
use jiff::Timestamp;
use klmcp_mail::{FileDiff, Person};
use klmcp_query_router::{Archive, Budget};
use klmcp_research::{Maintainers, Research, is_same_person};
use klmcp_tools::{Service, activity};

use crate::lot::shuffled;

/// So many people of each ranking count.
const TOP: usize = 3;
const DAY: i64 = 86_400;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A data directory
    dir: PathBuf,
    /// A MAINTAINERS file from about the time of the patches
    maintainers: PathBuf,
    /// Which patches to draw from
    #[arg(long, default_value = "rt:all")]
    query: String,
    /// How many patches, each from another series
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: usize,
    /// Another seed draws other patches
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Only first revisions are drawn, since who replied to the last revision is no guess. A patch counts
/// if a person replied to it or to its cover, and if MAINTAINERS names anybody else for its files.
pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let maintainers = Maintainers::parse(&std::fs::read_to_string(&options.maintainers)?)?;
    let service = Service::new(Archive::new(&options.dir))?.unbounded();
    let (snapshot, budget) = (service.snapshot()?, Budget::unlimited());
    let (mut series, mut ours, mut theirs) = (Vec::new(), 0, 0);
    let query = format!("is:patch -is:backport -is:bot ({})", options.query);
    for doc in shuffled(&snapshot, &query, options.seed)? {
        let research = Research::new(&snapshot, &budget);
        let Some(first) = research.revisions(doc)?.first().map(|revision| revision.lead) else {
            continue;
        };
        let Some(posting) =
            research.posting(doc)?.filter(|it| it.lead().doc == first && it.version == 1)
        else {
            continue;
        };
        let Some(patch) = posting.member_for(doc).filter(|_| !series.contains(&first)) else {
            continue;
        };
        let is_other = |person: &Person| {
            !is_same_person(person, &patch.mail().sender) && !is_same_person(person, patch.author())
        };
        let replies = posting.cover.iter().chain([patch]).flat_map(|member| &member.replies);
        let repliers = replies.filter(|reply| !reply.mail.is_bot()).map(|reply| &reply.mail.sender);
        let repliers: Vec<&Person> = repliers.filter(|person| is_other(person)).collect();

        // As get_maintainer.pl lists them: the most specific section first, and its maintainers first.
        let paths: Vec<String> =
            patch.mail().files().flat_map(FileDiff::paths).map(str::to_owned).collect();
        let mut listed: Vec<Person> = Vec::new();
        for section in maintainers.covering_any(&paths) {
            for person in
                section.maintainers.iter().chain(&section.reviewers).filter(|it| is_other(it))
            {
                listed.extend(
                    listed
                        .iter()
                        .all(|known| !is_same_person(known, person))
                        .then(|| person.clone()),
                );
            }
        }
        if repliers.is_empty() || listed.is_empty() {
            continue;
        }
        let day = |days_before: i64| {
            Timestamp::from_second(i64::from(posting.lead().row.date) - days_before * DAY)
        };
        let mut request = activity::Request::default();
        request.since = Some(format!("{}..{}", day(730)?.strftime("%F"), day(1)?.strftime("%F")));
        request.diff =
            Some(patch.mail().files().map(|file| &patch.mail().text[file.span.clone()]).collect());
        request.limit = 1;
        // A diff that is too large for the tool is a miss.
        let people = service.run(&request).ok().and_then(|reply| reply.output.people);
        let suggested = people.into_iter().flatten().map(|one| Person {
            name: one.name.as_str().to_owned(),
            address: one.address.as_str().to_owned(),
        });
        let suggested: Vec<Person> = suggested.filter(is_other).collect();

        let has_hit = |people: &[Person]| {
            people.iter().take(TOP).any(|one| repliers.iter().any(|it| is_same_person(one, it)))
        };
        ours += usize::from(has_hit(&suggested));
        theirs += usize::from(has_hit(&listed));
        series.push(first);
        if series.len() == options.count {
            break;
        }
    }
    ensure!(!series.is_empty(), "no such patch has both a reply and a section in MAINTAINERS");
    println!("of {} patches, one of the first {TOP} people replied to", series.len());
    println!("{ours:>5} by lore_activity, from earlier mail alone\n{theirs:>5} by MAINTAINERS");
    Ok(())
}

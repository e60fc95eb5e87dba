//! Prints the tables of `crates/research/src/seen/prose/weights.rs`.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Snapshot};
use klmcp_research::{Description, Feature, Features, Method, Research};

use super::cases::{Case, Task};
use super::fit::{Candidates, Null, fit};
use super::question::{Form, Questions};

const FORMS: [Form; 5] = [Form::Paragraph, Form::Title, Form::Paragraph, Form::Page, Form::Title];
/// So many of the best hits for a novel report teach what is not close.
const FALSE_HITS: usize = 5;
/// Users mostly seek reports and fixes, so only one in so many searches for a culprit counts.
const CULPRIT_SHARE: usize = 3;

pub(super) fn print(archives: &[(Arc<Snapshot>, Vec<Case>)]) -> anyhow::Result<()> {
    let (questions, budget) = (Questions::new()?, Budget::unlimited());
    let (mut unread, mut read, mut novel): (Vec<Candidates>, Vec<Candidates>, Vec<Candidates>) =
        Default::default();
    let cases =
        archives.iter().flat_map(|(snapshot, own)| own.iter().map(move |it| (snapshot, it)));
    for (number, (snapshot, case)) in cases.enumerate() {
        if case.task == Task::FixToCulprit && number % CULPRIT_SHARE > 0 {
            continue;
        }
        let description =
            Description::new(&questions.text(snapshot, case, FORMS[number % FORMS.len()])?);
        // Users often give no filter, and may then want a patch as well as a report.
        let within = case.within(snapshot, number % 2 == 0)? - case.revisions(snapshot)?;
        let research = Research::new(snapshot, &budget).within(within);
        let labelled = |all: Vec<(DocId, Features)>| -> anyhow::Result<Candidates> {
            let label = |(doc, features)| {
                Ok((features, case.answers.contains(&snapshot.metadata().row(doc)?.thread)))
            };
            all.into_iter().map(label).collect()
        };
        if case.task == Task::Novel {
            novel.push(labelled(research.read_for(&description)?)?);
        } else {
            unread.push(labelled(research.proposed_for(&description, Method::Whole)?)?);
            read.push(labelled(research.read_for(&description)?)?);
        }
    }
    [&mut unread, &mut read]
        .into_iter()
        .for_each(|all| all.retain(|case| case.iter().any(|it| it.1)));
    let table =
        |name: &str, cases: &[Candidates], null: Null, is_used: &dyn Fn(Feature) -> bool| {
            let weights = fit(
                cases,
                &Feature::ALL.into_iter().filter(|&it| is_used(it)).collect::<Vec<_>>(),
                null,
            );
            let rows = weights.iter().filter(|(_, weight)| weight.abs() >= 0.05);
            let rows: Vec<String> =
                rows.map(|(feature, weight)| format!("({feature:?}, {weight:.2})")).collect();
            println!("{name}, from {} cases: &[{}]", cases.len(), rows.join(", "));
            weights
        };
    table("SHORTLIST", &unread, Null::Impossible, &|it| it != Feature::Bias && !it.needs_mail());
    let ranking = table("RANKING", &read, Null::Impossible, &|it| it != Feature::Bias);

    let best_first = |mut case: Candidates| {
        case.sort_by(|one, other| other.0.weighed(&ranking).total_cmp(&one.0.weighed(&ranking)));
        case.into_iter()
    };
    let found = read.into_iter().filter_map(|case| best_first(case).find(|it| it.1));
    let hits = found.chain(novel.into_iter().flat_map(|case| best_first(case).take(FALSE_HITS)));
    let hits: Vec<Candidates> = hits.map(|hit| vec![hit]).collect();
    // Some mail is always the best, and long threads are no closer.
    let is_relative = |it: Feature| matches!(it, Feature::Bm25OfBest | Feature::ProposedOfThread);
    let counts = |it: Feature| it == Feature::Bias || (it.is_likeness() && !is_relative(it));
    table("CLOSE", &hits, Null::Possible, &counts);
    table("CLOSE_BY_WORDS", &hits, Null::Possible, &|it| counts(it) && !it.needs_vectors());
    Ok(())
}

//! A condition on a chunk's trigrams, which every chunk with a match satisfies.

use std::collections::BTreeSet;

use crate::trigram::Trigram;

/// A boolean query over trigrams. Terms are kept in sets, so that a repeated one is read only once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Plan {
    Has(Trigram),
    And(BTreeSet<Plan>),
    Or(BTreeSet<Plan>),
}

impl Plan {
    /// The plan that every chunk satisfies.
    pub(crate) const ANY: Self = Self::And(BTreeSet::new());

    pub(crate) fn and(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: BTreeSet<Self> = BTreeSet::new();
        for plan in plans {
            match plan {
                // A long concatenation grows its plan step by step: do not rebuild it each time.
                Self::And(inner) if terms.is_empty() => terms = inner,
                Self::And(inner) => terms.extend(inner),
                term => drop(terms.insert(term)),
            }
        }
        Self::join(terms, Self::And)
    }

    pub(crate) fn or(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: BTreeSet<Self> = BTreeSet::new();
        for plan in plans {
            match plan {
                Self::And(inner) if inner.is_empty() => return Self::ANY,
                Self::Or(inner) => terms.extend(inner),
                term => drop(terms.insert(term)),
            }
        }
        Self::join(terms, Self::Or)
    }

    fn join(mut terms: BTreeSet<Self>, operator: fn(BTreeSet<Self>) -> Self) -> Self {
        if terms.len() == 1
            && let Some(only) = terms.pop_first()
        {
            return only;
        }
        operator(terms)
    }

    /// The plan for chunks that contain at least one of `strings`.
    pub(crate) fn one_of(strings: &BTreeSet<Vec<u8>>) -> Self {
        let each: Vec<BTreeSet<Trigram>> = strings
            .iter()
            .map(|string| string.array_windows().copied().map(Trigram::new).collect())
            .collect();
        // The strings mostly differ in a byte or two, so factor out the trigrams that they share.
        let mut shared: BTreeSet<Trigram> = each.first().cloned().unwrap_or_default();
        shared.retain(|trigram| each.iter().all(|own| own.contains(trigram)));
        let rest = Self::or(
            each.iter().map(|own| Self::and(own.difference(&shared).copied().map(Self::Has))),
        );
        Self::and(shared.into_iter().map(Self::Has).chain([rest]))
    }
}

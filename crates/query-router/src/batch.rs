//! Processes a batch in parallel. If the budget runs out, the results for a prefix are kept.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::{Error, Result};

/// The results for the first items of a batch.
pub(crate) struct Partial<T> {
    pub(crate) done: Vec<T>,
    /// The error that stopped the next item; `None` if all are done.
    pub(crate) stopped_by: Option<Error>,
}

/// Runs `work` on the longest prefix of `items` that time and memory allow.
pub(crate) fn prefix<I: Send, T: Send>(
    items: &mut [I],
    work: impl Fn(&mut I) -> Result<T> + Sync,
) -> Result<Partial<T>> {
    let is_full = AtomicBool::new(false);
    let attempt = |item: &mut I| {
        let outcome: Option<Result<T>> = (!is_full.load(Ordering::Relaxed)).then(|| work(item));
        if matches!(outcome, Some(Err(Error::OutOfMemory { .. }))) {
            is_full.store(true, Ordering::Relaxed);
            return None;
        }
        outcome
    };
    let outcomes: Vec<Option<Result<T>>> = items.par_iter_mut().map(attempt).collect();
    // An item that ran out of memory in parallel may fit alone, so do the rest serially.
    let outcomes: Vec<Result<T>> = outcomes.into_iter().map_while(|outcome| outcome).collect();
    let alone = items[outcomes.len()..].iter_mut().map(&work);
    gather(outcomes.into_iter().chain(alone))
}

/// Collects results up to the first that ran over budget. Any other error fails the batch.
pub(crate) fn gather<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Partial<T>> {
    let mut done: Vec<T> = Vec::with_capacity(outcomes.size_hint().0);
    for outcome in outcomes {
        match outcome {
            Ok(result) => done.push(result),
            Err(error) if error.is_over_budget() => {
                return Ok(Partial { done, stopped_by: Some(error) });
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Partial { done, stopped_by: None })
}

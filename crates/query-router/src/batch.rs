//! Work on a batch of items on every core, of which a start is of use if the budget ends.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::{Error, Result};

/// The results for the first items of a batch.
pub(crate) struct Prefix<T> {
    pub(crate) done: Vec<T>,
    /// Why the next item has none, unless all have.
    pub(crate) stopped_by: Option<Error>,
}

/// Does `work` on as many of `items`, from the first on, as time and memory allow.
pub(crate) fn prefix<I: Send, T: Send>(
    items: &mut [I],
    work: impl Fn(&mut I) -> Result<T> + Sync,
) -> Result<Prefix<T>> {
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
    // What did not fit beside the work of other threads may fit alone.
    let outcomes: Vec<Result<T>> = outcomes.into_iter().map_while(|outcome| outcome).collect();
    let alone = items[outcomes.len()..].iter_mut().map(&work);
    gather(outcomes.into_iter().chain(alone))
}

/// The results before the first that the budget stopped.
pub(crate) fn gather<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Prefix<T>> {
    let mut done: Vec<T> = Vec::with_capacity(outcomes.size_hint().0);
    for outcome in outcomes {
        match outcome {
            Ok(result) => done.push(result),
            Err(error) if error.is_over_budget() => {
                return Ok(Prefix { done, stopped_by: Some(error) });
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Prefix { done, stopped_by: None })
}

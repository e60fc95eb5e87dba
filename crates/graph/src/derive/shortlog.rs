//! Finds a patch in a shortlog, after whoever applied it has edited its title.
//!
//! Authors send the same change for one driver after another, so a title with other words in place of
//! its own must still name its driver. This is only asked of a patch that no other evidence shows
//! to be applied or sent again.

use std::ops::RangeInclusive;
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_mail::Sketch;

use super::context::{Context, Node};
use super::memo::Memo;
use crate::Result;
use crate::facts::{Key, SENT_PERIOD, Title, hash_word};

/// A patch is pulled within two release cycles.
const MAX_WAIT: u32 = 2 * SENT_PERIOD;
/// The titles of an author who has more patches or entries than this in one period are not compared.
const MAX_TITLES: usize = 1000;
/// Like titles have this many words in common, and this share of them.
const MIN_SHARED_WORDS: usize = 4;
const MIN_LIKENESS: f32 = 0.75;
/// The same, for a title that has other words in place of some.
const MIN_LIKENESS_IF_REWORDED: f32 = 0.7;

/// A title in a shortlog.
pub(super) struct Entry {
    title: Title,
    words: Sketch,
    mail: Arc<Node>,
}

/// The entries for each [`Key::Lists`].
pub(super) type EntryCache = Memo<Key, Arc<[Entry]>>;

/// The periods of the patches that mail of `period` can matter to, as a shortlog or as a rival.
pub(super) fn periods_around(period: u32) -> RangeInclusive<u32> {
    let reach: u32 = MAX_WAIT / SENT_PERIOD;
    period.saturating_sub(reach)..=period + reach
}

/// The mail whose shortlog has `patch` under a like title.
pub(super) fn find(context: &Context<'_>, patch: &Node) -> Result<Option<DocId>> {
    if !patch.author_keys().any(|key| matches!(key, Key::Authored(..))) {
        return Ok(None);
    }
    let dates = patch.stated_date..=patch.stated_date.saturating_add(MAX_WAIT);
    let lists = Key::periods(&dates).map(|period| entries(context, patch.author.name, period));
    let lists: Vec<Arc<[Entry]>> = lists.collect::<Result<_>>()?;
    let in_time = lists.iter().flat_map(|list| list.iter()).filter(|entry| {
        // Its sender may offer a branch with the patch, along with the patch itself.
        let is_offer =
            entry.mail.row.thread == patch.row.thread && entry.mail.sender.is(patch.sender);
        dates.contains(&entry.mail.stated_date) && !is_offer
    });
    let alike = in_time.filter_map(|entry| Some((likeness(patch, entry)?, entry)));
    let best = alike.max_by(|one, other| {
        (one.0.total_cmp(&other.0)).then_with(|| other.1.mail.order().cmp(&one.1.mail.order()))
    });
    let Some((_, entry)) = best else { return Ok(None) };
    Ok((!has_rival(context, patch, entry)?).then_some(entry.mail.doc))
}

fn entries(context: &Context<'_>, author: u32, period: u32) -> Result<Arc<[Entry]>> {
    let key = Key::Lists(author, period);
    context.shortlogs.get_or(key, || {
        let mut entries: Vec<Entry> = Vec::new();
        for doc in context.few(key)?.unwrap_or_default() {
            let mail = context.node(doc)?;
            let own = mail.mentions.iter().filter(|it| it.author == Some(author) && !mail.is_bot);
            entries.extend(own.filter_map(|it| {
                Some(Entry { title: it.title, words: it.words.clone()?, mail: Arc::clone(&mail) })
            }));
            if entries.len() > MAX_TITLES {
                return Ok(Arc::default());
            }
        }
        Ok(entries.into())
    })
}

/// `None` unless `entry` may be an edit of the title of `patch`. An equal title has been weighed as
/// such already.
fn likeness(patch: &Node, entry: &Entry) -> Option<f32> {
    let words = patch.words.overlap(&entry.words);
    let revert: u32 = hash_word("revert");
    let is_cut_or_extended =
        words.is_nested() && words.shared >= MIN_SHARED_WORDS && words.likeness() >= MIN_LIKENESS;
    // A long prefix makes any two titles for one driver alike, so it does not count.
    let is_reworded = patch.prefix.is_in(&entry.words) == Some(true)
        && words.shared >= patch.prefix.words().len() + MIN_SHARED_WORDS
        && words.likeness() >= MIN_LIKENESS_IF_REWORDED;
    let is_alike = (is_cut_or_extended || is_reworded)
        && patch.title != entry.title
        && patch.words.has(revert) == entry.words.has(revert);
    is_alike.then(|| words.likeness())
}

/// Whether `entry` may as well mean another patch of the same author.
fn has_rival(context: &Context<'_>, patch: &Node, entry: &Entry) -> Result<bool> {
    let dates = entry.mail.stated_date.saturating_sub(MAX_WAIT)..=entry.mail.stated_date;
    let own: f32 = patch.words.overlap(&entry.words).likeness();
    for period in Key::periods(&dates) {
        let key = Key::Authored(patch.author.name, period);
        let Some(docs) = context.up_to(MAX_TITLES, key)? else { return Ok(true) };
        for doc in docs {
            let other = context.node(doc)?;
            let is_as_alike = other.words.overlap(&entry.words).likeness() >= own;
            if is_as_alike && other.title != patch.title && dates.contains(&other.stated_date) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

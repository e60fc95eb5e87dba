//! The cap on the size of a reply.

use std::io;

use serde::Serialize;

/// The most bytes of compact JSON in one reply. The strictest client truncates a little above this.
pub(crate) const REPLY_BYTES: usize = 24_000;
/// Room for a cursor, which is made only after the page has been filled.
const CURSOR_BYTES: usize = 200;

/// The bytes that a page has left.
pub(crate) struct Room {
    left: usize,
    is_empty: bool,
}

impl Room {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { left: bytes, is_empty: true }
    }

    /// The room for items: `cap`, less a cursor and `frame`, which is the output without its items.
    pub(crate) fn beside(frame: &impl Serialize, cap: usize) -> Self {
        Self::new(cap.saturating_sub(json_size(frame) + CURSOR_BYTES))
    }

    pub(crate) fn shrink(&mut self, bytes: usize) {
        self.left = self.left.saturating_sub(bytes);
    }

    /// Takes room for `item`, and returns whether it fits. The first item always fits, or paging
    /// would never end. So each kind of item must limit its own size.
    pub(crate) fn take(&mut self, item: &impl Serialize) -> bool {
        let size: usize = json_size(item) + 1;
        let fits = std::mem::take(&mut self.is_empty) || size <= self.left;
        if fits {
            self.left = self.left.saturating_sub(size);
        }
        fits
    }
}

/// Whether `items` take at most `bytes` as a JSON list. It stops measuring once they exceed that.
pub(crate) fn fits(items: &[impl Serialize], bytes: usize) -> bool {
    let left = |left: usize, item| left.checked_sub(json_size(item) + 1);
    bytes == usize::MAX || items.iter().try_fold(bytes.saturating_sub(1), left).is_some()
}

/// The start of each of `lists`, up to so many bytes, and then the rest of each. A first page then
/// has some of every list, however long the others are.
pub(crate) fn starts_first<T: Serialize>(
    lists: impl IntoIterator<Item = (Vec<T>, usize)>,
) -> Vec<T> {
    let (mut starts, mut rests): (Vec<T>, Vec<T>) = Default::default();
    for (items, bytes) in lists {
        let (mut room, mut items) = (Room::new(bytes), items.into_iter().peekable());
        starts.extend(std::iter::from_fn(|| items.next_if(|item| room.take(item))));
        rests.extend(items);
    }
    starts.append(&mut rests);
    starts
}

/// Splits `items` into runs of at most `bytes` each.
pub(crate) fn in_groups<T: Serialize>(
    items: impl IntoIterator<Item = T>,
    bytes: usize,
) -> Vec<Vec<T>> {
    let mut items = items.into_iter().peekable();
    let mut groups = Vec::new();
    while items.peek().is_some() {
        let mut room = Room::new(bytes);
        groups.push(std::iter::from_fn(|| items.next_if(|item| room.take(item))).collect());
    }
    groups
}

pub(crate) fn json_size(value: &impl Serialize) -> usize {
    let mut counter = ByteCounter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}

/// The bytes that `notes` add to a reply, with the punctuation around them.
pub(crate) fn size_of_notes(notes: impl IntoIterator<Item = impl Serialize>) -> usize {
    notes.into_iter().map(|note| json_size(&note) + 16).sum()
}

struct ByteCounter(usize);

impl io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! A cache that threads share.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use foldhash::fast::RandomState;

use crate::Result;

/// Enough that threads seldom wait for one another.
const SHARDS: usize = 64;

pub(super) struct Memo<K, V> {
    shards: Vec<Mutex<HashMap<K, V>>>,
    hasher: RandomState,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self {
            shards: (0..SHARDS).map(|_| Mutex::default()).collect(),
            hasher: RandomState::default(),
        }
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The value of `key`. No lock is held while `make` runs, so it may use the cache itself, and two
    /// threads may both run it. Both then get the first value.
    pub(super) fn get_or(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        match self.get(&key) {
            Some(known) => Ok(known),
            None => Ok(self.insert(key, make()?)),
        }
    }

    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.shard(key).get(key).cloned()
    }

    /// Stores `value` unless `key` has one, and returns the one that it has then.
    pub(super) fn insert(&self, key: K, value: V) -> V {
        self.shard(&key).entry(key).or_insert(value).clone()
    }

    fn shard(&self, key: &K) -> MutexGuard<'_, HashMap<K, V>> {
        let shard = &self.shards[self.hasher.hash_one(key) as usize % SHARDS];
        shard.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

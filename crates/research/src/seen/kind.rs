//! The lines with which the kernel announces a bug, and the kinds that they name.

/// What went wrong, whichever tool or architecture reported it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BugKind {
    /// Freed memory was used.
    UseAfterFree,
    /// Memory beside an object was used, or an index is too large.
    OutOfBounds,
    /// A double or invalid free.
    InvalidFree,
    /// A null pointer was followed.
    NullDereference,
    /// Any other bad address.
    BadAccess,
    /// A reference count went past zero or its maximum.
    Refcount,
    /// A linked list is damaged.
    ListCorruption,
    /// KMSAN's report.
    UninitValue,
    /// KCSAN's report.
    DataRace,
    /// UBSAN's other reports.
    UndefinedBehaviour,
    /// kmemleak's report.
    MemoryLeak,
    /// lockdep's report.
    Locking,
    /// Sleeping where that is not allowed.
    SleepInAtomic,
    /// A task has been blocked for too long.
    HungTask,
    /// An RCU stall, or a soft or hard lockup.
    Stall,
    /// `BUG()` and its like.
    Bug,
    /// `WARN()` and its like.
    Warning,
    /// An oops with no more specific headline.
    Oops,
    /// A panic with no more specific headline.
    Panic,
}

use BugKind::*;

/// How headlines begin.
const OPENINGS: [(&str, BugKind); 25] = [
    ("BUG: ", Bug),
    ("kernel BUG ", Bug),
    ("Kernel BUG ", Bug),
    ("WARNING: ", Warning),
    ("WARNING in ", Warning),
    ("KASAN: ", BadAccess),
    ("KFENCE: ", BadAccess),
    ("KMSAN: ", UninitValue),
    ("KCSAN: ", DataRace),
    ("UBSAN: ", UndefinedBehaviour),
    ("general protection fault", BadAccess),
    ("Unable to handle kernel", BadAccess),
    ("INFO: task ", HungTask),
    ("INFO: rcu", Stall),
    ("INFO: possible ", Locking),
    ("INFO: trying to register", Locking),
    ("possible deadlock in ", Locking),
    ("unreferenced object 0x", MemoryLeak),
    ("refcount_t: ", Refcount),
    ("list_add ", ListCorruption),
    ("list_del corruption", ListCorruption),
    ("Oops: ", Oops),
    ("Internal error: ", Oops),
    ("divide error", Oops),
    ("Kernel panic - ", Panic),
];

/// For each byte, whether an opening begins with it.
const IS_INITIAL: [bool; 256] = {
    let mut table: [bool; 256] = [false; 256];
    let mut place: usize = 0;
    while place < OPENINGS.len() {
        table[OPENINGS[place].0.as_bytes()[0] as usize] = true;
        place += 1;
    }
    table
};

/// Words anywhere in a headline that are more specific than its opening. The first match wins.
const DETAILS: [(&str, BugKind); 29] = [
    ("refcount_t: ", Refcount),
    ("refcount bug", Refcount),
    ("lib/refcount.c", Refcount),
    ("lib/list_debug.c", ListCorruption),
    ("use-after-free", UseAfterFree),
    ("shift-out-of-bounds", UndefinedBehaviour),
    ("out-of-bounds", OutOfBounds),
    ("double-free", InvalidFree),
    ("invalid-free", InvalidFree),
    ("null-ptr-deref", NullDereference),
    ("NULL pointer", NullDereference),
    ("KASAN: ", BadAccess),
    ("KFENCE: ", BadAccess),
    ("KMSAN: ", UninitValue),
    ("KCSAN: ", DataRace),
    ("unable to handle", BadAccess),
    ("general protection fault", BadAccess),
    ("memory leak", MemoryLeak),
    (" locking ", Locking),
    (" lock order", Locking),
    (" lock state", Locking),
    ("lock inversion", Locking),
    ("unlock balance", Locking),
    ("suspicious RCU", Locking),
    ("Invalid wait context", Locking),
    ("sleeping function", SleepInAtomic),
    ("scheduling while atomic", SleepInAtomic),
    (" lockup", Stall),
    ("LOCKUP", Stall),
];

impl BugKind {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            UseAfterFree => "use-after-free",
            OutOfBounds => "out-of-bounds",
            InvalidFree => "invalid-free",
            NullDereference => "null-dereference",
            BadAccess => "bad-access",
            Refcount => "refcount",
            ListCorruption => "list-corruption",
            UninitValue => "uninit-value",
            DataRace => "data-race",
            UndefinedBehaviour => "undefined-behaviour",
            MemoryLeak => "memory-leak",
            Locking => "locking",
            SleepInAtomic => "sleep-in-atomic",
            HungTask => "hung-task",
            Stall => "stall",
            Bug => "bug",
            Warning => "warning",
            Oops => "oops",
            Panic => "panic",
        }
    }

    /// The kind of bug that `line` announces, after any prefix from a logger.
    pub(super) fn announced(line: &str) -> Option<Self> {
        /// How far into the line a headline may start. No logger's prefix is longer.
        const FARTHEST: usize = 160;
        let bytes = line.as_bytes();
        let opening = |at: usize| {
            let starts_word = IS_INITIAL[usize::from(bytes[at])]
                && (at == 0 || !(bytes[at - 1].is_ascii_alphanumeric() || bytes[at - 1] == b'_'));
            let opens = |(words, _): &&(&str, Self)| {
                words.as_bytes()[0] == bytes[at] && bytes[at..].starts_with(words.as_bytes())
            };
            starts_word.then(|| OPENINGS.iter().find(opens)).flatten().map(|&(_, kind)| (at, kind))
        };
        let (at, kind) = (0..bytes.len().min(FARTHEST)).find_map(opening)?;
        let last_word = line[..at].split_whitespace().next_back();
        let is_in_sentence =
            last_word.is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let detail = DETAILS.iter().find(|(words, _)| line[at..].contains(words));
        (!is_in_sentence).then(|| detail.map_or(kind, |&(_, kind)| kind))
    }

    /// Whether `self` is more specific than `other`. Of a report's headlines, the
    /// most specific wins.
    pub(super) fn says_more_than(self, other: Self) -> bool {
        let detail = |kind: Self| match kind {
            Oops | Panic => 0,
            Bug | Warning | BadAccess => 1,
            _ => 2,
        };
        detail(self) > detail(other)
    }

    /// Whether one bug often appears as either kind, depending on the build or the run.
    pub(super) fn is_akin_to(self, other: Self) -> bool {
        let family = |kind: Self| match kind {
            UseAfterFree | OutOfBounds | InvalidFree | NullDereference | BadAccess | Refcount
            | ListCorruption | Oops => BadAccess,
            Locking | HungTask | Stall => Locking,
            Bug | Warning => Bug,
            other => other,
        };
        family(self) == family(other)
    }
}

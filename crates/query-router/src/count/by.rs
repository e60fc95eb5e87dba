//! The one table of groupings.

use klmcp_metadata::{Facet, Role};

/// What messages are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct By(usize);

/// Where the groups of a message are found.
pub(super) enum Source {
    Facet(Facet),
    /// The sender. The index mixes senders and authors, and the graph tier tells them apart.
    Sender,
    /// The date, in this format.
    Time(&'static str),
    Thread,
    State,
}

type Row = (&'static str, fn() -> Source);

const TABLE: &[Row] = &[
    ("list", || Source::Facet(Facet::List)),
    ("sender", || Source::Sender),
    ("file", || Source::Facet(Facet::File)),
    ("directory", || Source::Facet(Facet::Directory)),
    ("day", || Source::Time("%Y-%m-%d")),
    ("month", || Source::Time("%Y-%m")),
    ("year", || Source::Time("%Y")),
    ("reviewer", || trailer("reviewed-by")),
    ("acker", || trailer("acked-by")),
    ("tester", || trailer("tested-by")),
    ("reporter", || trailer("reported-by")),
    ("signer", || trailer("signed-off-by")),
    ("tag", || Source::Facet(Facet::Tag)),
    ("kind", || Source::Facet(Facet::Kind)),
    ("thread", || Source::Thread),
    ("state", || Source::State),
];

impl By {
    /// `none`, and then the name of each grouping.
    pub const CHOICES: &[&str] = &{
        let mut names: [&str; TABLE.len() + 1] = ["none"; TABLE.len() + 1];
        let mut row: usize = 0;
        while row < TABLE.len() {
            names[row + 1] = TABLE[row].0;
            row += 1;
        }
        names
    };

    /// The grouping of that name.
    pub fn named(name: &str) -> Option<Self> {
        TABLE.iter().position(|row| row.0 == name).map(Self)
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        TABLE[self.0].0
    }

    /// Whether each group is a thread, whose key is the cite key of its first message.
    pub fn is_thread(self) -> bool {
        matches!(TABLE[self.0].1(), Source::Thread)
    }

    pub(super) fn source(self) -> Source {
        TABLE[self.0].1()
    }
}

fn trailer(name: &str) -> Source {
    Source::Facet(Facet::Person(Role::Trailer(name.to_owned())))
}

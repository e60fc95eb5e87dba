//! All that one mail says of any patch. It is worked out once, as each patch of a series asks.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_mail::{Mail, Subject};
use klmcp_query_router::Message;

use super::mention::{self, Mention};
use super::notice::Notice;
use super::spoken::{Statement, statements};
use crate::Research;

pub(crate) struct Says {
    pub(super) notice: Option<Notice>,
    pub(super) statements: Vec<Statement>,
    pub(super) mentions: Vec<Mention>,
    /// Each commit's id and title.
    pub(super) cited: Vec<(String, Subject)>,
    pub(super) shortlog: HashSet<String>,
}

impl Research<'_> {
    pub(super) fn says(&self, message: &Message) -> Arc<Says> {
        let mail: &Mail = &message.mail;
        let read = || Says {
            notice: Notice::read(mail),
            statements: if mail.parent.is_some() && !mail.is_bot() {
                statements(mail)
            } else {
                Vec::new()
            },
            mentions: Mention::all(mail),
            // A robot cites the commit that it made of a posted patch.
            cited: if mail.is_bot() { Vec::new() } else { mention::cited(mail) },
            shortlog: if mail.is_pull() { mention::shortlog(mail) } else { HashSet::default() },
        };
        Arc::clone(self.said.borrow_mut().entry(message.doc).or_insert_with(|| Arc::new(read())))
    }
}

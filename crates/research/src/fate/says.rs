//! All that one mail says of any patch. It is worked out once, as each patch of a series asks.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_mail::{Mail, Subject};
use klmcp_query_router::{Message, Result};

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

/// What an item of these lists takes beside its text.
const ITEM_BYTES: usize = 300;

impl Research<'_> {
    pub(super) fn says(&self, message: &Message) -> Result<Arc<Says>> {
        let (mail, budget): (&Mail, _) = (&message.mail, self.budget);
        budget.check_time()?;
        if let Some(known) = self.said.borrow().get(&message.doc) {
            return Ok(Arc::clone(known));
        }
        let notice: Option<Notice> = Notice::read(mail, budget);
        let entries = notice.iter().flat_map(|notice| &notice.entries);
        self.memory.grow(entries.map(|entry| ITEM_BYTES + 3 * entry.title.len()).sum())?;
        let is_spoken: bool = mail.parent.is_some() && !mail.is_bot();
        let statements = is_spoken.then(|| statements(mail, budget)).into_iter().flatten();
        // A robot cites the commit that it made of a posted patch.
        let cited = (!mail.is_bot()).then(|| mention::cited(mail)).into_iter().flatten();
        let shortlog = mail.is_pull().then(|| mention::shortlog(mail)).into_iter().flatten();
        let says = Arc::new(Says {
            notice,
            statements: self.keep(statements, |one| one.sentence.len())?,
            mentions: self.keep(Mention::all(mail), |one| 3 * one.subject.raw.len())?,
            cited: self.keep(cited, |(_, subject)| 2 * subject.raw.len())?,
            shortlog: self.keep(shortlog, String::len)?,
        });
        budget.check_time()?;
        self.said.borrow_mut().insert(message.doc, Arc::clone(&says));
        Ok(says)
    }

    /// Collects `items` within the budget. One mail may have millions, each with a copy of its title.
    fn keep<T, C: FromIterator<T>>(
        &self,
        items: impl Iterator<Item = T>,
        text_bytes: impl Fn(&T) -> usize,
    ) -> Result<C> {
        let kept = |item: T| self.memory.grow(ITEM_BYTES + text_bytes(&item)).map(|()| item);
        self.budget.each(items).map(kept).collect()
    }
}

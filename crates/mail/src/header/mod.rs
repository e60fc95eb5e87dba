//! The header block: who wrote to whom, when, and in reply to what.

mod fields;
mod ids;
mod reading;
mod recipients;
mod stamp;
mod stated;
mod transport;

pub(crate) use fields::{Field, Fields};
pub(crate) use ids::Ancestry;
pub(crate) use reading::Reading;
pub use recipients::Recipients;
pub use stated::stated_senders;
pub use transport::transport_fields;

use crate::Person;
use crate::text::deduplicate;

/// The longest field name that is read.
const MAX_NAME_BYTES: usize = "content-transfer-encoding".len();

/// The decoded values of the header fields that the parser uses.
#[derive(Debug, Default)]
pub(crate) struct Headers {
    pub(crate) message_ids: Vec<String>,
    pub(crate) alternative_ids: Vec<String>,
    pub(crate) subject: Option<String>,
    pub(crate) literal_subject: Option<String>,
    pub(crate) from: Vec<Person>,
    pub(crate) to: Recipients,
    pub(crate) cc: Recipients,
    pub(crate) date: Option<i64>,
    pub(crate) received: Option<i64>,
    pub(crate) list_id: Option<String>,
    pub(crate) change_id: Option<String>,
    /// Where MIME parsing can start: at the first `Content-*` field, else at the end of the block.
    /// `None` if no field was recognised, which means that the input is not a mail.
    pub(crate) mime_start: Option<usize>,
    pub(crate) has_unterminated_words: bool,
    reading: Reading,
    original_from: Vec<Person>,
    reply_to: Vec<Person>,
    references: Vec<String>,
    in_reply_to: Vec<String>,
}

impl Headers {
    /// Reads the header block at the start of `raw`.
    pub(crate) fn parse(raw: &[u8], reading: Reading) -> Headers {
        let mut headers = Headers { reading, ..Headers::default() };
        let mut fields = Fields::new(raw);
        let mut is_mail = false;
        for field in &mut fields {
            is_mail |= headers.read(&field);
        }
        if is_mail {
            headers.mime_start.get_or_insert(fields.offset());
        }
        deduplicate(&mut headers.message_ids);
        deduplicate(&mut headers.from);
        headers
    }

    /// Stores `field` if it is one that the parser uses, and returns whether it is.
    fn read(&mut self, field: &Field<'_>) -> bool {
        let mut buffer: [u8; MAX_NAME_BYTES] = [0; MAX_NAME_BYTES];
        let Some(name) = buffer.get_mut(..field.name.len()) else {
            return false;
        };
        name.copy_from_slice(field.name);
        name.make_ascii_lowercase();
        let text = || Some(field.text()).filter(|text| !text.is_empty());
        let reading = self.reading;
        match &*name {
            b"message-id" => self.message_ids.extend(ids::own_ids(field)),
            b"x-alt-message-id" => self.alternative_ids.extend(ids::own_ids(field)),
            b"references" => self.references.extend(ids::referenced_ids(field)),
            b"in-reply-to" => self.in_reply_to.extend(ids::referenced_ids(field)),
            b"from" => self.from.extend(senders(field, reading)),
            b"x-original-from" => self.original_from.extend(senders(field, reading)),
            b"reply-to" => self.reply_to.extend(reading.people(field)),
            b"to" => self.to.push(field),
            b"cc" => self.cc.push(field),
            b"subject" => {
                fill(&mut self.literal_subject, text);
                fill(&mut self.subject, || {
                    Some(reading.text(field)).filter(|text| !text.is_empty())
                });
            }
            b"x-change-id" => fill(&mut self.change_id, text),
            b"list-id" => fill(&mut self.list_id, || list_id(&field.text())),
            b"date" => fill(&mut self.date, || reading.time(field)),
            b"received" if self.received.is_none() => self.received = reading.time(field),
            b"content-type" | b"content-transfer-encoding" | b"content-disposition" => {
                fill(&mut self.mime_start, || Some(field.start));
            }
            _ => return false,
        }
        self.has_unterminated_words |= field.has_unterminated_words();
        true
    }

    /// The true sender, if a list put its own address into From to satisfy DMARC.
    pub(crate) fn sender_behind_list(&self) -> Option<Person> {
        if let Some(original) = self.original_from.iter().find(|person| !person.address.is_empty())
        {
            return Some(original.clone());
        }
        let from: &Person = self.from.first()?;
        let name = Person::new(from.name.rsplit_once(" via ")?.0, "").name;
        let is_other =
            |person: &&Person| !person.address.is_empty() && person.address != from.address;
        // Mailman moves the sender to Cc when Reply-To is taken by the list or by the sender's choice.
        let named = self
            .reply_to
            .iter()
            .chain(std::iter::once(&self.cc).flat_map(|cc| cc.iter()))
            .filter(is_other)
            .find(|person| person.name == name);
        named.or_else(|| self.reply_to.iter().find(is_other)).cloned()
    }

    /// Moves the references out, cleaned and merged.
    pub(crate) fn take_ancestry(&mut self) -> Ancestry {
        Ancestry::new(
            std::mem::take(&mut self.references),
            std::mem::take(&mut self.in_reply_to),
            self.message_ids.first(),
            &self.from,
            [&self.to, &self.cc],
        )
    }
}

/// Fills `slot` if it is empty, so that the first readable value of a repeated field wins.
fn fill<T>(slot: &mut Option<T>, read: impl FnOnce() -> Option<T>) {
    if slot.is_none() {
        *slot = read();
    }
}

/// The people in a From field, where the unquoted `Quill, Ada <ada@example.org>` is one person.
pub(crate) fn senders(field: &Field<'_>, reading: Reading) -> Vec<Person> {
    let mut people: Vec<Person> = reading.people(field);
    if let Some(first) =
        people.iter().position(|person| !person.address.is_empty()).filter(|&first| first > 0)
    {
        let names: Vec<&str> = people[..=first]
            .iter()
            .map(|person| person.name.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        people[first].name = names.join(", ");
        people.drain(..first);
    }
    people
}

fn list_id(value: &str) -> Option<String> {
    let id = value.rsplit('<').next()?.split('>').next()?.trim();
    (!id.is_empty()).then(|| id.to_lowercase())
}

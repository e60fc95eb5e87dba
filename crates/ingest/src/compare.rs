//! Compares two texts of one mail: two mails with the same Message-ID.

use klmcp_mail::{Mail, Person};

/// The body of a raw mail without its white space, which files and lists alter. `None` if the mail
/// ends within its header.
pub(crate) fn printing_body(raw: &[u8]) -> Option<Vec<u8>> {
    let body = raw.get(header(raw).len()..).filter(|rest| !rest.is_empty())?;
    Some(printing(body).collect())
}

/// The header of a raw mail, without the empty line that ends it.
pub(crate) fn header(raw: &[u8]) -> &[u8] {
    let lines = raw.split_inclusive(|&byte| byte == b'\n');
    let fields = lines.take_while(|line| !matches!(line, [b'\n'] | [b'\r', b'\n']));
    &raw[..fields.map(<[u8]>::len).sum()]
}

/// Whether `raw` is `whole` with its end cut off, or has the same body.
pub(crate) fn is_start_of(raw: &[u8], whole: &[u8]) -> bool {
    printing_body(raw)
        .is_none_or(|body| printing_body(whole).unwrap_or_default().starts_with(&body))
}

/// Whether `mail` has a title, words or an attachment that `other` lacks.
pub(crate) fn adds_text(mail: &Mail, other: &Mail) -> bool {
    let starts = |text: &str, whole: &str| {
        let mut whole = printing(whole.as_bytes());
        printing(text.as_bytes()).all(|byte| whole.next() == Some(byte))
    };
    let mut named = mail.attachments.iter().filter(|one| !one.name.is_empty());
    !starts(&mail.subject.title, &other.subject.title)
        || !starts(&mail.text, &other.text)
        || named.any(|one| other.attachments.iter().all(|known| known.name != one.name))
}

/// Whether the header of `mail` names somebody whom that of `other` does not.
pub(crate) fn adds_people(mail: &Mail, other: &Mail) -> bool {
    fn people(mail: &Mail) -> impl Iterator<Item = (&str, &str)> {
        let all = std::iter::once(&mail.sender).chain(mail.to.iter()).chain(mail.cc.iter());
        all.map(|Person { name, address, .. }| (name.as_str(), address.as_str()))
    }
    let known: foldhash::HashSet<(&str, &str)> = people(other).collect();
    people(mail).any(|person| !known.contains(&person))
}

fn printing(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|&byte| byte > b' ')
}

//! Links patches to their cover letters.
//!
//! A possible cover *offers* a few index terms and a patch *claims* a few; they belong together
//! when an offer and a claim are of the same `Tie`. So whichever arrives second finds the other in
//! the dictionary, and the result depends on those two mails alone.

use klmcp_mail::{Mail, Subject};
use klmcp_metadata::Term;

/// One way in which a cover and a patch can belong together.
#[derive(Clone, Copy)]
pub(crate) struct Tie {
    /// The term that the cover holds.
    pub(crate) offer: Term,
    /// The term that the patch holds.
    pub(crate) claim: Term,
}

impl Tie {
    fn new(cover: &str, rule: &str, sender: &str, total: Option<u32>) -> Self {
        let total: String = total.map(|total| total.to_string()).unwrap_or_default();
        let term = |side: &str| Term::join(&[side, cover, rule, sender, &total]);
        Self { offer: term("offer"), claim: term("claim") }
    }

    /// Ties a `0/N` cover to a patch `n/N` that replies to it, whoever sent the patch.
    fn by_total(cover: &str, total: Option<u32>) -> Self {
        Self::new(cover, "total", "", total)
    }

    /// Ties a `0/N` cover, or mail with no diff, to a numbered patch that the same sender posts in
    /// reply. A cover's version and total are typed by hand, and often differ from the patches'.
    fn by_sender(cover: &str, mail: &Mail) -> Self {
        Self::new(cover, "sender", &mail.sender.address, None)
    }

    /// Ties a `0/N` cover to a patch `n/N` that is n replies below it, as in chained threading.
    fn by_chain(cover: &str, mail: &Mail) -> Self {
        Self::new(cover, "chain", &mail.sender.address, mail.subject.total)
    }
}

/// The ties that `mail` offers as a cover.
pub(crate) fn offers(mail: &Mail) -> Vec<Tie> {
    let id: &str = &mail.message_id;
    if mail.is_cover() {
        vec![
            Tie::by_total(id, mail.subject.total),
            Tie::by_sender(id, mail),
            Tie::by_chain(id, mail),
        ]
    } else if !mail.is_reply() && !mail.has_patch() && mail.subject.index.is_none() {
        vec![Tie::by_sender(id, mail)]
    } else {
        Vec::new()
    }
}

/// The ties that `mail` claims as a patch.
pub(crate) fn claims(mail: &Mail) -> Vec<Tie> {
    let Some(parent) = mail.parent.as_deref().filter(|_| mail.is_patch()) else {
        return Vec::new();
    };
    let Subject { index: Some(index), total, .. } = mail.subject else {
        return vec![Tie::by_total(parent, Some(1))];
    };
    let mut ties = vec![Tie::by_total(parent, total), Tie::by_sender(parent, mail)];
    if index > 1 {
        let ancestor = mail.references.iter().rev().nth(index as usize - 1);
        ties.extend(ancestor.map(|cover| Tie::by_chain(cover, mail)));
    }
    ties
}

/// The paths that a patch touches, which are also indexed for its cover.
pub(crate) fn files(patch: &Mail) -> Vec<String> {
    patch.files().flat_map(|file| file.paths()).map(str::to_owned).collect()
}

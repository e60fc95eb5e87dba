//! Reads mail from files: mboxes, gzipped or not, and single mails.

mod feed;
mod file;
mod mbox;
mod separator;
mod sniff;

pub(crate) use self::feed::FileFeed;
pub(crate) use self::file::{FileKind, MailFile, guess_kind, read};
pub(crate) use self::mbox::{Form, Mails};

//! The bugs of trackers that mail refers to: syzbot's and Bugzilla's.

use std::fmt;

use crate::Mail;

/// syzbot's ids have 20 digits today, and had 40 at first.
const SYZBOT_DIGITS: std::ops::RangeInclusive<usize> = 16..=40;

/// A bug in a tracker. It is displayed like a Message-ID, and so can stand among those.
///
/// ```
/// use klmcp_mail::Ticket;
///
/// let by_url = Ticket::parse("https://syzkaller.appspot.com/bug?extid=0123456789abcdef0123");
/// assert_eq!(by_url, Ticket::parse("syzbot+0123456789abcdef0123@syzkaller.appspotmail.com"));
/// let ticket = Ticket::parse("https://bugzilla.example.org/show_bug.cgi?id=17#c3").unwrap();
/// assert_eq!(ticket.to_string(), "bug-17@bugzilla.example.org");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Ticket {
    /// syzbot's, by its id in lower case.
    Syzbot(String),
    /// One in a Bugzilla.
    Bugzilla {
        /// The host of that Bugzilla, in lower case.
        host: String,
        /// The bug's number there.
        number: u32,
    },
}

impl Ticket {
    /// The first bug that `text` names by its URL, or by syzbot's address for it.
    pub fn parse(text: &str) -> Option<Self> {
        Self::all_in(text).next()
    }

    /// Each bug that `text` names in those ways.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let may_have_one = ["syz", "bugzilla", "show_bug"].iter().any(|word| text.contains(word));
        let words =
            text.split(|letter: char| letter.is_whitespace() || "<>()[]\"".contains(letter));
        words.take_while(move |_| may_have_one).filter_map(Self::of_word)
    }

    /// syzbot's bug with the id that `text` starts with. Its digests have ids that start with `list`.
    pub fn syzbot(text: &str) -> Option<Self> {
        let id = text.split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
        let is_id =
            SYZBOT_DIGITS.contains(&id.len()) && id.bytes().all(|it| it.is_ascii_hexdigit());
        is_id.then(|| Self::Syzbot(id.to_ascii_lowercase()))
    }

    fn of_word(word: &str) -> Option<Self> {
        if let Some((_, id)) = word.split_once("syzbot+").or(word.split_once("bug?extid=")) {
            return Self::syzbot(id);
        }
        let (host, path) = word.rsplit("://").next()?.split_once('/')?;
        let number = match path.split_once("show_bug.cgi?id=") {
            Some((_, number)) => number,
            None => Some(path).filter(|_| host.starts_with("bugzilla."))?,
        };
        Self::bugzilla(host, number)
    }

    /// `number` may go on with anything but digits.
    fn bugzilla(host: &str, number: &str) -> Option<Self> {
        let number = number.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
        Some(Self::Bugzilla { host: host.to_ascii_lowercase(), number })
    }

    /// Another bug of the same Bugzilla.
    pub fn sibling(&self, number: &str) -> Option<Self> {
        match self {
            Self::Bugzilla { host, .. } => Self::bugzilla(host, number),
            Self::Syzbot(_) => None,
        }
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syzbot(id) => write!(out, "syzbot+{id}@syzkaller.appspotmail.com"),
            Self::Bugzilla { host, number } => write!(out, "bug-{number}@{host}"),
        }
    }
}

impl Mail {
    /// The bug that a tracker has sent this mail for.
    pub fn ticket(&self) -> Option<Ticket> {
        if let Some(id) = self.sender.address.strip_prefix("syzbot+") {
            return Ticket::syzbot(id);
        }
        // Bugzilla's ids are `bug-17-…@https.HOST/`, and those of its bridge `DATE-b17c3-…@HOST`.
        let (local, host) = self.message_id.split_once('@').filter(|_| self.is_bot())?;
        let host =
            host.trim_start_matches("https.").trim_start_matches("http.").split('/').next()?;
        let number =
            local.strip_prefix("bug-").or_else(|| local.split_once("-b").map(|it| it.1))?;
        Ticket::bugzilla(host, number).filter(|_| host.contains("bug"))
    }
}

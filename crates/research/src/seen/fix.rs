//! The patches that say they fix a report.

use std::cmp::Reverse;
use std::sync::Arc;

use klmcp_mail::{Mail, Subject, Trailer, message_id_from_url};
use klmcp_metadata::{Direction, Kind, Lookup, Role};
use klmcp_query_router::{Cap, Message, Result};
use roaring::{MultiOps, RoaringBitmap};

use super::{Seen, Sighting};
use crate::Research;
use crate::fate::MAX_MENTIONS;

/// A mail that names more syzbot bugs than this is a digest, and its ids are ignored.
const MAX_SYZBOT_IDS: usize = 4;

/// Why a patch is considered a fix, strongest first. None means that it was applied, or is correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FixSign {
    /// Somebody named it to syzbot with `#syz fix`.
    SyzFix,
    /// Its `Closes:` is the report.
    Closes,
    /// Its `Reported-by:` has the report's syzbot id.
    SyzbotId,
    /// It links to the report.
    Links,
    /// It has much the same trace.
    CarriesTrace,
    /// It was sent in reply to the report.
    Answers,
}

impl FixSign {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::SyzFix => "syz_fix",
            Self::Closes => "closes",
            Self::SyzbotId => "syzbot_id",
            Self::Links => "links",
            Self::CarriesTrace => "carries_trace",
            Self::Answers => "answers",
        }
    }
}

/// All postings of one title that are said to fix a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fix {
    /// The patch's title.
    pub title: String,
    /// Its latest posting, a backport only if there is no other. If the archive has none, the mail
    /// with the `#syz fix`.
    pub message: Arc<Message>,
    /// The strongest sign that any of its postings has.
    pub sign: FixSign,
}

impl Research<'_> {
    /// The fixes for `sighting`, one of `seen`, with the strongest signs first.
    pub fn fixes_of(&self, seen: &Seen, sighting: &Sighting) -> Result<Vec<Fix>> {
        let report: &Message = &sighting.message;
        let mut found: Vec<Fix> = self.named_to_syzbot(report)?;
        let mut add = |sign: FixSign, message: Arc<Message>| {
            found.push(Fix { title: message.mail.subject.title.clone(), message, sign });
        };
        for address in syzbot_addresses(&report.mail) {
            let credited = Lookup::Person(Role::Trailer("reported-by".into()), address);
            self.patches(&credited)?.into_iter().for_each(|patch| add(FixSign::SyzbotId, patch));
        }
        let id: &String = &report.mail.message_id;
        if report.mail.is_patch() {
            // Don't follow links or replies to a patch: those are its revisions or its series.
            add(FixSign::CarriesTrace, Arc::clone(&sighting.message));
        } else if !report.mail.is_cover() {
            for id in self.opening_of(report)?.into_iter().chain([id]) {
                for patch in self.patches(&Lookup::Linked(id.clone()))? {
                    add(
                        if closes(&patch.mail, id) { FixSign::Closes } else { FixSign::Links },
                        patch,
                    );
                }
            }
            for patch in self.patches(&Lookup::Reference(id.clone()))? {
                if patch.mail.parent.as_ref() == Some(id) {
                    add(FixSign::Answers, patch);
                }
            }
        }
        for patch in seen.close_patches.iter().filter(|_| sighting.is_close) {
            add(FixSign::CarriesTrace, Arc::clone(patch));
        }
        self.budget.check_time()?;
        Ok(by_title(found))
    }

    /// The id of the report that opened the thread of `reply`. A fix links to that,
    /// not to the reply.
    fn opening_of<'m>(&self, reply: &'m Message) -> Result<Option<&'m String>> {
        let Some(id) = reply.mail.references.first() else { return Ok(None) };
        let mut opening = self.index().lookup(&Lookup::MessageId(id.clone()))?;
        for kind in [Kind::Patch, Kind::Cover, Kind::Pull] {
            opening -= self.of_kind(kind)?;
        }
        Ok((!opening.is_empty()).then_some(id))
    }

    fn named_to_syzbot(&self, report: &Message) -> Result<Vec<Fix>> {
        let thread = self.index().thread(report.row.thread)?;
        let addressed: [Result<RoaringBitmap>; 2] =
            [self.snapshot.with_word_in_prose("syz"), self.snapshot.with_word_in_subject("syz")];
        // Skip bots, because syzbot's own mail contains the command as an instruction.
        let commands = (thread & addressed.union()?) - self.of_kind(Kind::Bot)?;
        let mut commands = self.messages(&commands)?;
        commands.sort_by_key(|message| Reverse((message.row.date, message.row.key)));
        // A later command replaces an earlier one.
        let last =
            commands.into_iter().find_map(|message| Some((syz_fix(&message.mail)?, message)));
        let Some((title, command)) = last.filter(|(title, _)| !title.is_empty()) else {
            return Ok(Vec::new());
        };
        let mut postings: Vec<Arc<Message>> = self.patches(&Lookup::Title(words_of(&title)))?;
        if postings.is_empty() {
            postings.push(command);
        }
        let fix =
            |message: Arc<Message>| Fix { title: title.clone(), message, sign: FixSign::SyzFix };
        Ok(postings.into_iter().map(fix).collect())
    }

    /// The newest patches that match, and backports only if no other does.
    fn patches(&self, lookup: &Lookup) -> Result<Vec<Arc<Message>>> {
        let all = self.submissions(self.index().lookup(lookup)?)?;
        let originals = self.originals(all.clone())?;
        let docs = if originals.is_empty() { &all } else { &originals };
        let newest = self.first(MAX_MENTIONS, Direction::Newest, docs);
        if newest.len() < docs.len() {
            self.budget.cut(Cap::Mentions, None);
        }
        let mut patches = self.messages(&newest)?;
        patches.retain(|message| message.mail.is_patch());
        Ok(patches)
    }
}

/// One fix for each title.
fn by_title(mut found: Vec<Fix>) -> Vec<Fix> {
    let newest = |Fix { message, .. }: &Fix| {
        (
            !message.mail.is_patch(),
            message.mail.is_backport(),
            Reverse(message.row.date),
            message.row.key,
        )
    };
    found.sort_by_cached_key(|fix| (words_of(&fix.title), newest(fix)));
    found.dedup_by(|older, kept| {
        let is_same = words_of(&older.title) == words_of(&kept.title);
        if is_same {
            kept.sign = kept.sign.min(older.sign);
        }
        is_same
    });
    found.sort_by_cached_key(|fix| (fix.sign, newest(fix)));
    found
}

fn words_of(title: &str) -> String {
    Subject::parse(title).title_words()
}

fn closes(patch: &Mail, id: &str) -> bool {
    let names = |trailer: &Trailer| {
        message_id_from_url(&trailer.value).is_some_and(|linked| linked.eq_ignore_ascii_case(id))
    };
    patch.trailers.iter().any(|trailer| trailer.name == "closes" && names(trailer))
}

/// The syzbot addresses of the report's bugs: its sender's, or else those in its text.
fn syzbot_addresses(report: &Mail) -> Vec<String> {
    const OPENING: &str = "syzbot+";
    let text = if report.sender.address.starts_with(OPENING) {
        &report.sender.address
    } else {
        &report.text
    };
    let ids = text.split(OPENING).skip(1).filter_map(|rest| Some(rest.split_once('@')?.0));
    let mut ids: Vec<&str> =
        ids.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())).collect();
    ids.sort_unstable();
    ids.dedup();
    if ids.len() > MAX_SYZBOT_IDS {
        ids.clear();
    }
    ids.iter().map(|id| format!("<{OPENING}{id}@syzkaller.appspotmail.com>")).collect()
}

/// The title that `#syz fix` names, perhaps on the next line; an empty one for `#syz unfix`.
fn syz_fix(mail: &Mail) -> Option<String> {
    let prose = mail.own_runs().flat_map(|(_, run)| run.lines());
    let mut lines = [mail.subject.title.as_str()].into_iter().chain(prose);
    let command =
        lines.find(|line| line.starts_with("#syz fix") || line.starts_with("#syz unfix"))?;
    let Some(rest) = command.strip_prefix("#syz fix") else { return Some(String::new()) };
    let title: &str = [rest.trim_start_matches(':')]
        .into_iter()
        .chain(lines)
        .map(str::trim)
        .find(|line| !line.is_empty())?;
    Some(title.trim_matches('"').to_owned())
}

//! The look-ups that the term dictionary answers.

use klmcp_datadir::{Postings, Terms};
use klmcp_mail::{Mail, Trailer, identifiers, message_id_from_url};
use percent_encoding::percent_decode_str;
use roaring::{MultiOps, RoaringBitmap};

use crate::term::{Field, parts};
use crate::words::Sequence;
use crate::{CiteKey, Error, Index, Result, Role, Term};

/// The fewest hex digits that name a git object.
const MIN_ID_DIGITS: usize = 7;

/// How many keys are scanned between calls to `stop`, which costs about as much as one key.
const KEYS_PER_CHECK: usize = 64;

/// Returns whether to cancel. Once it has returned true, it must keep doing so.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// A query on metadata. Text is matched case-insensitively.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// The message with this key.
    Key(CiteKey),
    /// Mail with this Message-ID.
    MessageId(String),
    /// Mail with this Message-ID in References or In-Reply-To.
    Reference(String),
    /// Mail whose prose links to this Message-ID.
    Linked(String),
    /// Mail that is not a reply, and has these [title words](klmcp_mail::Subject::title_words).
    Title(String),
    /// Mail on a list, by inbox name or List-Id.
    List(String),
    /// A whole address exactly; else words of one person's name or parts of their address.
    Person(Role, String),
    /// Whole components of a touched path, or a glob; from the root if it starts with `/`.
    Path(String),
    /// Words next to each other in a touched path; the last may end in `*`.
    PathWords(String),
    /// Identifiers next to each other in a hunk header; the last may end in `*`.
    Function(String),
    /// A git object id. Either the query or the indexed id may be a prefix of the other.
    Commit(CommitRole, String),
    /// b4's change-id; it may end in `*`.
    ChangeId(String),
    /// A subject tag; it may end in `*`.
    Tag(String),
    /// Words next to each other in a subject tag; the last may end in `*`.
    TagWords(String),
    /// A kind of mail.
    Kind(Kind),
    /// Words of an attachment's name, or a glob.
    Attachment(String),
    /// Words next to each other in the value of a trailer; without words, any such trailer.
    Trailer {
        /// The trailer's name, in lower case.
        name: String,
        /// The words. A link to lore stands for its Message-ID, however the URL is spelled.
        value: String,
    },
    /// Mail with any trailer, if it was indexed with extraction version 3 or later.
    AnyTrailer,
}

/// Where a message names a git object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommitRole {
    /// In a `Fixes:` trailer.
    Fixes,
    /// As the upstream commit of a backport.
    Cherry,
    /// As the old side of an `index` line.
    OldBlob,
    /// As the new side of an `index` line.
    NewBlob,
    /// By being a patch with this `git patch-id --stable`.
    PatchId,
}

/// A kind of mail. One message can be of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A submitted patch.
    Patch,
    /// The cover letter of a series.
    Cover,
    /// A reply or forward.
    Reply,
    /// A pull request.
    Pull,
    /// A backport to a stable tree, or a notice about one.
    Backport,
    /// Automated mail.
    Bot,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] =
        &[Self::Patch, Self::Cover, Self::Reply, Self::Pull, Self::Backport, Self::Bot];

    /// Its name, in queries and in the dictionary.
    pub fn name(self) -> &'static str {
        match self {
            Self::Patch => "patch",
            Self::Cover => "cover",
            Self::Reply => "reply",
            Self::Pull => "pull",
            Self::Backport => "backport",
            Self::Bot => "bot",
        }
    }
}

impl Lookup {
    /// Whether [`Index::lookup`] returns exactly the matches. If not, it returns a superset, and
    /// each candidate must pass [`confirm`](Self::confirm).
    pub fn is_exact(&self) -> bool {
        match self {
            Self::Function(typed) => identifiers(typed).nth(1).is_none(),
            Self::Trailer { value, .. } => trailer_words(value).words().nth(1).is_none(),
            _ => true,
        }
    }

    /// Whether `mail`, which [`Index::lookup`] proposed, is a match.
    pub fn confirm(&self, mail: &Mail) -> bool {
        match self {
            Self::Function(typed) => {
                let wanted = Sequence::new(typed);
                let mut hunks = mail.files().flat_map(|file| &file.hunks);
                hunks.any(|hunk| wanted.is_in(&mail.text[hunk.heading.clone()].to_lowercase()))
            }
            Self::Trailer { name, value } => {
                let wanted: Sequence = trailer_words(value);
                let mut named = mail.trailers.iter().filter(|trailer| trailer.name == *name);
                named.any(|trailer| wanted.is_in(&trailer_text(trailer)))
            }
            _ => true,
        }
    }
}

/// A trailer's value in lower case and percent-decoded, because URLs escape Message-IDs.
pub(crate) fn trailer_text(trailer: &Trailer) -> String {
    percent_decode_str(&trailer.value).decode_utf8_lossy().to_lowercase()
}

fn trailer_words(typed: &str) -> Sequence {
    match message_id_from_url(typed) {
        Some(id) => Sequence::new(&id),
        None => Sequence::new(&percent_decode_str(typed).decode_utf8_lossy()),
    }
}

/// Visits the terms that start with `prefix`, until `stop` returns true.
pub(crate) fn scan_until<'a>(
    terms: &'a Terms,
    prefix: &[u8],
    stop: Stop<'_>,
    mut visit: impl FnMut(&[u8], Postings<'a>) -> klmcp_datadir::Result<()>,
) -> Result<()> {
    let (mut visited, mut is_stopped) = (0_usize, false);
    let outcome = terms.scan(prefix, |key, postings| {
        is_stopped = visited.is_multiple_of(KEYS_PER_CHECK) && stop();
        visited += 1;
        if is_stopped {
            // Only an error ends a scan early. This placeholder is discarded below.
            return Err(klmcp_datadir::Error::NoArchive(Default::default()));
        }
        visit(key, postings)
    });
    if is_stopped { Ok(()) } else { Ok(outcome?) }
}

impl Index {
    /// The messages that match, or for a look-up that is not [exact](Lookup::is_exact), may match.
    pub fn lookup(&self, lookup: &Lookup) -> Result<RoaringBitmap> {
        Ok(self.lookup_until(lookup, &|| false)?.unwrap_or_default())
    }

    /// Like [`lookup`](Self::lookup), but returns `None` once `stop` returns true. `stop` must then
    /// keep returning true.
    pub fn lookup_until(&self, lookup: &Lookup, stop: Stop<'_>) -> Result<Option<RoaringBitmap>> {
        let with_term = |term: Term| self.with_key(term.as_bytes());
        let docs = match lookup {
            Lookup::Key(key) => with_term(Term::key(*key)),
            Lookup::MessageId(id) => with_term(Term::message_id(id)),
            Lookup::Reference(id) => with_term(Term::reference(id)),
            Lookup::Linked(id) => with_term(Term::of_id(Field::Linked, id)),
            Lookup::Title(words) => with_term(Term::hashed(Field::Title, &[words])),
            Lookup::List(typed) => self.list(typed),
            Lookup::Person(role, typed) => self.people(role, typed, stop),
            Lookup::Path(typed) => self.paths(typed, stop),
            Lookup::PathWords(typed) => self.with_words(&Field::Path.key(&["/"]), typed, stop),
            Lookup::Function(typed) => self.function(&typed.to_lowercase(), stop),
            Lookup::Commit(role, typed) => self.commit(*role, &typed.to_lowercase()),
            Lookup::ChangeId(typed) => self.starred(Field::ChangeId, &typed.to_lowercase(), stop),
            Lookup::Tag(typed) => self.tag(&typed.to_lowercase(), stop),
            Lookup::TagWords(typed) => self.with_words(&Field::Tag.key(&[]), typed, stop),
            Lookup::Kind(kind) => self.with_key(&Field::Kind.key(&[kind.name()])),
            Lookup::Attachment(typed) => self.attachments(typed, stop),
            Lookup::Trailer { name, value } => self.trailer(name, &trailer_words(value), stop),
            Lookup::AnyTrailer => self.with_key(&Field::Trailer.key(&[])),
        }?;
        Ok((!stop()).then(|| docs & self.live()))
    }

    /// The names of the lists that were ingested, in alphabetical order.
    pub fn lists(&self) -> Result<Vec<String>> {
        let keys = self.keys_with_prefix(&Field::List.key(&[]))?.into_iter();
        Ok(keys.map(|key| parts(&key).collect()).collect())
    }

    fn list(&self, typed: &str) -> Result<RoaringBitmap> {
        let inbox = |name: &str| self.with_key(&Field::List.key(&[name]));
        // People write a list's address where its List-Id has a dot.
        let wanted = typed.trim_matches(['<', '>']).replace('@', ".").to_lowercase();
        let mut found: Option<RoaringBitmap> = None;
        for name in self.lists()?.iter().filter(|name| name.eq_ignore_ascii_case(typed)) {
            *found.get_or_insert_default() |= inbox(name)?;
        }
        for key in self.keys_with_prefix(&Field::ListId.key(&[&wanted, ""]))? {
            let labelled = self.with_key(&key)?;
            let all: RoaringBitmap = inbox(parts(&key).nth(1).unwrap_or_default())?;
            // Some mail lacks a List-Id, so an id that most of an inbox has selects all of it.
            let is_its_id = labelled.len() * 2 > all.len();
            *found.get_or_insert_default() |= if is_its_id { all } else { labelled };
        }
        // A list may also go by the start of its address, as lkml does by `linux-kernel`.
        if found.is_none() && !wanted.contains('.') {
            for key in self.keys_with_prefix(&Field::ListId.key(&[&format!("{wanted}.")]))? {
                *found.get_or_insert_default() |=
                    self.list(parts(&key).next().unwrap_or_default())?;
            }
        }
        found.ok_or_else(|| Error::UnknownList(typed.to_owned()))
    }

    /// Like [`with_prefix`](Self::with_prefix), but cancellable, for prefixes that match many keys.
    pub(crate) fn with_prefix_until(
        &self,
        prefix: &[u8],
        stop: Stop<'_>,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<RoaringBitmap> {
        let mut lists: Vec<Postings<'_>> = Vec::new();
        for segment in &self.segments {
            scan_until(&segment.terms, prefix, stop, |key, postings| {
                lists.extend(wanted(key).then_some(postings));
                Ok(())
            })?;
        }
        let lists = lists.chunks(KEYS_PER_CHECK).take_while(|_| !stop()).flatten();
        Ok(lists.map(Postings::to_bitmap).union()?)
    }

    fn word(&self, key: &[u8], is_prefix: bool, stop: Stop<'_>) -> Result<RoaringBitmap> {
        if is_prefix { self.with_prefix_until(key, stop, |_| true) } else { self.with_key(key) }
    }

    /// The postings of the keys under `prefix` that contain the words of `typed`. Scans them all.
    fn with_words(&self, prefix: &[u8], typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let wanted = Sequence::new(typed);
        let Some((first, _)) = wanted.words().next() else { return Ok(RoaringBitmap::new()) };
        // The substring test is much cheaper, and rejects most keys.
        self.with_prefix_until(prefix, stop, |key| {
            parts(key).any(|text| text.contains(first) && wanted.is_in(text))
        })
    }

    fn starred(&self, field: Field, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        self.word(&field.key(&[typed.trim_end_matches('*')]), typed.ends_with('*'), stop)
    }

    /// syzbot marks the subsystem that it has guessed, as in `ext4?`.
    fn tag(&self, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let guessed = self.with_key(&Field::Tag.key(&[&format!("{typed}?")]))?;
        Ok(self.starred(Field::Tag, typed, stop)? | guessed)
    }

    fn function(&self, typed: &str, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let names: Vec<&str> = identifiers(typed).collect();
        let Some((last, others)) = names.split_last() else {
            return self.starred(Field::Function, typed, stop);
        };
        let mut docs = self.word(&Field::Function.key(&[last]), typed.ends_with('*'), stop)?;
        for name in others.iter().take_while(|_| !stop()) {
            docs &= self.with_key(&Field::Function.key(&[name]))?;
        }
        Ok(docs)
    }

    fn commit(&self, role: CommitRole, hex: &str) -> Result<RoaringBitmap> {
        let field = match role {
            CommitRole::Fixes => Field::Fixes,
            CommitRole::Cherry => Field::Cherry,
            CommitRole::OldBlob => Field::OldBlob,
            CommitRole::NewBlob => Field::NewBlob,
            CommitRole::PatchId => Field::PatchId,
        };
        // We compute patch-ids ourselves, so none is indexed abbreviated.
        if role == CommitRole::PatchId && hex.len() == 40 {
            return self.with_key(&field.key(&[hex]));
        }
        let mut docs = self.with_prefix(&field.key(&[hex]), |_| true)?;
        for shorter in (MIN_ID_DIGITS..hex.len()).filter_map(|length| hex.get(..length)) {
            docs |= self.with_key(&field.key(&[shorter]))?;
        }
        Ok(docs)
    }

    fn trailer(&self, name: &str, value: &Sequence, stop: Stop<'_>) -> Result<RoaringBitmap> {
        let mut docs = self.with_key(&Field::Trailer.key(&[name, ""]))?;
        for (word, is_prefix) in value.words().take_while(|_| !stop()) {
            docs &= self.word(&Field::Trailer.key(&[name, word]), is_prefix, stop)?;
        }
        Ok(docs)
    }
}

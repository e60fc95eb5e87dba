//! What can go wrong in an ingest. Odd mail is no error: it is stored, and counted in the report.

use std::io;
use std::path::PathBuf;

use crate::SourceProblem;

/// The result of an ingest or a reindex.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find, read or index mail.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data directory, or a source, could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] klmcp_store::Error),
    /// The metadata tier failed.
    #[error(transparent)]
    Metadata(#[from] klmcp_metadata::Error),
    /// The trigram tier failed.
    #[error(transparent)]
    Trigram(#[from] klmcp_trigram::Error),
    /// The BM25 tier failed.
    #[error(transparent)]
    Bm25(#[from] klmcp_bm25::Error),
    /// The vectors tier failed.
    #[error(transparent)]
    Vectors(#[from] klmcp_vectors::Error),
    /// A sound file of the store borrows from one that is not there.
    #[error(
        "{0} shares the bodies of cross-posts with an earlier file of the store, which is missing; restore \
         that file, or run `klmcp reindex --drop-damaged` to do without its mail"
    )]
    MissingBase(PathBuf),
    /// Nothing that can be ingested is at the path.
    #[error(
        "no public-inbox v2 shard, v1 inbox, mbox, Maildir or mail in {0}; give one of these, or a \
         folder at most three levels above it"
    )]
    NoSource(PathBuf),
    /// The path does not say which list it holds.
    #[error("{0} does not say which list it holds; name it with --list")]
    UnnamedList(PathBuf),
    /// One name was given for several lists.
    #[error("{0} holds several lists, so --list cannot name it")]
    SeveralLists(PathBuf),
    /// A list's name could not be used in a query.
    #[error("{0:?} is no list name; use --list with letters, digits, `.`, `_`, `+` and `-`")]
    BadListName(String),
    /// A git repository could not be read.
    #[error("cannot read the shard ({0}); fetch or clone it again")]
    Git(String),
    /// A git repository holds something other than public-inbox mail.
    #[error(
        "commit {0} holds no mail, so this is no public-inbox repository; to add commits as \
         patches, write them with `git format-patch`"
    )]
    NotAShard(String),
    /// A shard has less history than was read from it before, or mail that has since been purged.
    #[error("it is older than the copy that was ingested before, and was left alone; update it")]
    StaleShard,
    /// A shard has the version of a mail from before an edit.
    #[error(
        "it is older than the copy that was ingested before, as it has text that was edited out \
         since, and was left alone; update it, or give --accept-edits if it is the current one"
    )]
    OutdatedText,
    /// A shard and the archive have different versions of a mail, and nothing shows which is newer.
    #[error(
        "it has another text than the archive of {}, and nothing shows which is the edited one, so \
         the archive keeps its own; use a mirror with newer mail, or give --accept-edits if this \
         one is current",
        name_mails(.message_id, *.mails)
    )]
    UnknownOrder {
        /// The Message-ID of the first such mail; empty if it cannot be read.
        message_id: String,
        /// How many mails differ.
        mails: usize,
    },
    /// A file's copy of a mail has text that the copy in the list's inbox lacks.
    #[error(
        "<{message_id}> has text that the inbox of {list} lacks, as if it was edited out there, and \
         was left out; to keep both texts, ingest the file under another --list"
    )]
    OtherText {
        /// The mail's Message-ID.
        message_id: String,
        /// The list.
        list: String,
    },
    /// A file has a different version of a mail than an earlier file of the same list.
    #[error(
        "<{message_id}> has another text than an earlier file gave it, and nothing shows which is \
         the edited one, so the archive keeps its own; give --accept-edits if this one is current"
    )]
    OtherFileText {
        /// The mail's Message-ID.
        message_id: String,
    },
    /// A file could not be opened.
    #[error("{0}; make it readable, and ingest it again")]
    Unreadable(io::Error),
    /// A file holds no mail, for this reason.
    #[error("this is no mail, as {0}")]
    NotMail(&'static str),
    /// An mbox starts with something other than mail. The mails below were read.
    #[error("the text above line {line} is no mail, and was left out; remove it")]
    TextAboveMail {
        /// The line of the first separator.
        line: u64,
    },
    /// A mail was left out for its size. Those around it were read.
    #[error(
        "the mail at line {line} is larger than {max_mib} MiB, and was left out; remove its \
         attachments"
    )]
    MailTooLarge {
        /// The line on which the mail starts.
        line: u64,
        /// The limit.
        max_mib: usize,
    },
    /// A file, or its gzip stream, is truncated. The mails before that point were read.
    #[error(
        "it is cut short or damaged ({cause}), so only the mails above line {line} were read; get \
         it again, and ingest adds the rest"
    )]
    CutShort {
        /// The line on which the unfinished mail starts.
        line: u64,
        /// The read error.
        cause: io::Error,
    },
    /// A gzipped file does not match its checksum, or cannot be unpacked.
    #[error("it is damaged ({0}), so none of its mail was read; get it again")]
    Garbled(io::Error),
    /// A folder lies too far below the path given to be searched.
    #[error("this folder lies too deep to be searched; give it as a path of its own")]
    TooDeep,
    /// A tree's name is empty, too long, or has odd characters.
    #[error("{0:?} is no tree name; use up to 64 letters, digits, `.`, `_`, `+`, `-` and `/`")]
    BadTreeName(String),
    /// No git repository could be opened at the path.
    #[error("cannot open {path} ({cause}); give the top folder of a git repository")]
    NoRepository {
        /// Where it was looked for.
        path: PathBuf,
        /// git's error.
        cause: String,
    },
    /// A tree's repository has no branch or tag at all.
    #[error("the repository is empty; fetch or commit something, and add it then")]
    EmptyRepository,
    /// A tree's repository has no commit of that name.
    #[error("the repository has no {0:?}; give --branch a branch, a tag or a full commit id")]
    NoBranch(String),
    /// The head or the refs of a tree could not be read.
    #[error("cannot read the tree ({0}); fetch it again")]
    Tree(String),
    /// Some files, or some mails in them, could not be read. All others were.
    #[error("all was read but this:{}", indented(.0))]
    LeftOut(Vec<SourceProblem>),
}

impl Error {
    /// Whether one of our files is damaged or missing, rather than temporarily
    /// unreadable or too new.
    pub(crate) fn is_damage(&self) -> bool {
        use klmcp_datadir::Error::{Corrupt, Missing};
        matches!(
            self,
            Self::File(Corrupt { .. } | Missing(_))
                | Self::Store(klmcp_store::Error::File(Corrupt { .. } | Missing(_)))
                | Self::Vectors(klmcp_vectors::Error::File(Corrupt { .. } | Missing(_)))
        )
    }

    pub(crate) fn git(cause: impl Into<gix::Error>) -> Self {
        Self::Git(crate::git::describe(cause))
    }
}

fn indented(problems: &[SourceProblem]) -> String {
    problems.iter().map(|problem| format!("\n  {problem}")).collect()
}

fn name_mails(first_id: &str, count: usize) -> String {
    match (first_id, count) {
        ("", 1) => "a mail".to_owned(),
        ("", _) => format!("{count} mails"),
        (_, 1) => format!("<{first_id}>"),
        _ => format!("<{first_id}> and {} more", count - 1),
    }
}

impl From<klmcp_graph::Error> for Error {
    fn from(error: klmcp_graph::Error) -> Self {
        error.flatten()
    }
}

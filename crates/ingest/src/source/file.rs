//! A file of mail, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::loose::Loose;
use super::mbox::{Form, Mails};
use super::separator::Separator;
use crate::{Error, Result, SourceProblem};

/// The first byte of a gzip stream, and of no mail. A pipe may not have the second ready.
const GZIP_MAGIC: u8 = 0x1f;
/// Enough of a file to hold the headers of its first mail.
const GLANCE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub(crate) struct MailFile {
    pub(crate) path: PathBuf,
    pub(crate) form: Form,
}

/// What a file seems to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holding {
    /// An mbox, other than one of `git format-patch`.
    Mailbox,
    Mail,
    Other,
}

/// Looks at the start of a file. A pipe is left alone, as it can be read only once.
pub(crate) fn glance(path: &Path) -> Holding {
    let Some(Ok(input)) = path.is_file().then(|| open(path)) else { return Holding::Other };
    let mut mails: Mails<_> = Mails::new(input.take(GLANCE_BYTES), Form::Either);
    let is_mail: bool = matches!(mails.next(), Some(Ok(_)));
    match mails.first_separator() {
        Some(Separator::Patch) => Holding::Mail,
        Some(_) => Holding::Mailbox,
        None if is_mail => Holding::Mail,
        None => Holding::Other,
    }
}

/// Reads all that can be read of `files`, and then reports the rest.
pub(super) fn read(files: &[MailFile], mut loose: Loose<'_>) -> Result<()> {
    let mut problems: Vec<SourceProblem> = Vec::new();
    for file in files {
        for mail in file.mails() {
            match mail {
                Ok(raw) => {
                    if !loose.add(raw)? {
                        return Ok(());
                    }
                }
                Err(error) => {
                    problems.push(SourceProblem { name: file.path.display().to_string(), error });
                }
            }
        }
    }
    loose.send();
    match (files.len(), problems.len()) {
        (_, 0) => Ok(()),
        (1, 1) => Err(problems.remove(0).error),
        _ => Err(Error::LeftOut(problems)),
    }
}

impl MailFile {
    fn mails(&self) -> Box<dyn Iterator<Item = Result<Vec<u8>>>> {
        let refuse = |error: Error| Box::new(std::iter::once(Err(error)));
        // The search for files passes on the folders that it did not enter.
        if self.path.is_dir() {
            return refuse(Error::TooDeep);
        }
        if let Some(cause) = damage(&self.path) {
            return refuse(Error::Garbled(cause));
        }
        let mut mails = match open(&self.path) {
            Ok(input) => Mails::new(input, self.form).peekable(),
            Err(cause) => return refuse(Error::Unreadable(cause)),
        };
        // A mailbox may well be empty, but a download is not.
        let may_be_empty: bool =
            self.form == Form::Mbox && self.path.extension().is_none_or(|last| last != "gz");
        if !may_be_empty && mails.peek().is_none() {
            return refuse(Error::NotMail("it is empty; save or download it again"));
        }
        Box::new(mails)
    }
}

/// What is wrong with a gzipped file, other than an early end. Its checksum comes last, when garbled
/// mail would be stored for good, so it is read twice. A pipe cannot be.
fn damage(path: &Path) -> Option<io::Error> {
    let mut file: BufReader<File> = BufReader::new(path.is_file().then(|| File::open(path))?.ok()?);
    file.fill_buf().ok()?.first().filter(|&&first| first == GZIP_MAGIC)?;
    let cause: io::Error = io::copy(&mut MultiGzDecoder::new(file), &mut io::sink()).err()?;
    (cause.kind() != io::ErrorKind::UnexpectedEof).then_some(cause)
}

fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file: BufReader<File> = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()?.first() {
        Some(&GZIP_MAGIC) => Box::new(BufReader::new(MultiGzDecoder::new(file))),
        _ => Box::new(file),
    })
}

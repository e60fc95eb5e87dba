//! A file of mail, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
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
    let Some(Ok(input)) =
        path.is_file().then(|| File::open(path).and_then(|file| unzipped(BufReader::new(file))))
    else {
        return Holding::Other;
    };
    let mut mails: Mails<_> = Mails::new(input.take(GLANCE_BYTES), Form::Either);
    let is_mail = matches!(mails.next(), Some(Ok(_)));
    match mails.first_separator() {
        Some(Separator::Patch) => Holding::Mail,
        Some(_) => Holding::Mailbox,
        None if is_mail => Holding::Mail,
        None => Holding::Other,
    }
}

/// Reads all that can be read of `files`, and then reports the rest. A gzipped pipe is first copied
/// to a nameless file in `scratch`.
pub(super) fn read(files: &[MailFile], scratch: &Path, mut loose: Loose<'_>) -> Result<()> {
    let mut problems: Vec<SourceProblem> = Vec::new();
    for file in files {
        for mail in file.mails(scratch) {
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
    fn mails(&self, scratch: &Path) -> Box<dyn Iterator<Item = Result<Vec<u8>>>> {
        let refuse = |error: Error| Box::new(std::iter::once(Err(error)));
        // The search for files passes on the folders that it did not enter.
        if self.path.is_dir() {
            return refuse(Error::TooDeep);
        }
        let mut mails = match open(&self.path, scratch) {
            Ok(input) => Mails::new(input, self.form).peekable(),
            Err(error) => return refuse(error),
        };
        // A mailbox may well be empty, but a download is not.
        let may_be_empty =
            self.form == Form::Mbox && self.path.extension().is_none_or(|last| last != "gz");
        if !may_be_empty && mails.peek().is_none() {
            return refuse(Error::NotMail("it is empty; save or download it again"));
        }
        Box::new(mails)
    }
}

/// gzip's checksum comes last, when garbled mail would be stored for good, so it is read twice.
fn open(path: &Path, scratch: &Path) -> Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path).map_err(Error::Unreadable)?);
    if is_gzipped(&mut file).map_err(Error::Unreadable)? {
        let is_pipe = !path.is_file();
        if is_pipe {
            let spooled = spool(file, scratch).map_err(klmcp_datadir::Error::io(scratch))?;
            file = BufReader::new(spooled);
        }
        match io::copy(&mut MultiGzDecoder::new(&mut file), &mut io::sink()) {
            // A download that broke off is still good for its whole mails.
            Err(cause) if is_pipe || cause.kind() != io::ErrorKind::UnexpectedEof => {
                return Err(Error::Garbled(cause));
            }
            _ => file.rewind().map_err(Error::Unreadable)?,
        }
    }
    unzipped(file).map_err(Error::Unreadable)
}

fn spool(mut pipe: impl Read, scratch: &Path) -> io::Result<File> {
    let mut copy = tempfile::tempfile_in(scratch)?;
    io::copy(&mut pipe, &mut copy)?;
    copy.rewind()?;
    Ok(copy)
}

fn unzipped(mut file: BufReader<File>) -> io::Result<Box<dyn BufRead>> {
    if is_gzipped(&mut file)? {
        return Ok(Box::new(BufReader::new(MultiGzDecoder::new(file))));
    }
    Ok(Box::new(file))
}

fn is_gzipped(file: &mut BufReader<File>) -> io::Result<bool> {
    Ok(file.fill_buf()?.first() == Some(&GZIP_MAGIC))
}

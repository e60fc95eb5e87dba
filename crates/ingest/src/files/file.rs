//! A file of mail, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::feed::FileFeed;
use super::mbox::{Form, Mails};
use super::separator::Separator;
use crate::{Error, Result, SourceProblem};

/// The first byte of a gzip stream; no mail starts with it. Only one byte is tested, because a pipe
/// may not have the second ready.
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
pub(crate) enum FileKind {
    /// An mbox, other than one of `git format-patch`.
    Mailbox,
    Mail,
    Other,
}

/// Guesses what a file holds from its start. A pipe is skipped, as it can be read only once.
pub(crate) fn guess_kind(path: &Path) -> FileKind {
    let Some(Ok(input)) =
        path.is_file().then(|| File::open(path).and_then(|file| unzipped(BufReader::new(file))))
    else {
        return FileKind::Other;
    };
    let mut mails = Mails::new(input.take(GLANCE_BYTES), Form::Either);
    let is_mail = matches!(mails.next(), Some(Ok(_)));
    match mails.first_separator() {
        Some(Separator::Patch) => FileKind::Mail,
        Some(_) => FileKind::Mailbox,
        None if is_mail => FileKind::Mail,
        None => FileKind::Other,
    }
}

/// Reads every readable mail of `files`, and then returns an error for the rest. A gzipped pipe is
/// first copied to a temporary file in `scratch`.
pub(crate) fn read(files: &[MailFile], scratch: &Path, mut feed: FileFeed<'_>) -> Result<()> {
    let mut problems: Vec<SourceProblem> = Vec::new();
    for file in files {
        for mail in file.mails(scratch) {
            match mail {
                Ok(raw) => {
                    if !feed.add(raw)? {
                        return Ok(());
                    }
                }
                Err(error) => {
                    problems.push(SourceProblem { name: file.path.display().to_string(), error });
                }
            }
        }
    }
    feed.send();
    match (files.len(), problems.len()) {
        (_, 0) => Ok(()),
        (1, 1) => Err(problems.remove(0).error),
        _ => Err(Error::LeftOut(problems)),
    }
}

impl MailFile {
    fn mails(&self, scratch: &Path) -> Box<dyn Iterator<Item = Result<Vec<u8>>>> {
        let refuse = |error: Error| Box::new(std::iter::once(Err(error)));
        // Discovery passes on the folders that were too deep to enter, to be reported here.
        if self.path.is_dir() {
            return refuse(Error::TooDeep);
        }
        let mut mails = match open(&self.path, scratch) {
            Ok(input) => Mails::new(input, self.form).peekable(),
            Err(error) => return refuse(error),
        };
        // An empty mbox is normal, but an empty download is a failure.
        let may_be_empty =
            self.form == Form::Mbox && self.path.extension().is_none_or(|last| last != "gz");
        if !may_be_empty && mails.peek().is_none() {
            return refuse(Error::NotMail("it is empty; save or download it again"));
        }
        Box::new(mails)
    }
}

/// Opens a file, gzipped or not. A gzipped one is verified in a first pass: its checksum comes
/// last, by which time garbled mail would already be stored.
fn open(path: &Path, scratch: &Path) -> Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path).map_err(Error::Unreadable)?);
    if is_gzipped(&mut file).map_err(Error::Unreadable)? {
        let is_pipe = !path.is_file();
        if is_pipe {
            let spooled = spool(file, scratch).map_err(klmcp_datadir::Error::io(scratch))?;
            file = BufReader::new(spooled);
        }
        match io::copy(&mut MultiGzDecoder::new(&mut file), &mut io::sink()) {
            // A truncated file is accepted, because its complete mails are still usable.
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

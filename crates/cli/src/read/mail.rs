//! Output for the commands whose results are mail: as text, JSON, an mbox or a Maildir.

use std::path::{Path, PathBuf};

use clap::Args;
use klmcp_ops::Maildir;
use klmcp_tools::{Reply, Service};
use serde::Serialize;

use super::print::with_remarks;
use crate::arguments::expanded;
use crate::format::MailFormat;
use crate::terminal::Screen;

#[derive(Args)]
pub(super) struct Destination {
    /// How to print the results
    #[arg(long, env = "KLMCP_FORMAT", default_value = "text")]
    format: MailFormat,
    /// Instead of printing, add the mail to this Maildir; what it has already is left out
    #[arg(long, value_name = "DIR")]
    maildir: Option<PathBuf>,
}

impl Destination {
    /// Whether the results are printed in `format`, rather than in another or to a Maildir.
    pub(super) fn prints(&self, format: MailFormat) -> bool {
        self.maildir.is_none() && self.format == format
    }

    pub(super) fn outlet<'a>(&'a self, service: &'a Service) -> Outlet<'a> {
        Outlet { destination: self, service, maildir: None, added: 0, known: 0 }
    }
}

/// Writes the pages of one command's results to their destination.
pub(super) struct Outlet<'a> {
    destination: &'a Destination,
    service: &'a Service,
    /// Created with the first mail, so that a search without hits leaves no folder behind.
    maildir: Option<Maildir>,
    added: usize,
    known: usize,
}

impl Outlet<'_> {
    /// Writes one page. For JSONL, each item of `lines` is printed as one line.
    pub(super) fn send(
        &mut self,
        screen: &mut Screen,
        reply: &Reply<impl Serialize>,
        lines: &[impl Serialize],
    ) -> anyhow::Result<()> {
        if self.destination.prints(MailFormat::Json) {
            return Ok(screen.json(reply)?);
        }
        with_remarks(screen, reply);
        match (&self.destination.maildir, self.destination.format) {
            (Some(path), _) => {
                self.deliver(&expanded(path)?, &reply.cite_keys)?;
                let Self { added, known, .. } = self;
                screen.remarks +=
                    &format!("added to the Maildir: {added}; there already: {known}\n");
            }
            (None, MailFormat::Mboxrd) => {
                for key in &reply.cite_keys {
                    screen.mail(&klmcp_mail::mboxrd(&self.service.raw(key)?))?;
                }
            }
            (None, MailFormat::Markdown) => screen.text(&reply.markdown())?,
            (None, MailFormat::Text) => screen.body(reply)?,
            (None, MailFormat::Json | MailFormat::Jsonl) => {
                lines.iter().try_for_each(|line| screen.json(line))?;
            }
        }
        Ok(())
    }

    fn deliver(&mut self, path: &Path, cite_keys: &[String]) -> anyhow::Result<()> {
        for key in cite_keys {
            let maildir = match &mut self.maildir {
                Some(maildir) => maildir,
                absent => absent.insert(Maildir::create(path)?),
            };
            if maildir.deliver(key, &self.service.raw(key)?)? {
                self.added += 1
            } else {
                self.known += 1
            }
        }
        Ok(())
    }
}

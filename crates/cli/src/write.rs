//! The commands that write to an archive, and the one that checks it.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{bail, ensure};
use clap::Subcommand;
use klmcp_datadir::{DataDir, Verification};
use klmcp_ingest::{Ingest, Redaction, Report, Source};
use klmcp_ops::Findings;
use klmcp_tools::printable;

use crate::{Outcome, operate, output, progress, tree};

#[derive(Subcommand)]
pub(crate) enum Write {
    /// Add mail from shards, mbox files, Maildirs or single mails
    Ingest {
        /// A mirror, an inbox, a shard, an mbox (also gzipped), a Maildir or a mail
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The list's name, where the path does not give it
        #[arg(long, env = "KLMCP_LIST", value_name = "NAME")]
        list: Option<String>,
        /// Take a source's text of a mail even where nothing shows that it is the later one
        #[arg(long)]
        accept_edits: bool,
    },
    /// Add, list or remove the git trees that show which patches were applied
    #[command(subcommand)]
    Tree(tree::Job),
    /// Rebuild the index from the stored mail
    Reindex {
        /// Give up the stored mail that is damaged; the next sync or ingest brings it back
        #[arg(long)]
        drop_damaged: bool,
    },
    /// Check every file against its checksum
    Verify,
    /// Merge the index's segments, and erase the mail that lists have removed
    Compact,
    /// Take a mail down: erase it from every file, and keep it out for good
    Redact {
        /// A Message-ID or lore URL; or a cite key, to spare other mail with the same Message-ID
        id: String,
        /// Keep it out even if the archive does not have it yet
        #[arg(long)]
        even_if_absent: bool,
    },
}

pub(crate) fn run(dir: &DataDir, job: &Write) -> anyhow::Result<Outcome> {
    match job {
        Write::Ingest { paths, list, accept_edits } => {
            let found = Source::discover_all(paths, list.as_deref())?.into_iter();
            let sources: Vec<Source> =
                found.map(|one| one.accepting_edits(*accept_edits)).collect();
            operate::delivering(dir, || index(dir, |ingest| ingest.run(&sources)))
        }
        Write::Reindex { drop_damaged: false } => index(dir, |ingest| ingest.reindex()),
        Write::Reindex { drop_damaged: true } => {
            index(dir, |ingest| ingest.reindex_dropping_damage())
        }
        Write::Tree(job @ tree::Job::List(_)) => tree::run(dir, job),
        Write::Tree(job) => {
            tree::run(dir, job).and_then(|done| erase_from_clones(dir, &[]).map(|()| done))
        }
        Write::Verify => verify(dir),
        Write::Compact => compact(dir),
        Write::Redact { id, even_if_absent } => redact(dir, id, *even_if_absent),
    }
}

fn verify(dir: &DataDir) -> anyhow::Result<Outcome> {
    let Findings { archive, searches, other_faults, .. } = klmcp_ops::verify(dir)?;
    let Verification { generation, faults, .. } = archive;
    for fault in &faults {
        output::text(&printable(&format!("{fault}\n")))?;
    }
    other_faults.iter().for_each(|fault| operate::remark(&format!("klmcp: {fault}")));
    let files = generation.files.len();
    if !faults.is_empty() {
        bail!("{} of {files} files are damaged or missing", faults.len());
    }
    ensure!(other_faults.is_empty(), "the archive is sound, but not all that is kept beside it");
    output::text(&format!("all {files} files of generation {} are sound\n", generation.number))?;
    if searches > 0 {
        output::text(&format!("watches that are sound: {searches}\n"))?;
    }
    Ok(Outcome::Done)
}

fn compact(dir: &DataDir) -> anyhow::Result<Outcome> {
    let (compaction, clones) = progress::mails(dir, |ingest| klmcp_ops::compact(dir, ingest))??;
    output::text(&format!("{compaction}\n"))?;
    for (shard, _) in clones {
        output::text(&format!("erased from the clone of {shard} too\n"))?;
    }
    Ok(Outcome::Done)
}

fn redact(dir: &DataDir, id: &str, even_if_absent: bool) -> anyhow::Result<Outcome> {
    let text: String = match klmcp_ops::redact(dir, id, even_if_absent)? {
        Redaction { is_in_force: false, .. } => {
            output::remark(
                "klmcp: the archive has no such mail; --even-if-absent keeps it out all the same\n",
            );
            return Ok(Outcome::NothingFound);
        }
        Redaction { copies: 0, .. } => {
            "the archive shows no such mail, and keeps it out".to_owned()
        }
        Redaction { messages, copies, .. } => {
            format!("messages taken down and kept out: {messages}; stored copies erased: {copies}")
        }
    };
    output::text(&format!("{text}\n"))?;
    Ok(Outcome::Done)
}

fn index(
    dir: &DataDir,
    job: impl FnOnce(&Ingest<'_>) -> klmcp_ingest::Result<Report>,
) -> anyhow::Result<Outcome> {
    let started = Instant::now();
    let report = progress::mails(dir, job)??;
    output::text(&format!("{report}\n"))?;
    output::remark(&format!("took {:.1} s\n", started.elapsed().as_secs_f64()));
    for problem in &report.problems {
        operate::remark(&format!("klmcp: {problem}"));
    }
    erase_from_clones(dir, &report.erased)?;
    if !report.problems.is_empty() {
        bail!("all but the above was added");
    }
    if report.damage.is_some() {
        bail!("the archive is damaged; `klmcp verify` checks all of it");
    }
    Ok(Outcome::Done)
}

/// Erases `purged` blobs and taken-down mail from sync's clones. The latter may still be there if a
/// `redact` was killed.
fn erase_from_clones(dir: &DataDir, purged: &[[u8; 20]]) -> anyhow::Result<()> {
    match klmcp_ops::erase_from_clones(dir, purged) {
        // A sync is running, and it ends by erasing taken-down mail itself.
        Ok(_) | Err(klmcp_ops::Error::Syncing(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

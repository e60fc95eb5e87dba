//! `klmcp sync`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use clap::builder::FalseyValueParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, value_parser};
use klmcp_datadir::DataDir;
use klmcp_ops::{CredentialSource, ShardId, Since, SyncOptions, SyncReport, SyncWatch};

use super::{delivering, remark};
use crate::{Outcome, output, progress};

/// The credential has no flag, since anyone on the machine can read a command line.
const CREDENTIAL_VARIABLE: &str = "KLMCP_CREDENTIAL";
pub(super) const CREDENTIAL_HELP: &str = "The credential for a private upstream is USER:PASSWORD \
    or a bearer token. It can also be set as KLMCP_CREDENTIAL.";

#[derive(Args)]
pub(crate) struct Arguments {
    // This must be declared before `lists`: clap forgets a value's source once the value is taken.
    #[command(flatten)]
    origin: Origin,
    /// Lists to follow from now on, by name or glob; those followed already are synced too
    #[arg(env = "KLMCP_LISTS", value_name = "LIST", value_delimiter = ',')]
    lists: Vec<String>,
    /// The site to fetch from [default: the last one, and at first https://lore.kernel.org]
    // Parsed later, since clap's error would quote the URL, which may hold a password.
    #[arg(long, env = "KLMCP_UPSTREAM", value_name = "URL", hide_env_values = true)]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    upstream: Option<String>,
    /// Fetch only the mail since then, as 2y, 2024-03 or all; it can be widened later [default: as before, and at first all]
    // Not KLMCP_SINCE, which people set for `activity` and `queue`.
    #[arg(long, env = "KLMCP_SYNC_SINCE", value_name = "TIME")]
    since: Option<Since>,
    /// Only print the lists that upstream offers, or those that match LIST
    #[arg(long, env = "KLMCP_AVAILABLE", value_parser = FalseyValueParser::new())]
    available: bool,
    /// Stop following a list; its mail stays
    #[arg(long, env = "KLMCP_FORGET", value_name = "LIST", value_delimiter = ',')]
    forget: Vec<String>,
    /// Sync again and again, whatever fails
    #[arg(long, env = "KLMCP_WATCH", value_parser = FalseyValueParser::new())]
    watch: bool,
    /// The wait between the syncs of --watch; at least 60
    #[arg(long, env = "KLMCP_INTERVAL", value_name = "SECONDS", default_value_t = SyncWatch::INTERVAL.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(SyncWatch::MIN_INTERVAL.as_secs()..))]
    interval: u64,
    /// Keep the clones of closed epochs once they are ingested
    #[arg(long, env = "KLMCP_KEEP_SHARDS", value_parser = FalseyValueParser::new())]
    keep_shards: bool,
    /// Do not wait out the pause after repeated failures
    #[arg(long, env = "KLMCP_RETRY_NOW", value_parser = FalseyValueParser::new())]
    retry_now: bool,
    /// Take upstream's text of a mail even where nothing shows that it is the later one
    #[arg(long)]
    accept_edits: bool,
    /// How long one clone or fetch may take
    #[arg(long, env = "KLMCP_GIT_TIMEOUT", value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    #[arg(default_value_t = SyncOptions::default().git_timeout.as_secs())]
    git_timeout: u64,
    /// Read the credential from this file
    #[arg(long, env = "KLMCP_CREDENTIAL_FILE", value_name = "PATH")]
    credential_file: Option<PathBuf>,
    /// Ask git's credential helper for the credential
    #[arg(long, env = "KLMCP_CREDENTIAL_HELPER", value_parser = FalseyValueParser::new())]
    credential_helper: bool,
}

/// Whether the lists were given on the command line. Only those filter `--available`; lists from
/// the configuration must not hide what else upstream offers.
struct Origin {
    is_typed: bool,
}

impl FromArgMatches for Origin {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { is_typed: matches.value_source("lists") == Some(ValueSource::CommandLine) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|origin| *self = origin)
    }
}

impl Args for Origin {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl Arguments {
    fn options(&self) -> anyhow::Result<SyncOptions> {
        let mut options = SyncOptions::default();
        options.upstream = self.upstream.as_deref().map(str::parse).transpose()?;
        if self.origin.is_typed || !self.available {
            options.follow.clone_from(&self.lists);
        }
        options.forget.clone_from(&self.forget);
        options.since = self.since;
        options.keep_shards = self.keep_shards;
        options.retry_now = self.retry_now;
        options.accept_edits = self.accept_edits;
        options.git_timeout = Duration::from_secs(self.git_timeout);
        let variable = std::env::var_os(CREDENTIAL_VARIABLE).filter(|text| !text.is_empty());
        options.credential = match (&self.credential_file, variable) {
            (Some(path), _) => Some(CredentialSource::File(path.clone())),
            (None, Some(text)) => Some(CredentialSource::Given(text.to_string_lossy().parse()?)),
            (None, None) => self.credential_helper.then_some(CredentialSource::Helper),
        };
        Ok(options)
    }
}

pub(super) fn run(dir: &DataDir, arguments: &Arguments) -> anyhow::Result<Outcome> {
    let options = arguments.options()?;
    if arguments.available {
        return offer(&klmcp_ops::available(dir, &options)?);
    }
    if options.follow.is_empty() && !options.forget.is_empty() {
        klmcp_ops::forget(dir, &options)?;
        remark(&format!("no longer following {}; the mail stays", options.forget.join(", ")));
        return Ok(Outcome::Done);
    }
    if arguments.watch {
        return watch(dir, SyncWatch::new(dir, options, Duration::from_secs(arguments.interval))?);
    }
    once(dir, &options)
}

pub(crate) fn once(dir: &DataDir, options: &SyncOptions) -> anyhow::Result<Outcome> {
    delivering(dir, || {
        let report =
            progress::mails(dir, |ingest| klmcp_ops::sync(dir, options, ingest, &announce))??;
        print(&report)?;
        ensure!(report.problems.is_empty(), "not everything could be synced; the rest was");
        Ok(Outcome::Done)
    })
}

fn watch(dir: &DataDir, mut watch: SyncWatch<'_>) -> anyhow::Result<Outcome> {
    loop {
        match progress::mails(dir, |ingest| watch.round(ingest, &announce))? {
            // Ignore write errors: a log on a full disk is no reason to stop.
            Ok(report) => print(&report).unwrap_or_default(),
            Err(error) if watch.is_fatal(&error) => return Err(error.into()),
            Err(error) => remark(&format!("klmcp: {error}")),
        }
        super::watch::deliver(dir);
        remark(&format!("next sync in {} s", watch.interval().as_secs()));
        std::thread::sleep(watch.interval());
    }
}

fn offer(lists: &BTreeMap<String, usize>) -> anyhow::Result<Outcome> {
    for (list, epochs) in lists {
        output::text(&format!(
            "{list:<31} {epochs} epoch{}\n",
            if *epochs == 1 { "" } else { "s" }
        ))?;
    }
    if lists.is_empty() {
        remark("upstream has no such list");
        return Ok(Outcome::NothingFound);
    }
    Ok(Outcome::Done)
}

fn announce(shard: &ShardId) {
    remark(&format!("fetching {shard}"));
}

fn print(report: &SyncReport) -> std::io::Result<()> {
    report.problems.iter().for_each(|problem| remark(&format!("klmcp: {problem}")));
    output::text(&format!("{report}\n"))
}

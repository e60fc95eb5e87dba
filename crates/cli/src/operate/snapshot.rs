//! `klmcp publish` and `klmcp pull`.

use std::time::Duration;

use clap::builder::FalseyValueParser;
use clap::{Args, value_parser};
use klmcp_datadir::DataDir;
use klmcp_ops::{Location, PublishOptions, PullOptions, PullWatch, Transfer};

use super::{delivering, remark};
use crate::{Outcome, output, progress};

pub(super) const S3_HELP: &str = "S3 is set up by AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID, \
    AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN. Without keys, access is anonymous.";

#[derive(Args)]
pub(crate) struct Publish {
    /// A folder, or s3://BUCKET/PREFIX
    // Parsed later, since clap's error would quote the URL, which may hold a password.
    #[arg(env = "KLMCP_PUBLISH_URL", hide_env_values = true)]
    url: String,
    /// How long a file stays in storage after it has left the generation
    #[arg(long, env = "KLMCP_GRACE", value_name = "SECONDS")]
    #[arg(default_value_t = PublishOptions::default().grace.as_secs())]
    grace: u64,
    /// Publish even over a snapshot that this archive does not descend from
    #[arg(long)]
    replace: bool,
}

#[derive(Args)]
pub(crate) struct Pull {
    /// A folder, s3://BUCKET/PREFIX, or the URL at which a web server shows either
    #[arg(env = "KLMCP_PULL_URL", hide_env_values = true)]
    url: String,
    /// Pull again and again, whatever fails
    #[arg(long, env = "KLMCP_WATCH", value_parser = FalseyValueParser::new())]
    watch: bool,
    /// The wait between the pulls of --watch
    #[arg(long, env = "KLMCP_INTERVAL", value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    interval: u64,
    /// Give up what the archive holds, even if it is no replica of URL, or is newer or damaged
    #[arg(long)]
    replace: bool,
}

pub(super) fn publish(dir: &DataDir, arguments: &Publish) -> anyhow::Result<Outcome> {
    let place = location(&arguments.url)?;
    let mut options = PublishOptions::default();
    (options.grace, options.replace) = (Duration::from_secs(arguments.grace), arguments.replace);
    let report: Transfer =
        progress::bytes(|moved| klmcp_ops::publish(dir, &place, options, moved))??;
    output::text(&format!("{report}\n"))?;
    Ok(Outcome::Done)
}

pub(super) fn pull(dir: &DataDir, arguments: &Pull) -> anyhow::Result<Outcome> {
    let place = location(&arguments.url)?;
    let mut options = PullOptions::default();
    options.replace = arguments.replace;
    if arguments.watch {
        let interval = Duration::from_secs(arguments.interval);
        return watch(dir, PullWatch::new(dir, &place, options), interval);
    }
    delivering(dir, || {
        let report: Transfer =
            progress::bytes(|moved| klmcp_ops::pull(dir, &place, options, moved))??;
        output::text(&format!("{report}\n"))?;
        Ok(Outcome::Done)
    })
}

fn watch(dir: &DataDir, mut watch: PullWatch<'_>, interval: Duration) -> anyhow::Result<Outcome> {
    loop {
        match progress::bytes(|moved| watch.round(moved))? {
            // Ignore write errors: a log on a full disk is no reason to stop.
            Ok(Some(report)) => output::text(&format!("{report}\n")).unwrap_or_default(),
            Ok(None) => {}
            Err(error) if watch.is_fatal(&error) => return Err(error.into()),
            Err(error) => remark(&format!("klmcp: {error}")),
        }
        super::watch::deliver(dir);
        std::thread::sleep(interval);
    }
}

fn location(url: &str) -> anyhow::Result<Location> {
    let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
    // Expand `~` here, since no shell does so for a value from the configuration file.
    let expanded = klmcp_config::expand_home(url.as_ref()).filter(|_| url.starts_with('~'));
    let url = expanded.map_or(url.to_owned(), |path| path.display().to_string());
    Ok(Location::parse(&url, &variable)?)
}

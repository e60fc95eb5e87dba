//! `klmcp setup`: from a kernel checkout to an archive that is ready for an agent.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use indicatif::HumanBytes;
use klmcp_datadir::DataDir;
use klmcp_ingest::TreeSource;
use klmcp_ops::{Offer, Since, SyncOptions};
use klmcp_research::Maintainers;
use klmcp_server::ArchiveOptions;
use klmcp_tools::printable;

use crate::arguments::expanded;
use crate::checkout::Checkout;
use crate::operate::{self, remark};
use crate::{Outcome, output, tree};

const FIRST_SINCE: &str = "2y";
/// A tree-wide change touches the files of dozens of lists. Only the first few are proposed.
const MAX_PROPOSED: usize = 5;
/// Many sections name it beside their own list, and it is ten times as busy as any of those.
const CATCH_ALL: &str = "lkml";

#[derive(Args)]
pub(crate) struct Arguments {
    /// A kernel checkout [default: the one that you are in]
    checkout: Option<PathBuf>,
    /// A list to fetch, in place of those that your commits suggest; repeat it or use commas
    #[arg(long = "list", value_name = "LIST", value_delimiter = ',')]
    lists: Vec<String>,
    /// How far back to fetch, as 2y, 2024-03 or all [default: as the last sync, and at first 2y]
    #[arg(long, value_name = "TIME")]
    since: Option<Since>,
    /// The site to fetch from [default: the last one, and at first https://lore.kernel.org]
    #[arg(long, env = "KLMCP_UPSTREAM", value_name = "URL", hide_env_values = true)]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    upstream: Option<String>,
    /// Do not ask before downloading
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn run(dir: &DataDir, arguments: &Arguments) -> anyhow::Result<Outcome> {
    let folder = expanded(arguments.checkout.as_deref().unwrap_or(Path::new(".")))?;
    let advice = "give the path of a kernel checkout, or pick lists yourself with `klmcp sync --since 2y LIST`";
    let top = Checkout::at(&folder).and_then(|checkout| checkout.top()).ok();
    let top =
        top.with_context(|| format!("{} is in no git checkout; {advice}", folder.display()))?;
    let (checkout, file) = (Checkout::at(&top)?, top.join("MAINTAINERS"));
    let text = std::fs::read(&file)
        .ok()
        .with_context(|| format!("{} cannot be read; {advice}", file.display()))?;
    let maintainers = Maintainers::parse(&String::from_utf8_lossy(&text))
        .with_context(|| file.display().to_string())?;

    let mut options = SyncOptions::default();
    options.upstream = arguments.upstream.as_deref().map(str::parse).transpose()?;
    let since = match arguments.since.or(klmcp_ops::followed_since(dir)?) {
        Some(since) => since,
        None => FIRST_SINCE.parse()?,
    };
    options.since = Some(since);
    let offers: Vec<Offer> = if arguments.lists.is_empty() {
        let addresses = maintainers.lists_for(&checkout.own_files()?);
        ensure!(
            !addresses.is_empty(),
            "no recent commit of yours there leads to a list in MAINTAINERS; name some with --list"
        );
        likeliest(klmcp_ops::offers(dir, &options, &addresses)?)
    } else {
        klmcp_ops::offers(dir, &options, &arguments.lists)?
    };
    options.follow = propose(&offers)?;
    if !arguments.yes && !is_agreed()? {
        remark(
            "nothing was fetched; --list picks other lists, and --yes goes ahead without asking",
        );
        return Ok(Outcome::NothingFound);
    }

    remember(dir, &file)?;
    operate::sync_once(dir, &options)?;
    match checkout.upstream() {
        Some((branch, is_mainline)) => {
            let mut source = TreeSource::new(if is_mainline { "mainline" } else { "origin" }, &top);
            (source.branch, source.since) = (Some(branch), since.time());
            operate::delivering(dir, || tree::add(dir, &source))?;
        }
        None => remark(
            "no tree was added, as the checkout has no branch of `origin`, and your own would make your \
             patches look applied; `klmcp tree add` adds one",
        ),
    }
    output::text(&printable(&format!(
        "\nReady. `klmcp sync` brings the archive up to date. To connect Claude Code, or any agent that \
         can start a command:\n\n    claude mcp add kernel-lore -- {}\n",
        serving_command(dir)?
    )))?;
    Ok(Outcome::Done)
}

fn likeliest(mut offers: Vec<Offer>) -> Vec<Offer> {
    let is_specific = |offer: &Offer| offer.list.as_ref().is_some_and(|list| list != CATCH_ALL);
    if offers.iter().any(is_specific) {
        offers.retain(|offer| is_specific(offer) || offer.list.is_none());
    }
    let mut held = offers.iter().enumerate().filter(|(_, offer)| offer.list.is_some());
    offers.truncate(held.nth(MAX_PROPOSED).map_or(offers.len(), |(at, _)| at));
    offers
}

/// Prints the offers, and returns the lists among them.
fn propose(offers: &[Offer]) -> anyhow::Result<Vec<String>> {
    for Offer { asked, list, epochs, max_bytes, .. } in offers {
        let line = match list {
            Some(list) => format!(
                "{list:<31} at most {}; it has {epochs} epoch{} in all\n",
                HumanBytes(*max_bytes),
                if *epochs == 1 { "" } else { "s" }
            ),
            None => format!("{asked:<31} left out, as upstream does not have it\n"),
        };
        output::text(&printable(&line))?;
    }
    let lists: Vec<String> = offers.iter().filter_map(|offer| offer.list.clone()).collect();
    ensure!(
        !lists.is_empty(),
        "upstream has none of these; `klmcp sync --available` names its lists"
    );
    Ok(lists)
}

fn is_agreed() -> anyhow::Result<bool> {
    output::remark("Fetch the recent mail of these lists? [y/N] ");
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// A link follows the file as the checkout is updated. A file that the user has put there stays.
fn remember(dir: &DataDir, file: &Path) -> anyhow::Result<()> {
    let link = dir.root().join(ArchiveOptions::MAINTAINERS);
    if link.is_symlink() {
        std::fs::remove_file(&link)?;
    } else if link.exists() {
        return Ok(());
    }
    std::os::unix::fs::symlink(file, &link)
        .with_context(|| format!("cannot write {}", link.display()))
}

/// With full paths, since an agent starts it with another folder and often another `PATH`.
fn serving_command(dir: &DataDir) -> anyhow::Result<String> {
    let [program, data] = [std::env::current_exe()?, dir.root().canonicalize()?]
        .map(|path| path.display().to_string());
    Ok(shlex::try_join([&*program, "serve", "--data-dir", &*data])?)
}

//! `klmcp status`.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};
use std::time::Duration;

use indicatif::{HumanBytes, HumanCount, HumanDuration};
use klmcp_datadir::DataDir;
use klmcp_ops::{ReplicaStatus, Status, SyncStatus};
use klmcp_tools::printable;

use crate::format::{Format, Print};
use crate::{Outcome, output};

pub(super) fn run(dir: &DataDir, print: &Print) -> anyhow::Result<Outcome> {
    let status = Status::of(dir)?;
    match print.format {
        Format::Json => output::json(&serde_json::to_value(&status)?)?,
        Format::Text => {
            let mut text = String::new();
            row(&mut text, "archive", dir.root().display())?;
            archive(&mut text, &status)?;
            status.sync.iter().try_for_each(|status| sync(&mut text, status))?;
            status.replica.iter().try_for_each(|status| replica(&mut text, status))?;
            lists(&mut text, &status)?;
            output::text(&printable(&text))?;
        }
    }
    Ok(Outcome::Done)
}

fn row(out: &mut String, label: &str, value: impl Display) -> fmt::Result {
    writeln!(out, "{label:<14}{value}")
}

fn archive(out: &mut String, status: &Status) -> fmt::Result {
    row(out, "messages", HumanCount(status.coverage.messages))?;
    if let Some(lag) = status.coverage.lag_seconds {
        let age = HumanDuration(Duration::from_secs(lag.unsigned_abs()));
        row(out, "newest mail", format_args!("{age} old"))?;
    }
    row(out, "generation", status.coverage.generation)?;
    row(out, "segments", status.segments)?;
    for (tier, &bytes) in &status.bytes {
        row(out, tier.name(), HumanBytes(bytes))?;
    }
    for tree in &status.trees {
        row(out, "tree", crate::tree::describe(tree))?;
    }
    for missing in &status.coverage.missing_epochs {
        row(out, "gap", missing)?;
    }
    for gaps in &status.coverage.gaps {
        row(out, "gap", gaps)?;
    }
    if status.reindex_advised {
        row(out, "advice", "an older mail parser built the index; run `klmcp reindex`")?;
    }
    Ok(())
}

fn sync(out: &mut String, sync: &SyncStatus) -> fmt::Result {
    let joined = |names: &BTreeSet<String>| names.iter().cloned().collect::<Vec<_>>().join(" ");
    row(out, "clones", format_args!("{} in {}", HumanBytes(sync.clone_bytes), sync.clones))?;
    row(out, "upstream", &sync.upstream)?;
    row(
        out,
        "following",
        if sync.follow.is_empty() { "nothing".into() } else { joined(&sync.follow) },
    )?;
    if let Some(since) = sync.since {
        row(out, "mail since", since.strftime("%F"))?;
    }
    if !sync.except.is_empty() {
        row(out, "except", joined(&sync.except))?;
    }
    row(
        out,
        "last sync",
        sync.last_success.map_or("none in full".into(), |time| time.to_string()),
    )?;
    if let Some(until) = sync.paused_until {
        row(out, "paused until", until)?;
    }
    if let Some(failure) = &sync.last_error {
        row(out, "last error", format_args!("{} {}", failure.time, failure.message))?;
    }
    row(out, "shards behind", sync.shards_behind.len())?;
    for behind in &sync.shards_behind {
        let Some(error) = &behind.error else { continue };
        let pause: String =
            behind.paused_until.map(|time| format!(" (paused until {time})")).unwrap_or_default();
        writeln!(out, "  {}{pause}: {error}", behind.shard)?;
    }
    Ok(())
}

fn replica(out: &mut String, replica: &ReplicaStatus) -> fmt::Result {
    row(out, "pulled from", &replica.source)?;
    row(
        out,
        "last pull",
        replica.last_pull.map_or("none in full".into(), |time| time.to_string()),
    )?;
    let Some(stale) = &replica.stale else { return Ok(()) };
    row(out, "stale since", format_args!("{} {}", stale.since, stale.message))
}

fn lists(out: &mut String, status: &Status) -> fmt::Result {
    let lists = &status.coverage.lists;
    let Some(width) = lists.iter().map(|list| list.name.len().max(4)).max() else { return Ok(()) };
    writeln!(out, "\n{:<width$}  {:>10}  {:<10}  newest", "list", "messages", "oldest")?;
    for list in lists {
        let count = HumanCount(list.messages).to_string();
        let (oldest, newest) = (list.oldest.strftime("%F"), list.newest.strftime("%F"));
        writeln!(out, "{:<width$}  {count:>10}  {oldest}  {newest}", list.name)?;
    }
    Ok(())
}

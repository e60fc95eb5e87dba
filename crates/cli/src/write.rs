//! The commands that write: `ingest` and `reindex`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Progress, Report, Source};
use klmcp_server::printable;

use crate::{Outcome, arguments, output};

pub(crate) fn ingest(dir: PathBuf, arguments: &arguments::Ingest) -> anyhow::Result<Outcome> {
    let mut sources: Vec<Source> = Vec::new();
    for path in &arguments.paths {
        sources.extend(Source::discover(path, arguments.list.as_deref())?);
    }
    with_progress(dir, |ingest| ingest.run(&sources))
}

pub(crate) fn reindex(dir: PathBuf) -> anyhow::Result<Outcome> {
    with_progress(dir, |ingest| ingest.reindex())
}

fn with_progress(
    dir: PathBuf,
    job: impl FnOnce(&Ingest<'_>) -> klmcp_ingest::Result<Report>,
) -> anyhow::Result<Outcome> {
    let started: Instant = Instant::now();
    // It draws itself only if stderr is a terminal.
    let bar: ProgressBar = ProgressBar::new(0).with_style(ProgressStyle::with_template(
        "{msg:20!} {wide_bar} {human_pos}/{human_len} mails, {elapsed}",
    )?);
    let advance = |progress: Progress<'_>| match progress {
        Progress::Found { name, steps } => {
            bar.inc_length(steps);
            bar.set_message(name.to_owned());
        }
        Progress::Done(steps) => bar.inc(steps),
        _ => {}
    };
    let report: klmcp_ingest::Result<Report> =
        job(&Ingest::new(&DataDir::new(dir)).on_progress(&advance));
    bar.finish_and_clear();

    let report: Report = report?;
    output::text(&format!("{report}\n"))?;
    output::remark(&format!("took {:.1} s\n", started.elapsed().as_secs_f64()));
    for problem in &report.problems {
        output::remark(&printable(&format!("klmcp: {problem}\n")));
    }
    if !report.problems.is_empty() {
        bail!("not every source could be read; what the others hold was added");
    }
    Ok(Outcome::Done)
}

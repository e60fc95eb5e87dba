//! The progress bars of the commands that write. They draw themselves only if stderr is a terminal.

use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Progress};
use klmcp_ops::Moved;

/// Runs `job` with a progress bar that counts mails.
pub(crate) fn mails<T>(dir: &DataDir, job: impl FnOnce(&Ingest<'_>) -> T) -> anyhow::Result<T> {
    steps("{msg:20!} {wide_bar} {human_pos}/{human_len} mails, {elapsed}", dir, job)
}

/// Runs `job` with a progress bar that counts commits.
pub(crate) fn commits<T>(dir: &DataDir, job: impl FnOnce(&Ingest<'_>) -> T) -> anyhow::Result<T> {
    steps("{wide_bar} {human_pos}/{human_len} commits, {elapsed}", dir, job)
}

/// Runs `job` with a progress bar that counts bytes.
pub(crate) fn bytes<T>(job: impl FnOnce(&dyn Fn(Moved)) -> T) -> anyhow::Result<T> {
    under("{wide_bar} {bytes}/{total_bytes}, {elapsed}", |bar| {
        job(&|moved| {
            bar.set_length(moved.total);
            bar.set_position(moved.done);
        })
    })
}

fn steps<T>(
    template: &str,
    dir: &DataDir,
    job: impl FnOnce(&Ingest<'_>) -> T,
) -> anyhow::Result<T> {
    let downloading = ProgressStyle::with_template("{msg}, {elapsed}")?;
    under(template, |bar| {
        let counting = bar.style();
        let advance = |progress: Progress<'_>| match progress {
            Progress::Downloading { name, bytes } => {
                bar.set_style(downloading.clone());
                bar.set_message(format!("{name}: {}", DecimalBytes(bytes)));
            }
            Progress::Found { name, steps } => {
                bar.set_style(counting.clone());
                bar.inc_length(steps);
                bar.set_message(name.to_owned());
            }
            Progress::Done(steps) => bar.inc(steps),
            _ => {}
        };
        job(&Ingest::new(dir).on_progress(&advance))
    })
}

fn under<T>(template: &str, job: impl FnOnce(&ProgressBar) -> T) -> anyhow::Result<T> {
    let bar = ProgressBar::new(0).with_style(ProgressStyle::with_template(template)?);
    let outcome: T = job(&bar);
    bar.finish_and_clear();
    Ok(outcome)
}

//! The progress bar of the commands that write.

use indicatif::{ProgressBar, ProgressStyle};
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Progress};

/// Runs `job` under a bar, which draws itself only if stderr is a terminal.
pub(crate) fn shown<T>(dir: &DataDir, job: impl FnOnce(&Ingest<'_>) -> T) -> anyhow::Result<T> {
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
    let outcome: T = job(&Ingest::new(dir).on_progress(&advance));
    bar.finish_and_clear();
    Ok(outcome)
}

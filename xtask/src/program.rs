//! Programs as child processes, and what they cost.

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, io, thread};

use anyhow::{Context, ensure};

pub(crate) const SAMPLE_EVERY: Duration = Duration::from_millis(10);

/// A `klmcp` command for the archive in `dir` that ignores the developer's settings. It runs this
/// xtask binary, which links all of klmcp, so no stale binary is ever measured.
pub(crate) fn klmcp(dir: &Path) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"KLMCP_") {
            command.env_remove(name);
        }
    }
    command.args(["klmcp", "--config=/dev/null", "--data-dir"]).arg(dir);
    Ok(command)
}

/// `program` on the archive in `dir`, or else [`klmcp`].
pub(crate) fn klmcp_or(program: Option<&Path>, dir: &Path) -> io::Result<Command> {
    let Some(program) = program else { return klmcp(dir) };
    let mut command = at_home(&program.to_string_lossy(), dir);
    command.args(["--config=/dev/null", "--data-dir"]).arg(dir);
    Ok(command)
}

/// A program that sees none of the developer's settings and mail.
pub(crate) fn at_home(program: &str, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command.envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, home)));
    command
}

/// The anonymous memory of a process in MB, on Linux. Mapped files are left out, as the kernel can
/// evict their pages at any time.
pub(crate) fn anonymous_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(field.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// A child process that is killed on drop.
pub(crate) struct Running(pub(crate) Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> anyhow::Result<Self> {
        Ok(Self(command.spawn().with_context(|| format!("cannot run {command:?}"))?))
    }

    pub(crate) fn megabytes(&self) -> Option<f64> {
        anonymous_megabytes(self.0.id())
    }

    /// The processor time of all its threads so far, on Linux.
    fn busy_seconds(&self) -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id())).ok()?;
        // `utime` and `stime`, which are always in hundredths of a second.
        let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
        ticks.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
    }

    /// Its status, unless it is still running after `limit`.
    pub(crate) fn wait_at_most(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        while self.0.try_wait()?.is_none() && started.elapsed() < limit {
            thread::sleep(SAMPLE_EVERY.min(limit.saturating_sub(started.elapsed())));
        }
        self.0.try_wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// What a run of a program took.
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    /// The most anonymous memory that a sample saw.
    pub(crate) megabytes: f64,
    busy_seconds: f64,
}

impl Cost {
    /// Runs `command`, which must succeed, and shows its output only if it does not.
    pub(crate) fn of(command: &mut Command) -> anyhow::Result<Self> {
        let log = tempfile::NamedTempFile::new()?;
        let started = Instant::now();
        let mut child = Running::start(command.stdout(Stdio::null()).stderr(log.reopen()?))?;
        let (mut megabytes, mut busy_seconds): (f64, f64) = (0.0, 0.0);
        let status: ExitStatus = loop {
            megabytes = megabytes.max(child.megabytes().unwrap_or_default());
            busy_seconds = child.busy_seconds().unwrap_or(busy_seconds);
            if let Some(status) = child.wait_at_most(SAMPLE_EVERY)? {
                break status;
            }
        };
        let seconds = started.elapsed().as_secs_f64();
        ensure!(status.success(), "{command:?}: {status}\n{}", fs::read_to_string(log.path())?);
        Ok(Self { seconds, megabytes, busy_seconds })
    }

    /// How many cores it kept busy, on average.
    pub(crate) fn cores(&self) -> f64 {
        self.busy_seconds / self.seconds
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, megabytes, .. } = self;
        write!(formatter, "{seconds:6.1} s, {:.2} cores, {megabytes:.0} MB of memory", self.cores())
    }
}

/// The size in MB of all files at or below `path`.
pub(crate) fn megabytes_on_disk(path: &Path) -> io::Result<f64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| megabytes_on_disk(&entry?.path())).sum()
    } else {
        Ok(fs::symlink_metadata(path)?.len() as f64 / 1e6)
    }
}

//! The options that `klmcp` and `klmcp-server` share. Each also reads `KLMCP_<NAME>`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use klmcp_query_router::{Archive, Phrases};

use crate::ServeError;

/// Which archive to use, and how.
#[derive(Args, Debug)]
pub struct ArchiveOptions {
    /// The archive's folder [default: klmcp in your data folder]
    #[arg(long, global = true, env = "KLMCP_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// What to do with a quoted phrase of prose
    #[arg(
        long,
        global = true,
        env = "KLMCP_PROSE_PHRASES",
        value_name = "HOW",
        default_value = "confirm"
    )]
    prose_phrases: PhraseOption,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum PhraseOption {
    /// Answer it exactly
    Confirm,
    /// Refuse it, and offer its words in any order
    Reject,
}

impl ArchiveOptions {
    /// The folder that was given, else the user's own.
    pub fn data_dir(&self) -> Result<PathBuf, ServeError> {
        match &self.data_dir {
            // MCP clients start servers without a shell, so nobody else expands a `~`.
            Some(given) => match given.strip_prefix("~") {
                Ok(below) => dirs::home_dir().map(|home| home.join(below)),
                Err(_) => Some(given.clone()),
            },
            None => dirs::data_dir().map(|data| data.join("klmcp")),
        }
        .ok_or(ServeError::NoHome)
    }

    /// The archive in `dir`, to be read as these options say.
    pub fn open(&self, dir: PathBuf) -> Archive {
        Archive::new(dir).with_phrases(match self.prose_phrases {
            PhraseOption::Confirm => Phrases::Confirm,
            PhraseOption::Reject => Phrases::Reject,
        })
    }
}

/// How to serve.
#[derive(Args)]
pub struct ServeOptions {
    /// The time that one call may take
    #[arg(long, env = "KLMCP_DEADLINE", value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub(crate) deadline: Duration,
    /// The secret that signs cursors; replicas share one. Prefer the variable, as arguments show in `ps` [default: random]
    #[arg(long, env = "KLMCP_CURSOR_KEY", value_name = "SECRET", hide_env_values = true)]
    pub(crate) cursor_key: Option<String>,
    /// The least severe messages to log on stderr
    #[arg(long, env = "KLMCP_LOG", value_name = "LEVEL", default_value = "warn")]
    pub(crate) log: tracing::Level,
}

fn seconds(typed: &str) -> Result<Duration, &'static str> {
    let seconds: Option<f64> =
        typed.trim_end_matches('s').parse().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds above 0")
}

//! The options that `klmcp` and `klmcp-server` share. Each also reads `KLMCP_<NAME>`, and is a
//! key of the configuration file.

use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum, value_parser};
use klmcp_config::expand_home;
use klmcp_query_router::{Archive, Phrases};
use klmcp_research::Maintainers;
use klmcp_tools::Service;

use crate::ServeError;
use crate::http::{Host, Network, Origin};
use crate::observe::LogFormat;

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
    /// A kernel tree's MAINTAINERS file, for people's roles [default: the one that `klmcp setup` found]
    #[arg(long, global = true, env = "KLMCP_MAINTAINERS", value_name = "PATH")]
    maintainers: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum PhraseOption {
    /// Answer it exactly
    Confirm,
    /// Refuse it, and offer its words in any order
    Reject,
}

impl ArchiveOptions {
    /// The name in a data directory of the MAINTAINERS file to use by default, or of a link to it.
    pub const MAINTAINERS: &str = "MAINTAINERS";

    /// The folder that was given, else the user's own.
    pub fn data_dir(&self) -> Result<PathBuf, ServeError> {
        match &self.data_dir {
            Some(given) => expand_home(given).ok_or(ServeError::NoHome),
            None => dirs::data_dir().map(|data| data.join("klmcp")).ok_or(ServeError::NoHome),
        }
    }

    /// The tools over `archive`, with the MAINTAINERS file that was given, or else the one in its folder.
    pub fn service(&self, archive: Archive) -> Result<Service, ServeError> {
        let remembered = archive.root().join(Self::MAINTAINERS);
        let service = Service::new(archive)?;
        let path = match &self.maintainers {
            Some(given) => expand_home(given).ok_or(ServeError::NoHome)?,
            None if remembered.exists() => remembered,
            None => return Ok(service),
        };
        let bytes = std::fs::read(&path)
            .map_err(|cause| ServeError::Io(format!("read {}", path.display()), cause))?;
        let parsed = Maintainers::parse(&String::from_utf8_lossy(&bytes));
        Ok(service.with_maintainers(parsed.map_err(|cause| ServeError::Maintainers(path, cause))?))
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
    /// A file of `klmcp lock freeze`; if the archive drifts from it, the log and each reply say so
    #[arg(long, env = "KLMCP_LOCK", value_name = "FILE")]
    pub(crate) lock: Option<PathBuf>,
    /// With --lock, refuse to start or to answer while the archive has drifted
    #[arg(long, env = "KLMCP_STRICT", value_parser = FalseyValueParser::new())]
    pub(crate) strict: bool,
    /// How many megabytes a second to read at most, checking the archive's files in the background; 0 turns that off
    #[arg(long, env = "KLMCP_SCRUB_RATE", value_name = "MB", default_value_t = 32)]
    pub(crate) scrub_rate: u32,
    #[command(flatten)]
    pub(crate) logs: LogOptions,
    #[command(flatten)]
    pub(crate) http: HttpOptions,
    #[command(flatten)]
    pub(crate) limits: LimitOptions,
}

#[derive(Args)]
pub(crate) struct LogOptions {
    /// The least severe messages to log on stderr
    #[arg(long, env = "KLMCP_LOG", value_name = "LEVEL", default_value = "warn")]
    pub(crate) log: tracing::Level,
    /// How to write the log
    #[arg(long, env = "KLMCP_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(crate) log_format: LogFormat,
    /// Add each call's address and arguments to this file; without it no query is ever logged
    #[arg(long, env = "KLMCP_AUDIT_LOG", value_name = "PATH")]
    pub(crate) audit_log: Option<PathBuf>,
    /// Send a span for each call to this OpenTelemetry collector, such as http://localhost:4318
    #[arg(long, env = "KLMCP_OTLP_ENDPOINT", value_name = "URL", hide_env_values = true)]
    #[allow(rustdoc::bare_urls, reason = "it is shown by --help")]
    // Not parsed by clap, whose error would repeat a password in it.
    pub(crate) otlp_endpoint: Option<String>,
}

#[derive(Args)]
pub(crate) struct HttpOptions {
    /// Serve Streamable HTTP at /mcp instead of stdio
    #[arg(long = "http", env = "KLMCP_HTTP", value_parser = FalseyValueParser::new())]
    pub(crate) is_on: bool,
    /// With --http, the IP address to listen on
    #[arg(long, env = "KLMCP_BIND", value_name = "ADDRESS", default_value = "127.0.0.1")]
    pub(crate) bind: IpAddr,
    /// With --http, the port to listen on; 0 for any free one
    #[arg(long, env = "KLMCP_PORT", default_value_t = 8642)]
    pub(crate) port: u16,
    /// With --http, a host that clients may ask for besides localhost; repeat it or use commas
    #[arg(long = "allowed-host", env = "KLMCP_ALLOWED_HOST", value_name = "HOST", value_delimiter = ',', value_parser = unless_blank::<Host>)]
    pub(crate) allowed_hosts: Vec<Option<Host>>,
    /// With --http, a site whose pages may call the server; repeat it or use commas
    #[arg(long = "allowed-origin", env = "KLMCP_ALLOWED_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = unless_blank::<Origin>)]
    pub(crate) allowed_origins: Vec<Option<Origin>>,
    /// With --http, show /metrics to everyone, not only to loopback
    #[arg(long, env = "KLMCP_PUBLIC_METRICS", value_parser = FalseyValueParser::new())]
    pub(crate) public_metrics: bool,
    /// With --http, also answer b4 and lei as lore does, below /all/ and each list's name
    #[arg(long, env = "KLMCP_PUBLIC_INBOX", value_parser = FalseyValueParser::new())]
    pub(crate) public_inbox: bool,
    /// With --http, also serve read-only pages for a browser
    #[arg(long, env = "KLMCP_WEB", value_parser = FalseyValueParser::new())]
    pub(crate) web: bool,
    /// Where people reach those pages, such as https://lore.example.org; replies then link to them, and its host is allowed
    #[arg(long, env = "KLMCP_PUBLIC_URL", value_name = "URL", value_parser = unless_blank::<Origin>)]
    #[allow(rustdoc::bare_urls, reason = "it is shown by --help")]
    pub(crate) public_url: Option<std::option::Option<Origin>>,
}

#[derive(Args)]
pub(crate) struct LimitOptions {
    /// With --http, requests a minute from one address; 0 for no limit [default: 600, and no limit for loopback]
    #[arg(long, env = "KLMCP_RATE_LIMIT", value_name = "N")]
    pub(crate) rate_limit: Option<u32>,
    /// With --http, the requests that a rested address may make at once
    #[arg(long, env = "KLMCP_RATE_BURST", value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    pub(crate) rate_burst: u32,
    /// With --http, an address or network whose X-Forwarded-For is believed; repeat it or use commas
    #[arg(long = "trusted-proxy", env = "KLMCP_TRUSTED_PROXY", value_name = "NETWORK", value_delimiter = ',', value_parser = unless_blank::<Network>)]
    pub(crate) trusted_proxies: Vec<Option<Network>>,
    /// Cheap calls that run at once [default: two for each core, and two more]
    #[arg(long, env = "KLMCP_MAX_CALLS", value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub(crate) max_calls: Option<u16>,
    /// Scans that run at once [default: with --http one for each core, from 4 to 16; else 64]
    #[arg(long, env = "KLMCP_MAX_SCANS", value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub(crate) max_scans: Option<u16>,
    /// The processor time after which a call counts as a scan
    #[arg(long, env = "KLMCP_ALLOWANCE", value_name = "SECONDS", default_value = "0.05", value_parser = seconds)]
    pub(crate) allowance: Duration,
    /// With --http, open connections
    #[arg(long, env = "KLMCP_MAX_CONNECTIONS", value_name = "N", default_value_t = 960, value_parser = value_parser!(u32).range(1..))]
    pub(crate) max_connections: u32,
    /// With --http, the size of a request's body
    #[arg(long, env = "KLMCP_MAX_BODY", value_name = "BYTES", default_value_t = 2 << 20)]
    pub(crate) max_body: u32,
    /// With --public-inbox, the messages in one reply
    #[arg(long, env = "KLMCP_MAX_MBOX", value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    pub(crate) max_mbox: u32,
    /// With --public-inbox, how long a reply waits for its reader at a time
    #[arg(long, env = "KLMCP_MBOX_TIMEOUT", value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    pub(crate) mbox_timeout: Duration,
    /// With --http, the time to send a head, to send a body and to read a reply, each
    #[arg(long, env = "KLMCP_CLIENT_TIMEOUT", value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub(crate) client_timeout: Duration,
}

/// Parses a blank value as `None`. Service files often set a variable to an empty string, or end a
/// list with a comma.
fn unless_blank<T: FromStr>(typed: &str) -> Result<Option<T>, T::Err> {
    Some(typed.trim()).filter(|typed| !typed.is_empty()).map(str::parse).transpose()
}

fn seconds(typed: &str) -> Result<Duration, &'static str> {
    let seconds: Option<f64> =
        typed.trim_end_matches('s').parse().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds above 0")
}

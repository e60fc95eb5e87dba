//! One client floods a server with scans, while another searches as usual.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};

use crate::program::klmcp_or;
use crate::questions::{self, Question};
use crate::served::{Client, Served, is_whole};
use crate::session::call;
use crate::times::Times;

const FLOODER: &str = "192.0.2.1";
const READER: &str = "192.0.2.2";
/// Just within the default rate limit.
const SEARCH_EVERY: Duration = Duration::from_millis(101);
const MAX_SECONDS_AT_P99: f64 = 0.1;
/// Memory is flat if the last third of the time needs at most this much more than the first.
const MAX_GROWTH: f64 = 1.25;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An archive's data directory
    dir: PathBuf,
    /// The `klmcp` to try [default: this very program]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// How long each flood lasts
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(3..))]
    seconds: u64,
    /// The flooder's connections
    #[arg(long, value_name = "N", default_value_t = 64)]
    connections: usize,
    /// The flooder has the other client's address; this is run without the rate limit only
    #[arg(long)]
    same_address: bool,
    #[command(flatten)]
    questions: questions::Options,
}

/// How many calls ended in each way.
type Outcomes = BTreeMap<&'static str, usize>;

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let calls: Vec<String> = options.questions.gather(&options.dir)?.iter().map(call).collect();
    let mut is_met = true;
    for limit in [None, Some("--rate-limit=0")].into_iter().skip(options.same_address.into()) {
        println!("# With {}", limit.unwrap_or("the default rate limit"));
        let flags: Vec<&str> = limit.into_iter().chain(["--trusted-proxy=127.0.0.1"]).collect();
        let klmcp = klmcp_or(options.program.as_deref(), &options.dir)?;
        is_met &= flood(&Served::start(klmcp, &flags)?, &calls, options)?;
    }
    ensure!(is_met, "a target was missed");
    Ok(())
}

fn flood(server: &Served, calls: &[String], options: &Options) -> anyhow::Result<bool> {
    let (owner, mut quiet) = (server.client("127.0.0.1")?, Times::default());
    let mut finding: Vec<String> = Vec::new();
    for call in calls {
        // A query from a file may rightly find nothing.
        finding.extend(is_whole(&quiet.measure(|| owner.post(call))?).then(|| call.clone()));
    }
    ensure!(!finding.is_empty(), "no search finds anything");
    let mut lone = Times::default();
    lone.measure(|| owner.post(&scan(0)))?;
    println!("before:   {quiet}; a lone scan takes {:.2} s", lone.median());

    let end = Instant::now() + Duration::from_secs(options.seconds);
    let address = if options.same_address { READER } else { FLOODER };
    let (reading, floods): (Reading, Vec<Outcomes>) = thread::scope(|scope| {
        let start = |number: usize| {
            let numbers = (number..).step_by(options.connections);
            let client = server.client(address)?;
            anyhow::Ok(scope.spawn(move || flooder(&client, numbers, end)))
        };
        let floods: Vec<ScopedJoinHandle<'_, _>> =
            (0..options.connections).map(start).collect::<Result<_, _>>()?;
        let reading = reader(server, &finding, end)?;
        let floods = floods.into_iter().map(ScopedJoinHandle::join).collect::<Result<_, _>>();
        floods.map(|floods| (reading, floods)).map_err(|_| anyhow!("a client panicked"))
    })?;
    let mut outcomes = Outcomes::new();
    for (outcome, count) in floods.into_iter().flatten() {
        *outcomes.entry(outcome).or_default() += count;
    }

    let Reading { times, failures, megabytes } = reading;
    let thirds = megabytes.chunks(megabytes.len().div_ceil(3).max(1));
    let peaks: Vec<f64> = thirds.map(|part| part.iter().copied().fold(0.0, f64::max)).collect();
    println!("during:   {times}; {} searches, {failures} failed", times.count());
    println!("memory:   at most {peaks:.0?} MB in each third of the time");
    println!("flooder:  {outcomes:?}\n");
    let is_flat = peaks.last().copied() <= peaks.first().map(|first| first * MAX_GROWTH);
    Ok(failures == 0 && times.percentile(99) < MAX_SECONDS_AT_P99 && is_flat)
}

/// A call that forces a scan: its regex has no literal, rarely matches, and varies with `number`.
fn scan(number: usize) -> String {
    let (letters, digits): (usize, usize) = (20 + number % 16, 12 + number / 16 % 16);
    call(&Question::search("scan", &format!(r"/[a-z]{{{letters}}}[0-9]{{{digits}}}[A-Z]{{9}}/")))
}

/// Sends scans until `end`, and ignores `Retry-After`.
fn flooder(client: &Client<'_>, numbers: impl Iterator<Item = usize>, end: Instant) -> Outcomes {
    let mut outcomes = Outcomes::new();
    for number in numbers.take_while(|_| Instant::now() < end) {
        let outcome: &str = match client.post(&scan(number)) {
            Ok(reply) if reply.starts_with("busy: ") => "429",
            Ok(reply) if reply.contains(r#""text":"busy: "#) => "busy",
            Ok(reply) if reply.contains(r#""complete":true"#) => "answered",
            Ok(reply) if reply.contains(r#""complete":false"#) => "answered in part",
            _ => "failed",
        };
        *outcomes.entry(outcome).or_default() += 1;
    }
    outcomes
}

#[derive(Default)]
struct Reading {
    times: Times,
    failures: usize,
    /// The server's memory after each search.
    megabytes: Vec<f64>,
}

/// A search is timed from when it was due, so a stall counts against all that it delays.
fn reader(server: &Served, calls: &[String], end: Instant) -> anyhow::Result<Reading> {
    let client = server.client(READER)?;
    let mut reading = Reading::default();
    let due = std::iter::successors(Some(Instant::now()), |&last| Some(last + SEARCH_EVERY));
    for (due, call) in due.take_while(|&due| due < end).zip(calls.iter().cycle()) {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        reading.failures += usize::from(!client.post(call).is_ok_and(|reply| is_whole(&reply)));
        reading.times.push(due.elapsed().as_secs_f64());
        reading.megabytes.extend(server.process.megabytes());
    }
    Ok(reading)
}

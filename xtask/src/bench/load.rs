//! Many clients at once, over HTTP.

use std::path::Path;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};

use crate::program::klmcp;
use crate::questions::Question;
use crate::served::{Client, Served, is_whole};
use crate::session::call;
use crate::times::Times;

const CONNECTIONS: usize = 64;
const DURATION: Duration = Duration::from_secs(10);

/// Runs the load test, and returns the searches per second. It fails if any search fails.
pub(super) fn run(dir: &Path, questions: &[Question]) -> anyhow::Result<f64> {
    let server: &Served = &Served::start(klmcp(dir)?, &[])?;
    let calls: Vec<String> = questions.iter().map(call).collect();

    let started = Instant::now();
    let clients: Vec<(Times, Vec<String>)> = thread::scope(|scope| {
        let start = |number: usize| {
            let calls = calls.iter().cycle().skip(number * calls.len() / CONNECTIONS);
            let calls = calls.take_while(|_| started.elapsed() < DURATION);
            server.client("127.0.0.1").map(|client| scope.spawn(move || measure(&client, calls)))
        };
        let clients: Vec<ScopedJoinHandle<'_, _>> =
            (0..CONNECTIONS).map(start).collect::<Result<_, _>>()?;
        let ended = clients.into_iter().map(ScopedJoinHandle::join);
        ended.collect::<Result<_, _>>().map_err(|_| anyhow!("a client panicked"))
    })?;
    let (times, failures): (Vec<Times>, Vec<Vec<String>>) = clients.into_iter().unzip();
    let (times, failures): (Times, Vec<String>) = (times.into_iter().collect(), failures.concat());
    let errors: usize = failures.len();
    let rate = (times.count() - errors) as f64 / started.elapsed().as_secs_f64();
    println!("\n# HTTP, {CONNECTIONS} connections\n{rate:.0} a second, {errors} errors; {times}");
    println!("server's memory: {:.0} MB", server.process.megabytes().unwrap_or(f64::NAN));
    if let Some(first) = failures.first() {
        bail!("some searches failed, the first with: {first:.2000}");
    }
    Ok(rate)
}

/// Makes `calls`. Returns their times, and the replies or errors of those that were not whole.
fn measure<'a>(
    client: &Client<'_>,
    calls: impl Iterator<Item = &'a String>,
) -> (Times, Vec<String>) {
    let (mut times, mut failures): (Times, Vec<String>) = Default::default();
    for call in calls {
        let reply = times.measure(|| client.post(call)).unwrap_or_else(|error| error.to_string());
        failures.extend((!is_whole(&reply)).then_some(reply));
    }
    (times, failures)
}

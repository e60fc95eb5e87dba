//! Many clients at once, over HTTP.

use std::path::Path;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};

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
    let clients: Vec<(Times, usize)> = thread::scope(|scope| {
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
    let errors: usize = clients.iter().map(|(_, errors)| errors).sum();
    let times: Times = clients.into_iter().map(|(times, _)| times).collect();
    let rate = (times.count() - errors) as f64 / started.elapsed().as_secs_f64();
    println!("\n# HTTP, {CONNECTIONS} connections\n{rate:.0} a second, {errors} errors; {times}");
    println!("server's memory: {:.0} MB", server.process.megabytes().unwrap_or(f64::NAN));
    ensure!(errors == 0, "some searches failed");
    Ok(rate)
}

/// Makes `calls`. Returns their times, and how many failed or were cut short.
fn measure<'a>(client: &Client<'_>, calls: impl Iterator<Item = &'a String>) -> (Times, usize) {
    let (mut times, mut errors): (Times, usize) = Default::default();
    for call in calls {
        errors += usize::from(!times.measure(|| client.post(call)).is_ok_and(|it| is_whole(&it)));
    }
    (times, errors)
}

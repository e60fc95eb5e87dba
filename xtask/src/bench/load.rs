//! Many clients at once, over HTTP.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{ChildStderr, Stdio};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use ureq::Agent;

use crate::program::{Running, klmcp};
use crate::questions::Question;
use crate::session::call;
use crate::times::Times;

const CONNECTIONS: usize = 64;
const DURATION: Duration = Duration::from_secs(10);

/// Searches a second. It fails if any does.
pub(super) fn run(dir: &Path, questions: &[Question]) -> anyhow::Result<f64> {
    let serve: [&str; 3] = ["serve", "--http", "--port=0"];
    let mut server: Running = Running::start(klmcp(dir)?.args(serve).stderr(Stdio::piped()))?;
    let mut log: BufReader<ChildStderr> =
        BufReader::new(server.0.stderr.take().context("no pipe")?);
    let mut greeting: String = String::new();
    log.read_line(&mut greeting)?;
    let url: &str = greeting.split_once("listening on ").context(greeting.clone())?.1.trim();
    let calls: Vec<String> = questions.iter().map(call).collect();

    let started: Instant = Instant::now();
    let clients: Vec<(Times, usize)> = thread::scope(|scope| {
        let start = |number: usize| {
            let calls = calls.iter().cycle().skip(number * calls.len() / CONNECTIONS);
            scope.spawn(move || client(url, calls.take_while(|_| started.elapsed() < DURATION)))
        };
        let clients: Vec<ScopedJoinHandle<'_, _>> = (0..CONNECTIONS).map(start).collect();
        let ended = clients.into_iter().map(ScopedJoinHandle::join);
        ended.collect::<Result<_, _>>().map_err(|_| anyhow!("a client panicked"))
    })?;
    let errors: usize = clients.iter().map(|(_, errors)| errors).sum();
    let times: Times = clients.into_iter().map(|(times, _)| times).collect();
    let rate: f64 = (times.count() - errors) as f64 / started.elapsed().as_secs_f64();
    println!("\n# HTTP, {CONNECTIONS} connections\n{rate:.0} a second, {errors} errors; {times}");
    println!("server's memory: {:.0} MB", server.megabytes().unwrap_or(f64::NAN));
    ensure!(errors == 0, "some searches failed");
    Ok(rate)
}

/// Its times, and how many of its calls failed or were cut short.
fn client<'a>(url: &str, calls: impl Iterator<Item = &'a String>) -> (Times, usize) {
    let agent: Agent = Agent::config_builder().proxy(None).build().new_agent();
    let post = |call: &String| -> anyhow::Result<String> {
        let request = agent.post(url).content_type("application/json");
        let request = request.header("Accept", "application/json, text/event-stream");
        Ok(request.send(call)?.body_mut().read_to_string()?)
    };
    let (mut times, mut errors): (Times, usize) = Default::default();
    for call in calls {
        // Parsing would take the server's cores. In mail's text, these quotes would be escaped.
        let is_whole =
            |reply: String| reply.contains(r#""complete":true"#) && reply.contains(r#""hits":[{"#);
        errors += usize::from(!times.measure(|| post(call)).is_ok_and(is_whole));
    }
    (times, errors)
}

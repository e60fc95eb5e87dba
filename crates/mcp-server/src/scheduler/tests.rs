//! The scheduler, with work that ends when the test says so.

use std::sync::atomic::AtomicBool;

use klmcp_tools::ErrorCode;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::*;
use crate::client::Client;

const HOUR: Duration = Duration::from_secs(3600);

fn scheduler(slots: usize, deadline: Duration) -> Arc<Scheduler> {
    let allowance = Duration::from_millis(100);
    Arc::new(Scheduler::new(Limits { turns: 4, slots, allowance, deadline, is_shared: true }))
}

fn caller(host: u8) -> Caller {
    Caller { client: Client::at([192, 0, 2, host].into()), ..Caller::owner() }
}

/// A call that keeps a core busy until it is released or cancelled.
struct Scan {
    starts: mpsc::UnboundedReceiver<Budget>,
    is_released: Arc<AtomicBool>,
    call: JoinHandle<Ended<&'static str>>,
}

impl Scan {
    fn start(scheduler: &Arc<Scheduler>, host: u8, heeds_its_budget: bool) -> Self {
        let (start, starts) = mpsc::unbounded_channel();
        let is_released = Arc::new(AtomicBool::new(false));
        let (scheduler, release) = (Arc::clone(scheduler), Arc::clone(&is_released));
        let work = move |budget: &Budget| {
            start.send(budget.clone()).ok();
            while !release.load(Ordering::Relaxed) {
                if heeds_its_budget && budget.is_spent() {
                    return Ok("cut short");
                }
                std::hint::spin_loop();
            }
            Ok("whole")
        };
        let call = tokio::spawn(async move { scheduler.run(&caller(host), work).await });
        Self { starts, is_released, call }
    }

    /// Its answer, and how many more times it was started.
    async fn finish(self) -> (&'static str, usize) {
        self.is_released.store(true, Ordering::Relaxed);
        let ended = self.call.await.unwrap();
        assert!(ended.is_scan);
        (ended.outcome.unwrap(), self.starts.len())
    }
}

async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[tokio::test]
async fn a_client_gets_half_of_the_slots_and_a_scan_without_one_starts_again() {
    let scheduler = scheduler(2, HOUR);
    let first = Scan::start(&scheduler, 1, true);
    until(|| scheduler.scans_running() == 1).await;
    let mut second = Scan::start(&scheduler, 1, true);
    let attempt = second.starts.recv().await.unwrap();
    until(|| attempt.is_spent()).await;

    let other = Scan::start(&scheduler, 2, true);
    until(|| scheduler.scans_running() == 2).await;
    assert_eq!(scheduler.run(&caller(1), |_| Ok(7)).await.outcome.unwrap(), 7);
    assert_eq!(other.finish().await, ("whole", 1));
    assert_eq!(first.finish().await, ("whole", 1));
    assert_eq!(second.finish().await, ("whole", 1));
}

#[tokio::test]
async fn a_scan_that_gets_no_slot_in_time_is_told_when_to_retry() {
    let scheduler = scheduler(1, Duration::from_secs(2));
    let first = Scan::start(&scheduler, 1, false);
    until(|| scheduler.scans_running() == 1).await;
    let slow = |budget: &Budget| {
        while !budget.is_spent() {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    };
    let error = scheduler.run(&caller(2), slow).await.outcome.unwrap_err();
    assert_eq!(error.to_string(), "busy: too many scans are running; retry after 2 s");
    first.is_released.store(true, Ordering::Relaxed);
}

#[tokio::test]
async fn work_that_does_not_stop_keeps_its_slot_but_not_its_caller() {
    let scheduler = scheduler(1, Duration::from_millis(1));
    let scan = Scan::start(&scheduler, 1, false);
    assert_eq!(scan.call.await.unwrap().outcome.unwrap_err().code, ErrorCode::Deadline);
    until(|| scheduler.scans_running() == 1).await;
    scan.is_released.store(true, Ordering::Relaxed);
    until(|| scheduler.scans_running() == 0).await;
}

#[tokio::test]
async fn a_caller_that_leaves_cancels_its_scan_but_frees_no_slot_before_it_ends() {
    let scheduler = scheduler(1, HOUR);
    let mut scan = Scan::start(&scheduler, 1, false);
    let budget = scan.starts.recv().await.unwrap();
    until(|| scheduler.scans_running() == 1).await;
    assert!(!budget.is_spent());
    scan.call.abort();
    until(|| budget.is_spent()).await;
    assert_eq!(scheduler.scans_running(), 1);
    scan.is_released.store(true, Ordering::Relaxed);
    until(|| scheduler.scans_running() == 0).await;
}

#[tokio::test]
async fn a_step_of_a_long_reply_waits_for_a_slot_and_holds_it() {
    let scheduler = scheduler(1, HOUR);
    let scan = Scan::start(&scheduler, 1, false);
    until(|| scheduler.scans_running() == 1).await;
    let (shared, is_released) = (Arc::clone(&scheduler), Arc::clone(&scan.is_released));
    let step = move || Ok((is_released.load(Ordering::Relaxed), shared.scans_running()));
    let other = caller(2);
    let (seen, _) = tokio::join!(biased; scheduler.carry_on(&other, step), async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        scan.finish().await
    });
    assert_eq!(seen.unwrap(), (true, 1));
}

#[tokio::test]
async fn a_lone_call_has_every_core() {
    let call = |_: &Budget| Ok(rayon::current_num_threads());
    assert_eq!(scheduler(1, HOUR).run(&caller(1), call).await.outcome.unwrap(), cores());
}

#[tokio::test]
async fn a_panic_fails_its_call_alone() {
    let scheduler = scheduler(1, HOUR);
    let ended = scheduler.run::<()>(&caller(1), |_| panic!()).await;
    assert_eq!(ended.outcome.unwrap_err().code, ErrorCode::Internal);
    assert_eq!(scheduler.run(&caller(1), |_| Ok(7)).await.outcome.unwrap(), 7);
}

//! Syncs, publishes and pulls in this process. No sync here goes without its upstream on loopback.

use klmcp_ops::{
    Location, PublishOptions, PullOptions, Result, Status, SyncOptions, SyncReport, Transfer,
};
use klmcp_testkit::{Fleet, MANIFEST, TestArchive, World, numbered};
use serde_json::Value;

pub(crate) trait Syncing {
    /// The options that follow `lists`.
    fn options(&self, lists: &[&str]) -> SyncOptions;

    /// The report, or else the error or the problems, a line each.
    fn try_sync(&self, options: &SyncOptions) -> std::result::Result<SyncReport, String>;

    /// A sync that must succeed.
    #[track_caller]
    fn sync(&self, lists: &[&str]) -> SyncReport {
        self.sync_with(lists, |_| ())
    }

    #[track_caller]
    fn sync_with(&self, lists: &[&str], change: fn(&mut SyncOptions)) -> SyncReport {
        self.try_sync(&changed(self.options(lists), change)).unwrap()
    }

    /// A sync that must fail, and say `complaint`.
    #[track_caller]
    fn fails(&self, lists: &[&str], complaint: &str) {
        self.fails_with(lists, |_| (), complaint);
    }

    #[track_caller]
    fn fails_with(&self, lists: &[&str], change: fn(&mut SyncOptions), complaint: &str) {
        let said = self.try_sync(&changed(self.options(lists), change)).unwrap_err();
        assert!(said.contains(complaint), "{complaint}: {said}");
    }

    fn forget(&self, list: &str) -> Result<()>;

    fn check_nothing_new_costs_one_request(&self);

    fn status(&self) -> Value;
}

impl Syncing for World {
    fn options(&self, lists: &[&str]) -> SyncOptions {
        let mut options = SyncOptions::default();
        options.upstream = Some(self.site.url.parse().unwrap());
        options.follow = lists.iter().map(ToString::to_string).collect();
        options
    }

    fn try_sync(&self, options: &SyncOptions) -> std::result::Result<SyncReport, String> {
        let report = klmcp_ops::sync(&self.archive.dir, options, &self.archive.writer(), &|_| ());
        let report = report.map_err(|error| error.to_string())?;
        let problems: Vec<_> = report.problems.iter().map(ToString::to_string).collect();
        if problems.is_empty() { Ok(report) } else { Err(problems.join("\n")) }
    }

    fn forget(&self, list: &str) -> Result<()> {
        let mut options = self.options(&[]);
        options.forget = vec![list.to_owned()];
        klmcp_ops::forget(&self.archive.dir, &options)
    }

    #[track_caller]
    fn check_nothing_new_costs_one_request(&self) {
        self.site.requests();
        assert_eq!(self.sync(&[]).to_string(), "nothing new");
        assert_eq!(self.site.paths(), [MANIFEST]);
    }

    fn status(&self) -> Value {
        serde_json::to_value(Status::of(&self.archive.dir).unwrap()).unwrap()
    }
}

pub(crate) trait Transfers {
    /// The replica has two mails, and the storage a third.
    fn behind() -> Self;

    fn location(&self) -> Location;

    fn try_publish(&self) -> Result<Transfer>;

    fn try_pull(&self) -> Result<Transfer>;

    /// Each of these four must succeed, and returns its report as text.
    #[track_caller]
    fn publish(&self) -> String {
        self.try_publish().unwrap().to_string()
    }

    #[track_caller]
    fn pull(&self) -> String {
        self.try_pull().unwrap().to_string()
    }

    fn publish_with(&self, change: fn(&mut PublishOptions)) -> String;

    fn pull_with(&self, change: fn(&mut PullOptions)) -> String;
}

impl Transfers for Fleet {
    fn behind() -> Self {
        let fleet = Self::of(0..2);
        fleet.publish();
        fleet.pull();
        fleet.writer.add("dev", &numbered(2..3));
        fleet.publish();
        fleet
    }

    fn location(&self) -> Location {
        location(self.url())
    }

    fn try_publish(&self) -> Result<Transfer> {
        publish_to(&self.writer, self.url())
    }

    fn try_pull(&self) -> Result<Transfer> {
        pull_from(&self.replica, self.url())
    }

    #[track_caller]
    fn publish_with(&self, change: fn(&mut PublishOptions)) -> String {
        let options = changed(PublishOptions::default(), change);
        klmcp_ops::publish(&self.writer.dir, &self.location(), options, &|_| ())
            .unwrap()
            .to_string()
    }

    #[track_caller]
    fn pull_with(&self, change: fn(&mut PullOptions)) -> String {
        let options = changed(PullOptions::default(), change);
        klmcp_ops::pull(&self.replica.dir, &self.location(), options, &|_| ()).unwrap().to_string()
    }
}

pub(crate) fn location(url: &str) -> Location {
    Location::parse(url, &|_| None).unwrap()
}

pub(crate) fn publish_to(archive: &TestArchive, url: &str) -> Result<Transfer> {
    klmcp_ops::publish(
        &archive.dir,
        &Location::parse(url, &|_| None)?,
        PublishOptions::default(),
        &|_| (),
    )
}

pub(crate) fn pull_from(archive: &TestArchive, url: &str) -> Result<Transfer> {
    klmcp_ops::pull(
        &archive.dir,
        &Location::parse(url, &|_| None)?,
        PullOptions::default(),
        &|_| (),
    )
}

/// Returns the message of a job that must fail, and say `complaint`.
#[track_caller]
pub(crate) fn refused<T: std::fmt::Debug>(outcome: Result<T>, complaint: &str) -> String {
    let said = outcome.unwrap_err().to_string();
    assert!(said.contains(complaint), "{complaint}: {said}");
    said
}

fn changed<T>(mut options: T, change: fn(&mut T)) -> T {
    change(&mut options);
    options
}

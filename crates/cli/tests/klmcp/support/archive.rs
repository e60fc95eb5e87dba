//! A temporary archive, with the mirror that it is made from.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Report, Source};
use klmcp_query_router::{Archive, Budget, Hit, Page, Request, Result, Snapshot, Sort};
use tempfile::TempDir;

use super::{Client, Draft, Run, Shard, klmcp, run, short_name, time};

/// Searched in this process, its clock stands at 2025-07-01. The binary has the real clock, so a
/// query that goes through it needs `rt:all`.
pub(crate) struct TestArchive {
    pub(crate) dir: DataDir,
    pub(crate) mirror: PathBuf,
    reader: Archive,
    _folder: TempDir,
}

impl TestArchive {
    /// With no data directory yet.
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let dir = DataDir::new(folder.path().join("data"));
        let reader = Archive::new(dir.root())
            .with_clock(time("2025-07-01") as u32)
            .with_fates(&klmcp_research::Verdicts);
        Self { dir, mirror: folder.path().join("mirror"), reader, _folder: folder }
    }

    /// With `mails` on the list `dev`.
    pub(crate) fn of(mails: &[Draft]) -> Self {
        let archive = Self::new();
        archive.add("dev", mails);
        archive
    }

    /// Ingests `mails` with no shard, as one commit.
    pub(crate) fn add(&self, list: &str, mails: &[Draft]) -> Report {
        let source = Source::mails(list, mails.iter().map(Draft::bytes).collect());
        self.writer().run(&[source]).unwrap()
    }

    /// Adds an empty shard to the mirror.
    pub(crate) fn shard(&self, list: &str, epoch: u32) -> Shard {
        Shard::create(self.mirror.join(format!("{list}/git/{epoch}.git")))
    }

    /// Ingests the mirror, all of which must be readable.
    #[track_caller]
    pub(crate) fn ingest(&self) -> Report {
        let report = self.try_ingest().unwrap();
        assert!(report.problems.is_empty(), "{:?}", report.problems);
        report
    }

    pub(crate) fn try_ingest(&self) -> klmcp_ingest::Result<Report> {
        self.writer().run(&Source::discover(&self.mirror, None)?)
    }

    /// Ingests a shard of the list `dev` that is not in the mirror.
    pub(crate) fn ingest_shard(&self, path: &Path) -> Report {
        self.writer().run(&Source::discover(path, Some("dev")).unwrap()).unwrap()
    }

    /// A path for a test's own file.
    pub(crate) fn scratch(&self, name: &str) -> PathBuf {
        self.mirror.with_file_name(name)
    }

    /// The kinds of place in the data directory that hold `word`.
    pub(crate) fn traces(&self, word: &str) -> Vec<&'static str> {
        super::traces(self.dir.root(), word)
    }

    pub(crate) fn writer(&self) -> Ingest<'_> {
        Ingest::new(&self.dir)
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.reader.snapshot().unwrap()
    }

    /// The whole answer, oldest first.
    pub(crate) fn search(&self, query: &str) -> Result<Page> {
        let mut request = Request::new(query);
        (request.limit, request.sort) = (usize::MAX, Sort::Oldest);
        self.snapshot().search(&request, &Budget::unlimited())
    }

    /// The one hit of `query`.
    #[track_caller]
    pub(crate) fn only(&self, query: &str) -> Hit {
        let mut hits = self.search(query).unwrap().hits;
        assert_eq!(hits.len(), 1, "{query}: {:?}", names(&hits));
        hits.remove(0)
    }

    /// Checks queries against the names of their hits, in any order, and reports all that differ.
    #[track_caller]
    pub(crate) fn check(&self, table: &[(&str, &str)]) {
        let mut faults = Vec::new();
        for (query, expected) in table {
            let mut expected: Vec<_> = expected.split_whitespace().collect();
            let mut found = match self.search(query) {
                Ok(page) => names(&page.hits),
                Err(error) => vec![format!("error: {error}")],
            };
            expected.sort();
            found.sort();
            if found != expected {
                faults.push(format!("{query}: expected {expected:?}, found {found:?}"));
            }
        }
        assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    }

    /// As [`check`](Self::check), and once more after a reindex.
    #[track_caller]
    pub(crate) fn check_with_reindex(&self, table: &[(&str, &str)]) {
        self.check(table);
        self.writer().reindex().unwrap();
        self.check(table);
    }

    /// The binary, pointed at this archive.
    pub(crate) fn command(&self) -> Command {
        let mut command = klmcp();
        command.arg("--data-dir").arg(self.dir.root());
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        run(self.command().args(arguments))
    }

    pub(crate) fn serve(&self) -> Client {
        Client::start(self.command().arg("serve"))
    }
}

/// The short names of `hits`, in order.
pub(crate) fn names<'a>(hits: impl IntoIterator<Item = &'a Hit>) -> Vec<String> {
    hits.into_iter().map(|hit| short_name(&hit.message.mail.message_id)).collect()
}

/// Every page of an answer, each with a budget of `work` messages.
pub(crate) fn pages(snapshot: &Snapshot, mut request: Request<'_>, work: u64) -> Vec<Page> {
    let mut pages = Vec::new();
    loop {
        let page = snapshot.search(&request, &Budget::messages(work)).unwrap();
        assert!(page.next.is_none() || page.next != request.after, "the cursor stands still");
        request.after = page.next;
        pages.push(page);
        if request.after.is_none() {
            return pages;
        }
    }
}

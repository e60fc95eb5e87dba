//! A temporary archive, with the mirror that it is made from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use klmcp_datadir::{DataDir, DocId};
use klmcp_ingest::{Ingest, Redaction, Report, Source, Takedown};
use klmcp_query_router::{Archive, Budget, Hit, Page, Request, Result, Snapshot, Sort};
use klmcp_research::Research;
use tempfile::TempDir;

use crate::{Draft, FIXTURES, Shard, copy_folder, short_name, time};

/// A temporary archive. Searches in this process use a clock fixed at 2025-07-01. A child process
/// uses the real clock, so queries sent to one need `rt:all`.
pub struct TestArchive {
    /// The data directory.
    pub dir: DataDir,
    /// The folder of its shards and other sources.
    pub mirror: PathBuf,
    reader: Archive,
    _folder: TempDir,
}

impl TestArchive {
    /// An archive whose data directory does not exist yet.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let dir = DataDir::new(folder.path().join("data"));
        let reader = reader(&dir);
        Self { dir, mirror: folder.path().join("mirror"), reader, _folder: folder }
    }

    /// An archive with `mails` on the list `dev`.
    pub fn of(mails: &[Draft]) -> Self {
        let archive = Self::new();
        archive.add("dev", mails);
        archive
    }

    /// An archive with the mail of `klmcp --demo`.
    pub fn demo() -> Self {
        let source = |list| {
            let mbox = std::fs::read(format!("{FIXTURES}/archive/{list}.mbox")).unwrap();
            Source::mbox(list, &mbox[..]).unwrap()
        };
        let archive = Self::new();
        let report = archive.writer().run(&["linux-fsdevel", "netdev", "stable"].map(source));
        assert!(report.unwrap().problems.is_empty());
        archive
    }

    /// A copy of a data directory in `fixtures/`, such as `format-1`.
    pub fn fixture(name: &str) -> Self {
        let archive = Self::new();
        copy_folder(&Path::new(FIXTURES).join(name), archive.dir.root());
        archive
    }

    /// Ingests `mails` with no shard, as one commit.
    pub fn add(&self, list: &str, mails: &[Draft]) -> Report {
        let source = Source::mails(list, mails.iter().map(Draft::bytes).collect());
        self.writer().run(&[source]).unwrap()
    }

    /// Adds an empty shard to the mirror.
    pub fn shard(&self, list: &str, epoch: u32) -> Shard {
        Shard::create(self.mirror.join(format!("{list}/git/{epoch}.git")))
    }

    /// Ingests the mirror, all of which must be readable.
    #[track_caller]
    pub fn ingest(&self) -> Report {
        let report = self.try_ingest().unwrap();
        assert!(report.problems.is_empty(), "{:?}", report.problems);
        report
    }

    /// Ingests the mirror, and returns any problems instead of panicking.
    pub fn try_ingest(&self) -> klmcp_ingest::Result<Report> {
        self.writer().run(&Source::discover(&self.mirror, None)?)
    }

    /// Ingests a shard of the list `dev` that is not in the mirror.
    pub fn ingest_shard(&self, path: &Path) -> Report {
        self.writer().run(&Source::discover(path, Some("dev")).unwrap()).unwrap()
    }

    /// Takes down the mail `name`, which the archive must know.
    #[track_caller]
    pub fn redact(&self, name: &str) -> Redaction {
        let takedown = Takedown::MessageId(format!("{name}@example.org"));
        let redaction = self.writer().redact(&takedown, false).unwrap();
        assert!(redaction.is_in_force, "there is no mail {name}");
        redaction
    }

    /// A path for a test's own file.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.mirror.with_file_name(name)
    }

    /// Where `word` is stored in the data directory; see [`Traces::of`](crate::Traces::of).
    pub fn traces(&self, word: &str) -> Vec<&'static str> {
        crate::traces(self.dir.root(), word)
    }

    /// The archive's writer, for jobs that have no method here.
    pub fn writer(&self) -> Ingest<'_> {
        Ingest::new(&self.dir)
    }

    /// The newest generation.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.reader.snapshot().unwrap()
    }

    /// A reader that has opened nothing yet, as that of a new process.
    pub fn reader(&self) -> Archive {
        reader(&self.dir)
    }

    /// The error message from opening the archive with a new reader, which must fail.
    #[track_caller]
    pub fn open_error(&self) -> String {
        self.reader().snapshot().map(drop).expect_err("the archive opens").to_string()
    }

    /// The id of the one mail `name`.
    #[track_caller]
    pub fn doc(&self, name: &str) -> DocId {
        self.only(&format!("mid:{name}@example.org")).message.doc
    }

    /// All hits of `query`, oldest first.
    pub fn search(&self, query: &str) -> Result<Page> {
        let mut request = Request::new(query);
        (request.limit, request.sort) = (usize::MAX, Sort::Oldest);
        self.snapshot().search(&request, &Budget::unlimited())
    }

    /// The one hit of `query`.
    #[track_caller]
    pub fn only(&self, query: &str) -> Hit {
        let mut hits = self.search(query).unwrap().hits;
        assert_eq!(hits.len(), 1, "{query}: {:?}", names(&hits));
        hits.remove(0)
    }

    /// Asserts that all files pass verification, and counts the
    /// [`numbered`](crate::numbered) mails.
    #[track_caller]
    pub fn sound_count(&self) -> usize {
        let faults = self.dir.verify().unwrap().faults;
        assert!(faults.is_empty(), "{faults:?}");
        self.search("common").unwrap().hits.len()
    }

    /// Checks queries against the names of their hits, in any order, and reports all that differ.
    #[track_caller]
    pub fn check(&self, table: &[(&str, &str)]) {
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
    pub fn check_with_reindex(&self, table: &[(&str, &str)]) {
        self.check(table);
        self.writer().reindex().unwrap();
        self.check(table);
    }

    /// The confidence that the patch `name` was applied, such as `certain`.
    #[track_caller]
    pub fn confidence(&self, name: &str) -> &'static str {
        let (snapshot, budget) = (self.snapshot(), Budget::unlimited());
        let fate = Research::new(&snapshot, &budget).fate(self.doc(name)).unwrap();
        fate.and_then(|fate| fate.confidence()).expect("it was not applied").name()
    }
}

fn reader(dir: &DataDir) -> Archive {
    Archive::new(dir.root()).with_clock(time("2025-07-01") as u32)
}

/// The short names of `hits`, in order.
pub fn names<'a>(hits: impl IntoIterator<Item = &'a Hit>) -> Vec<String> {
    hits.into_iter().map(|hit| short_name(&hit.message.mail.message_id)).collect()
}

/// Every page of an answer, each with a budget of `work` messages.
pub fn pages(snapshot: &Snapshot, mut request: Request<'_>, work: u64) -> Vec<Page> {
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

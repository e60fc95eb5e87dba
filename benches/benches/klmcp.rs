//! The parser, each tier, ingest and the router, on one archive of generated mail.
#![allow(missing_docs, clippy::unwrap_used)]

use std::path::PathBuf;
use std::sync::Arc;

use criterion::{Criterion, Throughput};
use klmcp_bm25::{Scope, Text};
use klmcp_datadir::{DataDir, DocId, RecordId, Tier};
use klmcp_ingest::{Ingest, Source};
use klmcp_mail::Mail;
use klmcp_metadata::{Direction, Lookup, Role};
use klmcp_query_router::{Archive, Budget, Request, Snapshot};
use klmcp_store::Store;
use klmcp_trigram::Pattern;
use tempfile::TempDir;

const MAILS: usize = 20_000;
const BATCH: usize = 1_000;

fn main() {
    let mut criterion: Criterion = Criterion::default().configure_from_args();
    let mails = klmcp_benches::mails(MAILS);
    writing(&mut criterion, &mails[..BATCH]);
    let folder: TempDir = ingest(&Source::mails("list", mails));
    tiers(&mut criterion, &DataDir::new(folder.path()));
    router(&mut criterion, &Archive::new(folder.path()).snapshot().unwrap());
    criterion.final_summary();
}

fn ingest(source: &Source) -> TempDir {
    let folder: TempDir = TempDir::new().unwrap();
    Ingest::new(&DataDir::new(folder.path())).run(std::slice::from_ref(source)).unwrap();
    folder
}

fn writing(criterion: &mut Criterion, mails: &[Vec<u8>]) {
    let mut group = criterion.benchmark_group("write");
    group.throughput(Throughput::Bytes(mails.iter().map(|raw| raw.len() as u64).sum()));
    group.bench_function("parse", |run| {
        run.iter(|| mails.iter().map(|raw| Mail::parse(raw)).collect::<Vec<_>>())
    });
    let source = Source::mails("list", mails.to_vec());
    group.bench_function("ingest", |run| run.iter(|| ingest(&source)));
}

fn tiers(criterion: &mut Criterion, dir: &DataDir) {
    let paths = |tier: Tier, extension: &str| -> Vec<PathBuf> {
        dir.paths(&dir.generation().unwrap(), tier, extension)
    };

    let store = Store::open(&paths(Tier::Store, klmcp_store::EXTENSION)).unwrap();
    criterion.bench_function("store/read", |run| {
        run.iter(|| store.reader().read(RecordId(777)).unwrap().len())
    });

    let metadata =
        klmcp_metadata::Index::open(&paths(Tier::Metadata, klmcp_metadata::EXTENSION)).unwrap();
    let person = Lookup::Person(Role::From, "developer n2".to_owned());
    criterion
        .bench_function("metadata/person", |run| run.iter(|| metadata.lookup(&person).unwrap()));
    criterion.bench_function("metadata/newest", |run| {
        run.iter(|| metadata.by_date(metadata.live(), Direction::Newest, None).nth(20))
    });

    let trigram =
        klmcp_trigram::Index::open(&paths(Tier::Trigram, klmcp_trigram::EXTENSION)).unwrap();
    for (name, regex) in [("trigram/literal", r"w123_w\d+"), ("trigram/scan", "[{}]{3}")] {
        let pattern = Pattern::regex(regex, false).unwrap();
        criterion.bench_function(name, |run| {
            run.iter(|| {
                let candidates = trigram.candidates(&pattern).unwrap();
                candidates
                    .docs()
                    .iter()
                    .filter(|&id| trigram.confirm(&pattern, &candidates, DocId(id)).unwrap())
                    .count()
            })
        });
    }

    let bm25 = klmcp_bm25::Index::open(&paths(Tier::Bm25, klmcp_bm25::EXTENSION)).unwrap();
    let words: [(Text, Scope); 1] = [(Text::parse("w2").unwrap(), Scope::Both)];
    criterion.bench_function("bm25/score", |run| {
        run.iter(|| bm25.scores(&words, &bm25.matching(&words[0].0, Scope::Both).unwrap()).unwrap())
    });
}

fn router(criterion: &mut Criterion, snapshot: &Arc<Snapshot>) {
    let queries: [(&str, &str); 5] = [
        ("everything", ""),
        ("word", "w50"),
        ("phrase", "b:\"w1 w2 w3\""),
        ("substring", "dfb:w12_w1"),
        ("three tiers", "dfn:fs/w1/ w9 -/w1_w1\\(/"),
    ];
    for (name, query) in queries {
        let query = format!("rt:all {query}");
        let first_page = || snapshot.search(&Request::new(&query), &Budget::unlimited()).unwrap();
        assert!(!first_page().hits.is_empty(), "{query} measures nothing");
        criterion.bench_function(&format!("router/{name}"), |run| run.iter(first_page));
    }
}

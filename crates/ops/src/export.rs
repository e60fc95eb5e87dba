//! The current metadata, as plain Parquet for other engines.

use std::fs::File;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, DocId, RecordId};
use klmcp_graph::{Graph, Label};
use klmcp_metadata::{Copies, Index};
use klmcp_query_router::{Archive, Budget, Error as ArchiveError};
use klmcp_store::{Reader, Store};

use crate::Result;

const NAME: &str = "messages.parquet";

/// What an export wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Export {
    /// The file.
    pub path: PathBuf,
    /// Its rows.
    pub messages: u64,
    /// The generation that was exported.
    pub generation: u64,
}

/// Writes `messages.parquet` into `folder`, with one row for each message that searches show. An
/// earlier export is replaced once the new one is whole. The archive is only read.
pub fn export(dir: &DataDir, folder: &Path) -> Result<Export> {
    let snapshot = Archive::new(dir.root()).snapshot()?;
    let (store, index) = (snapshot.store(), snapshot.metadata());

    let graph = snapshot.graph(&Budget::unlimited())?;

    std::fs::create_dir_all(folder).map_err(klmcp_datadir::Error::io(folder))?;
    let draft = folder.join(format!(".{NAME}.{}.part", std::process::id()));
    let path = folder.join(NAME);
    let write = || -> Result<()> {
        let copies = || Stored { store, index, graph, last_series: None, reader: store.reader() };
        let exported = index.export(&draft, copies);
        snapshot.damage().map_or(Ok(()), Err)?;
        exported.map_err(ArchiveError::from)?;
        let synced = File::open(&draft).and_then(|file| file.sync_all());
        synced.map_err(klmcp_datadir::Error::io(&draft))?;
        Ok(klmcp_datadir::rename(&draft, &path)?)
    };
    write().inspect_err(|_| drop(klmcp_datadir::remove(&draft)))?;
    Ok(Export { path, messages: index.live().len(), generation: snapshot.generation() })
}

struct Stored<'a> {
    store: &'a Store,
    index: &'a Index,
    graph: &'a Graph,
    /// The last revision that was read, with its series. Neighbours share it, and it may be large.
    last_series: Option<(DocId, DocId)>,
    reader: Reader<'a>,
}

type Outcome<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Copies for Stored<'_> {
    const DERIVED_COLUMNS: &'static [&'static str] = &[
        "series",
        "revision",
        "state",
        "confidence",
        "commit",
        "report",
        "bug_state",
        "reproducer",
        "cves",
        "stable",
    ];

    fn read(&mut self, id: RecordId) -> Outcome<(&str, &[u8])> {
        Ok((self.store.copy(id)?.list, self.reader.read(id)?))
    }

    fn derived(&mut self, doc: DocId) -> Outcome<Vec<Option<String>>> {
        let key = |doc: DocId| self.index.row(doc).map(|row| row.key.to_string());
        let lead = self.graph.place(doc)?.map(|place| place.revision);
        let series = match lead {
            Some(lead) if self.last_series.is_some_and(|(known, _)| known == lead) => {
                self.last_series
            }
            Some(lead) => self.graph.revision(lead)?.map(|revision| (lead, revision.series)),
            None => None,
        };
        self.last_series = series;
        let verdict = self.graph.verdict(doc)?;
        let verdict = verdict.as_ref();
        let (bug, labels) = (self.graph.bug(doc)?, self.graph.labels(doc)?);
        let spaced = |value: fn(&Label) -> Option<&str>| {
            Some(labels.iter().filter_map(value).collect::<Vec<&str>>().join(" "))
                .filter(|all| !all.is_empty())
        };
        Ok(vec![
            series.map(|(_, first)| key(first)).transpose()?,
            lead.map(key).transpose()?,
            verdict.map(|verdict| verdict.state.name().to_owned()),
            verdict.and_then(|verdict| Some(verdict.confidence?.name().to_owned())),
            verdict.and_then(|verdict| verdict.commits.first().cloned()),
            self.graph.report_of(doc)?.map(key).transpose()?,
            bug.as_ref().map(|bug| bug.state.name().to_owned()),
            bug.and_then(|bug| bug.reproducer).map(key).transpose()?,
            spaced(|label| if let Label::Cve(id) = label { Some(id) } else { None }),
            spaced(|label| match label {
                Label::Stable(branch) => Some(branch),
                Label::FailedInStable => Some("failed"),
                _ => None,
            }),
        ])
    }
}

//! A snapshot's graph tier. An archive that no writer has given one yet gets a temporary one.

use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use klmcp_datadir::{DataDir, DocId, Generation, OpenFiles, Tier};
use klmcp_graph::{BugState, Deriver, EXTENSION, FACTS_EXTENSION, Graph, Resolved, extract_facts};
use klmcp_metadata::{Direction, Index};
use klmcp_store::Store;
use klmcp_trees::Trees;

use crate::{Budget, Error, Message, Note, Result, Snapshot, State};

/// lore's names for the lists that announce CVEs, and that have the backports.
pub(crate) const CVE_LIST: &str = "linux-cve-announce";
pub(crate) const STABLE_LIST: &str = "stable";
/// How often a call that waits for a temporary tier looks at its budget.
const PAUSE: Duration = Duration::from_millis(5);

pub(crate) enum GraphTier {
    Stored(Box<Graph>),
    /// It is derived on a thread of its own when it is first needed, so that no call overruns its
    /// deadline. A failure is kept as its text.
    Temporary(Once, Arc<OnceLock<std::result::Result<Graph, String>>>),
}

impl GraphTier {
    pub(crate) fn open(dir: &DataDir, generation: &Generation, files: &OpenFiles) -> Result<Self> {
        let paths = |extension: &str| dir.paths(generation, Tier::Graph, extension);
        let graph = Graph::open_among(&paths(FACTS_EXTENSION), &paths(EXTENSION), files)?;
        let is_current = graph.is_current(klmcp_metadata::segment_files(generation).count());
        Ok(if is_current {
            Self::Stored(Box::new(graph))
        } else {
            Self::Temporary(Once::new(), Arc::default())
        })
    }

    /// The tier, if it is there without any work.
    pub(crate) fn ready(&self) -> Option<&Graph> {
        match self {
            Self::Stored(graph) => Some(graph),
            Self::Temporary(_, derived) => derived.get()?.as_ref().ok(),
        }
    }
}

impl Snapshot {
    /// The graph tier. If the archive has none yet, the first call starts to derive it from all
    /// mail, and each call waits for that as long as its budget allows.
    pub fn graph(&self, budget: &Budget) -> Result<&Graph> {
        let (start, derived) = match &self.graph {
            GraphTier::Stored(graph) => return Ok(graph),
            GraphTier::Temporary(start, derived) => (start, derived),
        };
        start.call_once(|| {
            let (store, metadata) = (Arc::clone(&self.store), Arc::clone(&self.metadata));
            let (trees, derived) = (Arc::clone(&self.trees), Arc::clone(derived));
            std::thread::spawn(move || {
                let work = std::panic::AssertUnwindSafe(|| derive(&store, &metadata, &trees));
                derived.get_or_init(|| match std::panic::catch_unwind(work) {
                    Ok(graph) => graph.map_err(|cause| cause.to_string()),
                    Err(_) => Err("the index is damaged".to_owned()),
                });
            });
        });
        while derived.get().is_none() && !budget.is_out_of_time() {
            std::thread::sleep(PAUSE);
        }
        match derived.get() {
            Some(Ok(graph)) => Ok(graph),
            Some(Err(cause)) => {
                Err(Error::NoGraph(format!("working them out here failed: {cause}")))
            }
            None => Err(Error::NoGraph("they are being worked out, so try again soon".to_owned())),
        }
    }

    /// The state of a patch, a pull request or a cover's series. It is `None` for other mail and for
    /// backports, and also while the archive has no graph tier, so this never waits.
    pub fn state_of(&self, message: &Message) -> Result<Option<State>> {
        let mail = &message.mail;
        let may_have_one = (mail.has_patch() || !mail.is_reply()) && !mail.is_backport();
        let Some(graph) = self.graph.ready().filter(|_| may_have_one) else { return Ok(None) };
        Ok(graph.verdict(message.doc)?.map(|verdict| verdict.state))
    }

    /// The state of the bug that `doc` reports. Like [`state_of`](Self::state_of), it never waits.
    pub fn bug_state_of(&self, doc: DocId) -> Result<Option<BugState>> {
        let bug = self.graph.ready().map(|graph| graph.bug(doc)).transpose()?;
        Ok(bug.flatten().map(|bug| bug.state))
    }

    /// The state of the bug that `doc` reports, or is part of the discussion of.
    pub fn bug_state_around(&self, doc: DocId, budget: &Budget) -> Result<Option<BugState>> {
        self.graph(budget)?.report_of(doc)?.map_or(Ok(None), |report| self.bug_state_of(report))
    }

    /// The commit in mainline that the commit `id` of a stable branch is a backport of.
    pub fn upstream_of(&self, id: &str, budget: &Budget) -> Result<Option<String>> {
        Ok(self.graph(budget)?.upstream_of(id, &self.metadata, &self.trees)?)
    }

    /// What the commit `id`, of seven or more hex digits, stands for.
    pub fn resolve(&self, id: &str, budget: &Budget) -> Result<Resolved> {
        Ok(self.graph(budget)?.resolve(id, &self.metadata, &self.trees)?)
    }

    /// The note for an answer that calls patches open: which git trees they were checked against.
    pub fn trees_note(&self) -> Note {
        Note::CheckedTrees(self.trees())
    }
}

/// What the archive cannot know of bugs, CVEs and stable branches.
impl Snapshot {
    /// The note for an answer that calls bugs open.
    pub fn open_bugs_note(&self) -> Result<Note> {
        let index: &Index = &self.metadata;
        let newest = index.by_date(index.live(), Direction::Newest, None).next();
        let date = newest.map(|(_, doc)| index.row(doc)).transpose()?.map_or(0, |row| row.date);
        let time = Timestamp::from_second(date.into()).unwrap_or_default().min(self.now());
        Ok(Note::OpenBugs(TimeZone::UTC.to_datetime(time).date(), !self.trees.is_empty()))
    }

    /// The note for an answer about CVEs, if the archive lacks their list.
    pub fn cves_note(&self) -> Result<Option<Note>> {
        Ok((!self.has_list(CVE_LIST)?).then_some(Note::NoCveList))
    }

    /// The note for an answer about stable branches, if the archive has no source for them.
    pub fn stable_note(&self) -> Result<Option<Note>> {
        let has_source = self.has_list(STABLE_LIST)? || !self.stable_branches().is_empty();
        Ok((!has_source).then_some(Note::NoStableSource))
    }

    /// The stable branch that the git tree `name` follows, if it follows one.
    pub fn branch_of_tree(&self, name: &str) -> Option<String> {
        klmcp_graph::branch_of_tree(&self.trees, name)
    }

    /// Those that its git trees follow.
    pub(crate) fn stable_branches(&self) -> Vec<String> {
        self.trees().iter().filter_map(|tree| self.branch_of_tree(&tree.name)).collect()
    }

    fn has_list(&self, name: &str) -> Result<bool> {
        Ok(self.metadata.lists()?.iter().any(|list| list == name))
    }
}

/// Its files are deleted as soon as they are mapped.
fn derive(store: &Store, metadata: &Index, trees: &Trees) -> klmcp_graph::Result<Graph> {
    let folder = tempfile::tempdir().map_err(klmcp_datadir::Error::io(&std::env::temp_dir()))?;
    let mut facts = Vec::new();
    for ids in metadata.segment_ids() {
        let path = folder.path().join(format!("{}.{FACTS_EXTENSION}", facts.len()));
        extract_facts(store, metadata, ids, &path)?;
        facts.push(path);
    }
    let outputs = std::array::from_fn(|round| folder.path().join(format!("{round}.{EXTENSION}")));
    let records = Deriver { graph: &Graph::open(&facts, &[])?, metadata, trees }.all(&outputs)?;
    Graph::open(&facts, records)
}

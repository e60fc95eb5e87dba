//! Runs tool calls against an archive.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use klmcp_datadir::DocId;
use klmcp_query_router::{Archive, Budget, Error as QueryError, Inventory, Snapshot};
use klmcp_research::Maintainers;
use serde_json::Value;

use crate::arguments::Arguments;
use crate::call::Call;
use crate::cursor::Signer;
use crate::lock::Lock;
use crate::reply::{REPLY_BYTES, json_size};
use crate::tools::{self, Tool};
use crate::{ErrorCode, Reply, ServeError, ToolError};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(5);

/// What a call may hold where no other caller needs the memory.
const MAX_UNBOUNDED_BYTES: usize = 2 << 30;

const OUTDATED: &str = "the newest state of the archive cannot be read, so this answer is from an \
                        earlier one and may lack new mail; `klmcp verify` names the remedy";

const DAMAGED: &str = "the archive has a damaged file, which this answer does not rest on; \
                       `klmcp verify` names it and the remedy";

/// The tools, over one archive. Calls may come from many threads at once.
pub struct Service {
    archive: Archive,
    maintainers: Option<Maintainers>,
    lock: Option<Lock>,
    signer: Signer,
    deadline: Duration,
    reply_bytes: usize,
}

impl Service {
    /// A service with a deadline of five seconds, capped replies, and a cursor key of its own.
    pub fn new(archive: Archive) -> Result<Self, ServeError> {
        Ok(Self {
            archive: archive.with_fates(&klmcp_research::Verdicts),
            maintainers: None,
            lock: None,
            signer: Signer::random()?,
            deadline: DEFAULT_DEADLINE,
            reply_bytes: REPLY_BYTES,
        })
    }

    /// Lets `lore_activity` say who maintains what.
    pub fn with_maintainers(self, maintainers: Maintainers) -> Self {
        Self { maintainers: Some(maintainers), ..self }
    }

    /// While the archive is not as `inventory` says, notes that in each reply, or refuses each call.
    pub fn with_lock(self, inventory: Inventory, is_strict: bool) -> Self {
        Self { lock: Some(Lock::new(inventory, is_strict)), ..self }
    }

    /// Sets the time that one call may take.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Signs cursors with `secret`, so that they outlive the process and work on its replicas.
    pub fn with_cursor_key(self, secret: &[u8]) -> Self {
        Self { signer: Signer::new(secret), ..self }
    }

    /// Lifts the deadline and the caps on a reply and on one mail, and raises that on memory, for a
    /// caller that is not a model.
    pub fn unbounded(self) -> Self {
        Self { deadline: Duration::MAX, reply_bytes: usize::MAX, ..self }
    }

    /// The archive that it reads.
    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// Calls a tool with a JSON object of arguments.
    pub fn call(&self, tool: &str, arguments: &Value) -> Result<Reply, ToolError> {
        self.call_within(tool, arguments, &self.budget())
    }

    /// As [`call`](Self::call), within a budget of the caller's own, which another thread can cancel.
    pub fn call_within(
        &self,
        tool: &str,
        arguments: &Value,
        budget: &Budget,
    ) -> Result<Reply, ToolError> {
        let unknown =
            || ToolError::new(ErrorCode::BadArgument, format!("there is no tool `{tool}`"));
        self.run(tools::named(tool).ok_or_else(unknown)?, arguments, budget)
    }

    /// The bytes of the mail with one of a reply's [`cite_keys`](Reply::cite_keys), which JSON could
    /// not carry unchanged.
    pub fn raw(&self, cite_key: &str) -> Result<Vec<u8>, ToolError> {
        let (snapshot, _): (Arc<Snapshot>, _) = self.archive.snapshot_or_last()?;
        let gone =
            || ToolError::new(ErrorCode::NotFound, format!("the archive no longer has {cite_key}"));
        Ok(snapshot.raw(DocId(snapshot.named(cite_key)?.docs.min().ok_or_else(gone)?))?)
    }

    /// The newest generation, unless a strict lock refuses it.
    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>, ToolError> {
        let snapshot: Arc<Snapshot> = self.archive.snapshot()?;
        self.drift(&snapshot).map(|_| snapshot)
    }

    pub(crate) fn drift(&self, snapshot: &Arc<Snapshot>) -> Result<Option<String>, ToolError> {
        self.lock.as_ref().map_or(Ok(None), |lock| lock.check(snapshot))
    }

    /// Starts the clock of one call.
    pub(crate) fn budget(&self) -> Budget {
        let budget = Budget::time(self.deadline);
        if self.reply_bytes == usize::MAX {
            budget.with_max_bytes(MAX_UNBOUNDED_BYTES)
        } else {
            budget.capped()
        }
    }

    pub(crate) fn run(
        &self,
        tool: &'static Tool,
        arguments: &Value,
        budget: &Budget,
    ) -> Result<Reply, ToolError> {
        let (mut reply, warnings) =
            self.with_call(tool, arguments, &budget.part(), |call| call.run(tool))?;
        warnings.into_iter().for_each(|note| reply.warn(note));
        Ok(reply)
    }

    /// Does `work` with the arguments of `tool`. Its result comes with the warnings on the archive.
    pub(crate) fn with_call<T>(
        &self,
        tool: &'static Tool,
        arguments: &Value,
        budget: &Budget,
        work: impl FnOnce(&Call<'_>) -> Result<T, ToolError>,
    ) -> Result<(T, Vec<String>), ToolError> {
        let arguments = Arguments::read(tool.parameters, arguments)?;
        without_panic(|| {
            let (snapshot, trouble): (Arc<Snapshot>, Option<QueryError>) =
                self.archive.snapshot_or_last()?;
            let mut warnings: Vec<String> = Vec::from_iter(self.drift(&snapshot)?);
            if let Some(trouble) = trouble {
                tracing::warn!("{trouble}");
                warnings.push(OUTDATED.to_owned());
            }
            warnings.extend(snapshot.gap_warning());
            warnings.extend(self.archive.fault_in(&snapshot).map(|_| DAMAGED.to_owned()));
            let note_bytes: usize = warnings.iter().map(|note| json_size(note) + 16).sum();
            let result: Result<T, ToolError> = work(&Call {
                tool: tool.name,
                signer: &self.signer,
                snapshot: &snapshot,
                maintainers: self.maintainers.as_ref(),
                arguments,
                budget,
                reply_bytes: match self.reply_bytes {
                    usize::MAX => usize::MAX,
                    cap => cap - note_bytes,
                },
            });
            match snapshot.damage() {
                Some(damage) => Err(QueryError::File(damage).into()),
                None => Ok((result?, warnings)),
            }
        })
    }

    /// An error as a stranger may see it: without the path of the data directory.
    pub(crate) fn for_strangers(&self, mut error: ToolError) -> ToolError {
        if matches!(error.code, ErrorCode::NoArchive | ErrorCode::BadArchive) {
            tracing::warn!("{error}");
            error.message =
                error.message.replace(&*self.archive.root().to_string_lossy(), "DATA_DIR");
        }
        error
    }
}

/// A call only reads, so one that panics leaves nothing half done for the next.
pub(crate) fn without_panic<T>(
    work: impl FnOnce() -> Result<T, ToolError>,
) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let remedy = "this call failed inside the server; if the index is damaged, `klmcp reindex` rebuilds it";
        Err(ToolError::new(ErrorCode::Internal, remedy))
    })
}

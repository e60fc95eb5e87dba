//! Runs tool calls against an archive.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use klmcp_datadir::DocId;
use klmcp_provenance::Inventory;
use klmcp_query_router::{Archive, Budget, Error as QueryError, Snapshot};
use klmcp_research::Maintainers;
use serde_json::Value;

use crate::call::Call;
use crate::cursor::{KeyError, Signer};
use crate::lock::Lock;
use crate::question::Question;
use crate::room::{REPLY_BYTES, size_of_notes};
use crate::tool::{AnyRequest, AnyTool, Tool};
use crate::{ErrorCode, Reply, ToolError, address, catch_panic, plan, tools};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(5);

/// The cap on a reply that is shown as a web page.
const PAGE_BYTES: usize = 500_000;

/// The memory limit of a call on an unbounded service, where no other caller needs the memory.
const MAX_UNBOUNDED_BYTES: usize = 2 << 30;

const OUTDATED: &str = "the newest state of the archive cannot be read, so this answer is from an \
                        earlier one and may lack new mail; `klmcp verify` names the remedy";

const DAMAGED: &str = "the archive has a damaged file, which this answer does not rest on; \
                       `klmcp verify` names it and the remedy";

/// Every tool, in the order in which clients list them.
pub fn all_tools() -> impl Iterator<Item = &'static AnyTool> {
    static PLAN: LazyLock<AnyTool> = LazyLock::new(AnyTool::of::<plan::Request>);
    tools::TABLE.iter().chain([&*PLAN])
}

/// The tool that clients call by `name`.
pub fn tool_named(name: &str) -> Option<&'static AnyTool> {
    all_tools().find(|tool| tool.name() == name)
}

/// The tools, over one archive. Calls may come from many threads at once.
pub struct Service {
    archive: Archive,
    maintainers: Option<Maintainers>,
    lock: Option<Lock>,
    signer: Signer,
    deadline: Duration,
    reply_bytes: usize,
    public_url: Option<String>,
}

impl Service {
    /// A service with a deadline of five seconds, capped replies, and a cursor key of its own.
    pub fn new(archive: Archive) -> Result<Self, KeyError> {
        Ok(Self {
            archive,
            maintainers: None,
            lock: None,
            signer: Signer::random()?,
            deadline: DEFAULT_DEADLINE,
            reply_bytes: REPLY_BYTES,
            public_url: None,
        })
    }

    /// Lets `lore_activity` say who maintains what.
    pub fn with_maintainers(self, maintainers: Maintainers) -> Self {
        Self { maintainers: Some(maintainers), ..self }
    }

    /// Checks the archive against `inventory`. While they differ, each reply has a note or, if
    /// `is_strict`, each call fails.
    pub fn with_lock(self, inventory: Inventory, is_strict: bool) -> Self {
        Self { lock: Some(Lock::new(inventory, is_strict)), ..self }
    }

    /// Sets the time that one call may take.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Signs cursors with `secret`, so that they survive a restart and work on every replica.
    pub fn with_cursor_key(self, secret: &[u8]) -> Self {
        Self { signer: Signer::new(secret), ..self }
    }

    /// Has each reply link to the page that shows it, on the site at `url`.
    pub fn with_public_url(self, url: &str) -> Self {
        Self { public_url: Some(url.trim_end_matches('/').to_owned()), ..self }
    }

    /// Removes the deadline, the cap on a reply's size and the cap on how much of one mail is read,
    /// and raises the memory limit. It is for callers other than models, such as the CLI.
    pub fn unbounded(self) -> Self {
        Self { deadline: Duration::MAX, reply_bytes: usize::MAX, ..self }
    }

    /// The archive that it reads.
    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// Answers a request. For the next page, set its `cursor` to the reply's `next_cursor`.
    pub fn run<T: Tool>(&self, request: &T) -> Result<Reply<T::Output>, ToolError> {
        // Go through JSON, so that typed requests are validated like JSON ones.
        let request = T::from_json(&serde_json::to_value(request).unwrap_or_default())?;
        self.answer(&request.question(), &self.budget(), |call| call.with_cuts(request.run(call)))
    }

    /// Answers a request for a person's browser, with room for a whole web page, and with the matches
    /// marked. Pages are numbered from 1, as a cursor in an address would not outlive the server.
    pub fn run_for_page<T: Tool>(
        &self,
        request: &T,
        number: usize,
        budget: &Budget,
    ) -> Result<Reply<T::Output>, ToolError> {
        let mut arguments = serde_json::to_value(request).unwrap_or_default();
        for later in (0..number).rev() {
            let request = T::from_json(&arguments)?;
            let reply = self.answer(&request.question(), budget, |call| {
                let call = Call { reply_bytes: PAGE_BYTES, marks_matches: later == 0, ..*call };
                call.with_cuts(request.run(&call))
            })?;
            match &reply.common.next_cursor {
                _ if later == 0 => return Ok(reply),
                Some(cursor) => arguments["cursor"] = cursor.as_str().into(),
                None => break,
            }
        }
        Err(ToolError::new(ErrorCode::NotFound, "there are not that many pages"))
    }

    /// Calls a tool by name, with a JSON object of arguments.
    pub fn call(&self, tool: &str, arguments: &Value) -> Result<Reply, ToolError> {
        self.call_within(tool, arguments, &self.budget())
    }

    /// As [`call`](Self::call), within a budget of the caller's own, which another thread can
    /// cancel.
    pub fn call_within(
        &self,
        tool: &str,
        arguments: &Value,
        budget: &Budget,
    ) -> Result<Reply, ToolError> {
        let unknown =
            || ToolError::new(ErrorCode::BadArgument, format!("there is no tool `{tool}`"));
        let request = tool_named(tool).ok_or_else(unknown)?.read(arguments)?;
        self.answer(&request.question(), budget, |call| request.run_untyped(call))
    }

    /// The raw bytes of a mail, given one of a reply's [`cite_keys`](Reply::cite_keys). They are
    /// not in the reply, since JSON cannot carry them unchanged.
    pub fn raw(&self, cite_key: &str) -> Result<Vec<u8>, ToolError> {
        let (snapshot, _) = self.archive.snapshot_or_last()?;
        let gone =
            || ToolError::new(ErrorCode::NotFound, format!("the archive no longer has {cite_key}"));
        Ok(snapshot.raw(DocId(snapshot.named(cite_key)?.docs.min().ok_or_else(gone)?))?)
    }

    /// The newest generation. Fails if the lock is strict and the archive has drifted.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>, ToolError> {
        let snapshot = self.archive.snapshot()?;
        self.drift(&snapshot).map(|_| snapshot)
    }

    /// How `snapshot` differs from the lock file, if it does. With a strict lock, that is an error.
    pub fn drift(&self, snapshot: &Arc<Snapshot>) -> Result<Option<String>, ToolError> {
        self.lock.as_ref().map_or(Ok(None), |lock| lock.check(snapshot))
    }

    /// A new budget for one call. The time to its deadline starts now.
    pub fn budget(&self) -> Budget {
        let budget = Budget::time(self.deadline);
        if self.reply_bytes == usize::MAX {
            budget.with_max_bytes(MAX_UNBOUNDED_BYTES)
        } else {
            budget.capped()
        }
    }

    pub(crate) fn answer<T>(
        &self,
        question: &Question,
        budget: &Budget,
        work: impl FnOnce(&Call<'_>) -> Result<Reply<T>, ToolError>,
    ) -> Result<Reply<T>, ToolError> {
        let (mut reply, warnings) = self.with_call(question, &budget.part(), work)?;
        warnings.into_iter().for_each(|note| reply.warn(note));
        reply.common.page_url = self.page_url(question);
        Ok(reply)
    }

    fn page_url(&self, question: &Question) -> Option<String> {
        Some(format!("{}{}", self.public_url.as_ref()?, address::of_question(question)?))
    }

    /// Does `work` on the newest readable generation. Its result comes with the warnings about the
    /// archive.
    pub(crate) fn with_call<T>(
        &self,
        question: &Question,
        budget: &Budget,
        work: impl FnOnce(&Call<'_>) -> Result<T, ToolError>,
    ) -> Result<(T, Vec<String>), ToolError> {
        catch_panic(|| {
            let (snapshot, trouble) = self.archive.snapshot_or_last()?;
            let mut warnings: Vec<String> = self.drift(&snapshot)?.into_iter().collect();
            if let Some(trouble) = trouble {
                tracing::warn!("{trouble}");
                warnings.push(OUTDATED.to_owned());
            }
            warnings.extend(snapshot.gap_warning());
            warnings.extend(self.archive.fault_in(&snapshot).map(|_| DAMAGED.to_owned()));
            let result: Result<T, ToolError> = work(&Call {
                question,
                signer: &self.signer,
                snapshot: &snapshot,
                maintainers: self.maintainers.as_ref(),
                budget,
                reply_bytes: match self.reply_bytes {
                    usize::MAX => usize::MAX,
                    cap => cap - size_of_notes(&warnings) - size_of_notes(self.page_url(question)),
                },
                marks_matches: self.reply_bytes == usize::MAX,
            });
            match snapshot.damage() {
                Some(damage) => Err(QueryError::File(damage).into()),
                None => Ok((result?, warnings)),
            }
        })
    }

    /// Strips the data directory's path from `error`, for an untrusted caller. Logs the full error.
    pub fn without_paths(&self, mut error: ToolError) -> ToolError {
        if matches!(error.code, ErrorCode::NoArchive | ErrorCode::BadArchive) {
            tracing::warn!("{error}");
            error.message =
                error.message.replace(&*self.archive.root().to_string_lossy(), "DATA_DIR");
        }
        error
    }
}

//! The audit log: who asked what. It is the only place where a call's arguments are kept.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::ServeError;
use crate::client::Caller;

/// Longer arguments are cut off, or one client's pasted logs would fill the disk.
const MAX_BYTES: usize = 8 << 10;

pub(super) struct AuditLog(File);

impl AuditLog {
    pub(super) fn open(given: &Path) -> Result<Self, ServeError> {
        let path = klmcp_config::expand_home(given).ok_or(ServeError::NoHome)?;
        let opened = File::options().append(true).create(true).mode(0o600).open(&path);
        opened.map(Self).map_err(|cause| ServeError::Io(format!("open {}", path.display()), cause))
    }

    /// Logs a call. This happens before it runs, so that a call that kills the
    /// server is logged too.
    pub(super) fn write(&self, caller: &Caller, tool: &str, arguments: &Value) {
        let text = arguments.to_string();
        let clipped: Value = klmcp_tools::clip(&text, MAX_BYTES).into();
        let arguments: &Value = if text.len() > MAX_BYTES { &clipped } else { arguments };
        let entry: Value = json!({
            "timestamp": Timestamp::now().to_string(),
            "request_id": caller.request.to_string(),
            "client": caller.client.to_string(),
            "tool": tool,
            "arguments": arguments,
        });
        // In one write, so that the lines of two threads or servers do not mix.
        if let Err(cause) = (&self.0).write_all(format!("{entry}\n").as_bytes()) {
            tracing::error!("cannot write the audit log: {cause}");
        }
    }
}

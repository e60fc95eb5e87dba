//! The patches and files that the arguments of `lore_activity` stand for.

use std::collections::BTreeSet;

use jiff::Timestamp;
use klmcp_query_router::Error as QueryError;
use klmcp_research::{Activity, Maintainers};
use roaring::RoaringBitmap;

use crate::call::Call;
use crate::{ErrorCode, ToolError};

/// What a request asks about, apart from the time.
pub(super) struct Scope<'a> {
    pub(super) file: Option<&'a str>,
    pub(super) function: Option<&'a str>,
    pub(super) person: Option<&'a str>,
    pub(super) list: Option<&'a str>,
}

impl Scope<'_> {
    /// The patches that were asked about.
    pub(super) fn select(
        &self,
        call: &Call<'_>,
        since: &str,
        now: Timestamp,
    ) -> Result<RoaringBitmap, ToolError> {
        let query = self.query(since.trim())?;
        call.snapshot.select(&query, now, call.budget).map_err(|error| match error {
            // The caller wrote no query, so a column would mean nothing.
            QueryError::QueryParse(fault) => {
                ToolError::new(ErrorCode::BadArgument, format!("{}; {}", fault.problem, fault.fix))
            }
            other => other.into(),
        })
    }

    fn query(&self, since: &str) -> Result<String, ToolError> {
        let refuse = |message: &str| Err(ToolError::new(ErrorCode::BadArgument, message));
        let term = |prefix: &str, value: &str| {
            format!("{prefix}:\"{}\"", value.trim().replace(['"', '\\'], ""))
        };
        let mut terms: Vec<String> = Vec::new();
        terms.extend(self.file.map(|file| term("dfn", file)));
        terms.extend(self.person.map(|person| term("f", person)));
        if let Some(name) = self
            .function
            .map(|name| name.trim().trim_start_matches("struct ").trim_end_matches("()"))
        {
            if klmcp_mail::identifiers(name).next() != Some(name) {
                return refuse("`function` is one identifier, such as tcp_sendmsg");
            }
            // git's hunk header names the function before, if the hunk holds the definition itself.
            terms.push(format!(r"(dfhh:{name} OR /^[-+ ](\w.*\W)?{name}(\(| \{{)/)"));
        }
        if terms.is_empty() {
            return refuse("give at least one of `file`, `function` and `person`");
        }
        terms.extend(self.list.map(|list| term("l", list)));
        let is_range = since.contains("..") || since.eq_ignore_ascii_case("all");
        terms.push(term("d", &format!("{since}{}", if is_range { "" } else { ".." })));
        Ok(terms.join(" ") + " is:patch")
    }

    /// The files that were asked about, as far as the newest `max_patches` patches tell.
    pub(super) fn files(
        &self,
        maintainers: &Maintainers,
        activity: &Activity<'_>,
        max_patches: usize,
    ) -> Result<BTreeSet<String>, ToolError> {
        let file = self.file;
        let mut touched: BTreeSet<String> = activity.files(max_patches, file)?;
        // Who maintains a file is worth knowing even if nobody has touched it.
        if let Some(file) = file.filter(|_| touched.is_empty()) {
            let path = file.trim().trim_start_matches("./").trim_start_matches('/');
            let folder = format!("{path}/");
            touched.insert(if maintainers.knows_folder(&folder) {
                folder
            } else {
                path.to_owned()
            });
        }
        Ok(touched)
    }
}

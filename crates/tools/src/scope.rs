//! The patches that a file, a function, a person, a list and a time stand for.

use std::collections::BTreeSet;

use jiff::Timestamp;
use klmcp_query_router::Error as QueryError;
use klmcp_research::{Activity, Research};
use roaring::RoaringBitmap;

use crate::call::Call;
use crate::{ErrorCode, ToolError};

/// What a request asks about, apart from the time. Each part that is given narrows it.
#[derive(Default)]
pub(crate) struct Scope<'a> {
    pub(crate) file: Option<&'a str>,
    /// The paths that the files have had before a rename, or since.
    pub(crate) other_names: BTreeSet<String>,
    pub(crate) function: Option<&'a str>,
    pub(crate) person: Option<&'a str>,
    pub(crate) list: Option<&'a str>,
}

impl Scope<'_> {
    /// The same scope, with the other names of its files.
    pub(crate) fn through_renames(self, research: &Research<'_>) -> Result<Self, ToolError> {
        let typed: Vec<String> = self.file.map(|file| file.trim().to_owned()).into_iter().collect();
        let other_names =
            if typed.is_empty() { BTreeSet::new() } else { research.other_names(&typed)? };
        Ok(Self { other_names, ..self })
    }

    /// The patches that were asked about.
    pub(crate) fn select(
        &self,
        call: &Call<'_>,
        research: &Research<'_>,
        since: &str,
        now: Timestamp,
    ) -> Result<RoaringBitmap, ToolError> {
        let rest = self.query(since)?;
        let Some(file) = self.file else { return select(call, &rest, now) };
        let mut docs = select(call, &format!("{} {rest}", term("dfn", file)), now)?;
        if !self.other_names.is_empty() {
            let paths: Vec<String> =
                self.other_names.iter().map(|path| format!("/{path}")).collect();
            docs |= research.touching(&paths)? & select(call, &rest, now)?;
        }
        Ok(docs)
    }

    /// Why there is no such patch, for a reply that has none.
    pub(crate) fn why_empty(
        &self,
        call: &Call<'_>,
        research: &Research<'_>,
    ) -> Result<String, ToolError> {
        let ever = self.select(call, research, "all", call.snapshot.now())?;
        let cause = match Activity::new(research, &ever)?.patches().len() {
            0 => "no such patch at any time".to_owned(),
            count => {
                format!("no patch in that time, but {count} older or newer, which since=all shows")
            }
        };
        let held = match self.list {
            Some(list) => {
                let query = format!("{} rt:all", term("l", list));
                call.holdings_of(list.trim(), &select(call, &query, call.snapshot.now())?)?
            }
            None => call.holdings()?,
        };
        Ok(format!("{cause}. {held}"))
    }

    /// The query for all but the file.
    fn query(&self, since: &str) -> Result<String, ToolError> {
        let mut terms: Vec<String> = Vec::new();
        terms.extend(self.person.map(|person| term("f", person)));
        if let Some(name) = self
            .function
            .map(|name| name.trim().trim_start_matches("struct ").trim_end_matches("()"))
        {
            if klmcp_mail::identifiers(name).next() != Some(name) {
                let remedy = "`function` is one identifier, such as tcp_sendmsg";
                return Err(ToolError::new(ErrorCode::BadArgument, remedy));
            }
            // git's hunk header names the function before, if the hunk holds the definition itself.
            terms.push(format!(r"(dfhh:{name} OR /^[-+ ](\w.*\W)?{name}(\(| \{{)/)"));
        }
        terms.extend(self.list.map(|list| term("l", list)));
        terms.push(dates(since));
        Ok(terms.join(" ") + " is:patch")
    }
}

fn term(prefix: &str, value: &str) -> String {
    format!("{prefix}:\"{}\"", value.trim().replace(['"', '\\'], ""))
}

fn dates(since: &str) -> String {
    let since = since.trim();
    let is_range = since.contains("..") || since.eq_ignore_ascii_case("all");
    term("d", &format!("{since}{}", if is_range { "" } else { ".." }))
}

fn select(call: &Call<'_>, query: &str, now: Timestamp) -> Result<RoaringBitmap, ToolError> {
    call.snapshot.select(query, now, call.budget).map_err(|error| match error {
        // The caller wrote no query, so a column would mean nothing.
        QueryError::QueryParse(fault) => {
            ToolError::new(ErrorCode::BadArgument, format!("{}; {}", fault.problem, fault.fix))
        }
        other => other.into(),
    })
}

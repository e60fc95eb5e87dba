//! What the arguments of `lore_activity` ask about: the patches, and the sections of MAINTAINERS.

use std::collections::BTreeSet;

use jiff::Timestamp;
use klmcp_mail::{FileDiff, Mail};
use klmcp_query_router::last_second_of;
use klmcp_research::{Activity, Pasted, Research, Section};

use super::{MAX_COUNTED, Request};
use crate::call::Call;
use crate::common::Common;
use crate::parts::NO_ROLES;
use crate::scope::Scope;
use crate::tools::seen_before::MAX_PASTED_BYTES;
use crate::{ErrorCode, ToolError};

const DEFAULT_SINCE: &str = "6m";
/// Many files have had no patch for half a year, and the ranking favours what is recent anyway.
const DEFAULT_SINCE_FOR_DIFF: &str = "2y";
/// A tree-wide change has more files, and no one set of reviewers.
const MAX_FILES: usize = 500;

pub(super) struct Subject<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) diff: Option<Mail>,
    since: &'a str,
}

impl<'a> Subject<'a> {
    pub(super) fn new(request: &'a Request, research: &Research<'_>) -> Result<Self, ToolError> {
        let Request { file, function, person, list, since, diff, .. } = request;
        let [file, function, person, list] = [file, function, person, list].map(Option::as_deref);
        let mut scope = Scope { file, function, person, list, ..Scope::default() };
        let refuse = |message: &str| Err(ToolError::new(ErrorCode::BadArgument, message));
        let (diff, default) = match (diff, file.or(function).or(person)) {
            (None, None) => {
                return refuse("give at least one of `file`, `function`, `person` and `diff`");
            }
            (Some(_), Some(_)) => {
                return refuse("give `diff` without `file`, `function` and `person`");
            }
            (None, Some(_)) => {
                scope = scope.through_renames(research)?;
                (None, DEFAULT_SINCE)
            }
            (Some(text), None) => {
                let diff = read_diff(text)?;
                let paths: Vec<String> =
                    paths(&diff).iter().map(|path| format!("/{path}")).collect();
                if paths.len() > MAX_FILES {
                    let remedy = format!(
                        "`diff` has more than {MAX_FILES} files; give one subsystem's part"
                    );
                    return Err(ToolError::new(ErrorCode::TooLarge, remedy));
                }
                scope.other_names = research.other_names(&paths)?;
                (Some(diff), DEFAULT_SINCE_FOR_DIFF)
            }
        };
        Ok(Self { scope, diff, since: since.as_deref().unwrap_or(default) })
    }

    pub(super) fn activity<'r>(
        &self,
        call: &Call<'_>,
        research: &'r Research<'r>,
        now: Timestamp,
    ) -> Result<Activity<'r>, ToolError> {
        let docs = self.scope.select(call, research, self.since, now)?;
        let activity = match &self.diff {
            Some(diff) => Activity::of_diff(research, &docs, diff, &self.scope.other_names)?,
            None => Activity::new(research, &docs)?,
        };
        let end = self.since.split_once("..").and_then(|(_, last)| last_second_of(last, now));
        Ok(activity.until(end.unwrap_or(u32::MAX)))
    }

    /// The sections that cover its files or, for a diff, match its words. `None` without a
    /// MAINTAINERS file.
    pub(super) fn sections<'m>(
        &self,
        call: &Call<'m>,
        activity: &Activity<'_>,
        common: &mut Common,
    ) -> Result<Option<Vec<&'m Section>>, ToolError> {
        let Some(maintainers) = call.maintainers else {
            common.note(NO_ROLES);
            return Ok(None);
        };
        let file = self.scope.file;
        let mut touched = match &self.diff {
            Some(diff) => paths(diff),
            None => activity.files(MAX_COUNTED, file)?,
        };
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
        touched.extend(self.scope.other_names.iter().cloned());
        let mut sections = maintainers.covering_any(call.budget.each(&touched));
        if let Some(diff) = &self.diff {
            let (mut matching, unread) = maintainers.matching(diff);
            matching.retain(|new| !sections.iter().any(|known| std::ptr::eq(*known, *new)));
            sections.extend(matching);
            if unread > 0 {
                common.note(format!("`K:` lines of MAINTAINERS that could not be read, so that their sections may be missing: {unread}"));
            }
        }
        call.budget.check_time()?;
        if sections.is_empty() && !activity.patches().is_empty() {
            common.note("no section of MAINTAINERS covers these files, so nobody has a role; they may have moved, or be of another project");
        }
        Ok(Some(sections))
    }
}

/// All diffs in `text`, as one mail.
fn read_diff(text: &str) -> Result<Mail, ToolError> {
    if text.len() > MAX_PASTED_BYTES {
        let remedy =
            format!("`diff` is longer than {} KiB; give one patch", MAX_PASTED_BYTES >> 10);
        return Err(ToolError::new(ErrorCode::TooLarge, remedy));
    }
    let diff = Pasted::read(text).as_one_mail();
    if paths(&diff).is_empty() {
        let remedy = "`diff` names no file; give it as `git diff` or `git format-patch` writes it";
        return Err(ToolError::new(ErrorCode::BadArgument, remedy));
    }
    Ok(diff)
}

fn paths(diff: &Mail) -> BTreeSet<String> {
    diff.files().flat_map(FileDiff::paths).map(str::to_owned).collect()
}

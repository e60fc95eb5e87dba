//! What `lore_seen_before` makes of its text or its mail.

use klmcp_mail::Mail;
use klmcp_research::{Change, Crash, Description, Pasted, Research, Seen};

use super::MAX_PASTED_BYTES;
use crate::common::Common;
use crate::{ErrorCode, ToolError};

/// When a log has several crashes, the note lists at most this many.
const MAX_NAMED: usize = 8;

pub(super) enum Target {
    /// With the words around it, if there are any.
    Crash(Crash, Option<Box<Description>>),
    Change(Box<Change>),
    Words(Box<Description>),
}

impl Target {
    /// The words of `mail`, and its first trace.
    pub(super) fn like(mail: &Mail) -> Self {
        let prose: String = mail.own_runs().flat_map(|(_, run)| [run, "\n"]).collect();
        let mut crashes =
            Crash::all_in(&prose[..prose.floor_char_boundary(MAX_PASTED_BYTES)]).into_iter();
        match crashes.find(|crash| crash.has_stack() && !crash.is_doubtful()) {
            Some(crash) => {
                let text = format!("{}\n{prose}", mail.subject.title);
                let words = if mail.has_patch() {
                    Description::of_mail(mail)
                } else {
                    Description::around(&text, &crash)
                };
                Self::Crash(crash, Some(Box::new(words)))
            }
            None => Self::Words(Box::new(Description::of_mail(mail))),
        }
    }

    /// Picks what to search for, and adds a note if the text has others.
    pub(super) fn choose(
        text: &str,
        Pasted { crashes, changes, has_prose, .. }: Pasted,
        crash: Option<&str>,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let refuse = |message: String| Err(ToolError::new(ErrorCode::BadArgument, message));
        let change = changes.into_iter().next();
        let has_diff = change.is_some();
        let number: usize = match (crash, change) {
            (None, Some(change)) => {
                if crashes.iter().any(Crash::has_stack) {
                    common.note(
                        "the text has a diff, which was sought, and a trace; crash=1 seeks that",
                    );
                }
                return Ok(Self::Change(Box::new(change)));
            }
            (None, None) if crashes.is_empty() => {
                let words = Description::new(text);
                if words.is_empty() {
                    return refuse(
                        "give `text` with some words, a trace or a diff, or give `message_id`"
                            .to_owned(),
                    );
                }
                return Ok(Self::Words(Box::new(words)));
            }
            (None, None) => 1,
            (Some(typed), _) => typed.trim().trim_end_matches(".0").parse().unwrap_or(0),
        };
        if crashes.is_empty() {
            let remedy = "the text has no stack frame such as `name+0x1b/0x70`, besides those of the kernel's \
                          own reporting; give the whole trace, or leave `crash` out";
            return refuse(remedy.to_owned());
        }
        let Some(crash) = crashes.get(number.wrapping_sub(1)) else {
            return refuse(format!(
                "`crash` is a whole number from 1 to {} for this text",
                crashes.len()
            ));
        };
        if crashes.len() > 1 {
            let named = crashes.iter().zip(1..).take(MAX_NAMED).map(|(crash, number)| {
                let kind = crash.kind.map_or("trace", |kind| kind.name());
                format!("{number}: {kind} at line {}", crash.line)
            });
            let (count, named) = (crashes.len(), named.collect::<Vec<String>>().join(", "));
            common.note(format!(
                "the text has {count} different crashes, and only number {number} was sought; `crash` \
                 picks another ({named})"
            ));
        }
        Ok(Self::Crash(
            crash.clone(),
            (has_prose && !has_diff).then(|| Box::new(Description::around(text, crash))),
        ))
    }

    pub(super) fn words(&self) -> Option<&Description> {
        match self {
            Self::Crash(_, words) => words.as_deref(),
            Self::Change(_) => None,
            Self::Words(words) => Some(words),
        }
    }

    pub(super) fn seek(&self, research: &Research<'_>, limit: usize) -> Result<Seen, ToolError> {
        Ok(match self {
            Self::Crash(crash, None) => research.seen_crash(crash, limit)?,
            Self::Crash(crash, Some(words)) => research
                .seen_crash(crash, limit)?
                .joined(research.seen_description(words, limit)?, limit),
            Self::Change(change) => research.seen_change(change, limit)?,
            Self::Words(words) => research.seen_description(words, limit)?,
        })
    }
}

//! The commands that are a tool of the server, called once and without its caps.

use clap::{Args, Subcommand, ValueEnum};
use klmcp_server::{ErrorCode, Reply, Service};
use serde_json::{Value, json};

use crate::{Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Tool {
    /// Show one mail
    Show {
        #[command(flatten)]
        target: Target,
        /// Without diffs, as archived, or all its decoded text
        #[arg(long, default_value = "text", value_parser = ["text", "raw", "decoded"])]
        view: String,
    },
    /// Show a mail's thread
    Thread {
        #[command(flatten)]
        target: Target,
        /// A line for each mail, or what each one says
        #[arg(long, default_value = "outline", value_parser = ["outline", "text"])]
        view: String,
    },
    /// Show a mail's patch; `git apply` takes what goes to a pipe
    Patch {
        #[command(flatten)]
        target: Target,
        /// Only this file or directory
        #[arg(long)]
        file: Option<String>,
    },
    /// List every revision of a series, with its reviews
    Series {
        #[command(flatten)]
        target: Target,
        /// Only this revision: a number, or latest
        #[arg(long, value_name = "N")]
        revision: Option<String>,
    },
    /// Show what changed between two revisions of a patch or series
    #[command(allow_missing_positional = true)]
    Diff {
        /// The older cover or patch [default: the previous revision]
        old: Option<String>,
        /// The newer cover or patch
        new: String,
        /// Compare the whole series that the patches are part of
        #[arg(long)]
        series: bool,
        /// With the diffs, or only the pairs and the review comments
        #[arg(long, default_value = "full", value_parser = ["full", "summary"])]
        view: String,
        #[command(flatten)]
        print: Print,
    },
    /// Show who worked on a file or function, or what a person sent
    Activity(Activity),
    /// Show what became of a patch, a series or a commit
    Fate {
        /// A commit id, Message-ID, lore URL or cite key
        id: String,
        #[command(flatten)]
        print: Print,
    },
}

#[derive(Args)]
pub(crate) struct Target {
    /// A Message-ID, lore URL or cite key
    message_id: String,
    #[command(flatten)]
    print: Print,
}

#[derive(Args)]
pub(crate) struct Activity {
    /// A path, directory or glob
    #[arg(long, required_unless_present_any = ["function", "person", "path"])]
    file: Option<String>,
    /// The same as --file
    #[arg(conflicts_with = "file")]
    path: Option<String>,
    /// A function's or struct's name
    #[arg(long)]
    function: Option<String>,
    /// An author's address or name
    #[arg(long)]
    person: Option<String>,
    /// As 90d, 2y, 2025-01-31, 2024..2025 or all [default: 6m]
    #[arg(long, env = "KLMCP_SINCE")]
    since: Option<String>,
    /// Only this mailing list
    #[arg(long, env = "KLMCP_LIST")]
    list: Option<String>,
    /// The most series to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    print: Print,
}

#[derive(Args)]
pub(crate) struct Print {
    /// For people, or the tool's structured result
    #[arg(long, env = "KLMCP_FORMAT", default_value = "text")]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) fn run(service: &Service, tool: &Tool) -> anyhow::Result<Outcome> {
    let (name, arguments, print): (&str, Value, &Print) = tool.call();
    let reply: Reply = match service.call(name, &arguments) {
        Err(error) if error.code == ErrorCode::NotFound => {
            output::remark(&format!("klmcp: {error}\n"));
            return Ok(Outcome::NothingFound);
        }
        outcome => outcome?,
    };
    // Programs read these two, so no heading or bar may come into them.
    let verbatim: Option<&str> = match tool {
        Tool::Patch { .. } if !output::is_terminal() => reply.structured["diff"].as_str(),
        Tool::Show { view, .. } if view == "decoded" => reply.structured["text"].as_str(),
        _ => None,
    };
    match (print.format, tool, verbatim) {
        (Format::Json, ..) => output::json(&reply.structured)?,
        (_, Tool::Show { view, .. }, _) if view == "raw" => {
            output::mail(&output::raw_mail(service, &reply.structured)?)?
        }
        (_, _, Some(text)) => output::mail(text.as_bytes())?,
        _ => output::text(&reply.body)?,
    }
    if print.format == Format::Text {
        output::remark(&reply.remarks);
        if reply.structured.get("next_cursor").is_some() {
            output::remark("note: there is more; --limit 0 shows all\n");
        }
    }
    Ok(if reply.structured["series"] == json!([]) { Outcome::NothingFound } else { Outcome::Done })
}

impl Tool {
    fn call(&self) -> (&'static str, Value, &Print) {
        match self {
            Self::Show { target, view } => (
                "lore_message",
                json!({ "message_id": target.message_id, "view": view }),
                &target.print,
            ),
            Self::Thread { target, view } => (
                "lore_thread",
                json!({ "message_id": target.message_id, "view": view }),
                &target.print,
            ),
            Self::Patch { target, file } => (
                "lore_patch",
                json!({ "message_id": target.message_id, "file": file }),
                &target.print,
            ),
            Self::Series { target, revision } => (
                "lore_series_versions",
                json!({ "message_id": target.message_id, "version": revision }),
                &target.print,
            ),
            Self::Diff { old, new, series, view, print } => (
                "lore_patch_diff",
                json!({ "old": old, "new": new, "series": series, "view": view }),
                print,
            ),
            Self::Fate { id, print } => {
                let is_commit: bool = id.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
                (
                    "lore_patch_status",
                    json!({ if is_commit { "commit" } else { "message_id" }: id }),
                    print,
                )
            }
            Self::Activity(Activity {
                file,
                path,
                function,
                person,
                since,
                list,
                limit,
                print,
            }) => {
                let (file, limit): (Option<&String>, usize) = (
                    file.as_ref().or(path.as_ref()),
                    if *limit == 0 { usize::MAX } else { *limit },
                );
                let arguments: Value = json!({ "file": file, "function": function, "person": person, "since": since, "list": list, "limit": limit });
                ("lore_activity", arguments, print)
            }
        }
    }
}

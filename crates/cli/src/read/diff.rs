//! `klmcp diff`.

use clap::Args;
use klmcp_server::{Service, choices};
use serde_json::{Value, json};

use super::print;
use crate::Outcome;
use crate::format::Print;
use crate::terminal::Screen;

const TOOL: &str = "lore_patch_diff";

#[derive(Args)]
#[command(allow_missing_positional = true)]
pub(crate) struct Arguments {
    /// The older cover or patch [default: the previous revision]
    old: Option<String>,
    /// The newer cover or patch
    new: String,
    /// Compare the whole series that the patches are part of
    #[arg(long)]
    series: bool,
    /// With the diffs, or only the pairs and the review comments
    #[arg(long, default_value = choices(TOOL, "view")[0])]
    #[arg(value_parser = choices(TOOL, "view").to_vec())]
    view: String,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { old, new, series, view, print: Print { format } } = arguments;
    let request: Value = json!({ "old": old, "new": new, "series": series, "view": view });
    print(screen, *format, &service.call(TOOL, &request)?)?;
    Ok(Outcome::Done)
}

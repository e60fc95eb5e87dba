//! `klmcp diff`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::patch_diff::{Request, View};

use super::options::{choice, default_choice};
use super::print::print;
use super::target;
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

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
    #[arg(long, default_value = default_choice::<View>())]
    #[arg(value_parser = choice::<View>())]
    view: View,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { old, new, series, view, print: PrintReply { format } } = arguments;
    let old = old.as_ref().map(|old| target::message_id(service, screen, old)).transpose()?;
    let mut request = Request::new(target::message_id(service, screen, new)?);
    (request.old, request.series, request.view) = (old, *series, *view);
    print(screen, *format, &service.run(&request)?)?;
    Ok(Outcome::Done)
}

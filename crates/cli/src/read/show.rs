//! `klmcp show`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::message::{Request, View};

use super::mail::Destination;
use super::options::choice;
use super::print::with_remarks;
use super::target::{self, Target};
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// text: without diffs; raw: as archived; decoded: only its text [default: with headers, and
    /// with diffs unless the format is JSON]
    #[arg(long, value_parser = choice::<View>())]
    view: Option<View>,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { typed }, view, to } = arguments;
    let is_text_format = to.prints(MailFormat::Text);
    let mut request = Request::new(target::message_id(service, screen, typed)?);
    // The tool omits diffs to save a model's context; a person expects the whole mail.
    request.view = view.unwrap_or(if is_text_format { View::Decoded } else { View::Text });
    let reply = service.run(&request)?;
    // Programs read these two views, so they are printed without a heading or `|` prefixes.
    match view.filter(|_| is_text_format) {
        Some(View::Raw) => {
            with_remarks(screen, &reply).mail(&service.raw(&reply.output.message.cite_key)?)?;
        }
        Some(View::Decoded) if !screen.is_for_human() => {
            with_remarks(screen, &reply).mail(reply.output.text.as_str().as_bytes())?;
        }
        _ => to.outlet(service).send(screen, &reply, &[&reply])?,
    }
    Ok(Outcome::Done)
}

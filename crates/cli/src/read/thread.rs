//! `klmcp thread`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::thread::{Request, View};

use super::mail::Destination;
use super::options::{choice, default_choice};
use super::print::with_remarks;
use super::target::{self, Target};
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::{Screen, tree};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// A tree with a line for each mail, or what each one says
    #[arg(long, default_value = default_choice::<View>())]
    #[arg(value_parser = choice::<View>())]
    view: View,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { typed }, view, to } = arguments;
    let mut request = Request::new(target::message_id(service, screen, typed)?);
    request.view = *view;
    let reply = service.run(&request)?;
    if *view == View::Outline && to.prints(MailFormat::Text) {
        let tree = tree::draw(&reply.output.messages, &reply.cite_keys, screen);
        with_remarks(screen, &reply).text(&tree)?;
    } else {
        to.outlet(service).send(screen, &reply, &reply.output.messages)?;
    }
    Ok(Outcome::Done)
}

//! `--public-inbox`: the server's limits on those routes, and the real b4 and lei.

mod b4;
mod lei;
mod limits;
mod routes;
mod streaming;

use klmcp_testkit::{Server, TestArchive};

use crate::support::Binary;

fn serve(archive: &TestArchive, settings: &[(&str, &str)]) -> Server {
    Server::http(archive.command().env("KLMCP_PUBLIC_INBOX", "1").envs(settings.iter().copied()))
}

/// A scrub would find the damage first, and no reply would start.
const NO_SCRUB: (&str, &str) = ("KLMCP_SCRUB_RATE", "0");

//! `klmcp-server`: the same as `klmcp serve`, without the code that writes an archive.

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use klmcp_server::{ArchiveOptions, ServeOptions};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An MCP server over an archive of the Linux kernel's mailing lists
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    archive: ArchiveOptions,
    #[command(flatten)]
    serve: ServeOptions,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("klmcp-server: {error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let Arguments { archive, serve } = klmcp_config::parse_as("serve", std::env::args_os())?;
    let service = archive.service(archive.open(archive.data_dir()?))?;
    Ok(klmcp_server::serve(service, &serve)?)
}

//! `klmcp-server`: the same as `klmcp serve`, without the code that writes an archive.

use std::process::ExitCode;

use clap::Parser;
use klmcp_server::{ArchiveOptions, ServeError, ServeOptions, Service};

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
    let Arguments { archive, serve } = Arguments::parse();
    let service: Result<Service, ServeError> =
        archive.data_dir().and_then(|dir| archive.service(archive.open(dir)));
    match service.and_then(|service| klmcp_server::serve(service, &serve)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("klmcp-server: {error}");
            ExitCode::from(2)
        }
    }
}

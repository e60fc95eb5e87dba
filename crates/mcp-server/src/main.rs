//! `klmcp-server`: the same as `klmcp serve`, without the code that writes an archive.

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
    let Arguments { archive, serve } = Arguments::parse();
    match archive.data_dir().and_then(|dir| klmcp_server::serve(archive.open(dir), &serve)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("klmcp-server: {error}");
            ExitCode::from(2)
        }
    }
}

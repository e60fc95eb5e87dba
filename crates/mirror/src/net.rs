//! The one HTTP client, and its replies as blocking readers.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use futures_util::stream::LocalBoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use tokio::runtime::{Builder, Runtime};

use crate::Upstream;
use crate::error::root_cause;

pub(crate) const USER_AGENT: &str =
    concat!("klmcp/", env!("CARGO_PKG_VERSION"), " (kernel-lore-mcp mirror)");
pub(crate) const MAX_REDIRECTS: usize = 5;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The read timeout. A download may be gigabytes, so it has no overall deadline. This also limits
/// the time for sending one part of an upload.
const MAX_SILENCE: Duration = Duration::from_secs(120);

pub(crate) struct Net {
    pub(crate) client: Client,
    pub(crate) runtime: Runtime,
}

impl Net {
    #[allow(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and the mail is public"
    )]
    pub(crate) fn new(site: Option<&Upstream>, redirects: fn() -> Policy) -> io::Result<Self> {
        // This fails if a provider is already installed, which is fine.
        rustls::crypto::ring::default_provider().install_default().ok();
        let builder = || {
            let builder = Client::builder()
                .user_agent(USER_AGENT)
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(MAX_SILENCE)
                .redirect(redirects());
            // A proxy would reach its own loopback, and would see a credential in the clear.
            if site.is_some_and(Upstream::is_loopback) { builder.no_proxy() } else { builder }
        };
        let client: reqwest::Result<Client> = match builder().build() {
            // A bare container has no root certificates, and plain HTTP needs none.
            Err(_) if site.is_some_and(|site| site.to_string().starts_with("http:")) => {
                builder().tls_certs_only([]).build()
            }
            other => other,
        };
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: client.map_err(without_url)?, runtime })
    }

    /// Sends the request, and waits for the status and headers.
    pub(crate) fn send(&self, request: RequestBuilder) -> io::Result<Response> {
        // The request's timers must be created inside the runtime.
        self.runtime.block_on(async { request.send().await }).map_err(without_url)
    }

    pub(crate) fn body(&self, response: Response) -> Box<dyn Read + '_> {
        self.reader(response.bytes_stream().map_err(without_url).boxed_local())
    }

    pub(crate) fn reader<'a, B: AsRef<[u8]> + Default + 'a>(
        &'a self,
        chunks: LocalBoxStream<'a, io::Result<B>>,
    ) -> Box<dyn Read + 'a> {
        Box::new(Chunks {
            runtime: &self.runtime,
            rest: chunks.fuse().boxed_local(),
            chunk: Cursor::default(),
        })
    }
}

/// Converts the error without its URL, which after a redirect may be a signed one.
fn without_url(error: reqwest::Error) -> io::Error {
    io::Error::other(root_cause(&error.without_url()))
}

struct Chunks<'a, B> {
    runtime: &'a Runtime,
    chunk: Cursor<B>,
    rest: LocalBoxStream<'a, io::Result<B>>,
}

impl<B: AsRef<[u8]>> Read for Chunks<'_, B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().as_ref().len() as u64 {
            match self.runtime.block_on(self.rest.next()) {
                Some(chunk) => self.chunk = Cursor::new(chunk?),
                None => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}

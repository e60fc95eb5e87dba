//! Accepts connections, and enforces the limits on their number and the timeouts.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit as Permit, Semaphore, watch};

use super::proxies::Proxies;
use super::refusal::Refusal;
use super::write_timeout::{TimeoutStream, WriteTimeout};
use crate::client::{Client, PerClient};
use crate::observe::Observer;
use crate::options::LimitOptions;

/// One client may hold at most 1/N of the connections.
const CLIENT_SHARE_DIVISOR: usize = 8;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// When this many refusals are being sent, further connections are closed without a reply.
const MAX_BEING_REFUSED: usize = 16;
const TIME_TO_REFUSE: Duration = Duration::from_secs(1);
/// The wait after a failed `accept`. The usual cause is a lack of file descriptors, which may pass.
const PAUSE: Duration = Duration::from_millis(100);

/// The other end of a connection. Every request has it as an extension.
#[derive(Clone)]
pub(super) struct Peer {
    pub(super) address: IpAddr,
    pub(super) was_cheap: Arc<AtomicBool>,
}

pub(super) struct Connections {
    routes: TowerToHyperService<Router>,
    observer: Arc<Observer>,
    proxies: Proxies,
    client_timeout: Duration,
    mbox_timeout: Duration,
    max_connections: usize,
    permits: Arc<Semaphore>,
    client_permits: PerClient<Semaphore>,
    refusals: Arc<Semaphore>,
    /// Signals shutdown. Each connection holds a receiver, so `closed()` waits for them all.
    stop: watch::Sender<()>,
}

impl Connections {
    pub(super) fn new(routes: Router, observer: Arc<Observer>, options: &LimitOptions) -> Self {
        let max_connections = options.max_connections as usize;
        Self {
            routes: TowerToHyperService::new(routes),
            observer,
            proxies: Proxies::new(&options.trusted_proxies),
            client_timeout: options.client_timeout,
            mbox_timeout: options.mbox_timeout,
            max_connections,
            permits: Arc::new(Semaphore::new(max_connections)),
            client_permits: PerClient::new(),
            refusals: Arc::new(Semaphore::new(MAX_BEING_REFUSED)),
            stop: watch::Sender::new(()),
        }
    }

    /// Never ends. Dropping the future closes `listener`, and leaves the connections open.
    pub(super) async fn accept(&self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => match self.places_for(peer.ip()) {
                    Ok(permits) => self.serve(stream, peer.ip(), permits),
                    Err(refusal) => self.refuse(stream, refusal),
                },
                Err(cause) if cause.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(cause) => {
                    tracing::warn!("cannot accept a connection: {cause}");
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
    }

    /// Closes each connection once it has no request to answer.
    pub(super) async fn drain(&self) {
        self.stop.send_replace(());
        self.stop.closed().await;
    }

    fn places_for(&self, address: IpAddr) -> Result<Vec<Permit>, Refusal> {
        let client = Client::at(address);
        let mut permits: Vec<Permit> = Vec::new();
        if !client.is_loopback() && !self.proxies.include(address) {
            let own = self.client_permits.get(client, || {
                Semaphore::new(self.max_connections.div_ceil(CLIENT_SHARE_DIVISOR))
            });
            permits.push(own.try_acquire_owned().map_err(|_| Refusal::OwnConnections)?);
        }
        permits
            .push(Arc::clone(&self.permits).try_acquire_owned().map_err(|_| Refusal::Connections)?);
        Ok(permits)
    }

    fn serve(&self, stream: TcpStream, address: IpAddr, permits: Vec<Permit>) {
        stream.set_nodelay(true).ok();
        let peer = Peer { address, was_cheap: Arc::default() };
        let routes = self.routes.clone();
        let write_timeout = WriteTimeout::new(self.client_timeout, self.mbox_timeout);
        let stream = TimeoutStream::new(stream, write_timeout.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            write_timeout.expect_mailbox(false);
            request.extensions_mut().insert(write_timeout.clone());
            request.extensions_mut().insert(peer.clone());
            routes.call(request)
        });
        // The header read timeout also closes idle connections.
        let connection = Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.client_timeout)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        let mut stop: watch::Receiver<()> = self.stop.subscribe();
        tokio::spawn(async move {
            let _until_the_end = permits;
            let mut connection = pin!(connection);
            tokio::select! {
                // Poll the connection first, so that a request that has arrived is answered.
                biased;
                _ = &mut connection => return,
                _ = stop.changed() => connection.as_mut().graceful_shutdown(),
            }
            connection.await.ok();
        });
    }

    fn refuse(&self, mut stream: TcpStream, refusal: Refusal) {
        self.observer.metrics.count_refusal(refusal.reason());
        let Ok(place) = Arc::clone(&self.refusals).try_acquire_owned() else { return };
        tokio::spawn(tokio::time::timeout(TIME_TO_REFUSE, async move {
            let _until_the_end = place;
            stream.write_all(refusal.on_the_wire().as_bytes()).await?;
            stream.shutdown().await?;
            // Closing with a request unread would reset the connection, and lose the reply.
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        }));
    }
}

#[test]
fn a_stranger_gets_an_eighth_of_the_connections() {
    #[derive(clap::Parser)]
    struct Arguments {
        #[command(flatten)]
        serve: crate::ServeOptions,
    }
    let line = ["klmcp", "--max-connections=16", "--trusted-proxy=10.0.0.1"];
    let options = <Arguments as clap::Parser>::parse_from(line).serve;
    let observer = Arc::new(Observer::new(&options.logs).unwrap());
    let connections = Connections::new(Router::new(), observer, &options.limits);
    let open = |address: &str| -> Vec<_> {
        std::iter::from_fn(|| connections.places_for(address.parse().unwrap()).ok()).collect()
    };
    let held = ["2001:db8::1", "2001:db8::2", "192.0.2.1", "10.0.0.1", "127.0.0.1"].map(open);
    assert_eq!(held.each_ref().map(Vec::len), [2, 0, 2, 12, 0]);
    drop(held);
    assert_eq!(open("127.0.0.1").len(), 16);
}

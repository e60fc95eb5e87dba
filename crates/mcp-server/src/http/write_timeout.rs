//! A write timeout: the connection is closed when its peer stops reading.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep};

/// How long one connection's peer may take to read.
#[derive(Clone)]
pub(super) struct WriteTimeout {
    usual: Duration,
    /// The timeout for mailbox downloads, which need longer: lei reads only as fast as it indexes,
    /// and the kernel wakes a writer only once about a third of the socket's buffer, which is
    /// megabytes large, has drained.
    for_mailbox: Duration,
    is_mailbox: Arc<AtomicBool>,
}

impl WriteTimeout {
    pub(super) fn new(usual: Duration, for_mailbox: Duration) -> Self {
        Self { usual, for_mailbox, is_mailbox: Arc::default() }
    }

    /// Sets whether the current reply is a mailbox, which selects the timeout.
    pub(super) fn expect_mailbox(&self, is_mailbox: bool) {
        self.is_mailbox.store(is_mailbox, Ordering::Relaxed);
    }

    fn timer(&self) -> Pin<Box<Sleep>> {
        let is_mailbox = self.is_mailbox.load(Ordering::Relaxed);
        Box::pin(sleep(if is_mailbox { self.for_mailbox } else { self.usual }))
    }
}

pub(super) struct TimeoutStream<S> {
    stream: S,
    write_timeout: WriteTimeout,
    /// Runs from the first write that blocks until the reply is flushed, so that a peer cannot
    /// reset it by reading a byte now and then.
    timer: Option<Pin<Box<Sleep>>>,
}

impl<S> TimeoutStream<S> {
    pub(super) fn new(stream: S, write_timeout: WriteTimeout) -> Self {
        Self { stream, write_timeout, timer: None }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for TimeoutStream<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for TimeoutStream<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, write_timeout, timer } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write(context, bytes) {
            return Poll::Ready(written);
        }
        ready!(timer.get_or_insert_with(|| write_timeout.timer()).as_mut().poll(context));
        Poll::Ready(Err(ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.timer = None;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[tokio::test]
async fn a_trickling_reader_is_given_up() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let (ours, mut theirs) = tokio::io::duplex(1);
    tokio::spawn(async move {
        while theirs.read_u8().await.is_ok() {
            sleep(Duration::from_millis(1)).await;
        }
    });
    let write_timeout = WriteTimeout::new(Duration::from_millis(50), Duration::from_secs(3600));
    let outcome = TimeoutStream::new(ours, write_timeout).write_all(&[0; 1000]).await;
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::TimedOut);
}

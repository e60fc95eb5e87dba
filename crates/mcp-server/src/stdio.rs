//! MCP on stdin and stdout.

use std::collections::HashSet;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::io::stdio_pipes;
use rmcp::{RoleServer, ServiceExt};
use tokio::io::AsyncReadExt;
use tokio::sync::watch;

use crate::ServeError;
use crate::handler::Handler;
use crate::signals::Signals;

/// Serves until the input has ended and every request is answered, or until a signal. On a signal
/// it does not wait for running calls: the signal comes from the only client, or from the user
/// who is closing it.
pub(crate) async fn serve(handler: Handler, mut signals: Signals) -> Result<(), ServeError> {
    tokio::select! {
        outcome = session(handler) => outcome,
        () = signals.next() => Ok(()),
    }
}

async fn session(handler: Handler) -> Result<(), ServeError> {
    let (input, output) = stdio_pipes();
    // rmcp drops a last request that has no newline.
    let input = input.chain(&b"\n"[..]);
    match handler.serve(Draining::new(AsyncRwTransport::new_server(input, output))).await {
        Ok(session) => session
            .waiting()
            .await
            .map(drop)
            .map_err(|cause| ServeError::Session(cause.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // rmcp's own error would quote the message, which may hold a query.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(ServeError::Session("the client did not start with a request".to_owned()))
        }
        Err(cause) => Err(ServeError::Session(cause.to_string())),
    }
}

/// Holds back the end of input until every request has its reply. rmcp by itself waits five
/// seconds, which loses the reply of a call that runs to its deadline.
struct Draining<T> {
    inner: T,
    unanswered: watch::Sender<HashSet<RequestId>>,
    has_ended: bool,
}

impl<T> Draining<T> {
    fn new(inner: T) -> Self {
        Self { inner, unanswered: watch::Sender::default(), has_ended: false }
    }

    fn note(&self, message: &ClientJsonRpcMessage) {
        self.unanswered.send_modify(|ids| match message {
            JsonRpcMessage::Request(request) => ids.extend([request.id.clone()]),
            // A cancelled request gets no reply.
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    ids.remove(id);
                }
            }
            _ => {}
        });
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Draining<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered: Option<RequestId> = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let unanswered = self.unanswered.clone();
        let sending = self.inner.send(message);
        async move {
            let outcome: Result<(), T::Error> = sending.await;
            unanswered.send_if_modified(|ids| answered.is_some_and(|id| ids.remove(&id)));
            outcome
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // This must be cancel-safe: rmcp drops the future when it has other work, and calls again.
        if !self.has_ended {
            if let Some(message) = self.inner.receive().await {
                self.note(&message);
                return Some(message);
            }
            self.has_ended = true;
        }
        self.unanswered.subscribe().wait_for(HashSet::is_empty).await.ok();
        None
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use rmcp::model::ServerResult;

    use super::*;

    #[tokio::test]
    async fn input_ends_once_each_request_is_answered_or_cancelled() {
        let input = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}
            {"jsonrpc":"2.0","id":2,"method":"ping"}
            {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}
"#;
        let mut transport =
            Draining::new(AsyncRwTransport::new_server(&input[..], tokio::io::sink()));
        for _ in 0..3 {
            assert!(transport.receive().await.is_some());
        }
        let mut context = Context::from_waker(Waker::noop());
        assert!(pin!(transport.receive()).poll(&mut context).is_pending());
        let reply = JsonRpcMessage::response(ServerResult::empty(()), RequestId::Number(1));
        transport.send(reply).await.unwrap();
        assert!(pin!(transport.receive()).poll(&mut context).is_ready());
    }
}

//! Closes a connection on which nothing is asked.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use futures::FutureExt;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

pub(crate) const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// `argocd` connects before it asks its user a question or opens an editor, and cannot connect again. It gives up an
/// idle connection itself after 30 minutes. Pings find a peer that has gone much sooner.
const HTTP2_IDLE_TIMEOUT: Duration = Duration::from_mins(35);
const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// The requests of one connection.
#[derive(Clone, Default)]
struct Usage(Arc<Mutex<Requests>>);

#[derive(Default)]
struct Requests {
    open: usize,
    last_ended: Option<Instant>,
}

/// Counts until it is dropped.
struct Open(Usage);

impl Usage {
    fn open(self) -> Open {
        self.0.lock().open += 1;
        Open(self)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let mut requests = self.0.0.lock();
        *requests = Requests { open: requests.open.saturating_sub(1), last_ended: Some(Instant::now()) };
    }
}

impl Requests {
    /// When the connection is closed unless more is asked. HTTP/1.1 has a shorter limit of hyper's between requests.
    fn end(&self, connected: Instant, is_http2: bool, now: Instant) -> Instant {
        match self.last_ended {
            _ if self.open > 0 => now + HTTP2_IDLE_TIMEOUT,
            Some(ended) => ended + HTTP2_IDLE_TIMEOUT,
            None if is_http2 => connected + HTTP2_IDLE_TIMEOUT,
            None => connected + FIRST_REQUEST_TIMEOUT,
        }
    }
}

async fn count(State(usage): State<Usage>, request: Request, next: Next) -> Response {
    let open = usage.open();
    // Of the adapters that can own something, this one keeps the body's length.
    let keep_open = move |error: axum::Error| {
        let _until_sent = &open;
        error
    };
    next.run(request).await.map(|body| Body::new(body.map_err(keep_open)))
}

/// Fails to read once it has been idle for too long.
pub(crate) struct Idling<S> {
    stream: S,
    usage: Usage,
    connected: Instant,
    first_bytes: Vec<u8>,
    next_look: Pin<Box<Sleep>>,
}

/// The router counts the requests of the stream.
pub(crate) fn watch<S>(stream: S, router: Router) -> (Idling<S>, Router) {
    let (usage, connected) = (Usage::default(), Instant::now());
    let router = router.layer(from_fn_with_state(usage.clone(), count));
    let next_look = Box::pin(sleep(FIRST_REQUEST_TIMEOUT));
    (Idling { stream, usage, connected, first_bytes: Vec::new(), next_look }, router)
}

impl<S: AsyncRead + Unpin> AsyncRead for Idling<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        while this.next_look.poll_unpin(context).is_ready() {
            let now = Instant::now();
            let end = this.usage.0.lock().end(this.connected, this.first_bytes == HTTP2_PREFACE, now);
            if end <= now {
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            this.next_look.as_mut().reset(end);
        }
        let before = buffer.filled().len();
        let read = Pin::new(&mut this.stream).poll_read(context, buffer);
        let missing = HTTP2_PREFACE.len().saturating_sub(this.first_bytes.len());
        this.first_bytes.extend(buffer.filled().iter().skip(before).take(missing));
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Idling<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    /// Whether a connection that began with these bytes is still open after this long.
    async fn outlives(first_bytes: &[u8], age: Duration, prepare: impl FnOnce(Usage) -> Option<Open>) -> bool {
        let (mut peer, ours) = duplex(100);
        let (mut idling, _) = watch(ours, Router::new());
        for byte in first_bytes {
            peer.write_u8(*byte).await.unwrap();
            idling.read_u8().await.unwrap();
        }
        let _open = prepare(idling.usage.clone());
        idling.connected -= age;
        idling.next_look.as_mut().reset(Instant::now());
        sleep(Duration::from_millis(2)).await;
        peer.write_u8(0).await.unwrap();
        idling.read_u8().await.is_ok()
    }

    #[tokio::test]
    async fn only_http2_may_wait_long_before_its_first_request() {
        let (minute, hour) = (Duration::from_mins(1), Duration::from_hours(1));
        assert!(outlives(b"GET /", Duration::ZERO, |_| None).await);
        assert!(!outlives(b"GET /", minute, |_| None).await);
        assert!(!outlives(&HTTP2_PREFACE[..20], minute, |_| None).await);
        assert!(outlives(&[HTTP2_PREFACE, b"more"].concat(), minute, |_| None).await);
        assert!(!outlives(HTTP2_PREFACE, hour, |_| None).await);
        assert!(outlives(HTTP2_PREFACE, hour, |usage| Some(usage.open())).await);
    }

    #[test]
    fn idle_time_counts_from_the_end_of_the_last_request() {
        let (usage, connected) = (Usage::default(), Instant::now());
        drop(usage.clone().open());
        let requests = usage.0.lock();
        let end = requests.end(connected, true, connected + Duration::from_hours(9));
        assert_eq!(Some(end), requests.last_ended.map(|ended| ended + HTTP2_IDLE_TIMEOUT));
    }
}

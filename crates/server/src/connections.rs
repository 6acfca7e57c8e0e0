//! Accepts connections with and without TLS on one port, and drops those that stall.

use std::io;
use std::net::TcpListener;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::{Extension, Router};
use axum_server::accept::Accept;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::either::Either;

use crate::api::Api;
use crate::api::limits::Share;
use crate::idling::{self, FIRST_REQUEST_TIMEOUT, Idling};
use crate::routes::router;

/// Also ends an idle connection, so it is longer than the minute for which proxies keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(120);
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_HEADER_BYTES: u32 = 128 << 10;
/// Of one HTTP/2 connection.
const MAX_STREAMS: u32 = 256;
/// What an HTTP/2 peer may send ahead of our reading.
const WINDOW_BYTES: u32 = 1 << 20;
/// What waits for each stream whose reader is slow.
const MAX_UNSENT_BYTES: usize = 64 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

/// Marks the requests of a peer on this machine.
#[derive(Clone, Copy)]
pub(crate) struct Loopback;

pub(crate) async fn serve(listener: TcpListener, api: &Arc<Api>, tls: RustlsConfig) -> io::Result<()> {
    serve_with(listener, api, tls, router(api, false), router(api, true)).await
}

pub(crate) async fn serve_with(
    listener: TcpListener,
    api: &Arc<Api>,
    tls: RustlsConfig,
    plain: Router,
    secure: Router,
) -> io::Result<()> {
    let acceptor = Acceptor { api: api.clone(), tls: RustlsAcceptor::new(tls), secure };
    let mut server = axum_server::from_tcp(listener)?.acceptor(acceptor);
    server.http_builder().http1().header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES as usize);
    server.http_builder().http2().keep_alive_interval(WRITE_TIMEOUT).max_header_list_size(MAX_HEADER_BYTES);
    server.http_builder().http2().max_concurrent_streams(MAX_STREAMS).max_send_buf_size(MAX_UNSENT_BYTES);
    server.http_builder().http2().initial_connection_window_size(WINDOW_BYTES).initial_stream_window_size(WINDOW_BYTES);
    server.serve(plain.into_make_service()).await
}

#[derive(Clone)]
struct Acceptor {
    api: Arc<Api>,
    tls: RustlsAcceptor,
    secure: Router,
}

impl Accept<TcpStream, Router> for Acceptor {
    type Stream = Idling<Either<Connection, <RustlsAcceptor as Accept<Connection, ()>>::Stream>>;
    type Service = Router;
    type Future = BoxFuture<'static, io::Result<(Self::Stream, Router)>>;

    fn accept(&self, stream: TcpStream, plain: Router) -> Self::Future {
        let Self { api, tls, secure } = self.clone();
        async move {
            let peer = stream.peer_addr()?.ip();
            let is_loopback = peer.to_canonical().is_loopback();
            let mark = move |router: Router| if is_loopback { router.layer(Extension(Loopback)) } else { router };
            let _place = api.limits.open_connection(peer).ok_or(io::ErrorKind::ConnectionRefused)?;
            stream.set_nodelay(true)?;
            let mut first = [0];
            timeout(FIRST_REQUEST_TIMEOUT, stream.peek(&mut first)).await??;
            let connection = Connection { stream, stalled: None, _place };
            match first {
                // Clients find out by trying whether the server has TLS.
                [TLS_HANDSHAKE] if !api.serves_tls() => Err(io::ErrorKind::ConnectionRefused.into()),
                [TLS_HANDSHAKE] => Ok(idling::watch(Either::Right(tls.accept(connection, ()).await?.0), mark(secure))),
                _ => Ok(idling::watch(Either::Left(connection), mark(plain))),
            }
        }
        .boxed()
    }
}

/// Fails once its peer has read nothing for too long.
struct Connection {
    stream: TcpStream,
    stalled: Option<Pin<Box<Sleep>>>,
    _place: Share,
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
        stalled.poll_unpin(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

//! A client that writes the frames itself, so that it can also write them wrongly. Each call has its own connection.

use std::io::Read;
use std::net::SocketAddr;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use headway_protocol::{Method, Type, decode, encode, methods};
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::ClientConfig;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_util::either::Either;
use tokio_util::task::AbortOnDropHandle;

use crate::waiting::seconds;

pub const NATIVE: &str = "application/grpc";
pub const WEB: &str = "application/grpc-web+proto";
pub const WEB_TEXT: &str = "application/grpc-web-text";

/// A code and a message.
pub type Status = (u8, String);

#[derive(Clone)]
pub struct Grpc {
    pub address: SocketAddr,
    pub media: &'static str,
    pub uses_http2: bool,
    pub tls: Option<ClientConfig>,
    pub root_path: &'static str,
    pub headers: Vec<(&'static str, String)>,
}

/// By a name such as `Application/Get`.
pub fn method(name: &str) -> &'static Method {
    let ending = format!(".{}", name.replace('/', "Service/"));
    methods().iter().find(|method| method.path.ends_with(&ending)).unwrap()
}

pub fn frame(flags: u8, message: &[u8]) -> Vec<u8> {
    [&[flags][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

impl Grpc {
    pub fn new(address: SocketAddr, media: &'static str, token: &str) -> Self {
        let headers = vec![("token", token.to_owned())];
        Self { address, media, uses_http2: media == NATIVE, tls: None, root_path: "", headers }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.headers.retain(|(its, _)| *its != name);
        changed.headers.push((name, value.to_owned()));
        changed
    }

    /// Any HTTP request. The connection lasts as long as the handle.
    pub async fn request(&self, verb: &str, path: &str, body: Vec<u8>) -> (Response<Incoming>, AbortOnDropHandle<()>) {
        let tcp = TcpStream::connect(self.address).await.unwrap();
        tcp.set_nodelay(true).unwrap();
        let stream = TokioIo::new(match self.tls.clone() {
            Some(mut config) => {
                let wanted = if self.uses_http2 { "h2" } else { "http/1.1" }.as_bytes();
                config.alpn_protocols = vec![wanted.to_vec()];
                let connector = TlsConnector::from(Arc::new(config));
                let tls = connector.connect(self.address.ip().into(), tcp).await.unwrap();
                assert_eq!(tls.get_ref().1.alpn_protocol(), Some(wanted));
                Either::Left(tls)
            }
            None => Either::Right(tcp),
        });
        let request = Request::builder().method(verb).header("content-type", self.media);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let (target, body) = (format!("{}{path}", self.root_path), Full::new(Bytes::from(body)));
        if self.uses_http2 {
            let (mut sender, connection) = http2::handshake(TokioExecutor::new(), stream).await.unwrap();
            let task = AbortOnDropHandle::new(tokio::spawn(async move { drop(connection.await) }));
            let scheme = if self.tls.is_some() { "https" } else { "http" };
            let request = request.uri(format!("{scheme}://{}{target}", self.address)).header("te", "trailers");
            (sender.send_request(request.body(body).unwrap()).await.unwrap(), task)
        } else {
            let (mut sender, connection) = http1::handshake(stream).await.unwrap();
            let task = AbortOnDropHandle::new(tokio::spawn(async move { drop(connection.await) }));
            let request = request.uri(target).header("host", self.address.to_string());
            (sender.send_request(request.body(body).unwrap()).await.unwrap(), task)
        }
    }

    pub async fn send(&self, method: &Method, frames: Vec<u8>) -> Answer {
        let body = if self.media == WEB_TEXT { STANDARD.encode(frames).into_bytes() } else { frames };
        let (response, _connection) = self.request("POST", &method.path, body).await;
        let (head, body) = response.into_parts();
        assert_eq!(head.status, 200, "{}", method.path);
        assert!(head.headers["content-type"].to_str().unwrap().starts_with(self.media));
        let (of, media, headers) = (method.reply, self.media, head.headers);
        Answer { headers, was_compressed: false, of, media, body, text: Vec::new(), unread: Vec::new(), _connection }
    }

    pub async fn open(&self, method: &Method, request: &Value) -> Answer {
        let message = encode(method.request, request).unwrap_or_else(|error| panic!("{}: {error}", method.path));
        self.send(method, frame(0, &message)).await
    }

    pub async fn call(&self, name: &str, request: Value) -> Result<Value, Status> {
        self.open(method(name), &request).await.only().await
    }

    pub async fn ok(&self, name: &str, request: Value) -> Value {
        self.call(name, request).await.unwrap_or_else(|status| panic!("{name} as {}: {status:?}", self.media))
    }
}

pub struct Answer {
    pub headers: HeaderMap,
    pub was_compressed: bool,
    of: Type,
    media: &'static str,
    body: Incoming,
    /// Base64 that is not yet a whole group.
    text: Vec<u8>,
    unread: Vec<u8>,
    _connection: AbortOnDropHandle<()>,
}

pub fn status(of: &HeaderMap) -> Option<Status> {
    let message = of.get("grpc-message").map_or("", |message| message.to_str().unwrap());
    Some((of.get("grpc-status")?.to_str().unwrap().parse().unwrap(), message.to_owned()))
}

impl Answer {
    /// The next message, or the status that ends the call. That is Unavailable where the connection breaks.
    pub async fn next(&mut self) -> Result<Value, Status> {
        if let Some(status) = status(&self.headers) {
            return Err(status);
        }
        loop {
            if let Some(next) = self.take_frame() {
                return next;
            }
            let frame = tokio::time::timeout(seconds(60), self.body.frame()).await.expect("the stream is silent");
            let frame = frame.expect("the reply has no status").map_err(|error| (14, error.to_string()))?;
            match frame.into_data() {
                Ok(text) if self.media == WEB_TEXT => {
                    self.text.extend(text);
                    let groups: Vec<_> = self.text.drain(..self.text.len() / 4 * 4).collect();
                    self.unread.extend(groups.chunks(4).flat_map(|group| STANDARD.decode(group).unwrap()));
                }
                Ok(bytes) => self.unread.extend_from_slice(&bytes),
                Err(trailers) => return Err(status(trailers.trailers_ref().unwrap()).unwrap()),
            }
        }
    }

    fn take_frame(&mut self) -> Option<Result<Value, Status>> {
        let &[flags, length @ ..] = self.unread.first_chunk::<5>()?;
        let end = 5 + u32::from_be_bytes(length) as usize;
        let mut message = self.unread.get(5..end)?.to_vec();
        self.unread.drain(..end);
        if flags == 0x80 {
            assert_ne!(self.media, NATIVE);
            let text = String::from_utf8(message).unwrap();
            let lines = text.lines().map(|line| line.split_once(": ").unwrap());
            let trailers: HeaderMap =
                lines.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            return Some(Err(status(&trailers).unwrap()));
        }
        if flags == 1 {
            assert_eq!(self.headers["grpc-encoding"], "gzip");
            let packed = std::mem::take(&mut message);
            flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut message).unwrap();
            self.was_compressed = true;
        }
        Some(Ok(decode(self.of, &message).unwrap()))
    }

    pub async fn only(&mut self) -> Result<Value, Status> {
        let reply = self.next().await?;
        assert_eq!(self.next().await, Err((0, String::new())));
        Ok(reply)
    }

    /// Passes over the messages that are left.
    pub async fn end(&mut self) -> Status {
        loop {
            if let Err(status) = self.next().await {
                return status;
            }
        }
    }
}

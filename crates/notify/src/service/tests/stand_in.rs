//! Servers on loopback that answer as a test tells them to, and keep what they were sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, Response};
use parking_lot::Mutex;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use url::form_urlencoded;

pub struct Seen {
    /// Such as `POST /hook?a=b`.
    pub line: String,
    pub body: String,
    headers: HeaderMap,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Null unless the request says that it is JSON.
    pub fn json(&self) -> Value {
        let json = serde_json::from_str(&self.body).ok();
        json.filter(|_| self.header("content-type") == "application/json").unwrap_or(Value::Null)
    }

    /// The fields as an object, or null unless the request says that it is a form.
    pub fn form(&self) -> Value {
        if self.header("content-type") != "application/x-www-form-urlencoded" {
            return Value::Null;
        }
        let fields = form_urlencoded::parse(self.body.as_bytes()).into_owned();
        Value::Object(fields.map(|(name, value)| (name, Value::from(value))).collect())
    }
}

pub type Answer = Response<Body>;

pub fn answer(status: u16, body: impl std::fmt::Display) -> Answer {
    answer_with(status, &[], body)
}

pub fn answer_with(status: u16, headers: &[(&str, &str)], body: impl std::fmt::Display) -> Answer {
    let head =
        headers.iter().fold(Response::builder().status(status), |head, (name, value)| head.header(*name, *value));
    head.body(Body::from(body.to_string())).unwrap()
}

pub struct StandIn {
    pub url: String,
    port: u16,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl StandIn {
    pub async fn start(respond: impl FnMut(&Seen) -> Answer + Send + 'static) -> Self {
        let (listener, port) = listen().await;
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let shared = (Arc::new(Mutex::new(respond)), seen.clone());
        let handle = move |request: Request| {
            let (respond, log) = shared.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().to_vec()).unwrap();
                let seen = Seen { line: format!("{} {}", head.method, head.uri), body, headers: head.headers };
                let mut respond = respond.lock();
                let answer = (*respond)(&seen);
                log.lock().push(seen);
                answer
            }
        };
        tokio::spawn(async move { axum::serve(listener, Router::new().fallback(handle)).await });
        Self { url: format!("http://127.0.0.1:{port}"), port, seen }
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut *self.seen.lock())
    }

    pub fn lines(&self) -> Vec<String> {
        self.take().into_iter().map(|seen| seen.line).collect()
    }

    /// Serves the same over TLS, and returns that URL.
    pub async fn behind(&self, identity: &Identity) -> String {
        let ((listener, port), inner, tls) = (listen().await, self.port, identity.acceptor.clone());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let Ok(mut outside) = tls.accept(stream).await else { continue };
                let mut inside = TcpStream::connect(("127.0.0.1", inner)).await.unwrap();
                tokio::spawn(async move { tokio::io::copy_bidirectional(&mut outside, &mut inside).await });
            }
        });
        format!("https://127.0.0.1:{port}")
    }
}

pub async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// A certificate for 127.0.0.1 that signs itself.
pub struct Identity {
    pub acceptor: TlsAcceptor,
    /// What makes a `Sender` trust it.
    pub by_host: BTreeMap<String, Arc<str>>,
}

impl Identity {
    pub fn generate() -> Self {
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der()).into();
        let builder = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = builder.with_single_cert(vec![certified.cert.der().clone()], key).unwrap();
        let by_host = BTreeMap::from([("127.0.0.1".to_owned(), Arc::from(certified.cert.pem()))]);
        Self { acceptor: TlsAcceptor::from(Arc::new(config)), by_host }
    }
}

//! Answers the API server's requests for logs, as a kubelet does.
//!
//! The API server sends all that it has for nodes, Services and Pods through one socket in the sandbox's folder. Only
//! calls to the simulated node are answered, and none is passed on.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{self, ServerConfig, crypto};

use super::NODE_NAME;
use crate::{Error, Objects, Result};

pub(crate) const SOCKET: &str = "node.sock";
pub(super) const PORT: u16 = 10250;
const MAX_HEAD_BYTES: usize = 16 << 10;
/// Like a real node, it keeps only the end of a log.
const MAX_LINES: i64 = 10_000;
const SECONDS_BETWEEN_LINES: i64 = 2;
const PAGES: [&str; 5] = ["/", "/healthz", "/cart", "/healthz", "/static/site.css"];

pub(super) fn serve(folder: &Path, objects: Objects) -> Result<impl Future<Output = ()> + use<>> {
    let certified = rcgen::generate_simple_self_signed([NODE_NAME.to_owned()])?;
    let configure = || -> Result<ServerConfig, rustls::Error> {
        let builder = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()));
        let key = PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der()).into();
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        builder.with_single_cert(vec![certified.cert.der().clone()], key)
    };
    let tls = TlsAcceptor::from(Arc::new(configure().map_err(|cause| Error::api("set up TLS", cause))?));
    let listener = UnixListener::bind(folder.join(SOCKET));
    Ok(async move {
        let listener = match listener {
            Ok(listener) => listener,
            // The path of a socket has a short limit, and all else works without logs.
            Err(error) => return tracing::warn!(%error, "Pods will have no logs; set TMPDIR to a shorter path"),
        };
        let mut calls = JoinSet::new();
        while let Ok((connection, _)) = listener.accept().await {
            while calls.try_join_next().is_some() {}
            calls.spawn(answer(connection, tls.clone(), objects.clone()));
        }
    })
}

async fn answer(mut connection: UnixStream, tls: TlsAcceptor, objects: Objects) -> io::Result<()> {
    if read_target(&mut connection).await? != format!("{NODE_NAME}:{PORT}") {
        return connection.write_all(b"HTTP/1.1 503 No container runs in the sandbox\r\n\r\n").await;
    }
    connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    let mut connection = tls.accept(connection).await?;
    let target = read_target(&mut connection).await?;
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let log = match path.split('/').collect::<Vec<_>>()[..] {
        ["", "containerLogs", namespace, name, container] => match objects.get("Pod", namespace, name).await {
            Ok(Some(pod)) => Log::of(&pod, container, is_on(&query, "previous")),
            _ => Err(format!("the Pod {name} does not exist")),
        },
        _ => Err("the simulated node serves only logs".to_owned()),
    };
    let head = |status: &str| format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n");
    match log {
        Ok(log) => {
            connection.write_all(head("200 OK").as_bytes()).await?;
            log.send(&query, &mut connection).await?;
        }
        Err(cause) => connection.write_all((head("400 Bad Request") + &cause).as_bytes()).await?,
    }
    connection.shutdown().await
}

/// Reads the head of a request and no more, and returns what its first line asks for.
async fn read_target(connection: &mut (impl AsyncRead + Unpin)) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        head.push(connection.read_u8().await?);
    }
    Ok(String::from_utf8_lossy(&head).split(' ').nth(1).unwrap_or_default().to_owned())
}

fn is_on(query: &HashMap<String, String>, name: &str) -> bool {
    query.get(name).is_some_and(|value| value == "true")
}

/// The container's image and arguments, and then its end or a made-up request every few seconds.
struct Log {
    began: i64,
    opening: Vec<String>,
    is_running: bool,
}

impl Log {
    fn of(pod: &Value, name: &str, is_previous: bool) -> Result<Self, String> {
        let named = |lists: [&'_ Value; 2]| {
            let mut all = lists.into_iter().filter_map(Value::as_array).flatten();
            all.find(|container| container["name"] == name).cloned().unwrap_or_default()
        };
        let container = named([&pod["spec"]["containers"], &pod["spec"]["initContainers"]]);
        let status = named([&pod["status"]["containerStatuses"], &pod["status"]["initContainerStatuses"]]);
        let (running, ended) = (&status["state"]["running"], &status["state"]["terminated"]);
        let began = running["startedAt"].as_str().or(ended["startedAt"].as_str());
        let began = match began.and_then(|time| time.parse::<Timestamp>().ok()) {
            _ if is_previous => return Err(format!("the container {name} has not been restarted")),
            None => return Err(format!("the container {name} is waiting to start")),
            Some(began) => began.as_second(),
        };
        let image = container["image"].as_str().unwrap_or_default();
        let mut opening = vec![format!("{name}: starting {image} (simulated: no container runs)")];
        let words = ["command", "args"].into_iter().filter_map(|field| container[field].as_array()).flatten();
        opening.extend(words.filter_map(Value::as_str).flat_map(str::lines).map(str::to_owned));
        opening.extend(ended["exitCode"].as_i64().map(|code| format!("{name}: exit code {code}")));
        Ok(Self { began, opening, is_running: running.is_object() })
    }

    fn opening_lines(&self) -> i64 {
        i64::try_from(self.opening.len()).unwrap_or(MAX_LINES)
    }

    fn length_now(&self) -> i64 {
        let age = if self.is_running { (Timestamp::now().as_second() - self.began).max(0) } else { 0 };
        self.opening_lines() + age / SECONDS_BETWEEN_LINES
    }

    fn line(&self, index: i64) -> (i64, String) {
        let place = usize::try_from(index).unwrap_or_default();
        if let Some(text) = self.opening.get(place) {
            return (self.began, text.clone());
        }
        let page = PAGES.get(place % PAGES.len()).unwrap_or(&"/");
        let second = self.began + (index + 1 - self.opening_lines()) * SECONDS_BETWEEN_LINES;
        (second, format!("GET {page} 200 {} ms", 2 + index * 7 % 23))
    }

    async fn send(&self, query: &HashMap<String, String>, to: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let number = |name: &str| query.get(name).and_then(|value| value.parse::<i64>().ok());
        let since_time = query.get("sinceTime").and_then(|time| time.parse::<Timestamp>().ok());
        let since = number("sinceSeconds").map(|seconds| Timestamp::now().as_second().saturating_sub(seconds));
        let since = since.or(since_time.map(Timestamp::as_second)).unwrap_or_default();
        let mut next = (self.length_now() - number("tailLines").unwrap_or(MAX_LINES).clamp(0, MAX_LINES)).max(0);
        loop {
            let end = self.length_now();
            for (second, text) in (next..end).map(|index| self.line(index)).filter(|(second, _)| *second >= since) {
                let time = Timestamp::from_second(second).ok().filter(|_| is_on(query, "timestamps"));
                let time = time.map(|time| format!("{time} ")).unwrap_or_default();
                to.write_all(format!("{time}{text}\n").as_bytes()).await?;
            }
            to.flush().await?;
            if !self.is_running || !is_on(query, "follow") {
                return Ok(());
            }
            next = end;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

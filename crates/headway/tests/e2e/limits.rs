//! What the server grants a client that sends too much, opens too much or reads too little.

use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::client::{Client, http};
use crate::waiting::{eventually, seconds};
use crate::world::{NEVER, World};

scenarios![the_api_bounds_headers_bodies_and_streams, the_api_compresses_for_whoever_asks];

/// Sends the head of a request, with `more` among its headers.
async fn begin(w: &World, client: &Client<'_>, route: &str, more: &str) -> TcpStream {
    let (mut connection, token) = (TcpStream::connect(w.address()).await.unwrap(), &client.token);
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json");
    // The server may hang up before it has everything.
    let _ = connection.write_all(format!("{route} HTTP/1.1\r\n{headers}\r\n{more}\r\n").as_bytes()).await;
    connection
}

async fn status(connection: &mut TcpStream) -> u16 {
    let mut line = [0; "HTTP/1.1 200".len()];
    tokio::time::timeout(seconds(20), connection.read_exact(&mut line)).await.unwrap().unwrap();
    String::from_utf8_lossy(&line).rsplit(' ').next().unwrap().parse().unwrap()
}

async fn the_api_bounds_headers_bodies_and_streams(w: &World) {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    setrlimit(Nofile, Rlimit { current: getrlimit(Nofile).maximum, ..getrlimit(Nofile) }).unwrap();
    w.start_with(NEVER, &[]).await;
    let (admin, other) = (w.admin().await, w.account("other", "").await);
    let (create, watch) = ("POST /api/v1/applications", "GET /api/v1/stream/applications");

    let long = format!("Filler: {}\r\n", "a".repeat(300 << 10));
    assert_eq!(status(&mut begin(w, &admin, "GET /api/version", &long).await).await, 431);
    assert_eq!(status(&mut begin(w, &admin, create, "Content-Length: 17000000\r\n").await).await, 413);
    let mut unannounced = begin(w, &admin, create, "Transfer-Encoding: chunked\r\n").await;
    let over = (16 << 20) + 1;
    unannounced.write_all(format!("{over:x}\r\n{}", " ".repeat(over)).as_bytes()).await.unwrap();
    assert_eq!(status(&mut unannounced).await, 413);

    let (hook, mut silent) = ("POST /api/webhook", Vec::new());
    for _ in 0..8 {
        silent.push(begin(w, &other, hook, "X-GitHub-Event: push\r\nTransfer-Encoding: chunked\r\n").await);
    }
    let mut delivery = begin(w, &other, hook, "X-GitHub-Event: push\r\nContent-Length: 0\r\n").await;
    assert_ne!(status(&mut delivery).await, 503, "senders that say nothing hold up a webhook");

    let mut streams = Vec::new();
    for _ in 0..1024 {
        let mut stream = begin(w, &admin, watch, "").await;
        assert_eq!(status(&mut stream).await, 200);
        streams.push(stream);
    }
    let opens = async |client: &Client<'_>| status(&mut begin(w, client, watch, "").await).await;
    assert_eq!((opens(&admin).await, opens(&other).await), (429, 200));
    drop(streams);
    eventually("closed streams no longer count", async || opens(&admin).await == 200).await;
}

async fn the_api_compresses_for_whoever_asks(w: &World) {
    w.start_with(NEVER, &[]).await;
    let url = format!("http://{}/swagger.json", w.address());
    let is_compressed = async |offer: &str| {
        let reply = http().no_gzip().build().unwrap().get(&url).header("Accept-Encoding", offer).send().await.unwrap();
        let (is_marked, length) = (reply.headers().contains_key("content-encoding"), reply.content_length());
        let body = reply.bytes().await.unwrap();
        assert_eq!((body.starts_with(&[0x1f, 0x8b]), Some(body.len() as u64)), (is_marked, length), "{offer}");
        is_marked
    };
    for (offer, expected) in [("br, GZip;q=0.5", true), ("gzip;q=0", false), ("identity", false)] {
        assert_eq!(is_compressed(offer).await, expected, "{offer}");
    }
    let unpacked: Value = http().build().unwrap().get(&url).send().await.unwrap().json().await.unwrap();
    assert_eq!(unpacked["info"]["title"], "Headway");
    w.configure_in("argocd-cmd-params-cm", &[("server.enable.gzip", "false")]).await;
    eventually("compression is off", async || !is_compressed("gzip").await).await;
}

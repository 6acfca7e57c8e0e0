//! An HTTP proxy that tunnels to loopback and nowhere else.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::listener::Listener;
use crate::Result;

const MAX_HEAD_BYTES: usize = 16 << 10;
const CHALLENGE: &str = "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"sandbox\"\r\n\
    Connection: close\r\nContent-Length: 0";

/// Serves `CONNECT` alone. Stops on drop.
pub struct Proxy {
    listener: Listener,
    tunnels: Arc<AtomicUsize>,
}

impl Proxy {
    /// `login` is the `user:password` that it asks for.
    pub async fn start(login: &str) -> Result<Self> {
        let (login, tunnels) = (BASE64_STANDARD.encode(login), Arc::<AtomicUsize>::default());
        let counter = tunnels.clone();
        Ok(Self {
            listener: Listener::start(move |client| serve(client, login.clone(), counter.clone())).await?,
            tunnels,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn tunnels(&self) -> usize {
        self.tunnels.load(Ordering::Relaxed)
    }
}

async fn serve(mut client: TcpStream, login: String, tunnels: Arc<AtomicUsize>) -> io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        head.push(client.read_u8().await?.into());
    }
    let target = head.strip_prefix("CONNECT ").and_then(|rest| rest.split(' ').next()?.parse::<SocketAddr>().ok());
    let answer = |status: &str| format!("HTTP/1.1 {status}\r\n\r\n");
    match target.filter(|target| target.ip().is_loopback()) {
        None => client.write_all(answer("403 Forbidden").as_bytes()).await,
        Some(_) if !head.contains(&format!(": Basic {login}\r\n")) => {
            client.write_all(answer(CHALLENGE).as_bytes()).await
        }
        Some(target) => {
            let mut server = TcpStream::connect(target).await?;
            tunnels.fetch_add(1, Ordering::Relaxed);
            client.write_all(answer("200 OK").as_bytes()).await?;
            tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
        }
    }
}

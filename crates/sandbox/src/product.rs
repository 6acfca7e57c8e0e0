//! A `headway serve` process, seen only from outside.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::ports::{free_addresses, retry_if_taken};
use crate::process::log_tail;
use crate::scratch::create_folder;
use crate::{Process, Result, Signal};

const START_LIMIT: Duration = Duration::from_secs(60);
const STOP_LIMIT: Duration = Duration::from_secs(20);
const PROBE_LIMIT: Duration = Duration::from_secs(5);

/// How to start the product. Starting it again keeps its port and its data folder, and appends to its log.
#[derive(Clone, Debug)]
pub struct Launch {
    pub binary: PathBuf,
    pub kubeconfig: PathBuf,
    pub namespace: String,
    /// For its log and its data folder.
    pub folder: PathBuf,
    /// Programs that it should find, such as `helm`.
    pub programs: Vec<PathBuf>,
}

/// Killed on drop.
#[derive(Debug)]
pub struct Product {
    pub process: Process,
    pub address: SocketAddr,
}

impl Launch {
    /// Returns when `/readyz` answers 200.
    pub async fn start(&self) -> Result<Product> {
        self.start_under(&[]).await
    }

    /// `wrapper` is a command that becomes its further arguments, such as `env NAME=value`.
    pub async fn start_under(&self, wrapper: &[OsString]) -> Result<Product> {
        create_folder(&self.folder)?;
        retry_if_taken(|| self.start_once(wrapper)).await
    }

    /// The same for a further replica, with a folder and a port of its own.
    #[must_use]
    pub fn for_replica(&self, name: &str) -> Self {
        Self { folder: self.folder.join(name), ..self.clone() }
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("headway.log")
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// It does not exist until someone makes it.
    pub fn plugin_socket_dir(&self) -> PathBuf {
        self.folder.join("plugins")
    }

    /// If it exists, the web UI is served from it.
    pub fn ui_dir(&self) -> PathBuf {
        self.folder.join("ui")
    }

    pub fn log_tail(&self) -> String {
        log_tail(&self.log(), 0)
    }

    /// That of the last start if it is free, so that the process takes its predecessor's Lease back at once.
    fn address(&self) -> Result<SocketAddr> {
        let file = self.folder.join("address");
        let last = std::fs::read_to_string(&file).ok().and_then(|text| text.parse::<SocketAddr>().ok());
        let address = match last.filter(|last| std::net::TcpListener::bind(last).is_ok()) {
            Some(last) => last,
            None => free_addresses::<1>()?[0],
        };
        std::fs::write(&file, address.to_string()).map_err(crate::Error::file("write", &file))?;
        Ok(address)
    }

    async fn start_once(&self, wrapper: &[OsString]) -> Result<Product> {
        let address = self.address()?;
        let mut command = Command::new(wrapper.first().unwrap_or(&self.binary.clone().into()));
        if let Some((_, arguments)) = wrapper.split_first() {
            command.args(arguments).arg(&self.binary);
        }
        command.arg("serve").arg("--kubeconfig").arg(&self.kubeconfig).arg("--data-dir").arg(self.data_dir());
        command.args(["--namespace", &self.namespace, "--listen", &address.to_string(), "--insecure"]);
        command.env("PATH", search_path(&self.programs));
        command.arg("--plugin-socket-dir").arg(self.plugin_socket_dir());
        if self.ui_dir().exists() {
            command.arg("--ui-dir").arg(self.ui_dir());
        }
        // A proxy could not reach our loopback.
        for name in ["NO_PROXY", "no_proxy"] {
            let others = std::env::var(name).ok().filter(|hosts| !hosts.is_empty());
            command.env(name, others.map_or("127.0.0.1".to_owned(), |hosts| format!("{hosts},127.0.0.1")));
        }
        let product = Product { process: Process::spawn("headway serve", command, &self.log())?, address };
        let ready = || async { probe(address, "/readyz").await == Some(200) };
        product.process.reach("become ready", START_LIMIT, ready).await?;
        Ok(product)
    }
}

impl Product {
    /// Sends SIGTERM and waits. If that is not enough, kills it and says so.
    pub async fn terminate(self) -> Result<ExitStatus> {
        self.process.signal(Signal::TERM);
        self.process.exit_within(STOP_LIMIT).await
    }
}

/// Our own `PATH`, followed by the folders of these programs.
pub fn search_path(programs: &[PathBuf]) -> OsString {
    let ours = std::env::var_os("PATH").unwrap_or_default();
    let folders = programs.iter().filter_map(|program| Some(program.parent()?.to_owned()));
    std::env::join_paths(std::env::split_paths(&ours).chain(folders)).unwrap_or(ours)
}

/// The HTTP status of a GET, or `None` without an answer.
pub async fn probe(address: SocketAddr, path: &str) -> Option<u16> {
    request(address, &format!("GET {path}"), &[], "").await
}

/// `target` is a method and a path, and each header a whole line.
pub async fn request(address: SocketAddr, target: &str, headers: &[&str], body: &str) -> Option<u16> {
    let ask = async {
        let mut stream = TcpStream::connect(address).await.ok()?;
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        let framing = format!("Host: {address}\r\nConnection: close\r\nContent-Length: {}", body.len());
        let request = format!("{target} HTTP/1.1\r\n{headers}{framing}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).await.ok()?;
        let mut status_line = String::new();
        BufReader::new(stream.take(1024)).read_line(&mut status_line).await.ok()?;
        status_line.split(' ').nth(1)?.parse().ok()
    };
    tokio::time::timeout(PROBE_LIMIT, ask).await.ok()?
}

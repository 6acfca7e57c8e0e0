//! A real OpenID provider on loopback, and a browser to log in with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use headway_sandbox::Process;
use headway_sandbox::tools::Toolbox;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use crate::client::http;
use crate::manifests::Edit;
use crate::waiting::eventually;
use crate::world::World;

const PACKAGE: &str = "oidc-provider@9.13.3";
/// The product's `url`. The browser takes it to the product's port, as an ingress would.
pub const PUBLIC_URL: &str = "https://cd.example";

async fn node() -> PathBuf {
    Toolbox::from_env().node().await.unwrap_or_else(|error| panic!("{error}"))
}

async fn installed() -> &'static PathBuf {
    static FOLDER: OnceCell<PathBuf> = OnceCell::const_new();
    let install = async || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PACKAGE);
        if !folder.join("complete").exists() {
            std::fs::create_dir_all(&folder).unwrap();
            let mut npm = tokio::process::Command::new("npm");
            let others = std::env::var_os("PATH").unwrap_or_default();
            let folders = [node().await.with_file_name("")].into_iter().chain(std::env::split_paths(&others));
            npm.env("PATH", std::env::join_paths(folders).unwrap());
            npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts", PACKAGE, "--prefix"]).arg(&folder);
            let output = npm.output().await.unwrap();
            assert!(output.status.success(), "cannot install {PACKAGE}: {}", String::from_utf8_lossy(&output.stderr));
            std::fs::write(folder.join("complete"), "").unwrap();
        }
        folder
    };
    FOLDER.get_or_init(install).await
}

pub struct Provider {
    /// `127.0.0.1:<port>`.
    pub address: String,
    pub certificate: String,
    _process: Process,
}

impl Provider {
    /// See `provider.mjs` for the settings.
    pub async fn start(w: &World, settings: Value) -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let certificate = made.cert.pem();
        let own = json!({"installed": installed().await, "certificate": certificate, "key": made.signing_key.serialize_pem()});
        let mut node = Command::new(node().await);
        node.args(["--input-type=module", "--eval", include_str!("provider.mjs")]);
        node.env("SETTINGS", settings.with(own).to_string());
        let process = Process::spawn("the OpenID provider", node, &w.launch.folder.join("provider.log")).unwrap();
        let port = eventually("the provider listens", async || {
            assert_eq!(process.status(), None, "{}", process.log_tail());
            process.log_tail().lines().find_map(|line| line.trim().strip_prefix("port ")?.parse::<u16>().ok())
        });
        Self { address: format!("127.0.0.1:{}", port.await), certificate, _process: process }
    }

    pub fn http(&self) -> reqwest::Client {
        http().tls_certs_only([reqwest::Certificate::from_pem(self.certificate.as_bytes()).unwrap()]).build().unwrap()
    }
}

pub struct Browser<'a> {
    world: &'a World,
    provider: &'a Provider,
    /// By host and name.
    cookies: BTreeMap<(String, String), String>,
}

pub struct Page {
    pub status: u16,
    pub location: Option<Url>,
    pub text: String,
}

impl<'a> Browser<'a> {
    pub fn new(world: &'a World, provider: &'a Provider) -> Self {
        Self { world, provider, cookies: BTreeMap::new() }
    }

    pub fn cookie(&self, name: &str) -> Option<&String> {
        self.cookies.get(&("cd.example".to_owned(), name.to_owned()))
    }

    /// It reaches the product and the provider, and nothing else.
    pub async fn get(&mut self, url: &str) -> Page {
        let url = Url::parse(PUBLIC_URL).unwrap().join(url).unwrap();
        let host = url.authority().to_owned();
        let target = match url.as_str().strip_prefix(PUBLIC_URL).filter(|path| path.starts_with('/')) {
            Some(path) => format!("http://{}{path}", self.world.address()),
            None if host == self.provider.address => url.to_string(),
            None => panic!("sent away, to {url}"),
        };
        let cookies = self.cookies.iter().filter(|((of, _), _)| *of == host);
        let cookies: Vec<_> = cookies.map(|((_, name), value)| format!("{name}={value}")).collect();
        let response = self.provider.http().get(target).header("Cookie", cookies.join("; ")).send().await.unwrap();
        for line in response.headers().get_all("set-cookie") {
            assert!(line.len() <= 4096, "a browser would drop this cookie");
            match line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap() {
                (name, "") => self.cookies.remove(&(host.clone(), name.to_owned())),
                (name, value) => self.cookies.insert((host.clone(), name.to_owned()), value.to_owned()),
            };
        }
        let location = response.headers().get("location").map(|next| url.join(next.to_str().unwrap()).unwrap());
        Page { status: response.status().as_u16(), location, text: response.text().await.unwrap() }
    }

    pub async fn json(&mut self, url: &str) -> Value {
        serde_json::from_str(&self.get(url).await.text).unwrap()
    }

    /// Logs in at the provider, and returns the URL that it sends the browser back to, without going there.
    pub async fn authorize(&mut self, start: &str, user: &str) -> Url {
        let mut next = start.to_owned();
        for _ in 0..10 {
            let page = self.get(&next).await;
            next = match page.location {
                Some(back) if back.path().ends_with("/auth/callback") => return back,
                Some(other) => other.into(),
                None if page.text == "Who are you?" => format!("{next}?user={user}"),
                None => panic!("{next}: {} {}", page.status, page.text),
            };
        }
        panic!("too many redirects")
    }

    /// Returns where the browser is sent in the end.
    pub async fn log_in(&mut self, start: &str, user: &str) -> String {
        let callback = self.authorize(start, user).await;
        let page = self.get(callback.as_str()).await;
        page.location.unwrap_or_else(|| panic!("{} {}", page.status, page.text)).into()
    }
}

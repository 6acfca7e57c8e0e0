//! The real OCI registry, `docker-registry`, on loopback.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Certificate, Client, Method, Response};
use serde_json::{Value, json};

use super::tokens::{SERVICE, TokenService};
use super::{USERNAME, chart_archive, sha256, tar_gz};
use crate::control_plane::credentials::{CA, CERTIFICATE, Credentials, KEY};
use crate::git::Content;
use crate::ports::{free_addresses, retry_if_taken};
use crate::scratch::write_file;
use crate::tools::{HELM, REGISTRY, Toolbox};
use crate::{Error, Process, Result, Scratch};

pub const PASSWORD: &str = "swordfish";
/// After [`Registry::rotate_password`].
pub const NEXT_PASSWORD: &str = "barracuda";
/// The registry reads only bcrypt.
const PASSWORD_HASH: &str = "$2b$04$JJ.ZRzVHMnzXDFhaqGLy4.JaLfdVdlnyAwQUso8wzTGI13MsyAvZK";
const NEXT_PASSWORD_HASH: &str = "$2b$04$YK0.c713mcAfup.nTqnPDuS8ueOpcUKzGyVc2zLY5qThaEliZgVdK";

pub const TAR_GZ_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const LIMIT: Duration = Duration::from_secs(60);

/// Each takes [`USERNAME`] and [`PASSWORD`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Login {
    /// HTTPS, and the password with each request.
    Password,
    /// As `Password`, for clients that also show [`Registry::client_identity`].
    PasswordAndCertificate,
    /// Plain HTTP, and tokens that a service beside the registry gives for the password.
    Token,
}

/// Stops on drop.
pub struct Registry {
    process: Process,
    address: SocketAddr,
    tokens: Option<TokenService>,
    password: Mutex<&'static str>,
    ca_pem: String,
    client: Client,
    folder: Scratch,
}

impl Registry {
    /// Installs the program if it is missing.
    pub async fn start(login: Login) -> Result<Self> {
        let [program] = Toolbox::from_env().provide([REGISTRY]).await?;
        retry_if_taken(|| Self::start_once(program.clone(), login)).await
    }

    async fn start_once(program: PathBuf, login: Login) -> Result<Self> {
        let (folder, [address]) = (Scratch::new("headway-registry-")?, free_addresses()?);
        let at = |name: &str| folder.path().join(name);
        let ca_pem = Credentials::write_to(folder.path())?.ca_pem;
        let mut settings = json!({
            "version": "0.1",
            "log": {"level": "info", "accesslog": {"disabled": true}},
            "storage": {"filesystem": {"rootdirectory": at("storage")}},
            "http": {"addr": address, "secret": SERVICE},
        });
        let tokens = if login == Login::Token { Some(TokenService::start().await?) } else { None };
        if let Some(tokens) = &tokens {
            write_file(&at("tokens.crt"), tokens.certificate())?;
            let realm = format!("http://{}/token", tokens.address);
            settings["auth"]["token"] =
                json!({"realm": realm, "service": SERVICE, "issuer": SERVICE, "rootcertbundle": at("tokens.crt")});
        } else {
            write_file(&at("htpasswd"), format!("{USERNAME}:{PASSWORD_HASH}\n"))?;
            settings["auth"]["htpasswd"] = json!({"realm": SERVICE, "path": at("htpasswd")});
            settings["http"]["tls"] = json!({"certificate": at(CERTIFICATE), "key": at(KEY)});
        }
        if login == Login::PasswordAndCertificate {
            settings["http"]["tls"]["clientcas"] = json!([at(CA)]);
        }
        write_file(&at("settings.yaml"), settings.to_string())?;

        let mut command = Command::new(program);
        command.arg("serve").arg(at("settings.yaml")).env_clear();
        let process = Process::spawn("docker-registry", command, &at("registry.log"))?;
        let client = client(&ca_pem, &read_identity(&folder)?).map_err(|cause| Error::api("make a client", cause))?;
        let registry = Self { process, address, tokens, password: PASSWORD.into(), ca_pem, client, folder };
        let answers = || async { registry.client.get(registry.api("")).send().await.is_ok() };
        registry.process.reach("answer", LIMIT, answers).await?;
        Ok(registry)
    }

    /// `127.0.0.1:PORT`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// The authority of its certificate.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// A certificate and its key, as PEM.
    pub fn client_identity(&self) -> Result<(String, String)> {
        read_identity(&self.folder)
    }

    /// To stop, continue or kill it.
    pub fn process(&self) -> &Process {
        &self.process
    }

    pub fn tokens_issued(&self) -> usize {
        self.tokens.as_ref().map_or(0, TokenService::issued)
    }

    /// From now on only [`NEXT_PASSWORD`] opens it. Not for [`Login::Token`].
    pub fn rotate_password(&self) -> Result<()> {
        *self.password.lock() = NEXT_PASSWORD;
        let (next, path) = (self.folder.path().join("htpasswd.next"), self.folder.path().join("htpasswd"));
        write_file(&next, format!("{USERNAME}:{NEXT_PASSWORD_HASH}\n"))?;
        std::fs::rename(next, &path).map_err(Error::file("replace", &path))
    }

    /// Pushes to `HOST/charts/NAME` with `helm push`. The chart gets a `Chart.yaml` unless `files` has one.
    pub async fn push_chart(
        &self,
        name: &str,
        version: &str,
        files: impl IntoIterator<Item = (String, Content)>,
    ) -> Result<()> {
        let [helm] = Toolbox::from_env().provide([HELM]).await?;
        let home = Scratch::inside(self.folder.path(), "helm-")?;
        write_file(&home.path().join("chart.tgz"), chart_archive(name, version, files)?)?;
        let mut command = Command::new(helm);
        command.env_clear().env("HOME", home.path()).current_dir(home.path());
        command.args(["push", "chart.tgz", &format!("oci://{}/charts", self.address)]);
        command.args(["--username", USERNAME, "--password", *self.password.lock()]);
        if self.tokens.is_some() {
            command.arg("--plain-http");
        } else {
            for (flag, file) in [("--ca-file", CA), ("--cert-file", CERTIFICATE), ("--key-file", KEY)] {
                command.arg(flag).arg(self.folder.path().join(file));
            }
        }
        Process::spawn("helm push", command, &home.path().join("log"))?.success_within(LIMIT).await
    }

    /// Pushes the files as one layer to `HOST/REPOSITORY:TAG`, and returns the manifest's digest.
    pub async fn push_files(
        &self,
        repository: &str,
        tag: &str,
        files: impl IntoIterator<Item = (String, Content)>,
    ) -> Result<String> {
        self.push_layers(repository, tag, vec![(TAR_GZ_LAYER, tar_gz(files)?)]).await
    }

    /// Takes each layer's media type and content, and returns the manifest's digest.
    pub async fn push_layers(&self, repository: &str, tag: &str, layers: Vec<(&str, Vec<u8>)>) -> Result<String> {
        let config = self.push_blob(repository, "application/vnd.oci.image.config.v1+json", b"{}".into()).await?;
        let mut descriptors = Vec::new();
        for (media_type, content) in layers {
            descriptors.push(self.push_blob(repository, media_type, content).await?);
        }
        let mut manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": descriptors});
        manifest["annotations"] = json!({"org.opencontainers.image.description": repository});
        let (manifest, url) = (manifest.to_string().into_bytes(), self.api(&format!("{repository}/manifests/{tag}")));
        let digest = format!("sha256:{}", sha256(&manifest));
        self.send(repository, Method::PUT, &url, MANIFEST, manifest).await?;
        Ok(digest)
    }

    async fn push_blob(&self, repository: &str, media_type: &str, content: Vec<u8>) -> Result<Value> {
        const BYTES: &str = "application/octet-stream";
        let (digest, size) = (format!("sha256:{}", sha256(&content)), content.len());
        let uploads = self.api(&format!("{repository}/blobs/uploads/"));
        let begun = self.send(repository, Method::POST, &uploads, BYTES, Vec::new()).await?;
        let place = begun.headers().get("location").and_then(|place| place.to_str().ok()).unwrap_or_default();
        self.send(repository, Method::PUT, &format!("{place}&digest={digest}"), BYTES, content).await?;
        Ok(json!({"mediaType": media_type, "digest": digest, "size": size}))
    }

    async fn send(&self, repository: &str, method: Method, url: &str, kind: &str, body: Vec<u8>) -> Result<Response> {
        let request = self.client.request(method, url).header("content-type", kind).body(body);
        let token = self.tokens.as_ref().and_then(|tokens| tokens.token(&format!("repository:{repository}:pull,push")));
        let request = match token {
            Some(token) => request.bearer_auth(token),
            None => request.basic_auth(USERNAME, Some(*self.password.lock())),
        };
        let response = request.send().await.and_then(Response::error_for_status);
        response.map_err(|cause| {
            Error::api(format!("push to {repository}"), format!("{cause}\n{}", self.process.log_tail()))
        })
    }

    fn api(&self, path: &str) -> String {
        format!("{}://{}/v2/{path}", if self.tokens.is_some() { "http" } else { "https" }, self.address)
    }
}

/// The server's own certificate is good for a client too.
fn read_identity(folder: &Scratch) -> Result<(String, String)> {
    let read = |name| {
        let path = folder.path().join(name);
        std::fs::read_to_string(&path).map_err(Error::file("read", &path))
    };
    Ok((read(CERTIFICATE)?, read(KEY)?))
}

fn client(ca_pem: &str, (certificate, key): &(String, String)) -> reqwest::Result<Client> {
    Client::builder()
        .tls_certs_only([Certificate::from_pem(ca_pem.as_bytes())?])
        .identity(reqwest::Identity::from_pem(format!("{certificate}{key}").as_bytes())?)
        .no_proxy()
        .timeout(LIMIT)
        .build()
}

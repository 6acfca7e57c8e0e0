//! A Helm chart repository.

use std::collections::BTreeMap;
use std::ops::Deref;

use parking_lot::Mutex;

use super::{WebServer, chart_archive, sha256};
use crate::Result;
use crate::git::Content;

/// As a [`WebServer`] it counts requests, goes down, hangs, asks for a password and serves other files.
pub struct ChartRepository {
    server: WebServer,
    url: String,
    /// The entries of the index, by chart and version.
    releases: Mutex<BTreeMap<String, BTreeMap<String, String>>>,
}

impl ChartRepository {
    /// An empty repository at `http://127.0.0.1:PORT/charts`.
    pub async fn start() -> Result<Self> {
        let server = WebServer::start().await?;
        let repository = Self { url: server.url_of("/charts"), server, releases: Mutex::default() };
        repository.write_index();
        Ok(repository)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Adds or replaces a version, at `/charts/NAME-VERSION.tgz`. It gets a `Chart.yaml` unless `files` has one.
    pub fn publish(&self, name: &str, version: &str, files: impl IntoIterator<Item = (String, Content)>) -> Result<()> {
        let (archive, file) = (chart_archive(name, version, files)?, format!("{name}-{version}.tgz"));
        let digest = sha256(&archive);
        self.server.put(&format!("/charts/{file}"), archive);
        self.list(name, version, &file, Some(&digest));
        Ok(())
    }

    /// Adds or replaces an entry of the index alone.
    pub fn list(&self, name: &str, version: &str, url: &str, digest: Option<&str>) {
        let digest = digest.map(|digest| format!("    digest: {digest:?}\n")).unwrap_or_default();
        let entry =
            format!("  - apiVersion: v2\n{digest}    name: {name}\n    urls:\n    - {url}\n    version: {version:?}\n");
        self.releases.lock().entry(name.to_owned()).or_default().insert(version.to_owned(), entry);
        self.write_index();
    }

    fn write_index(&self) {
        let releases = self.releases.lock();
        let mut index = "apiVersion: v1\nentries:\n".to_owned();
        for (name, versions) in releases.iter() {
            index += &format!("  {name}:\n");
            index.extend(versions.values().map(String::as_str));
        }
        self.server.put("/charts/index.yaml", index);
    }
}

impl Deref for ChartRepository {
    type Target = WebServer;

    fn deref(&self) -> &WebServer {
        &self.server
    }
}

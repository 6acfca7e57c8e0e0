//! Remote bases and files: each is pinned and laid out, and its URL replaced by a path.

use headway_model::{Digest, redact_repo_url, yaml};

use super::address::{GitAddress, Remote};
use super::place::{Place, Repository};
use super::walk::{Site, Walk};
use crate::fault::Fault;
use crate::job::Need;
use crate::paths::join;

impl Walk<'_> {
    pub fn remote_resource(&mut self, url: &str, remote: Remote, site: Site<'_>) -> Result<String, Fault> {
        let address = match remote {
            Remote::File => return self.remote_manifests(url, site),
            Remote::Git(address) => return self.remote_base(address, site),
            Remote::FileOrGit(address) => address,
        };
        match self.download(url) {
            Ok(file) if holds_manifests(&file)? => self.remote_manifests(url, site),
            Ok(_) => self.remote_base(address, site),
            Err(Fault::Pin { message: as_file, transient }) => match self.remote_base(address, site) {
                Err(Fault::Pin { message, transient: also }) => Err(Fault::Pin {
                    message: format!("{as_file}; as a repository: {message}"),
                    transient: transient || also,
                }),
                other => other,
            },
            Err(fault) => Err(fault),
        }
    }

    /// Each folder gets a copy of its repository, as it does from kustomize, which would otherwise see a cycle where
    /// a base names the URL of a folder above it.
    pub fn remote_base(&mut self, address: GitAddress, site: Site<'_>) -> Result<String, Fault> {
        let root = match self.clones.get(&address) {
            Some(root) => root.clone(),
            None => {
                let pinned =
                    self.job.pin(Need::Git { url: address.url.clone(), revision: address.revision.clone() })?;
                let dest = format!("remote/{}/repository", self.clones.len() + 1).into_bytes();
                let root = Place::root(Repository { files: pinned.files, dest, name: redact_repo_url(&address.url) });
                self.add_repository(&root)?;
                self.clones.insert(address.clone(), root.clone());
                root
            }
        };
        let folder = root.enter(&address.folder, site.file)?.locate()?.1;
        self.base(&folder, site)?;
        Ok(site.folder.way_to(&folder))
    }

    /// It goes into the folder that names it, the only one that kustomize may be allowed to read.
    pub fn remote_file(&mut self, url: &str, site: Site<'_>) -> Result<String, Fault> {
        let file = self.download(url)?;
        let name = format!(".download-{:.16}", Digest::of(url).to_string());
        let dest = join(&site.folder.dest(), name.as_bytes());
        self.layout.mount(&dest, &file.repository.files, &file.path)?;
        self.layout.show_as(&dest, &file.repository.name);
        Ok(name)
    }

    fn remote_manifests(&mut self, url: &str, site: Site<'_>) -> Result<String, Fault> {
        let name = self.remote_file(url, site)?;
        self.resource_file(&self.download(url)?, join(&site.folder.dest(), name.as_bytes()), site)?;
        Ok(name)
    }

    fn download(&self, url: &str) -> Result<Place, Fault> {
        let files = self.job.pin(Need::File { url: url.to_owned() })?.files;
        let name = redact_repo_url(url.split(['?', '#']).next().unwrap_or(url));
        Ok(Place::root(Repository { files, dest: Vec::new(), name }).at(b"content".to_vec()))
    }
}

/// A forge answers the URL of a repository with a web page.
fn holds_manifests(file: &Place) -> Result<bool, Fault> {
    let content = file.read()?.unwrap_or_default();
    let first = yaml::decode(&content).ok().and_then(|text| yaml::documents(&text).next()?.ok());
    Ok(first.is_some_and(|document| document.value.get("kind").is_some()))
}

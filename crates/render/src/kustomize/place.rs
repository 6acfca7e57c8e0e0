//! A file or folder of one of the repositories that a build reads.

use std::sync::Arc;

use headway_source::Files;

use super::Problem;
use super::address::Remote;
use crate::fault::Fault;
use crate::helm;
use crate::job::Layout;
use crate::paths::{self, Found, join, show};

const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) struct Repository {
    pub files: Arc<dyn Files>,
    /// Where its root is in the layout.
    pub dest: Vec<u8>,
    /// For messages. Empty for the source's own.
    pub name: String,
}

#[derive(Clone)]
pub(super) struct Place {
    pub repository: Arc<Repository>,
    /// Clean, and from the repository's root.
    pub path: Vec<u8>,
}

impl Place {
    pub fn root(repository: Repository) -> Self {
        Self { repository: repository.into(), path: Vec::new() }
    }

    /// What `path` means in this folder. `file` names it, and takes the blame if it leaves the repository.
    pub fn enter(&self, path: &str, file: &str) -> Result<Self, Problem> {
        let within = paths::clean(join(&self.path, path.as_bytes())).ok().filter(|_| !path.starts_with('/'));
        let escapes = || Problem::Escapes { file: file.to_owned(), path: show(path.as_bytes()) };
        Ok(self.at(within.ok_or_else(escapes)?))
    }

    pub fn at(&self, path: Vec<u8>) -> Self {
        Self { repository: self.repository.clone(), path }
    }

    /// What is here, and where it is once symbolic links are followed.
    pub fn locate(&self) -> Result<(Found, Self), Fault> {
        paths::locate(&*self.repository.files, &self.path).map(|(found, real)| (found, self.at(real)))
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>, Fault> {
        helm::read(&*self.repository.files, &self.path, MAX_FILE_BYTES)
    }

    pub fn mount(&self, layout: &mut Layout) -> Result<(), Fault> {
        layout.mount(&self.dest(), &self.repository.files, &self.path)
    }

    pub fn dest(&self) -> Vec<u8> {
        if self.path.is_empty() { self.repository.dest.clone() } else { join(&self.repository.dest, &self.path) }
    }

    /// The relative path from this folder to `other`.
    pub fn way_to(&self, other: &Self) -> String {
        let (from, to) = (show(&self.dest()), show(&other.dest()));
        let shared = from.split('/').zip(to.split('/')).take_while(|(left, right)| left == right).count();
        let up = from.split('/').skip(shared).map(|_| "..");
        let way = up.chain(to.split('/').skip(shared)).collect::<Vec<_>>().join("/");
        // A folder may be named github.com.
        if way.is_empty() || Remote::parse(&way).is_some() { format!("./{way}") } else { way }
    }

    pub fn show(&self) -> String {
        match self.repository.name.as_str() {
            "" => show(&self.path),
            name => format!("{name}//{}", show(&self.path)),
        }
    }
}

//! Finds the programs that the sandbox runs: on PATH, else in the user's cache folder, else by installing them there.

mod cache;
mod debian;
mod installer;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A program, and the package that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tool {
    pub program: &'static str,
    package: &'static str,
    version: &'static str,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    /// From conda-forge, and runs without the rest of its package.
    Conda,
    /// From conda-forge. It needs its package's other files where they were installed, and a script to start it.
    CondaSshd,
    /// From conda-forge. It needs its package's other files where they were installed.
    CondaInPlace,
    /// From the system's Debian archive, in whatever version that has, and runs without the rest of its package.
    Debian,
    /// From there too. It needs the packages that it depends on, and a script to start it.
    DebianChromium,
}

const KUBERNETES: &str = "1.34.3";

pub const ETCD: Tool = tool("etcd", "etcd", "3.4.16");
pub const API_SERVER: Tool = tool("kube-apiserver", "kubernetes-server", KUBERNETES);
pub const CONTROLLER_MANAGER: Tool = tool("kube-controller-manager", "kubernetes-server", KUBERNETES);
pub const KUBECTL: Tool = tool("kubectl", "kubernetes-client", KUBERNETES);
pub const HELM: Tool = tool("helm", "kubernetes-helm", "4.2.0");
pub const KUSTOMIZE: Tool = tool("kustomize", "kustomize", "5.8.1");
pub const GIT_LFS: Tool = tool("git-lfs", "git-lfs", "3.7.1");
pub const SSHD: Tool = Tool { origin: Origin::CondaSshd, ..tool("sshd", "openssh", "10.5p1") };
const NODE: Tool = Tool { origin: Origin::CondaInPlace, ..tool("node", "nodejs", "24.16.0") };
pub const REGISTRY: Tool = Tool { origin: Origin::Debian, ..tool("docker-registry", "docker-registry", "debian") };
pub const CHROMIUM: Tool = Tool { origin: Origin::DebianChromium, ..tool("chromium", "chromium", "debian") };

/// Where servers are, though it is often not on the PATH of a user other than root.
const SERVERS: &str = "/usr/sbin";

const fn tool(program: &'static str, package: &'static str, version: &'static str) -> Tool {
    Tool { program, package, version, origin: Origin::Conda }
}

/// Where to look for programs.
#[derive(Clone, Debug)]
pub struct Toolbox {
    search_path: OsString,
    cache: Option<PathBuf>,
}

impl Toolbox {
    pub fn from_env() -> Self {
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let mut search_path = std::env::var_os("PATH").unwrap_or_default();
        search_path.push(if search_path.is_empty() { SERVERS.to_owned() } else { format!(":{SERVERS}") });
        Self { search_path, cache: cache.map(|path| path.join("headway")) }
    }

    /// The full path of each tool. Those that are missing are installed together, with progress on stderr.
    pub async fn provide<const N: usize>(&self, tools: [Tool; N]) -> Result<[PathBuf; N]> {
        let mut paths = [const { PathBuf::new() }; N];
        let mut not_on_path = Vec::new();
        for (tool, path) in tools.into_iter().zip(&mut paths) {
            *path = match self.on_path(tool.program) {
                Some(found) => found,
                None => {
                    not_on_path.push(tool);
                    self.cache()?.path_of(tool)
                }
            };
        }
        if !not_on_path.is_empty() {
            self.cache()?.fill(&not_on_path, self).await?;
        }
        Ok(paths)
    }

    /// A Node.js that can build the web UI. Its `npm` is beside it or on PATH.
    pub async fn node(&self) -> Result<PathBuf> {
        if let Some(node) = self.on_path(NODE.program).filter(|_| self.on_path("npm").is_some())
            && let Ok(said) = tokio::process::Command::new(&node).arg("--version").kill_on_drop(true).output().await
            && suits_vite(&String::from_utf8_lossy(&said.stdout))
        {
            return Ok(node);
        }
        let cache = self.cache()?;
        cache.fill(&[NODE], self).await?;
        let link = cache.path_of(NODE);
        link.canonicalize().map_err(Error::file("find", &link))
    }

    pub fn on_path(&self, program: &str) -> Option<PathBuf> {
        let found = std::env::split_paths(&self.search_path).map(|folder| folder.join(program)).find(|p| is_program(p));
        std::path::absolute(found?).ok()
    }

    fn cache(&self) -> Result<cache::Cache> {
        self.cache.as_deref().map(cache::Cache::inside).ok_or(Error::NoCacheFolder)
    }
}

/// `version` is such as `v22.12.0`.
fn suits_vite(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0_u32));
    matches!((numbers.next(), numbers.next()), (Some(20), Some(19..)) | (Some(22), Some(12..)) | (Some(23..), _))
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(test)]
mod tests;

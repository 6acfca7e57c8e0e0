//! The local repository that is compared. Nothing in it is changed: its revisions are laid out elsewhere.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, anyhow, bail, ensure};
use tokio::process::Command;

use crate::offline::Flags;

const GIT_DEADLINE: Duration = Duration::from_mins(10);
const MAX_SUBMODULE_DEPTH: usize = 8;

pub(super) struct Checkout {
    pub root: PathBuf,
    /// The URLs that it stands for, each with the folder below the root that is meant.
    pub urls: Vec<(String, PathBuf)>,
    /// The other repositories of `--repo`, which are the same on both sides.
    others: Vec<(String, PathBuf)>,
    offline: bool,
}

impl Checkout {
    /// The first that has `base`, of those that hold the file, a folder of `--repo` and the current folder.
    pub async fn find(file: &Path, flags: &Flags, base: &str) -> anyhow::Result<Self> {
        let mut named = Vec::new();
        for (url, folder) in &flags.repos {
            named.push((url.clone(), folder.clone(), root_of(folder).await));
        }
        let beside_file = match nearest_folder(file).filter(|_| file != Path::new("-")) {
            Some((folder, _)) => root_of(&folder).await,
            None => None,
        };
        let candidates = [beside_file].into_iter().chain(named.iter().map(|(_, _, root)| root.clone()));
        let mut refusal = None;
        for root in candidates.chain([root_of(Path::new(".")).await]).flatten() {
            let mut checkout = Self { root, urls: Vec::new(), others: Vec::new(), offline: flags.offline };
            if let Err(error) = checkout.resolve(base).await {
                refusal.get_or_insert(error);
                continue;
            }
            for (url, folder, root) in &named {
                match folder.strip_prefix(&checkout.root).ok().filter(|_| root.as_ref() == Some(&checkout.root)) {
                    Some(below) => checkout.urls.push((url.clone(), below.to_owned())),
                    None => checkout.others.push((url.clone(), folder.clone())),
                }
            }
            let own = checkout.own_urls().await?;
            checkout.urls.extend(own.into_iter().map(|url| (url, PathBuf::new())));
            return Ok(checkout);
        }
        Err(refusal
            .unwrap_or_else(|| anyhow!("there is no Git repository here to compare; name one with --repo URL=DIR")))
    }

    /// Its path, and its remotes over both HTTPS and SSH: a clone often uses another than the cluster does.
    async fn own_urls(&self) -> anyhow::Result<Vec<String>> {
        let mut urls = vec![self.root.display().to_string(), format!("file://{}", self.root.display())];
        for line in self.text(&["remote", "--verbose"]).await?.lines() {
            let Some((_, url)) = line.strip_suffix(" (fetch)").and_then(|line| line.split_once('\t')) else { continue };
            let place = match url.split_once("://") {
                Some((_, rest)) => rest.to_owned(),
                None => url.replacen(':', "/", 1),
            };
            let place = place.split_once('@').map_or(place.as_str(), |(_, rest)| rest);
            urls.extend([url.to_owned(), format!("https://{place}"), format!("ssh://git@{place}")]);
        }
        Ok(urls)
    }

    /// What stands for each URL, where this repository is laid out in `folder`.
    pub fn folders_in(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        self.others
            .iter()
            .cloned()
            .chain(self.urls.iter().map(|(url, below)| (url.clone(), folder.join(below))))
            .collect()
    }

    /// From the root. The file need not exist, since it may be at another revision only.
    pub fn path_of(&self, file: &Path) -> Option<PathBuf> {
        let (folder, rest) = nearest_folder(file)?;
        Some(folder.strip_prefix(&self.root).ok()?.join(rest))
    }

    pub async fn resolve(&self, revision: &str) -> anyhow::Result<String> {
        let commit = format!("{revision}^{{commit}}");
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).await.map_err(|_| {
            anyhow!("the repository in {} has no revision {revision:?}; fetch it, or correct it", self.root.display())
        })
    }

    pub async fn has_staged(&self, path: &Path) -> bool {
        run(git(&self.root).args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(path)).await.is_ok()
    }

    pub async fn text(&self, arguments: &[&str]) -> anyhow::Result<String> {
        Ok(String::from_utf8_lossy(&run(git(&self.root).args(arguments)).await?).trim().to_owned())
    }

    pub async fn export(&self, commit: &str, folder: &Path) -> anyhow::Result<()> {
        let index = folder.with_extension("index");
        let mut ahead = vec![(PathBuf::new(), commit.to_owned(), 0)];
        while let Some((path, commit, depth)) = ahead.pop() {
            let (repository, target) = (self.root.join(&path), folder.join(&path));
            fs::create_dir_all(&target).with_context(|| format!("cannot create {}", target.display()))?;
            let on_own_index = |arguments: &[&str]| {
                let mut git = git(&repository);
                git.env("GIT_INDEX_FILE", &index).env("GIT_WORK_TREE", &target);
                git.envs(self.offline.then_some(("GIT_LFS_SKIP_SMUDGE", "1")));
                git.args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]).args(arguments);
                git
            };
            run(&mut on_own_index(&["read-tree", "--no-recurse-submodules", &commit])).await?;
            run(&mut on_own_index(&["checkout-index", "--all"])).await?;
            for entry in run(&mut on_own_index(&["ls-files", "--stage", "-z"])).await?.split(|byte| *byte == 0) {
                let Some((commit, name)) = submodule(entry) else { continue };
                // A submodule that is not at hand is left out, so that what needs it fails and does not look empty.
                fs::remove_dir(target.join(name))?;
                if depth < MAX_SUBMODULE_DEPTH && repository.join(name).join(".git").exists() {
                    ahead.push((path.join(name), commit, depth + 1));
                }
            }
        }
        Ok(())
    }

    /// What a commit of everything would hold, so not what Git ignores.
    pub async fn copy_working_tree(&self, folder: &Path) -> anyhow::Result<()> {
        let is_bare = self.text(&["rev-parse", "--is-bare-repository"]).await? == "true";
        ensure!(!is_bare, "the repository in {} has no working tree; pass --head", self.root.display());
        let mut ahead = vec![(PathBuf::new(), 0)];
        while let Some((path, depth)) = ahead.pop() {
            fs::create_dir_all(folder.join(&path))?;
            let arguments = ["ls-files", "-t", "--cached", "--others", "--exclude-standard", "--deduplicate", "-z"];
            for entry in run(git(&self.root.join(&path)).args(arguments)).await?.split(|byte| *byte == 0) {
                let Some((tag, name)) = entry.split_at_checked(2) else { continue };
                let path = path.join(OsStr::from_bytes(name));
                let from = self.root.join(&path);
                ensure!(
                    tag != b"S " || from.exists(),
                    "the checkout is sparse, and what it lacks would look deleted; commit, and pass --head"
                );
                copy(&from, &folder.join(&path)).with_context(|| format!("cannot read {}", from.display()))?;
                if depth < MAX_SUBMODULE_DEPTH && !from.is_symlink() && from.join(".git").exists() {
                    ahead.push((path, depth + 1));
                }
            }
        }
        Ok(())
    }
}

/// Only files and links. One that has been deleted is still in the index.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = match from.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => return Ok(()),
        found => found?.file_type(),
    };
    if !kind.is_file() && !kind.is_symlink() || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if kind.is_symlink() { std::os::unix::fs::symlink(fs::read_link(from)?, to) } else { fs::copy(from, to).map(drop) }
}

/// The commit and the path, from `160000 <commit> 0\t<path>`.
fn submodule(entry: &[u8]) -> Option<(String, &Path)> {
    let mut parts = entry.strip_prefix(b"160000 ")?.splitn(2, |byte| *byte == b'\t');
    let commit = String::from_utf8_lossy(parts.next()?).split(' ').next()?.to_owned();
    Some((commit, Path::new(OsStr::from_bytes(parts.next()?))))
}

/// The innermost folder above the file that exists, and the way from there.
fn nearest_folder(file: &Path) -> Option<(PathBuf, PathBuf)> {
    let file = std::path::absolute(file).ok()?;
    file.ancestors().skip(1).find_map(|it| Some((it.canonicalize().ok()?, file.strip_prefix(it).ok()?.to_owned())))
}

async fn root_of(folder: &Path) -> Option<PathBuf> {
    let output = match run(git(folder).args(["rev-parse", "--show-toplevel"])).await {
        Ok(output) => output,
        Err(_bare) => run(git(folder).args(["rev-parse", "--absolute-git-dir"])).await.ok()?,
    };
    Path::new(OsStr::from_bytes(output.strip_suffix(b"\n")?)).canonicalize().ok()
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    // A Git hook that runs this command has them set, for its own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git
}

async fn run(git: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = tokio::time::timeout(GIT_DEADLINE, git.output()).await.context("git did not finish in time")?;
    let output = output.context("cannot run git; install Git 2.32 or later")?;
    if !output.status.success() {
        bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

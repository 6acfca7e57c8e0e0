use std::path::{Path, PathBuf};

use super::{Content, GIT_LIMIT, git};
use crate::scratch::create_folder;
use crate::{Error, Result};

/// Kept in the repository, so that a person's own `git commit` there works too, whatever their configuration.
const SETTINGS: [(&str, &str); 8] = [
    ("user.name", "Headway sandbox"),
    ("user.email", "sandbox@headway.invalid"),
    ("commit.gpgSign", "false"),
    ("core.hooksPath", "/dev/null"),
    // Housekeeping would outlive the command that set it off.
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // As the big forges allow.
    ("uploadpack.allowFilter", "true"),
    ("uploadpack.allowAnySHA1InWant", "true"),
];

/// A repository with a work tree, on the branch `main`.
#[derive(Debug)]
pub struct Repository {
    folder: PathBuf,
}

impl Repository {
    /// One that exists already.
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub async fn init(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let repository = Self::at(folder);
        repository.git(&["init", "--quiet", "--template="]).await?;
        repository.git(&["symbolic-ref", "HEAD", "refs/heads/main"]).await?;
        for (key, value) in SETTINGS {
            repository.git(&["config", key, value]).await?;
        }
        Ok(repository)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Commits these changes, and returns the commit's id. See [`files!`](crate::files).
    pub async fn commit(&self, files: impl IntoIterator<Item = (impl AsRef<Path>, Content)>) -> Result<String> {
        self.commit_as("Change files", files).await
    }

    pub async fn commit_as(
        &self,
        message: &str,
        files: impl IntoIterator<Item = (impl AsRef<Path>, Content)>,
    ) -> Result<String> {
        for (path, content) in files {
            content.put_at(&self.folder.join(path))?;
        }
        self.git(&["add", "--all", "--force"]).await?;
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]).await?;
        self.git(&["rev-parse", "HEAD"]).await
    }

    /// Runs any Git command here, and returns its output, trimmed.
    pub async fn git(&self, arguments: &[&str]) -> Result<String> {
        let failed = |output: &str| Error::Git {
            arguments: arguments.join(" "),
            folder: self.folder.clone(),
            output: output.trim().to_owned(),
        };
        let output = tokio::time::timeout(GIT_LIMIT, git().current_dir(&self.folder).args(arguments).output())
            .await
            .map_err(|_| failed(&format!("it did not finish within {} s", GIT_LIMIT.as_secs())))?
            .map_err(|cause| Error::Spawn { program: "git".into(), cause })?;
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

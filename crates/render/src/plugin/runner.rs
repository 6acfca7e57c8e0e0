//! Does what a definition says, on this machine: for `serve --plugin`, and for a sidecar's server.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use headway_model::Manifest;
use tempfile::TempDir;
use tokio::task::spawn_blocking;

use super::archive::{Archive, as_path, is_plain};
use super::command::{CommandError, CommandLine, Ending};
use super::definition::{Definition, Discovery};
use super::output;
use super::pattern::Listed;
use super::protocol::{Announcement, Traits};

/// What a plugin is asked about.
#[derive(Clone)]
pub(super) struct Task {
    pub archive: Arc<Archive>,
    /// The source's folder within the archive; `.` for the root.
    pub folder: String,
    /// On top of this process's own. Of repeated names the last wins.
    pub environment: Vec<(String, String)>,
}

pub(super) struct Runner {
    pub definition: Arc<Definition>,
    pub scratch: PathBuf,
    /// For each command.
    pub time: Duration,
}

impl Runner {
    pub fn traits(&self) -> Traits {
        let definition = &self.definition;
        Traits { discovers: definition.discovery.is_some(), wants_git_credentials: definition.wants_git_credentials }
    }

    pub async fn matches(&self, task: &Task) -> Result<bool, String> {
        let Some(discovery) = &self.definition.discovery else { return Ok(false) };
        let workspace = self.unpack(task).await?;
        let Discovery::Command(command) = discovery else {
            let (definition, folder) = (self.definition.clone(), task.folder.clone());
            let found = blocking(move || workspace.has_match(&definition, &folder)).await;
            return found.map_err(|error| format!("cannot look at the files: {error}"));
        };
        match workspace.run(command, task, self.time).await {
            Ok(printed) => Ok(!matches!(printed.as_slice(), b"" | b"\n")),
            // This is how `grep` and `test` say no.
            Err(CommandError { ending: Ending::Failed(status), stderr }) if status.code().is_some() => {
                tracing::debug!(plugin = self.definition.name, %status, stderr, "the discovery command said no");
                Ok(false)
            }
            Err(error) => Err(format!("`discover.find` {error}")),
        }
    }

    pub async fn generate(&self, task: &Task) -> Result<Vec<Manifest>, String> {
        let workspace = self.unpack(task).await?;
        if let Some(init) = &self.definition.init {
            workspace.run(init, task, self.time).await.map_err(|error| format!("`init` {error}"))?;
        }
        let printed = workspace.run(&self.definition.generate, task, self.time).await;
        let printed = printed.map_err(|error| format!("`generate` {error}"))?;
        // What a command makes of an empty folder must not pass for its manifests.
        if !workspace.folder.is_dir() {
            return Err("its files were removed while it ran".to_owned());
        }
        spawn_blocking(move || output::read(&printed)).await.map_err(|error| error.to_string())?
    }

    /// The static parameters come last, so that they win.
    pub async fn announce(&self, task: &Task) -> Result<Vec<Announcement>, String> {
        let mut parameters = Vec::new();
        if let Some(command) = &self.definition.dynamic_parameters {
            let printed = self.unpack(task).await?.run(command, task, self.time).await;
            let printed = printed.map_err(|error| format!("`parameters.dynamic` {error}"))?;
            let parsed = serde_json::from_slice::<Option<_>>(&printed).map(Option::unwrap_or_default);
            parameters =
                parsed.map_err(|error| format!("`parameters.dynamic` printed no list of parameters: {error}"))?;
        }
        parameters.extend(self.definition.static_parameters.iter().cloned());
        Ok(parameters)
    }

    async fn unpack(&self, task: &Task) -> Result<Workspace, String> {
        let (scratch, task, preserves_modes) =
            (self.scratch.clone(), task.clone(), self.definition.preserves_file_modes);
        let workspace = blocking(move || Workspace::new(&scratch, &task, preserves_modes)).await;
        workspace.map_err(|error| format!("cannot lay out the files: {error}"))
    }
}

/// A private copy of the files, which is removed when this is dropped.
struct Workspace {
    owner: Option<TempDir>,
    root: PathBuf,
    folder: PathBuf,
}

impl Workspace {
    fn new(scratch: &Path, task: &Task, preserves_modes: bool) -> io::Result<Self> {
        fs::create_dir_all(scratch)?;
        let private = tempfile::Builder::new().prefix("run-").permissions(Permissions::from_mode(0o700)).clone();
        // Its own error would name the path.
        let owner = private.tempdir_in(scratch).map_err(|error| error.kind())?;
        let root = owner.path().canonicalize()?;
        task.archive.unpack(&root, preserves_modes)?;
        let folder = root.join(&task.folder).canonicalize().ok();
        match folder.filter(|folder| is_plain(Path::new(&task.folder)) && folder.starts_with(&root)) {
            Some(folder) => Ok(Self { owner: Some(owner), root, folder }),
            None => Err(io::Error::other(format!("{:?} is not among them", task.folder))),
        }
    }

    async fn run(&self, command: &CommandLine, task: &Task, time: Duration) -> Result<Vec<u8>, CommandError> {
        command.run(&self.folder, &task.environment, time).await.map_err(|CommandError { ending, stderr }| {
            let root = self.root.to_string_lossy();
            CommandError { ending, stderr: stderr.replace(&format!("{root}/"), "").replace(&*root, ".") }
        })
    }

    fn has_match(&self, definition: &Definition, folder: &str) -> io::Result<bool> {
        let Some(Discovery::Files(pattern)) = &definition.discovery else { return Ok(false) };
        let found = pattern.find(if folder == "." { b"" } else { folder.as_bytes() }, |path| {
            let path = self.root.join(as_path(path));
            if !path.is_dir() {
                return Ok(Vec::new());
            }
            let listed = |entry: fs::DirEntry| {
                Ok(Listed { name: entry.file_name().into_vec(), is_folder: entry.file_type()?.is_dir() })
            };
            fs::read_dir(path)?.map(|entry| listed(entry?)).collect::<io::Result<_>>()
        });
        Ok(!found?.is_empty())
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // Removing a large tree takes too long for an async thread.
        if let (Some(owner), Ok(runtime)) = (self.owner.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn_blocking(move || drop(owner));
        }
    }
}

pub(super) async fn blocking<T: Send + 'static>(job: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    spawn_blocking(job).await?
}

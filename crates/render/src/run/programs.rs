//! Finds `helm` and `kustomize`, and remembers the version of each file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use headway_model::Digest;
use headway_model::settings::RenderSettings;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::RunError;
use crate::job::Program;

#[derive(Clone)]
pub(super) struct Installed {
    pub program: Program,
    pub path: PathBuf,
    /// A wrapper needs a shell and the usual commands.
    pub is_script: bool,
    /// Of what `version` prints.
    pub version: Arc<OnceCell<Digest>>,
    /// Changes when the file is replaced or written to.
    stamp: [i128; 4],
}

impl Installed {
    pub fn unusable(&self, cause: impl Display) -> RunError {
        RunError::Unusable { program: self.path.display().to_string(), cause: cause.to_string() }
    }
}

pub(super) struct Programs {
    search_path: OsString,
    known: Mutex<HashMap<Program, Installed>>,
}

impl Programs {
    pub fn new(search_path: Option<OsString>) -> Self {
        let search_path = search_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        Self { search_path, known: Mutex::default() }
    }

    /// Looks anew each time, so that a program may be installed or upgraded while we run.
    pub fn find(&self, program: &Program, settings: &RenderSettings) -> Result<Installed, RunError> {
        let (path, stamp) = match program {
            Program::Kustomize(version) if !version.is_empty() => {
                let unknown = || RunError::UnknownVersion(version.chars().take(100).collect());
                let path = settings.kustomize_paths.get(version).ok_or_else(unknown)?.trim();
                let missing = || RunError::Unusable { program: path.to_owned(), cause: "it is no program".to_owned() };
                if path.contains('/') { examine(Path::new(path)) } else { self.search(path) }.ok_or_else(missing)?
            }
            _ => self.search(program.name()).ok_or_else(|| RunError::NotOnPath(program.clone()))?,
        };
        let mut known = self.known.lock();
        if let Some(same) = known.get(program).filter(|known| known.path == path && known.stamp == stamp) {
            return Ok(same.clone());
        }
        let installed =
            Installed { program: program.clone(), is_script: is_script(&path), path, version: Arc::default(), stamp };
        known.insert(program.clone(), installed.clone());
        Ok(installed)
    }

    fn search(&self, name: &str) -> Option<(PathBuf, [i128; 4])> {
        std::env::split_paths(&self.search_path).filter(|it| it.is_absolute()).find_map(|it| examine(&it.join(name)))
    }
}

fn examine(path: &Path) -> Option<(PathBuf, [i128; 4])> {
    let file = path.metadata().ok().filter(|file| file.is_file() && file.mode() & 0o111 != 0)?;
    let stamp = [file.ino().into(), file.size().into(), file.ctime().into(), file.ctime_nsec().into()];
    Some((std::path::absolute(path).ok()?, stamp))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

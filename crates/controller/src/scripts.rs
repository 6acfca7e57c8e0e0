//! Health checks and actions: runs the scripts that `plan` chooses, and has it read their answers.

use std::path::{Path, PathBuf};
use std::{fs, io};

use headway_model::GroupKind;
use headway_model::settings::{HealthScript, ScriptSettings};
use headway_plan::actions::{self, Action, Catalogue, Operation, Parameters, Provider};
use headway_plan::health::{Health, script};
use headway_script::{Pool, lua};
use jiff::Timestamp;
use serde_json::Value;

/// `<group>/<Kind>/actions/<name>/action.lua`
const MAX_DEPTH: usize = 5;
const MAX_ENTRIES: usize = 50_000;
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Each method takes the scripts that `argocd-cm` holds at the time.
pub struct Customizations {
    pool: Pool,
    folder: ScriptSettings,
}

pub struct Verdict {
    /// None where the script chose to say nothing. An error is the cause of its failure.
    pub health: Result<Option<Health>, String>,
    /// False where the script read the clock, or the failure may pass.
    pub is_lasting: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    #[error("{0}; correct them in argocd-cm")]
    Settings(String),
    #[error("the Lua script that lists the actions failed: {0}")]
    Discovery(String),
    #[error("the action `{name}` failed: {cause}")]
    Action { name: String, cause: String },
}

impl Customizations {
    pub fn new(pool: Pool, folder: ScriptSettings) -> Self {
        Self { pool, folder }
    }

    pub fn health_script(&self, configured: &ScriptSettings, kind: &GroupKind) -> Option<HealthScript> {
        script::find(kind, configured, &self.folder)
    }

    pub async fn judge(&self, check: &HealthScript, object: &Value) -> Verdict {
        let request =
            lua::Request { object: object.to_string(), open_libraries: check.open_libraries, ..Default::default() };
        match self.pool.lua(&check.source, request).await {
            Ok(lua::Answer { outcome, read_the_clock }) => {
                Verdict { health: outcome.and_then(|returned| script::verdict(&returned)), is_lasting: !read_the_clock }
            }
            Err(error) => Verdict { health: Err(error.to_string()), is_lasting: !error.is_transient() },
        }
    }

    /// The actions that an object offers, by name.
    pub async fn actions(
        &self,
        configured: &ScriptSettings,
        kind: &GroupKind,
        object: &Value,
    ) -> Result<Vec<Action>, ActionError> {
        let catalogue = Catalogue { configured, folder: &self.folder };
        let mut offered = Vec::new();
        for provider in catalogue.discoverers(kind).map_err(ActionError::Settings)? {
            offered.extend(match provider {
                Provider::BuiltIn => actions::offered(kind, object),
                Provider::Script(source) => {
                    let returned = self.run(source, object, &Parameters::new()).await;
                    returned.and_then(|returned| actions::discovered(&returned)).map_err(ActionError::Discovery)?
                }
            });
        }
        offered.sort_by(|a, b| a.name.cmp(&b.name));
        offered.dedup_by(|later, first| later.name == first.name);
        Ok(offered)
    }

    /// The operations that an action comes to. Permitting and performing them is the caller's task.
    pub async fn run_action(
        &self,
        configured: &ScriptSettings,
        kind: &GroupKind,
        object: &Value,
        name: &str,
        parameters: &Parameters,
    ) -> Result<Vec<Operation>, ActionError> {
        let catalogue = Catalogue { configured, folder: &self.folder };
        let operations = match catalogue.provider(kind, name).map_err(ActionError::Settings)? {
            Provider::BuiltIn => actions::run(kind, object, name, parameters, Timestamp::now()),
            Provider::Script(source) => {
                self.run(source, object, parameters).await.and_then(|returned| actions::operations(object, &returned))
            }
        };
        operations.map_err(|cause| ActionError::Action { name: name.to_owned(), cause })
    }

    async fn run(&self, source: &str, object: &Value, parameters: &Parameters) -> Result<Value, String> {
        let request = lua::Request { object: object.to_string(), parameters: parameters.clone(), open_libraries: true };
        self.pool.lua(source, request).await.map_err(|error| error.to_string())?.outcome
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("cannot read {}", .0.display())]
    Unreadable(PathBuf, #[source] io::Error),
    #[error("{} holds no <group>/<Kind>/health.lua and no actions; name the folder that holds the groups", .0.display())]
    NoScripts(PathBuf),
}

/// Reads a folder that is laid out like Argo CD's `resource_customizations`.
pub fn read_customizations(root: &Path) -> Result<ScriptSettings, FolderError> {
    let (mut scripts, mut is_empty, mut seen) = (ScriptSettings::default(), true, 0);
    let mut folders = vec![Vec::<String>::new()];
    while let Some(parents) = folders.pop() {
        let folder = parents.iter().fold(root.to_owned(), |path, name| path.join(name));
        let unreadable = |error| FolderError::Unreadable(folder.clone(), error);
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            seen += 1;
            if seen > MAX_ENTRIES {
                let cause = io::Error::other(format!("it holds more than {MAX_ENTRIES} files"));
                return Err(FolderError::Unreadable(root.to_owned(), cause));
            }
            let entry = entry.map_err(unreadable)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            // A mounted ConfigMap has its files again, in folders whose names begin with a dot.
            if name.starts_with('.') || name == "testdata" {
                continue;
            }
            let names = [parents.as_slice(), &[name]].concat();
            if path.is_dir() {
                folders.extend((names.len() < MAX_DEPTH).then_some(names));
            } else if path.extension().is_some_and(|extension| extension == "lua") {
                let source = read_script(&path).map_err(|error| FolderError::Unreadable(path.clone(), error))?;
                if scripts.add_file(&names.join("/"), &source) {
                    is_empty = false;
                } else {
                    tracing::warn!(file = %path.display(), "this is no place for a health check or an action; skipped");
                }
            }
        }
    }
    if is_empty { Err(FolderError::NoScripts(root.to_owned())) } else { Ok(scripts) }
}

fn read_script(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_SCRIPT_BYTES {
        return Err(io::Error::other("it is not a plain file of at most 1 MiB"));
    }
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

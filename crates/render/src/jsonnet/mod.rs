//! The `.jsonnet` files of a folder.
//!
//! `imports` resolves every import that they could reach, before anything runs. That table is in the input digest,
//! and it is all that `evaluate` lets the worker read, so no input can be overlooked.

mod evaluate;
mod imports;

use std::collections::BTreeMap;
use std::path::PathBuf;

use headway_model::application::JsonnetVariable;
use headway_model::{Digest, Digester};
use headway_script::Launcher;
use headway_script::jsonnet::Variable;
use headway_source::{ObjectId, Pool};
use tokio_util::sync::CancellationToken;

pub(crate) use self::evaluate::Evaluator;
use self::imports::{Scans, Table};
use crate::directory::Inputs;
use crate::fault::Fault;
use crate::job::Job;
use crate::paths::{self, show};

pub(crate) const EXTENSION: &str = ".jsonnet";
/// Tests run their own executable.
const WORKER: &[&str] = if cfg!(test) { &["--exact", "tests::jsonnet::worker", "--ignored"] } else { &["worker"] };

pub(crate) struct Jsonnet {
    /// An endless loop holds a place until its deadline, so plain folders do not queue here.
    pub pool: Pool,
    launcher: Option<Launcher>,
    scans: Scans,
    stop: CancellationToken,
}

/// What the `.jsonnet` files of one source are evaluated with.
pub(crate) struct Context {
    digest: Digest,
    external: BTreeMap<String, Variable>,
    arguments: BTreeMap<String, Variable>,
    imports: Table,
    launcher: Option<Launcher>,
    /// Kills the worker.
    pub stop: CancellationToken,
}

impl Jsonnet {
    /// `headway` is the program that has the `worker` subcommand.
    pub fn new(headway: Option<PathBuf>, stop: CancellationToken) -> Self {
        let launcher = headway.map(|program| Launcher { program, arguments: WORKER.iter().map(Into::into).collect() });
        Self { pool: Pool::per_core(), launcher, scans: Scans::new(), stop }
    }

    /// Adds what a folder's `.jsonnet` files depend on to its inputs. There is no context if none is to be evaluated.
    pub fn complete(&self, job: &Job<'_>, mut inputs: Inputs) -> Result<(Inputs, Option<Context>), Fault> {
        let is_program = |path: &[u8]| path.ends_with(EXTENSION.as_bytes());
        let programs = inputs.files.iter().filter(|file| is_program(&file.path));
        let programs: Vec<_> = programs.map(|file| (show(&file.path), file.id)).collect();
        if programs.is_empty() {
            return Ok((inputs, None));
        }
        let digester = Digester::default().part(inputs.digest);
        if !job.settings.jsonnet_enabled {
            inputs.files.retain(|file| !is_program(&file.path));
            return Ok((Inputs { digest: digester.finish(), ..inputs }, None));
        }
        let context = self.context(job, programs)?;
        Ok((Inputs { digest: digester.part(context.digest).finish(), ..inputs }, Some(context)))
    }

    fn context(&self, job: &Job<'_>, programs: Vec<(String, ObjectId)>) -> Result<Context, Fault> {
        let options = job.source.directory.as_ref().and_then(|it| it.jsonnet.clone()).unwrap_or_default();
        let (external, arguments) = (expand(job, options.ext_vars), expand(job, options.tlas));
        let libraries = options.libs.iter().flatten().map(|library| {
            let escapes = |_| Fault::Tool(format!("`jsonnet.libs`: {library:?} leads out of the repository"));
            paths::clean(library.trim_start_matches('/').as_bytes()).map(|folder| show(&folder)).map_err(escapes)
        });
        // The last library wins, as with `jsonnet -J`.
        let search_path = libraries.rev().chain([Ok(show(job.path))]).collect::<Result<Vec<_>, _>>()?;
        let code = external.values().chain(arguments.values()).filter_map(|variable| match variable {
            Variable::Code(code) => Some(code.as_str()),
            Variable::Text(_) => None,
        });
        let imports = Table::resolve(&**job.files, &self.scans, &search_path, programs, code)?;
        let variables = serde_json::json!([external, arguments]).to_string();
        let digest = imports.digest(Digester::default().part(variables)).finish();
        Ok(Context {
            digest,
            external,
            arguments,
            imports,
            launcher: self.launcher.clone(),
            stop: self.stop.child_token(),
        })
    }
}

/// Of repeated names the last wins.
fn expand(job: &Job<'_>, variables: Option<Vec<JsonnetVariable>>) -> BTreeMap<String, Variable> {
    let expand = |variable: JsonnetVariable| {
        let value = job.variables.expand(&variable.value);
        (variable.name, if variable.code == Some(true) { Variable::Code(value) } else { Variable::Text(value) })
    };
    variables.into_iter().flatten().map(expand).collect()
}

//! Renders one source at its pins, once for all who ask for the same inputs.

mod builds;
mod plugins;

use std::path::Path;
use std::sync::Arc;

use headway_model::application::SourceType;
use headway_model::{Digest, Digester};
use headway_source::{Artifacts, Pool, Repositories, SetupError, Timing, Tree};
use tokio::runtime::Handle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::cache::{Disk, Hold, Memory, Outcome, Reuse};
use crate::directory::{self, Filter, Output};
use crate::fault::Fault;
use crate::job::{Order, Pinned, Pins, Scope, Variables};
use crate::jsonnet::Jsonnet;
use crate::local::WorkingTrees;
use crate::paths::{self, Found, show};
use crate::plugin::{Failure, Plugins};
use crate::run::{Limits, Runner, Urgency};
use crate::{Options, Request, Surroundings, helm, kustomize, recipe};

/// What one source renders to.
#[derive(Clone)]
pub(crate) struct Part {
    pub tool: SourceType,
    /// The input digest.
    pub digest: Digest,
    pub output: Arc<Output>,
    /// When to render again, though no input has changed.
    pub expires: Option<Instant>,
    key: Digest,
}

impl Part {
    /// For a source that only lends its files. Argo CD reports an empty type for these.
    pub fn nothing() -> Self {
        let digest = Digest::of("nothing");
        Self { tool: SourceType::default(), digest, output: Arc::default(), expires: None, key: digest }
    }
}

/// What to render, before its folder has been looked at.
pub(crate) struct Assignment {
    pub request: Arc<Request>,
    /// Which of the request's sources.
    pub index: usize,
    pub path: Vec<u8>,
    pub pinned: Pinned,
    pub pins: Arc<Pins>,
    pub surroundings: Surroundings,
    /// The status says that a plugin rendered it.
    pub was_a_plugins: bool,
}

/// How to go about it.
pub(crate) struct Attempt {
    pub reuse: Reuse,
    pub urgency: Urgency,
    /// The caller's own last part, which holds even if the caches have dropped it.
    pub previous: Option<Part>,
    pub hold: Hold,
}

pub(crate) struct Engine {
    pub repositories: Repositories,
    pub artifacts: Artifacts,
    pub local: WorkingTrees,
    pub options: Options,
    pub timing: Timing,
    pub runtime: Handle,
    pub stop: CancellationToken,
    /// Looking at trees is quick, and does not queue behind heavy renders.
    pub lookups: Pool,
    /// For reading and parsing. Programs wait their turn in the runner.
    pub renders: Pool,
    pub plugins: Plugins,
    jsonnet: Jsonnet,
    pub runner: Runner,
    memory: Arc<Memory>,
    /// None where working trees are rendered, whose ids do not name their content.
    disk: Option<Arc<Disk>>,
}

impl Engine {
    pub fn new(
        data_dir: &Path,
        options: Options,
        timing: Timing,
        limits: Limits,
        stop: CancellationToken,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            repositories: Repositories::new(&data_dir.join("git"), timing, stop.clone())?,
            artifacts: Artifacts::new(&data_dir.join("artifacts"), timing, stop.clone())?,
            local: WorkingTrees::new(&options.local),
            timing,
            runtime: Handle::try_current().map_err(|_| SetupError::NoRuntime)?,
            lookups: Pool::per_core(),
            renders: Pool::per_core(),
            plugins: Plugins::new(&options.plugins, &data_dir.join("plugins"), &stop),
            jsonnet: Jsonnet::new(options.worker.clone(), stop.clone()),
            runner: Runner::new(data_dir.join("scratch"), options.search_path.clone(), limits),
            memory: Memory::new(stop.clone()),
            disk: options.local.is_empty().then(|| Disk::new(data_dir.join("renders"), limits.cache_bytes).into()),
            options,
            stop,
        })
    }

    pub async fn render(self: &Arc<Self>, assignment: Assignment, attempt: &Attempt) -> Result<Part, Fault> {
        // Its sidecar may be slow to start, and any other tool's output could prune what the plugin declared.
        let misses_a_plugin = assignment.was_a_plugins && attempt.previous.is_none() && attempt.reuse != Reuse::Nothing;
        let (order, folder) = self.lookups.run(move || open(assignment)).await??;
        let settings = &order.surroundings.settings.rendering;
        let chosen = recipe::chosen_tool(&order.source, settings)?;
        if matches!(chosen, None | Some(SourceType::Plugin))
            && let Some(part) = self.by_plugin(&order, attempt).await?
        {
            return Ok(part);
        }
        if chosen.is_none() && misses_a_plugin {
            return Err(Failure::Missed.into());
        }
        let tool = chosen.unwrap_or_else(|| recipe::detected_tool(&folder, settings));
        match tool {
            SourceType::Helm => self.build(tool, helm::plan, &order, attempt).await,
            SourceType::Kustomize => self.build(tool, kustomize::plan, &order, attempt).await,
            _ => self.read_directory(order, folder, attempt).await,
        }
    }

    async fn read_directory(
        self: &Arc<Self>,
        order: Arc<Order>,
        folder: Arc<Tree>,
        attempt: &Attempt,
    ) -> Result<Part, Fault> {
        let filter = order.source.directory.as_deref().map(Filter::new).transpose()?.unwrap_or_default();
        let (selector, engine) = (order.clone(), self.clone());
        let select = move || {
            let inputs = directory::select(&*selector.pinned.files, &selector.path, &folder, &filter)?;
            engine.jsonnet.complete(&selector.job(Scope::Narrow), inputs)
        };
        let (inputs, jsonnet) = self.lookups.run(select).await??;
        let (digest, engine, files) = (inputs.digest, self.clone(), order.pinned.files.clone());
        let max_bytes = order.surroundings.settings.parameters.max_manifest_bytes();
        let read = async move {
            let pool = if jsonnet.is_some() { &engine.jsonnet.pool } else { &engine.renders };
            let _kill_if_dropped = jsonnet.as_ref().map(|context| context.stop.clone().drop_guard());
            pool.run(move || directory::read(&*files, &inputs, jsonnet.as_ref(), max_bytes).map(Arc::new)).await?
        };
        self.once(SourceType::Directory, &order, digest, attempt, read).await
    }

    /// The part with this input digest. `make` runs only if nothing may be reused, and its outcome stays in memory.
    async fn once(
        &self,
        tool: SourceType,
        order: &Order,
        digest: Digest,
        attempt: &Attempt,
        make: impl Future<Output = Outcome> + Send + 'static,
    ) -> Result<Part, Fault> {
        let key = cache_key(order, digest);
        let output = match &attempt.previous {
            Some(previous) if previous.key == key && attempt.reuse != Reuse::Nothing => {
                crate::meter::hit("memory", previous.output.clone())
            }
            _ => self.memory.once(key, attempt.reuse, &attempt.hold, crate::meter::timed(tool.clone(), make)).await?,
        };
        Ok(Part { tool, digest, output, expires: None, key })
    }
}

/// What was made under one repository and credential is never served under another.
fn cache_key(order: &Order, digest: Digest) -> Digest {
    // A failure must not outlive the limit that caused it. The input digest is stored, so it cannot hold that.
    let limit = order.surroundings.settings.parameters.max_manifest_bytes().map(u64::to_le_bytes);
    limit.into_iter().fold(Digester::default().part(order.pinned.origin).part(digest), Digester::part).finish()
}

/// Finds the source's folder, and reads the overrides in it. Blocks.
fn open(assignment: Assignment) -> Result<(Arc<Order>, Arc<Tree>), Fault> {
    let Assignment { request, index, path, pinned, pins, surroundings, .. } = assignment;
    let folder = match paths::resolve(&*pinned.files, &path)? {
        Found::Folder(folder) => folder,
        Found::File(_) => return Err(Fault::PathIsAFile(show(&path))),
        Found::Missing => return Err(Fault::PathMissing(show(&path))),
    };
    let source = recipe::apply_overrides(&request.sources[index], &request.instance, &*pinned.files, &path, &folder)?;
    let variables = Variables::new(&request, &source, &pinned.revision);
    Ok((Arc::new(Order { source, path, pinned, request, surroundings, variables, pins }), folder))
}

//! Renders one source at one commit, once for all who ask for the same inputs.

use std::path::Path;
use std::sync::Arc;

use headway_model::{Digest, Manifest};
use headway_source::{CommitId, Mirror, Pool, RepoKey, Repositories, SetupError, Files, Timing};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::directory::{self, Inputs, Output, Skipped};
use crate::fault::Fault;
use crate::paths::{self, Found, show};
use crate::recipe::{self, Recipe};

const CACHE_BYTES: u64 = 128 << 20;

/// What one source renders to.
#[derive(Clone)]
pub(crate) struct Part {
    pub digest: Digest,
    pub output: Arc<Output>,
}

/// What a render may take in place of doing the work.
pub(crate) enum Reuse {
    /// The caller's own last part, or else the cache.
    Anything(Option<Part>),
    Nothing,
}

pub(crate) struct Engine {
    pub repositories: Repositories,
    pub timing: Timing,
    pub runtime: Handle,
    pub stop: CancellationToken,
    /// Looking at trees is quick, and does not queue behind heavy renders.
    pub lookups: Pool,
    pub renders: Pool,
    cache: Cache<(RepoKey, Digest), Result<Arc<Output>, Fault>, BySize>,
}

impl Engine {
    pub fn new(data_dir: &Path, timing: Timing, stop: CancellationToken) -> Result<Self, SetupError> {
        Ok(Self {
            repositories: Repositories::new(&data_dir.join("git"), timing, stop.clone())?,
            timing,
            runtime: Handle::try_current().map_err(|_| SetupError::NoRuntime)?,
            stop,
            lookups: Pool::per_core(),
            renders: Pool::per_core(),
            // A low estimate keeps the shards few and large, so that the largest render fits in one.
            cache: Cache::with_weighter(128, CACHE_BYTES, BySize),
        })
    }

    pub async fn render(
        &self,
        mirror: &Arc<Mirror>,
        commit: CommitId,
        recipe: &Arc<Recipe>,
        reuse: Reuse,
    ) -> Result<Part, Fault> {
        let (reader, recipe) = (mirror.clone(), recipe.clone());
        let inputs = self.lookups.run(move || inputs(&*reader.files(commit), &recipe)).await??;
        let (digest, key) = (inputs.digest, (mirror.key(), inputs.digest));
        match reuse {
            Reuse::Anything(Some(part)) if part.digest == digest => return Ok(part),
            Reuse::Anything(_) => {}
            Reuse::Nothing => _ = self.cache.remove(&key),
        }
        let reader = mirror.clone();
        let render = async {
            match self.renders.run(move || directory::read(&*reader.files(commit), &inputs)).await? {
                Err(fault) if fault.is_transient() => Err(fault),
                lasting => Ok(lasting.map(Arc::new)),
            }
        };
        Ok(Part { digest, output: self.cache.get_or_insert_async(&key, render).await?? })
    }
}

fn inputs(snapshot: &dyn Files, recipe: &Recipe) -> Result<Inputs, Fault> {
    let Recipe::Folder { path, directory } = recipe else {
        return Ok(Inputs { digest: Digest::of("nothing"), files: Vec::new() });
    };
    let folder = match paths::resolve(snapshot, path)? {
        Found::Folder(folder) => folder,
        Found::File(_) => return Err(Fault::PathIsAFile(show(path))),
        Found::Missing => return Err(Fault::PathMissing(show(path))),
    };
    recipe::check_overrides(path, &folder)?;
    match directory {
        Some(filter) => directory::select(snapshot, path, &folder, filter),
        None => directory::select(snapshot, path, &folder, &recipe::detect(path, &folder)?),
    }
}

#[derive(Clone)]
struct BySize;

impl<Key> Weighter<Key, Result<Arc<Output>, Fault>> for BySize {
    fn weight(&self, _: &Key, output: &Result<Arc<Output>, Fault>) -> u64 {
        const NAMES: usize = 128;
        let bytes = output.as_ref().map_or(0, |output| {
            let manifests = output.manifests.iter().map(|it| size_of::<Manifest>() + NAMES + it.json().len());
            manifests.sum::<usize>() + output.skipped.len() * (size_of::<Skipped>() + NAMES)
        });
        512 + bytes as u64
    }
}

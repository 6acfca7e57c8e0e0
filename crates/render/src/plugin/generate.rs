//! Renders with a chosen plugin, and remembers the output for a time. It may hold secrets, so it never goes to disk.

use std::sync::Arc;
use std::time::Duration;

use headway_model::{Digest, Digester, Manifest};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::inputs::Inputs;
use super::roster::{Backend, Member};
use super::sidecar::CallError;
use super::{Failure, Plugins, environment, output};
use crate::fault::Fault;
use crate::job::Order;

const CACHE_BYTES: u64 = 128 << 20;
const SWEEP: Duration = Duration::from_secs(600);
const NO_CREDENTIAL: &str = "; `provideGitCreds` passes on only a password or token for HTTP, which this repository's \
    Secret lacks, so mount a key in the sidecar if it needs one";

#[derive(Clone)]
pub(crate) struct Generated {
    /// The input digest. The same inputs may give other manifests later.
    pub digest: Digest,
    pub manifests: Arc<[Manifest]>,
    /// When to render again.
    pub expires: Instant,
    key: Digest,
    /// The key of the narrowed inputs, if they were tried first and were not enough.
    in_place_of: Option<Digest>,
}

#[derive(Clone)]
pub(super) struct Outputs(Arc<Cache<Digest, Generated, BySize>>);

impl Outputs {
    pub fn new(stop: &CancellationToken) -> Self {
        // A low estimate keeps the shards few and large, so that the largest render fits in one.
        let outputs = Self(Arc::new(Cache::with_weighter(32, CACHE_BYTES, BySize)));
        let cache = outputs.0.clone();
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(SWEEP).await;
                cache.retain(|_, output| output.is_current());
            }
        }));
        outputs
    }
}

impl Generated {
    fn is_current(&self) -> bool {
        Instant::now() < self.expires
    }
}

impl Plugins {
    pub(super) async fn generate(
        &self,
        member: &Member,
        order: &Arc<Order>,
        last: Option<&Generated>,
        is_fresh: bool,
    ) -> Result<Generated, Fault> {
        let (last, source) = (last.filter(|last| !is_fresh && last.is_current()), order.clone());
        let mut in_place_of = None;
        if let Some(inputs) = self.pool.run(move || Inputs::narrowed(&source)).await?? {
            in_place_of = Some(member.key(order, &inputs));
            if last.is_none_or(|last| last.in_place_of != in_place_of) {
                let began = Instant::now();
                match self.remembered(member, order, &inputs, last, is_fresh).await {
                    // Perhaps for want of a file, unless it ran out of time.
                    Err(Fault::Plugin(Failure::Failed { .. })) if began.elapsed() < self.timing.command => {}
                    outcome => return outcome,
                }
            }
        }
        let generated = self.remembered(member, order, &Inputs::whole_tree(order), last, is_fresh).await?;
        Ok(Generated { in_place_of, ..generated })
    }

    async fn remembered(
        &self,
        member: &Member,
        order: &Arc<Order>,
        inputs: &Inputs,
        last: Option<&Generated>,
        is_fresh: bool,
    ) -> Result<Generated, Fault> {
        let key = member.key(order, inputs);
        if let Some(last) = last.filter(|last| last.key == key) {
            return Ok(last.clone());
        }
        self.outputs.0.remove_if(&key, |output| is_fresh || !output.is_current());
        let render = async {
            let manifests = self.run(member, order, inputs).await?.into();
            let digest = Digester::default().part(&member.plugin.name).part(inputs.digest).finish();
            Ok(Generated { digest, manifests, expires: Instant::now() + self.timing.expiry, key, in_place_of: None })
        };
        self.outputs.0.get_or_insert_async(&key, render).await
    }

    async fn run(&self, member: &Member, order: &Arc<Order>, inputs: &Inputs) -> Result<Vec<Manifest>, Fault> {
        let _place = member.plugin.renders.acquire().await;
        member.check_reachable(&self.roster)?;
        let (mut task, mut note) = (self.task(order, inputs).await?, "");
        let url = &order.source.repo_url;
        if member.state.traits.is_some_and(|traits| traits.wants_git_credentials)
            && let Some(credential) = order.surroundings.repositories.access(url, &order.request.project).credential
        {
            match environment::for_git(url, &credential) {
                Some(variables) => task.environment.extend(variables),
                None => {
                    tracing::warn!(plugin = member.plugin.name, "a plugin gets no credential{NO_CREDENTIAL}");
                    note = NO_CREDENTIAL;
                }
            }
        }
        let generated = match &member.plugin.backend {
            Backend::Local(runner) => runner.generate(&task).await.map_err(CallError::Failed),
            // Time for `init` and `generate`, and for the sidecar to report that one of them ran out.
            Backend::Sidecar(sidecar) => sidecar.generate(&task, 2 * self.timing.command + self.timing.check).await,
        };
        let mut manifests = generated.map_err(|error| {
            member.failure(match error {
                CallError::Failed(cause) => {
                    CallError::Failed(environment::without_password(cause, &task.environment) + note)
                }
                silent => silent,
            })
        })?;
        output::attribute(&mut manifests, &member.plugin.name);
        Ok(manifests)
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<Digest, Generated> for BySize {
    fn weight(&self, _: &Digest, output: &Generated) -> u64 {
        512 + output.manifests.iter().map(|it| (2 * size_of::<Manifest>() + it.json().len()) as u64).sum::<u64>()
    }
}

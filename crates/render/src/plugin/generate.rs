//! Renders with a chosen plugin, and says for how long the output holds.

use std::sync::Arc;
use std::time::Duration;

use headway_model::{Digest, Digester, Manifest};
use tokio::time::Instant;

use super::inputs::Inputs;
use super::roster::{Backend, Member};
use super::sidecar::CallError;
use super::{Plugins, environment, output};
use crate::fault::Fault;
use crate::job::Order;

const NO_CREDENTIAL: &str = "; `provideGitCreds` passes on only a password or token for HTTP, which this repository's \
    Secret lacks, so mount a key in the sidecar if it needs one";

/// A plugin may read what we cannot pin, such as a secret store, so the same inputs may give other manifests later.
pub(crate) struct Term {
    /// The input digest.
    pub digest: Digest,
    /// Changes with the inputs, when the term ends, and when the sidecar restarts.
    pub key: Digest,
    pub ends: Instant,
}

impl Plugins {
    pub fn term(&self, member: &Member, order: &Order, inputs: &Inputs) -> Term {
        let key = member.key(order, inputs);
        // Each key has its own phase, so that the renders of one start do not all expire together.
        let phase = key.as_ref().iter().take(8).fold(0, |phase, &byte| phase << 8 | u128::from(byte));
        let (now, length) = (Instant::now(), self.timing.expiry.as_millis().max(1));
        let clock = (now - self.started).as_millis() + phase;
        let left = Duration::from_millis((length - clock % length).try_into().unwrap_or(u64::MAX));
        Term {
            digest: Digester::default().part(&member.plugin.name).part(inputs.digest).finish(),
            key: Digester::default().part(key).part((clock / length).to_le_bytes()).finish(),
            ends: now + left,
        }
    }

    pub async fn generate(&self, member: &Member, order: &Arc<Order>, inputs: &Inputs) -> Result<Vec<Manifest>, Fault> {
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
        let began = Instant::now();
        let generated = match &member.plugin.backend {
            Backend::Local(runner) => runner.generate(&task).await.map_err(CallError::Failed),
            // Time for `init` and `generate`, and for the sidecar to report that one of them ran out.
            Backend::Sidecar(sidecar) => sidecar.generate(&task, 2 * self.timing.command + self.timing.check).await,
        };
        let explain = |cause| environment::without_password(cause, &task.environment) + note;
        let mut manifests = generated.map_err(|error| match error {
            CallError::Failed(cause) => self.failure(member, CallError::Failed(explain(cause)), began),
            silent => self.failure(member, silent, began),
        })?;
        output::attribute(&mut manifests, &member.plugin.name);
        Ok(manifests)
    }
}

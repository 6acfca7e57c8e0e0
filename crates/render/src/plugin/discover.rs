//! Picks the plugin for a source.

use std::sync::Arc;

use tokio::time::Instant;

use super::definition::Discovery;
use super::inputs::Inputs;
use super::roster::{Backend, Member, Roster};
use super::sidecar::CallError;
use super::{Failure, Plugins};
use crate::fault::Fault;
use crate::job::Order;

impl Plugins {
    /// None if the source does not set `plugin`, and no plugin claims it. `is_fresh` asks again whatever is remembered.
    pub async fn choose(&self, order: &Arc<Order>, is_fresh: bool) -> Result<Option<Member>, Fault> {
        let options = order.source.plugin.as_deref();
        let name = options.and_then(|options| options.name.as_deref()).filter(|name| !name.is_empty());
        let is_candidate = |member: &&Member| name.is_none_or(|name| member.plugin.name == name);
        let is_heard_of = |member: &Member| member.state.traits.is_some() || member.state.trouble.is_some();
        let mut changes = self.roster.clone();
        loop {
            let roster: Roster = changes.borrow_and_update().clone();
            if roster.members().filter(is_candidate).all(is_heard_of) {
                for member in roster.members().filter(is_candidate) {
                    let has_rule = member.state.traits.is_none_or(|traits| traits.discovers);
                    match (if has_rule { self.matches(member, order, is_fresh).await? } else { name.is_some() }, name) {
                        (true, _) => return Ok(Some(member.clone())),
                        (false, Some(name)) => return Err(Failure::Mismatch(name.to_owned()).into()),
                        (false, None) => {}
                    }
                }
                if !roster.is_warming_up {
                    let known = roster.members().map(|member| member.plugin.name.clone()).collect();
                    return match (name, options) {
                        (Some(name), _) => {
                            Err(Failure::Unknown { name: name.chars().take(253).collect(), known }.into())
                        }
                        (None, Some(_)) => Err(Failure::Unclaimed { known }.into()),
                        (None, None) => Ok(None),
                    };
                }
            }
            // Both a first check and the warm-up end soon.
            changes.changed().await.map_err(|_| headway_source::Crashed)?;
        }
    }

    /// A rule always sees the whole tree: a wrong no would pass unnoticed.
    async fn matches(&self, member: &Member, order: &Arc<Order>, is_fresh: bool) -> Result<bool, Fault> {
        let backend = &member.plugin.backend;
        if let Backend::Local(runner) = backend
            && let Some(Discovery::Files(pattern)) = &runner.definition.discovery
        {
            let (pattern, order) = (pattern.clone(), order.clone());
            return Ok(!self.pool.run(move || pattern.find_in(&*order.pinned.files, &order.path)).await??.is_empty());
        }
        let inputs = Inputs::whole_tree(order);
        let key = member.key(order, &inputs);
        if is_fresh {
            self.verdicts.remove(&key);
        }
        let ask = async {
            let _place = member.plugin.discoveries.acquire().await;
            member.check_reachable(&self.roster)?;
            let task = self.task(order, &inputs).await?;
            let began = Instant::now();
            let verdict = match backend {
                Backend::Local(runner) => runner.matches(&task).await.map_err(CallError::Failed),
                Backend::Sidecar(sidecar) => sidecar.matches(&task, self.timing.command + self.timing.check).await,
            };
            verdict.map_err(|error| Fault::from(self.failure(member, error, began)))
        };
        self.verdicts.get_or_insert_async(&key, ask).await
    }
}

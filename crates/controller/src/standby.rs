//! Follows the workloads of our namespace, and keeps us from writing while Argo CD's controller is among them.

use headway_cluster::{Path, Update};
use headway_model::{GroupKind, ObjectKey};
use headway_plan::takeover::{Part, Running, running_part};
use serde_json::Value;
use tokio::sync::watch;

use crate::context::Context;
use crate::readiness::Input;

#[derive(Default)]
pub(crate) struct Standby(watch::Sender<Running>);

impl Standby {
    pub fn reason(&self) -> Option<String> {
        self.0.borrow().standby()
    }

    pub fn holds_sets(&self) -> bool {
        self.0.borrow().holds_sets().is_some()
    }

    pub fn subscribe(&self) -> watch::Receiver<Running> {
        self.0.subscribe()
    }

    pub async fn until(&self, is_on: bool) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(|running| running.standby().is_some() == is_on).await;
    }
}

pub(crate) async fn follow(context: &Context) {
    tokio::join!(
        follow_kind(context, Input::StatefulSets, GroupKind::new("apps", "StatefulSet")),
        follow_kind(context, Input::Deployments, GroupKind::new("apps", "Deployment")),
        follow_kind(context, Input::Pods, GroupKind::new("", "Pod")),
        keep_saying(context),
    );
}

async fn follow_kind(context: &Context, input: Input, kind: GroupKind) {
    // It writes only what its user asks for, as `argocd --core` does.
    if context.is_read_only() {
        return context.readiness.set_current(input);
    }
    let path = Path::collection(&kind.group, "v1", &context.namespace, &format!("{}s", kind.kind.to_lowercase()));
    let key = |name: &str| ObjectKey::new(kind.clone(), &context.namespace, name);
    let mut has_warned = false;
    let follow = context.other_inputs.follow(context.cluster.api(), &path, |update: Update<Value>| match &update {
        Update::Put { name, object } => note(context, key(name), running_part(&kind, object)),
        Update::Removed { name } => note(context, key(name), None),
        // An account that was never given these rights must go on working.
        Update::Failed(error) if error.code() == Some(403) => {
            if !std::mem::replace(&mut has_warned, true) {
                tracing::warn!(
                    "cannot tell whether Argo CD runs, since the {}s of {} may not be read; allow Headway's account \
                     to list and watch them, or make sure that it does not",
                    kind.kind,
                    context.namespace
                );
            }
            context.readiness.set_current(input);
        }
        _ => context.readiness.follow(input, &update),
    });
    follow.await;
}

fn note(context: &Context, key: ObjectKey, part: Option<Part>) {
    context.standby.0.send_if_modified(|running| {
        let before = match part {
            Some(part) => running.0.insert(key, part),
            None => running.0.remove(&key),
        };
        if before != part {
            context.cluster.api().set_embargo(running.standby());
            context.replicas.changed.notify_one();
        }
        before != part
    });
}

/// Logs each reason once, and its end.
async fn keep_saying(context: &Context) {
    context.started.cancelled().await;
    let (mut changes, mut said) = (context.standby.subscribe(), Vec::new());
    loop {
        let reasons = changes.borrow_and_update().reasons();
        reasons.iter().filter(|reason| !said.contains(*reason)).for_each(|reason| tracing::warn!("{reason}"));
        if reasons.is_empty() && !said.is_empty() {
            tracing::info!("Argo CD's controllers have stopped, and Headway has taken over");
        }
        said = reasons;
        if changes.changed().await.is_err() {
            return;
        }
    }
}

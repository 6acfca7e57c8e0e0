//! Follows `argocd-notifications-cm`, and its Secret from the moment that the ConfigMap holds anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_cluster::Update;
use headway_notify::{CONFIG_MAP, Config, SECRET};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::configuration::secret_data;
use crate::context::Context;

type Data = BTreeMap<String, String>;

pub(super) async fn follow(context: &Context) {
    // Each is None until it has been read.
    let read = watch::Sender::new([None::<Data>, None]);
    let note = |place: usize, data: Data| {
        read.send_if_modified(|read| read.get_mut(place).is_some_and(|it| it.replace(data.clone()) != Some(data)));
    };
    let config_map = follow_one(context, "configmaps", CONFIG_MAP, |it: Option<ConfigMap>| {
        note(0, it.and_then(|it| it.data).unwrap_or_default());
    });
    let secret = async {
        let _ = read.subscribe().wait_for(|[data, _]| data.as_ref().is_some_and(|data| !data.is_empty())).await.is_ok();
        follow_one(context, "secrets", SECRET, |it: Option<Secret>| note(1, secret_data(&it.unwrap_or_default())))
            .await;
    };
    let put_in_force = async {
        let (mut changes, mut said) = (read.subscribe(), Vec::new());
        changes.mark_changed();
        while changes.changed().await.is_ok() {
            let config = match &*changes.borrow_and_update() {
                [Some(data), _] if data.is_empty() => Config::default(),
                [Some(data), Some(secrets)] => Config::parse(data, secrets),
                _ => continue,
            };
            for problem in config.problems.iter().filter(|problem| !said.contains(*problem)) {
                tracing::warn!("in {CONFIG_MAP}, {problem}");
            }
            said.clone_from(&config.problems);
            context.notifications.config.send_replace(Some(Arc::new(config)));
        }
    };
    tokio::join!(config_map, secret, put_in_force);
}

/// Nothing else waits for these, so a failure to read them is only logged.
async fn follow_one<T: DeserializeOwned>(context: &Context, plural: &str, name: &str, changed: impl Fn(Option<T>)) {
    let path = context.core_path(plural).query("fieldSelector", &format!("metadata.name={name}"));
    let (mut is_read, mut has_said) = (false, false);
    let follow = headway_cluster::follow_collection(context.cluster.api(), &path, |update: Update<T>| match update {
        Update::Put { object, .. } => {
            is_read = true;
            changed(Some(object));
        }
        Update::Removed { .. } => changed(None),
        Update::CaughtUp if !std::mem::replace(&mut is_read, true) => changed(None),
        Update::Failed(error) if !is_read && !std::mem::replace(&mut has_said, true) => {
            tracing::error!(%error, "cannot read {name}, so no notification is sent; check Headway's permissions");
        }
        _ => {}
    });
    follow.await;
}

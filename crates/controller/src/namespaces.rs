//! Follows one of Argo CD's collections in our namespace, and in those that a setting lists.

use std::collections::HashSet;

use headway_cluster::{Path, Update};
use headway_model::names;
use headway_plan::namespaces::NamespaceList;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::configuration::Configuration;
use crate::context::Context;

/// Objects are reported by their instance names. While `listed` is empty, nothing is asked of the whole cluster.
pub(crate) async fn follow<T: DeserializeOwned>(
    context: &Context,
    plural: &str,
    listed: impl Fn(&Configuration) -> NamespaceList,
    report: impl FnMut(Update<T>),
) {
    let merger = Mutex::new(Merger { report, is_current: [false; 2], elsewhere: HashSet::new(), unconfirmed: None });
    let (api, at_home) = (context.cluster.api(), context.argo_path(plural));
    let everywhere = Path::collection(names::GROUP, "v1alpha1", "", plural)
        .query("fieldSelector", &format!("metadata.namespace!={}", context.namespace));
    let mut changes = context.configuration.read().parameter_changes.subscribe();
    let elsewhere = async {
        loop {
            let list = listed(&context.configuration.read());
            list.flaws().for_each(|flaw| tracing::error!("in the list of namespaces for {plural}, {flaw}"));
            merger.lock().begin_anew(&list);
            let is_confined = context.cluster.scope().is_limited();
            if is_confined && !list.is_empty() {
                tracing::error!(
                    "{plural} in other namespaces are not followed: that needs a cluster-wide installation"
                );
            }
            let watch = async {
                if list.is_empty() || is_confined {
                    merger.lock().on_elsewhere(Update::CaughtUp);
                    return std::future::pending().await;
                }
                let settings = context.configuration.read().settings.clone();
                let known_as = |namespace: &str, name: String| {
                    list.matches(namespace).then(|| settings.instance(namespace, &name))
                };
                context
                    .other_inputs
                    .follow_as(api, &everywhere, known_as, |update| merger.lock().on_elsewhere(update))
                    .await
            };
            let another_list =
                async { while changes.changed().await.is_ok() && listed(&context.configuration.read()) == list {} };
            tokio::select! {
                _ = watch => {}
                () = another_list => {}
            }
        }
    };
    tokio::select! {
        _ = context.other_inputs.follow(api, &at_home, |update| merger.lock().pass_on(HOME, update)) => {}
        () = elsewhere => {}
    }
}

const HOME: usize = 0;
const ELSEWHERE: usize = 1;

/// Makes two watches look like one.
struct Merger<F> {
    report: F,
    is_current: [bool; 2],
    /// The instance names of the objects in other namespaces.
    elsewhere: HashSet<String>,
    /// Those of them that a new watch has yet to list.
    unconfirmed: Option<HashSet<String>>,
}

impl<F> Merger<F> {
    /// What the list no longer covers is let go at once, whether or not the new watch ever answers.
    fn begin_anew<T>(&mut self, list: &NamespaceList)
    where
        F: FnMut(Update<T>),
    {
        let is_listed = |name: &String| name.split_once('_').is_some_and(|(namespace, _)| list.matches(namespace));
        let (kept, dropped): (HashSet<_>, HashSet<_>) = self.elsewhere.iter().cloned().partition(is_listed);
        for name in dropped {
            tracing::warn!(name, "no longer followed, since its namespace has left the list");
            self.on_elsewhere(Update::Removed { name });
        }
        (self.unconfirmed, self.is_current[ELSEWHERE]) = (Some(kept), false);
    }

    fn on_elsewhere<T>(&mut self, update: Update<T>)
    where
        F: FnMut(Update<T>),
    {
        match &update {
            Update::Put { name, .. } | Update::Unreadable { name, .. } => {
                self.unconfirmed.iter_mut().for_each(|names| _ = names.remove(name));
                self.elsewhere.insert(name.clone());
            }
            Update::Removed { name } => _ = self.elsewhere.remove(name),
            Update::CaughtUp => {
                for name in self.unconfirmed.take().into_iter().flatten() {
                    self.elsewhere.remove(&name);
                    (self.report)(Update::Removed { name });
                }
            }
            Update::Failed(_) => {}
        }
        self.pass_on(ELSEWHERE, update);
    }

    fn pass_on<T>(&mut self, watch: usize, update: Update<T>)
    where
        F: FnMut(Update<T>),
    {
        if matches!(update, Update::CaughtUp | Update::Failed(_)) {
            self.is_current[watch] = matches!(update, Update::CaughtUp);
        }
        if !matches!(update, Update::CaughtUp) || self.is_current == [true; 2] {
            (self.report)(update);
        }
    }
}

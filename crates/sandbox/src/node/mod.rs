//! Stands in for the scheduler, the kubelet, a load balancer and a storage driver.

pub(crate) mod logs;
mod reports;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::networking::v1::Ingress;
use kube::api::{ApiResource, DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use self::reports::Change;
use crate::{Objects, Result};

const NODE_NAME: &str = "simulated";
const CONCURRENCY: u16 = 8;
const RETRY_AFTER: Duration = Duration::from_millis(500);

/// No container runs, but objects report as if theirs did.
///
/// - A Pod becomes Running and Ready. One that is not meant to run for ever, such as a Job's, succeeds, or fails if
///   an image ends in `:fails`. An image that ends in `:missing` cannot be pulled.
/// - A container's log has its image and arguments, and then made-up requests.
/// - A LoadBalancer Service or an Ingress gets an address, and a claim becomes Bound.
pub struct Node {
    held: Arc<Held>,
    revisit_pods: Mutex<mpsc::Sender<()>>,
    _loops: JoinSet<()>,
}

/// Namespaces and images.
type Held = Mutex<HashSet<(String, String)>>;

/// Keeps up one kind.
struct Simulator {
    client: Client,
    resource: ApiResource,
    decide: Decide,
}

type Decide = Box<dyn Fn(&DynamicObject) -> Option<Change> + Send + Sync>;

impl Node {
    pub(crate) async fn start(folder: &Path, objects: &Objects) -> Result<Self> {
        objects.apply(&reports::node()).await?;
        objects.patch_status("Node", "", NODE_NAME, &reports::node_status()).await?;

        let held = Arc::<Held>::default();
        let pods = Box::new({
            let held = held.clone();
            move |pod: &DynamicObject| {
                let namespace = pod.namespace().unwrap_or_default();
                reports::pod(pod, |image| held.lock().contains(&(namespace.clone(), image.to_owned())))
            }
        });
        let mut loops = JoinSet::new();
        loops.spawn(logs::serve(folder, objects.clone())?);
        let mut simulate = |resource, decide: Decide| {
            let (revisit, revisits) = mpsc::channel(0);
            loops.spawn(Simulator { client: objects.client(), resource, decide }.run(revisits));
            revisit
        };
        let revisit_pods = Mutex::new(simulate(ApiResource::erase::<Pod>(&()), pods));
        simulate(ApiResource::erase::<Service>(&()), Box::new(reports::service));
        simulate(ApiResource::erase::<Ingress>(&()), Box::new(reports::address));
        simulate(ApiResource::erase::<PersistentVolumeClaim>(&()), Box::new(reports::claim));
        Ok(Self { held, revisit_pods, _loops: loops })
    }

    /// From now on, new Pods in `namespace` that use `image` stay Pending.
    pub fn hold(&self, namespace: &str, image: &str) {
        self.held.lock().insert((namespace.to_owned(), image.to_owned()));
    }

    pub fn release(&self, namespace: &str, image: &str) {
        self.held.lock().remove(&(namespace.to_owned(), image.to_owned()));
        // If the channel is full, a visit is due anyway.
        let _ = self.revisit_pods.lock().try_send(());
    }
}

impl Simulator {
    async fn run(self, revisits: mpsc::Receiver<()>) {
        let all = Api::all_with(self.client.clone(), &self.resource);
        Controller::new_with(all, watcher::Config::default(), self.resource.clone())
            .with_config(controller::Config::default().concurrency(CONCURRENCY))
            .reconcile_all_on(revisits)
            .run(Self::visit, |_, _, _| Action::requeue(RETRY_AFTER), Arc::new(self))
            .for_each(|outcome| async {
                if let Err(error) = outcome {
                    tracing::debug!(?error, "the simulated node will try again");
                }
            })
            .await;
    }

    /// Makes one change. The watch then brings the object back for the next.
    async fn visit(object: Arc<DynamicObject>, this: Arc<Self>) -> kube::Result<Action> {
        let Some(change) = (this.decide)(&object) else { return Ok(Action::await_change()) };
        let (namespace, name) = (object.namespace().unwrap_or_default(), object.name_any());
        let api = Api::<DynamicObject>::namespaced_with(this.client.clone(), &namespace, &this.resource);
        // Each write names what it was decided on: a StatefulSet gives a new Pod the name of the old.
        match change {
            Change::Schedule => {
                let binding = json!({"metadata": {"name": name, "uid": object.uid()}, "target": {"name": NODE_NAME}});
                api.create_subresource::<_, Value>("binding", &name, &PostParams::default(), &binding).await?;
            }
            Change::Report(status) => {
                let patch = json!({"metadata": {"resourceVersion": object.resource_version()}, "status": status});
                api.patch_status(&name, &PatchParams::default(), &Patch::Merge(patch)).await?;
            }
            Change::Remove => {
                let same_object = Preconditions { uid: object.uid(), resource_version: None };
                api.delete(&name, &DeleteParams::default().grace_period(0).preconditions(same_object)).await?;
            }
        }
        Ok(Action::await_change())
    }
}

//! Objects of any kind, as JSON.

use std::sync::Arc;
use std::time::Duration;

use kube::api::{ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams};
use kube::core::Request;
use kube::discovery::{Discovery, Scope};
use kube::{Api, Client, Resource};
use parking_lot::Mutex;
use serde_json::Value;

use crate::wait::wait_for;
use crate::{Error, Result};

const REQUEST_LIMIT: Duration = Duration::from_secs(60);
/// Discovery lags a little behind a new CRD.
const NEW_KIND_LIMIT: Duration = Duration::from_secs(5);
const FIELD_MANAGER: &str = "sandbox";

/// The admin's view of the cluster.
///
/// A kind is named `Deployment`, or `Deployment.apps` where groups share the name. The namespace is ignored for a
/// kind that has none.
#[derive(Clone)]
pub struct Objects {
    client: Client,
    kinds: Arc<Mutex<Vec<Kind>>>,
}

#[derive(Clone)]
struct Kind {
    resource: ApiResource,
    scope: Scope,
}

impl Objects {
    pub(crate) fn new(client: Client) -> Self {
        Self { client, kinds: Arc::default() }
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// For what this type does not offer, such as watches.
    pub async fn api(&self, kind: &str, namespace: &str) -> Result<Api<DynamicObject>> {
        let kind = self.kind(kind).await?;
        Ok(match kind.namespace(namespace) {
            Some(namespace) => Api::namespaced_with(self.client(), namespace, &kind.resource),
            None => Api::all_with(self.client(), &kind.resource),
        })
    }

    pub async fn get(&self, kind: &str, namespace: &str, name: &str) -> Result<Option<Value>> {
        let request = self.kind(kind).await?.collection(namespace).get(name, &GetParams::default());
        Ok(self.send(&format!("get {kind} {name}"), request).await?.ok())
    }

    /// With an empty `namespace`, from all of them.
    pub async fn list(&self, kind: &str, namespace: &str) -> Result<Vec<Value>> {
        let request = self.kind(kind).await?.collection(namespace).list(&ListParams::default());
        let mut list = self.send(&format!("list {kind}"), request).await??;
        Ok(list.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default())
    }

    /// Server-side, taking over any field that another manager has.
    pub async fn apply(&self, object: &Value) -> Result<Value> {
        let (collection, name) = self.home_of(object).await?;
        let request = collection.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(object));
        self.send(&format!("apply {} {name}", text(object, "/kind")), request).await?
    }

    /// As a client that does not apply server-side would.
    pub async fn create(&self, object: &Value, field_manager: &str) -> Result<Value> {
        let (collection, name) = self.home_of(object).await?;
        let options = PostParams { field_manager: Some(field_manager.to_owned()), ..PostParams::default() };
        let request = collection.create(&options, object.to_string().into_bytes());
        self.send(&format!("create {} {name}", text(object, "/kind")), request).await?
    }

    /// By JSON merge patch.
    pub async fn patch(&self, kind: &str, namespace: &str, name: &str, patch: &Value) -> Result<Value> {
        let request = self.kind(kind).await?.collection(namespace).patch(name, &merging(), &Patch::Merge(patch));
        self.send(&format!("patch {kind} {name}"), request).await?
    }

    /// Merges `status` into the status subresource.
    pub async fn patch_status(&self, kind: &str, namespace: &str, name: &str, status: &Value) -> Result<Value> {
        let patch = Patch::Merge(serde_json::json!({"status": status}));
        let request =
            self.kind(kind).await?.collection(namespace).patch_subresource("status", name, &merging(), &patch);
        self.send(&format!("patch the status of {kind} {name}"), request).await?
    }

    /// Does not wait for finalizers. An object that is already gone is no error.
    pub async fn delete(&self, kind: &str, namespace: &str, name: &str) -> Result<()> {
        let request = self.kind(kind).await?.collection(namespace).delete(name, &DeleteParams::background());
        self.send(&format!("delete {kind} {name}"), request).await.map(drop)
    }

    pub async fn post_to(&self, object: &Value, subresource: &str, body: &Value) -> Result<Value> {
        let (collection, name) = self.home_of(object).await?;
        let request = collection.create_subresource(subresource, name, &PostParams::default(), body.to_string().into());
        self.send(&format!("create a {subresource} for {name}"), request).await?
    }

    pub(crate) async fn server_is_ready(&self) -> bool {
        let Ok(request) = http::Request::get("/readyz").body(Vec::new().into()) else { return false };
        self.client.send(request).await.is_ok_and(|response| response.status().is_success())
    }

    /// The inner error is "not found", which only some callers mind.
    async fn send(
        &self,
        action: &str,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<Result<Value>> {
        let request = request.map_err(|error| Error::api(action, error))?;
        match tokio::time::timeout(REQUEST_LIMIT, self.client.request(request)).await {
            Ok(Ok(object)) => Ok(Ok(object)),
            Ok(Err(kube::Error::Api(status))) if status.code == 404 => Ok(Err(Error::api(action, status.message))),
            Ok(Err(kube::Error::Api(status))) => Err(Error::api(action, status.message)),
            Ok(Err(error)) => Err(Error::api(action, error)),
            Err(_) => Err(Error::Timeout { what: format!("the API server to {action}"), limit: REQUEST_LIMIT }),
        }
    }

    /// The collection that an object belongs in, at its own version, and its name.
    async fn home_of<'a>(&self, object: &'a Value) -> Result<(Request, &'a str)> {
        let api_version = text(object, "/apiVersion");
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let mut kind = self.kind(&format!("{}.{group}", text(object, "/kind"))).await?;
        api_version.clone_into(&mut kind.resource.api_version);
        Ok((kind.collection(text(object, "/metadata/namespace")), text(object, "/metadata/name")))
    }

    async fn kind(&self, name: &str) -> Result<Kind> {
        let known = || self.kinds.lock().iter().find(|kind| kind.is_named(name)).cloned();
        if let Some(kind) = known() {
            return Ok(kind);
        }
        let started = std::time::Instant::now();
        let discovered = || async {
            self.discover().await?;
            match known() {
                None if started.elapsed() > NEW_KIND_LIMIT => Err(Error::UnknownKind(name.to_owned())),
                found => Ok(found),
            }
        };
        wait_for("the API server to list its kinds", REQUEST_LIMIT, discovered).await
    }

    async fn discover(&self) -> Result<()> {
        let discovery = Discovery::new(self.client()).run_aggregated().await;
        let discovery = discovery.map_err(|error| Error::api("list the API server's kinds", error))?;
        // The core group sorts first, so a plain `Event` is the one that kubectl shows.
        let resources = discovery.groups_alphabetical().into_iter().flat_map(|group| group.resources_by_stability());
        *self.kinds.lock() = resources.map(|(resource, abilities)| Kind { resource, scope: abilities.scope }).collect();
        Ok(())
    }
}

impl Kind {
    fn is_named(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((kind, group)) => self.resource.kind == kind && self.resource.group == group,
            None => self.resource.kind == name,
        }
    }

    fn namespace<'a>(&self, namespace: &'a str) -> Option<&'a str> {
        (self.scope == Scope::Namespaced && !namespace.is_empty()).then_some(namespace)
    }

    fn collection(&self, namespace: &str) -> Request {
        Request::new(DynamicObject::url_path(&self.resource, self.namespace(namespace)))
    }
}

fn merging() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() }
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

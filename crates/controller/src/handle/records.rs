//! The projects, sets, Secrets and ConfigMaps as they are stored: read from memory, and written so that the writer's
//! next request finds the change in force.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{ApiError, Path, ResourceVersion, Update};
use headway_model::ObjectMeta;
use headway_model::application_set::ApplicationSet;
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_model::project::AppProject;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::timeout;

use super::Handle;

/// For a first list, and for a write to come back by its watch.
const PATIENCE: Duration = Duration::from_secs(5);
const WRITABLE: [&str; 6] =
    ["/metadata/labels", "/metadata/annotations", "/metadata/finalizers", "/spec", "/status", "/data"];

#[derive(Default)]
pub struct Records {
    pub(crate) projects: Shelf<AppProject>,
    pub(crate) sets: Shelf<ApplicationSet>,
    /// Those of clusters and repositories.
    pub(crate) secrets: Shelf<Secret>,
    pub(crate) config_maps: Shelf<ConfigMap>,
}

#[derive(Default)]
pub struct Shelf<T>(watch::Sender<Shelved<T>>);

#[derive(Default)]
pub struct Shelved<T> {
    /// By instance name.
    pub items: BTreeMap<String, Arc<T>>,
    is_listed: bool,
}

pub trait Record: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &str;
    const PLURAL: &str;
    const GROUP_AND_VERSION: (&str, &str);

    fn metadata(&self) -> &ObjectMeta;
    fn metadata_mut(&mut self) -> &mut ObjectMeta;
    fn shelf(records: &Records) -> &Shelf<Self>;
}

macro_rules! records {
    ($($kind:ident: $api:expr, $plural:literal, $shelf:ident;)*) => {$(
        impl Record for $kind {
            const KIND: &str = stringify!($kind);
            const PLURAL: &str = $plural;
            const GROUP_AND_VERSION: (&str, &str) = $api;

            fn metadata(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn metadata_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }

            fn shelf(records: &Records) -> &Shelf<Self> {
                &records.$shelf
            }
        }
    )*};
}

records! {
    AppProject: (GROUP, "v1alpha1"), "appprojects", projects;
    ApplicationSet: (GROUP, "v1alpha1"), "applicationsets", sets;
    Secret: ("", "v1"), "secrets", secrets;
    ConfigMap: ("", "v1"), "configmaps", config_maps;
}

impl<T: Record> Shelf<T> {
    pub(crate) fn note(&self, update: &Update<T>) {
        self.0.send_modify(|shelved| match update {
            Update::Put { name, object } => _ = shelved.items.insert(name.clone(), Arc::new(compact(object.clone()))),
            Update::Removed { name } | Update::Unreadable { name, .. } => _ = shelved.items.remove(name),
            Update::CaughtUp => shelved.is_listed = true,
            Update::Failed(_) => {}
        });
    }

    /// For one that must be there before its watch reports it.
    pub(crate) fn note_created(&self, record: T) {
        let name = place_of(&record).1.to_owned();
        self.0.send_modify(|shelved| _ = shelved.items.entry(name).or_insert_with(|| Arc::new(compact(record))));
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Shelved<T>> {
        self.0.subscribe()
    }

    pub(crate) fn items(&self) -> BTreeMap<String, Arc<T>> {
        self.0.borrow().items.clone()
    }
}

fn compact<T: Record>(mut record: T) -> T {
    record.metadata_mut().managed_fields = None;
    record
}

impl Handle {
    /// Fails while the kind has never been listed, so that what is unknown is not taken for absent.
    pub async fn records<T: Record>(&self) -> Result<watch::Receiver<Shelved<T>>, ApiError> {
        let mut shelved = T::shelf(&self.0.records).0.subscribe();
        let listed = async {
            self.started().await;
            shelved.wait_for(|shelved| shelved.is_listed).await.is_ok()
        };
        if timeout(PATIENCE, listed).await == Ok(true) {
            return Ok(shelved);
        }
        let remedy = "if this lasts, check Headway's log and its permissions";
        Err(ApiError::NoClient(format!("the {} have not been read yet; {remedy}", T::PLURAL)))
    }

    /// As it is stored, with the tokens in its status.
    pub fn project(&self, name: &str) -> Option<Arc<AppProject>> {
        self.0.records.projects.0.borrow().items.get(name).cloned()
    }

    pub fn application_set(&self, namespace: &str, name: &str) -> Option<Arc<ApplicationSet>> {
        let instance = self.settings().instance(namespace, name);
        self.0.records.sets.0.borrow().items.get(&instance).filter(|set| set.name() == name).cloned()
    }

    /// From the API server, to base a change on.
    pub async fn read_record<T: Record>(&self, namespace: &str, name: &str) -> Result<Option<T>, ApiError> {
        if name.is_empty() {
            return Ok(None);
        }
        match self.api().get(&collection::<T>(namespace).join(name)).await {
            Err(error) if error.is_not_found() => Ok(None),
            reply => Ok(Some(compact(reply?.json()?))),
        }
    }

    pub async fn create_record<T: Record>(&self, namespace: &str, record: &T) -> Result<T, ApiError> {
        let ObjectMeta { name, labels, annotations, finalizers, .. } = record.metadata().clone();
        let (group, version) = T::GROUP_AND_VERSION;
        let mut object = serde_json::to_value(record)?;
        object["apiVersion"] = format!("{group}/{version}").trim_start_matches('/').into();
        object["kind"] = T::KIND.into();
        object["metadata"] = json!(ObjectMeta { name, labels, annotations, finalizers, ..ObjectMeta::default() });
        let path = collection::<T>(namespace).query("fieldManager", STATUS_FIELD_MANAGER);
        let created = self.api().create(&path, &object).await?.json()?;
        Ok(self.once_shelved(created).await)
    }

    /// Fails with a conflict unless the object is still `before`.
    pub async fn change_record<T: Record>(&self, before: &T, after: &T) -> Result<T, ApiError> {
        let (old, new) = (serde_json::to_value(before)?, serde_json::to_value(after)?);
        let changed = WRITABLE.into_iter().filter(|path| old.pointer(path) != new.pointer(path));
        let steps = changed.map(|path| match new.pointer(path) {
            Some(value) => json!({"op": "add", "path": path, "value": value}),
            None => json!({"op": "remove", "path": path}),
        });
        let version = &before.metadata().resource_version;
        let guard = json!({"op": "add", "path": "/metadata/resourceVersion", "value": version});
        let path = path_of(before).query("fieldManager", STATUS_FIELD_MANAGER);
        let changed = self.api().json_patch(&path, &steps.chain([guard]).collect()).await?.json()?;
        Ok(self.once_shelved(changed).await)
    }

    /// Fails with a conflict unless the object is still this.
    pub async fn delete_record<T: Record>(&self, record: &T) -> Result<(), ApiError> {
        self.api().delete_unchanged(&path_of(record), record.metadata()).await?;
        let is_gone = |now: &ObjectMeta| now.deletion_timestamp.is_some() || now.uid != record.metadata().uid;
        self.until(record, |now| now.is_none_or(is_gone)).await;
        Ok(())
    }

    async fn once_shelved<T: Record>(&self, written: T) -> T {
        let version = |it: &ObjectMeta| ResourceVersion::parse(it.resource_version.as_deref().unwrap_or_default());
        let metadata = written.metadata();
        let has_type =
            || metadata.labels.iter().any(|labels| labels.contains_key(headway_model::names::label::SECRET_TYPE));
        let stays = T::KIND != Secret::KIND || has_type();
        self.until(&written, |now| now.map_or(!stays, |now| !version(metadata).is_after(version(now)))).await;
        compact(written)
    }

    async fn until<T: Record>(&self, record: &T, is_such: impl Fn(Option<&ObjectMeta>) -> bool) {
        let (namespace, name) = place_of(record);
        let instance = self.settings().instance(namespace, name);
        let mut shelved = T::shelf(&self.0.records).0.subscribe();
        let such = shelved.wait_for(|shelved| is_such(shelved.items.get(&instance).map(|now| now.metadata())));
        if timeout(PATIENCE, such).await.is_err() {
            tracing::warn!(kind = T::KIND, name, "a change is stored, but the watch has not reported it yet");
        }
    }
}

fn collection<T: Record>(namespace: &str) -> Path {
    Path::collection(T::GROUP_AND_VERSION.0, T::GROUP_AND_VERSION.1, namespace, T::PLURAL)
}

fn place_of<T: Record>(record: &T) -> (&str, &str) {
    let ObjectMeta { namespace, name, .. } = record.metadata();
    (namespace.as_deref().unwrap_or_default(), name.as_deref().unwrap_or_default())
}

fn path_of<T: Record>(record: &T) -> Path {
    let (namespace, name) = place_of(record);
    collection::<T>(namespace).join(name)
}

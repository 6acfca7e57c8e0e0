//! The objects that logins depend on, as they were last seen or written.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_cluster::{ApiError, Path, ResourceVersion, Update, follow_collection};
use headway_controller::Handle;
use headway_model::ObjectMeta;
use headway_model::names::STATUS_FIELD_MANAGER;
use k8s_openapi::api::core::v1::Secret;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::{Mutex, watch};

use crate::api::{Code, Result};

const MAX_WRITE_ATTEMPTS: usize = 8;

pub(crate) type Data = BTreeMap<String, Vec<u8>>;

/// What has yet to be read for the first time, each with the reason.
#[derive(Default)]
pub(crate) struct Unread(pub watch::Sender<BTreeMap<String, String>>);

impl Unread {
    pub fn expect(&self, what: &str) {
        self.0.send_modify(|unread| drop(unread.insert(what.to_owned(), format!("reading {what}"))));
    }

    pub fn done(&self, what: &str) {
        self.0.send_if_modified(|unread| unread.remove(what).is_some());
    }

    /// `changed` gets None for an object that is gone or unreadable.
    pub async fn follow<T: DeserializeOwned>(
        &self,
        controller: &Handle,
        what: &str,
        path: Path,
        mut changed: impl FnMut(String, Option<T>),
    ) {
        let mut is_failing = false;
        follow_collection(controller.api(), &path, |update| match update {
            Update::Put { name, object } => changed(name, Some(object)),
            Update::Removed { name } | Update::Unreadable { name, .. } => changed(name, None),
            Update::CaughtUp => {
                is_failing = false;
                self.done(what);
            }
            Update::Failed(error) => {
                let reason = format!("cannot read {what}: {error}");
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::error!("{reason}");
                }
                self.0.send_modify(|unread| unread.get_mut(what).into_iter().for_each(|it| it.clone_from(&reason)));
            }
        })
        .await;
    }
}

pub(crate) fn by_name(controller: &Handle, plural: &str, name: &str) -> Path {
    Path::collection("", "v1", controller.namespace(), plural).query("fieldSelector", &format!("metadata.name={name}"))
}

fn is_older(one: &ObjectMeta, other: &ObjectMeta) -> bool {
    let version = |of: &ObjectMeta| ResourceVersion::parse(of.resource_version.as_deref().unwrap_or_default());
    version(other).is_after(version(one))
}

/// Empty where the Secret does not exist.
#[derive(Default)]
pub(crate) struct Contents {
    pub metadata: ObjectMeta,
    pub data: Data,
}

impl Contents {
    fn of(secret: Secret) -> Self {
        let data = secret.data.into_iter().flatten().map(|(key, bytes)| (key, bytes.0)).collect();
        Self { metadata: secret.metadata, data }
    }

    pub fn exists(&self) -> bool {
        self.metadata.uid.is_some()
    }

    pub fn bytes(&self, key: &str) -> &[u8] {
        self.data.get(key).map_or(&[], Vec::as_slice)
    }
}

pub(crate) struct KnownSecret {
    name: &'static str,
    controller: Handle,
    pub contents: watch::Sender<Arc<Contents>>,
    writing: Mutex<()>,
}

impl KnownSecret {
    pub fn new(controller: &Handle, name: &'static str) -> Self {
        Self { name, controller: controller.clone(), contents: watch::Sender::default(), writing: Mutex::default() }
    }

    pub fn get(&self) -> Arc<Contents> {
        self.contents.borrow().clone()
    }

    /// It counts as unread from this call on.
    pub fn follow(&self, unread: &Unread) -> impl Future<Output = ()> {
        let what = format!("the Secret {}", self.name);
        unread.expect(&what);
        async move {
            let path = by_name(&self.controller, "secrets", self.name);
            let changed = |_, secret: Option<Secret>| self.note(secret.map(Contents::of).unwrap_or_default());
            unread.follow(&self.controller, &what, path, changed).await;
        }
    }

    fn note(&self, new: Contents) {
        self.contents.send_if_modified(|known| {
            let is_news = known.metadata.uid != new.metadata.uid || !is_older(&new.metadata, &known.metadata);
            if is_news {
                *known = Arc::new(new);
            }
            is_news
        });
    }

    fn collection(&self) -> Path {
        Path::collection("", "v1", self.controller.namespace(), "secrets")
    }

    /// From the cluster, not from memory.
    pub async fn fetch(&self) -> Result<Contents> {
        match self.controller.api().get(&self.collection().join(self.name)).await.and_then(|reply| reply.json()) {
            Ok(secret) => Ok(Contents::of(secret)),
            Err(error) if error.is_not_found() => Ok(Contents::default()),
            Err(error) => Err(Code::Unavailable.error(format!("cannot read the Secret {}: {error}", self.name))),
        }
    }

    /// Creates the Secret if need be, and writes nothing if `edit` changes nothing. The next read sees the change.
    pub async fn edit(&self, edit: impl Fn(&mut Data) -> Result<()>) -> Result<()> {
        let _one_at_a_time = self.writing.lock().await;
        let mut attempts = 1;
        loop {
            let old = self.fetch().await?;
            let mut data = old.data.clone();
            edit(&mut data)?;
            let written = if data == old.data { Ok(old) } else { self.write(&old, &data).await };
            match written {
                Ok(new) => {
                    self.note(new);
                    return Ok(());
                }
                Err(error) if error.is_conflict() && attempts < MAX_WRITE_ATTEMPTS => attempts += 1,
                Err(error) => {
                    return Err(Code::Unavailable.error(format!("cannot write the Secret {}: {error}", self.name)));
                }
            }
        }
    }

    async fn write(&self, old: &Contents, data: &Data) -> std::result::Result<Contents, ApiError> {
        let data: BTreeMap<_, _> = data.iter().map(|(key, value)| (key, STANDARD.encode(value))).collect();
        let (api, as_ours) = (self.controller.api(), |path: Path| path.query("fieldManager", STATUS_FIELD_MANAGER));
        let reply = if old.exists() {
            let patch = json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": old.metadata.resource_version},
                {"op": "add", "path": "/data", "value": data},
            ]);
            api.json_patch(&as_ours(self.collection().join(self.name)), &patch).await?
        } else {
            // Argo CD finds its settings by this label.
            let is_settings = self.name == headway_model::names::SETTINGS_SECRET;
            let labels = is_settings.then(|| json!({"app.kubernetes.io/part-of": "argocd"}));
            let metadata = json!({"name": self.name, "labels": labels});
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data});
            api.create(&as_ours(self.collection()), &secret).await?
        };
        reply.json().map(Contents::of)
    }
}

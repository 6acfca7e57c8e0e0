//! Reads and writes the annotation of one object that says what was sent.

use std::collections::BTreeSet;

use headway_cluster::{Api, ApiError, Path, ResourceVersion};
use headway_model::ObjectMeta;
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_notify::{NOTIFIED, Notified, Subject};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// Only a write of this very annotation can be in the way.
const MAX_CONFLICTS: usize = 3;

#[derive(Clone)]
pub(super) enum Change {
    Add(String),
    Remove(Vec<String>),
}

#[derive(Clone, Default)]
struct Stored {
    version: ResourceVersion,
    has_annotations: bool,
    text: Option<String>,
}

/// Whether it was this call that made the change.
type Changed = Result<bool, ApiError>;

pub(super) struct Record {
    path: Path,
    uid: Option<String>,
    /// The newest that the watch or a reply has shown.
    stored: Mutex<Stored>,
    raised: Mutex<BTreeSet<String>>,
    /// Those that come together share one write.
    wanted: Mutex<Vec<(Change, oneshot::Sender<Changed>)>>,
    writing: tokio::sync::Mutex<()>,
}

#[derive(Deserialize)]
struct Reply {
    metadata: ObjectMeta,
}

fn version(metadata: &ObjectMeta) -> ResourceVersion {
    ResourceVersion::parse(metadata.resource_version.as_deref().unwrap_or_default())
}

impl Record {
    pub fn new(subject: &Subject) -> Self {
        let ObjectMeta { namespace, name, uid, .. } = subject.metadata();
        let plural = if subject.application().is_some() { "applications" } else { "applicationsets" };
        let collection = Path::collection(GROUP, "v1alpha1", namespace.as_deref().unwrap_or_default(), plural);
        let (stored, raised, wanted, writing) = Default::default();
        Self {
            path: collection.join(name.as_deref().unwrap_or_default()),
            uid: uid.clone(),
            stored,
            raised,
            wanted,
            writing,
        }
    }

    pub fn observe(&self, metadata: &ObjectMeta) {
        let mut stored = self.stored.lock();
        if !stored.version.is_after(version(metadata)) {
            let annotations = metadata.annotations.as_ref().filter(|annotations| !annotations.is_empty());
            let text = annotations.and_then(|annotations| annotations.get(NOTIFIED)).cloned();
            *stored = Stored { version: version(metadata), has_annotations: annotations.is_some(), text };
        }
    }

    pub fn is_ahead_of(&self, metadata: &ObjectMeta) -> bool {
        self.stored.lock().version.is_after(version(metadata))
    }

    pub fn notified(&self) -> Notified {
        Notified::parse(self.stored.lock().text.as_deref())
    }

    /// The keys whose conditions hold now.
    pub fn set_raised(&self, keys: BTreeSet<String>) {
        *self.raised.lock() = keys;
    }

    /// An object that is gone counts as changed: nobody else will tell of its last states.
    pub async fn change(&self, api: &Api, change: Change) -> Changed {
        let (answer, answered) = oneshot::channel();
        self.wanted.lock().push((change, answer));
        tokio::task::yield_now().await;
        let turn = self.writing.lock().await;
        let (changes, answers): (Vec<_>, Vec<_>) = std::mem::take(&mut *self.wanted.lock()).into_iter().unzip();
        let written = self.write(api, &changes).await;
        for (place, answer) in answers.into_iter().enumerate() {
            let _ = answer.send(written.clone().map(|made| made.get(place) == Some(&true)));
        }
        drop(turn);
        answered.await.unwrap_or(Ok(false))
    }

    async fn write(&self, api: &Api, changes: &[Change]) -> Result<Vec<bool>, ApiError> {
        let (target, mut conflicts) = (self.path.clone().query("fieldManager", STATUS_FIELD_MANAGER), 0);
        loop {
            let before = self.stored.lock().clone();
            let (made, text) = self.applied(changes, &before);
            if !made.contains(&true) {
                return Ok(made);
            }
            let reply = api.replying_with_metadata().json_patch(&target, &self.patch(&before, text.as_deref())).await;
            let error = match reply.and_then(|reply| reply.json::<Reply>()) {
                Ok(Reply { metadata }) => {
                    self.observe(&metadata);
                    return Ok(made);
                }
                Err(error) => error,
            };
            match api.get(&self.path).await.and_then(|reply| reply.json::<Reply>()) {
                Ok(Reply { metadata }) if metadata.uid == self.uid => self.observe(&metadata),
                Err(unread) if !unread.is_not_found() => return Err(error),
                _ => return Ok(made),
            }
            let now = self.stored.lock().clone();
            if error.may_pass() && now.text == text {
                // Only the reply was lost.
                return Ok(made);
            }
            conflicts += 1;
            if conflicts > MAX_CONFLICTS || now.version == before.version {
                return Err(error);
            }
        }
    }

    /// Which of the changes make a difference, and the annotation after them.
    fn applied(&self, changes: &[Change], before: &Stored) -> (Vec<bool>, Option<String>) {
        let (mut notified, now) = (Notified::parse(before.text.as_deref()), Timestamp::now().as_second());
        let apply = |change: &Change| match change {
            Change::Add(key) => !notified.0.contains_key(key) && notified.0.insert(key.clone(), now).is_none(),
            Change::Remove(keys) => keys.iter().filter_map(|key| notified.0.remove(key)).count() > 0,
        };
        let made = changes.iter().map(apply).collect();
        notified.trim(&self.raised.lock());
        (made, notified.to_text())
    }

    /// It holds on the annotation and not on the resourceVersion, which each step of a sync moves.
    fn patch(&self, before: &Stored, text: Option<&str>) -> Value {
        let (path, old, new) = match before.has_annotations {
            true => (format!("/metadata/annotations/{NOTIFIED}"), json!(before.text), json!(text)),
            false => ("/metadata/annotations".to_owned(), Value::Null, json!({NOTIFIED: text})),
        };
        json!([
            {"op": "test", "path": "/metadata/uid", "value": self.uid},
            {"op": "test", "path": path, "value": old},
            if text.is_some() { json!({"op": "add", "path": path, "value": new}) } else { json!({"op": "remove", "path": path}) },
        ])
    }
}

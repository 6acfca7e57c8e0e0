//! Writes Kubernetes Events from a queue of their own, so that they delay no sync.

use futures::{StreamExt, stream};
use headway_cluster::{Api, Path};
use headway_model::ObjectMeta;
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::names::{self, STATUS_FIELD_MANAGER};
use headway_plan::events::Event;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::{Mutex, mpsc, oneshot};

const QUEUE_LENGTH: usize = 20_000;
/// Enough to keep pace with the syncs, so that no backlog is written after all has come to rest.
const AT_ONCE: usize = 8;
const MAX_NAME_PREFIX: usize = 200;

struct Queued {
    event: Event,
    at: Timestamp,
    kind: &'static str,
    namespace: String,
    name: String,
    uid: Option<String>,
}

enum Message {
    Event(Box<Queued>),
    Flush(oneshot::Sender<()>),
}

pub(crate) struct Events {
    sender: mpsc::Sender<Message>,
    receiver: Mutex<mpsc::Receiver<Message>>,
}

impl Default for Events {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(QUEUE_LENGTH);
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl Events {
    /// The log always gets the event. The cluster does not when the queue is full.
    pub fn record(&self, app: &Application, event: Event) {
        let (application, namespace, reason) = (app.name(), app.namespace(), event.reason);
        if event.is_warning {
            tracing::warn!(application, namespace, reason, "{}", event.message);
        } else {
            tracing::info!(application, namespace, reason, "{}", event.message);
        }
        self.queue("Application", &app.metadata, event);
    }

    pub fn record_for_set(&self, of: &ApplicationSet, event: Event) {
        let (set, namespace, reason) = (of.name(), of.namespace(), event.reason);
        if event.is_warning {
            tracing::warn!(set, namespace, reason, "{}", event.message);
        } else {
            tracing::info!(set, namespace, reason, "{}", event.message);
        }
        self.queue("ApplicationSet", &of.metadata, event);
    }

    pub fn record_change(&self, kind: &'static str, of: &ObjectMeta, reason: &'static str, user: &str, did: &str) {
        let message = format!("{} {did}", if user.is_empty() { "Unknown user" } else { user });
        let (name, namespace) = (of.name.as_deref(), of.namespace.as_deref());
        tracing::info!(user, kind, name, namespace, reason, "{}", message.replace(char::is_control, " "));
        self.queue(kind, of, Event { is_warning: false, reason, message });
    }

    fn queue(&self, kind: &'static str, subject: &ObjectMeta, event: Event) {
        let (namespace, name) =
            (subject.namespace.clone().unwrap_or_default(), subject.name.clone().unwrap_or_default());
        let queued = Queued { event, at: Timestamp::now(), kind, namespace, name, uid: subject.uid.clone() };
        let _ = self.sender.try_send(Message::Event(Box::new(queued)));
    }

    pub async fn flushed(&self) {
        let (flushed, wait) = oneshot::channel();
        if self.sender.send(Message::Flush(flushed)).await.is_ok() {
            let _ = wait.await;
        }
    }

    pub async fn deliver(&self, api: &Api) {
        let mut receiver = self.receiver.lock().await;
        let deliveries = stream::poll_fn(|context| receiver.poll_recv(context)).map(async |message| match message {
            Message::Event(queued) => Ok(write(api, &queued).await),
            Message::Flush(flushed) => Err(flushed),
        });
        let mut deliveries = std::pin::pin!(deliveries.buffered(AT_ONCE));
        let mut last_failed = false;
        // They end in order, so a flush is answered, by dropping it, only after all that came before.
        while let Some(delivery) = deliveries.next().await {
            let Ok(written) = delivery else { continue };
            if let Some(error) = written.as_ref().err().filter(|_| !last_failed) {
                tracing::warn!(%error, "cannot write Kubernetes Events; they are only logged");
            }
            last_failed = written.is_err();
        }
    }
}

async fn write(
    api: &Api,
    Queued { event, at, kind, namespace, name, uid }: &Queued,
) -> Result<(), headway_cluster::ApiError> {
    let prefix: String = name.chars().take(MAX_NAME_PREFIX).collect();
    let time = headway_model::Time(*at);
    let api_version = if matches!(*kind, "Secret" | "ConfigMap") { "v1" } else { names::API_VERSION };
    let object = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": format!("{}.{:x}", prefix.trim_end_matches(['.', '-']), at.as_nanosecond())},
        "involvedObject": {
            "apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "uid": uid,
        },
        "source": {"component": "headway"},
        "type": if event.is_warning { "Warning" } else { "Normal" },
        "reason": event.reason,
        "message": event.message,
        "firstTimestamp": time,
        "lastTimestamp": time,
        "count": 1,
    });
    let path = Path::collection("", "v1", namespace, "events").query("fieldManager", STATUS_FIELD_MANAGER);
    api.replying_with_metadata().create(&path, &object).await.map(drop)
}

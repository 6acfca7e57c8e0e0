//! Puts one question to its service.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::settings::Settings;
use serde_json::{Map, Value};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::{Order, decisions};
use crate::hosted::{Caller, HostedError, Objects, Reading, Stored};
use crate::inputs::{Question, Service};
use crate::template::is_object_name;
use crate::{Collection, Lookup, Shared, Surroundings, settings};

const LOOKUP_DEADLINE: Duration = Duration::from_secs(30);

/// Asks in the name of one set.
pub(super) struct Asker {
    shared: Arc<Shared>,
    lookup: Arc<dyn Lookup>,
    settings: Arc<Settings>,
    name: String,
    namespace: String,
    progress: Notify,
}

pub(super) struct Refusal {
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, retry_after: None }
    }
}

impl From<HostedError> for Refusal {
    fn from(error: HostedError) -> Self {
        Self { message: error.to_string(), retry_after: error.retry_after() }
    }
}

impl Asker {
    pub fn new(shared: &Arc<Shared>, order: &Order) -> Self {
        let (name, namespace) = (order.set.name().to_owned(), order.set.namespace().to_owned());
        let Surroundings { lookup, settings, .. } = order.surroundings.clone();
        Self { shared: shared.clone(), lookup, settings, name, namespace, progress: Notify::new() }
    }

    /// How long a good answer stands. With a `requeueAfterSeconds` of 0, that is until it is asked for again.
    pub fn interval(&self, question: &Question) -> Duration {
        let written = question.read::<Value>().ok().and_then(|generator| generator["requeueAfterSeconds"].as_i64());
        match (written, question.service) {
            (Some(seconds @ 1..), _) => Duration::from_secs(seconds.unsigned_abs()),
            (Some(_), _) => Duration::MAX,
            (None, Service::Decisions) => settings::decision_interval(&self.settings.parameters),
            (None, _) => Duration::from_mins(30),
        }
    }

    pub async fn ask(&self, question: &Question) -> Result<Vec<Map<String, Value>>, Refusal> {
        let Shared { hosted, options, .. } = &*self.shared;
        let caller = Caller {
            name: &self.name,
            namespace: &self.namespace,
            control_namespace: if self.settings.namespace.is_empty() {
                &self.namespace
            } else {
                &self.settings.namespace
            },
            go_template: question.go_template,
            objects: self,
            progress: &self.progress,
            options: &match question.service {
                Service::ScmProvider | Service::PullRequests => {
                    settings::hosted_options(&self.settings.parameters).await?
                }
                Service::Plugin | Service::Decisions => Default::default(),
            },
        };
        Ok(match question.service {
            Service::Decisions => decisions::read(self, caller.control_namespace, &question.read()?).await?,
            _ if options.offline => {
                return Err("it asks a service, and this run is offline; go online".to_owned().into());
            }
            Service::ScmProvider => hosted.scm_provider(&question.read()?, &caller).await?,
            Service::PullRequests => hosted.pull_requests(&question.read()?, &caller).await?,
            Service::Plugin => hosted.plugin(&question.read()?, &caller).await?,
        })
    }

    /// Returns the complaint once the service has been silent for as long as a repository may be.
    pub async fn overdue(&self) -> String {
        let patience = self.shared.repositories.timing().overdue;
        while timeout(patience, self.progress.notified()).await.is_ok() {}
        format!("the service has not answered for {patience:?}, and is still waited for; check that it is up")
    }

    pub async fn list(&self, collection: &Collection) -> Result<Vec<Value>, String> {
        in_time(self.lookup.list(collection)).await
    }

    async fn stored(&self, plural: &str, namespace: &str, name: &str) -> Result<Option<Stored>, String> {
        // A name may come from a parameter, and goes into the path of a request.
        if !is_object_name(name) {
            return Ok(None);
        }
        let (namespace, plural) = (namespace.to_owned(), plural.to_owned());
        let collection = Collection { group: String::new(), version: "v1".to_owned(), namespace, plural };
        let object = in_time(self.lookup.get(&collection, name)).await?;
        Ok(object.map(|it| Stored { labels: strings(&it["metadata"]["labels"]), data: strings(&it["data"]) }))
    }
}

impl Objects for Asker {
    fn secret<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a> {
        Box::pin(async move {
            let mut secret = self.stored("secrets", namespace, name).await?;
            for value in secret.iter_mut().flat_map(|secret| secret.data.values_mut()) {
                *value = String::from_utf8_lossy(&BASE64_STANDARD.decode(&*value).unwrap_or_default()).into_owned();
            }
            Ok(secret)
        })
    }

    fn config_map<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a> {
        Box::pin(self.stored("configmaps", namespace, name))
    }
}

async fn in_time<T>(request: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let late = |_| format!("the API server did not answer within {} s", LOOKUP_DEADLINE.as_secs());
    timeout(LOOKUP_DEADLINE, request).await.map_err(late)?
}

pub(super) fn strings(map: &Value) -> BTreeMap<String, String> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
}

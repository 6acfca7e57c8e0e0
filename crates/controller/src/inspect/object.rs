//! One object of an Application's tree, and what a user may do to it.

use headway_cluster::{Api, ApiError, Path};
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_model::{ObjectKey, ObjectType};
use headway_plan::actions::{Action, Operation, Parameters};
use headway_plan::write::Propagation;
use headway_plan::{conceal, diff};
use serde_json::{Value, json};

use super::{Inspection, Trouble};

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";

/// Nothing that it returns holds a Secret's values.
pub struct LiveObject {
    inspection: Inspection,
    api: Api,
    path: Path,
    key: ObjectKey,
    object: Value,
}

impl Inspection {
    /// An empty `version` means the one that the tree shows.
    pub async fn object(&self, key: &ObjectKey, version: &str) -> Result<LiveObject, Trouble> {
        let ObjectKey { kind, namespace, name } = key;
        let foreign = || {
            let (group, kind, app) = (&kind.group, &kind.kind, self.app.name());
            Trouble::Invalid(format!("{kind} {group} {name} not found as part of application {app}"))
        };
        let recorded = self.app.inventory().iter().find(|entry| entry.key() == *key && !name.is_empty());
        let (shown, uid) = match recorded.filter(|_| self.may_see(key)) {
            Some(entry) => (entry.object_type(), None),
            None => {
                let tree = self.tree().await?;
                let node = tree.all().find(|node| node.id.key() == *key).ok_or_else(foreign)?;
                (node.id.object_type(), Some(node.id.uid.clone()))
            }
        };
        let object_type = if version.is_empty() { shown } else { ObjectType { version: version.to_owned(), ..shown } };
        let unserved = || Trouble::Invalid(format!("the cluster does not serve {object_type}"));
        let (api, path) = (self.api()?, self.collection(&object_type, namespace).ok_or_else(unserved)?.join(name));
        let object: Value = match api.get(&path).await {
            Err(error) if error.is_not_found() => return Err(foreign()),
            reply => reply?.json()?,
        };
        if uid.is_some_and(|uid| object["metadata"]["uid"] != uid) {
            return Err(foreign());
        }
        Ok(LiveObject { inspection: self.clone(), api, path, key: key.clone(), object })
    }

    /// The Application as an object that actions may run on.
    pub fn itself(&self) -> LiveObject {
        let (namespace, name) = (self.app.namespace(), self.app.name());
        LiveObject {
            inspection: self.clone(),
            api: self.context.cluster.api().clone(),
            path: Path::collection(GROUP, "v1alpha1", namespace, "applications").join(name),
            key: ObjectKey::new(headway_model::GroupKind::new(GROUP, "Application"), namespace, name),
            object: json!(self.app),
        }
    }
}

impl LiveObject {
    pub fn shown(&self) -> Value {
        self.conceal(self.object.clone())
    }

    /// `media` is the patch's type, as Kubernetes names it. Returns the object as it is afterwards.
    pub async fn patch(&self, media: &str, patch: Value) -> Result<Value, Trouble> {
        let is_sensitive = self.key.kind.is_secret() || self.key.kind.is_application();
        let reads = |step: &Value| !["add", "remove", "replace"].iter().any(|op| step["op"] == *op);
        match (media, &patch) {
            (JSON_PATCH, Value::Array(steps)) if is_sensitive && steps.iter().any(reads) => {
                let kind = &self.key.kind;
                Err(Trouble::Invalid(format!(
                    "a patch of a {kind} may only add, remove and replace: others could reveal values"
                )))
            }
            (JSON_PATCH, Value::Array(_)) | (MERGE_PATCH | STRATEGIC_PATCH, Value::Object(_)) => {
                Ok(self.conceal(self.send(&self.path, media, patch).await?))
            }
            _ => Err(Trouble::Invalid(format!(
                "send a list as {JSON_PATCH}, or an object as {MERGE_PATCH} or {STRATEGIC_PATCH}"
            ))),
        }
    }

    /// `at_once` gives a Pod no time to stop.
    pub async fn delete(&self, propagation: Propagation, at_once: bool) -> Result<(), Trouble> {
        let options = json!({
            "preconditions": {"uid": self.object["metadata"]["uid"]},
            "propagationPolicy": propagation.as_str(),
            "gracePeriodSeconds": at_once.then_some(0),
        });
        self.api
            .delete_with(&self.path, &options)
            .await
            .map(drop)
            .map_err(|error| self.masked(error, &Value::Null).into())
    }

    pub async fn actions(&self) -> Result<Vec<Action>, Trouble> {
        let Inspection { context, settings, .. } = &self.inspection;
        let actions = context.customizations.actions(&settings.scripts, &self.key.kind, &self.object).await;
        actions.map_err(|error| Trouble::Invalid(self.mask(&error.to_string(), &Value::Null)))
    }

    /// Nothing is changed unless the project and a dry run permit all that the action creates.
    pub async fn run(&self, action: &str, parameters: &Parameters) -> Result<(), Trouble> {
        let Inspection { context, settings, .. } = &self.inspection;
        let operations = context
            .customizations
            .run_action(&settings.scripts, &self.key.kind, &self.object, action, parameters)
            .await;
        let operations = operations.map_err(|error| Trouble::Invalid(self.mask(&error.to_string(), &Value::Null)))?;
        for operation in &operations {
            if let Operation::Create(object) = operation {
                self.create(object, true).await?;
            }
        }
        for operation in operations {
            match operation {
                Operation::Create(object) => self.create(&object, false).await?,
                Operation::Patch(patch) => self.patch_with_status(patch).await?,
            }
        }
        Ok(())
    }

    async fn create(&self, object: &Value, dry_run: bool) -> Result<(), Trouble> {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let object_type = ObjectType::new(text("/apiVersion"), text("/kind"));
        let key = ObjectKey::new(object_type.kind.clone(), text("/metadata/namespace"), text("/metadata/name"));
        self.inspection.placement.check_object(&key)?;
        let misplaced =
            || Trouble::Invalid(format!("the action makes {key}, whose kind or scope the cluster does not have"));
        let path = self.inspection.collection(&object_type, &key.namespace).ok_or_else(misplaced)?;
        let path = path.query("fieldManager", STATUS_FIELD_MANAGER);
        let path = if dry_run { path.query("dryRun", "All") } else { path };
        let created = self.inspection.api()?.create(&path, object).await;
        created.map(drop).map_err(|error| match key.kind.is_secret() {
            true => reworded(error, |message| diff::mask_secret_values(message, &[&self.object, object])).into(),
            false => self.masked(error, &Value::Null).into(),
        })
    }

    /// The status goes to its own subresource, where the kind has one.
    async fn patch_with_status(&self, mut patch: Value) -> Result<(), ApiError> {
        if let Some(status) = patch.get("status") {
            match self.send(&self.path.clone().join("status"), MERGE_PATCH, json!({"status": status})).await {
                Ok(_) => drop(patch.as_object_mut().map(|fields| fields.remove("status"))),
                Err(error) if error.is_not_found() => {}
                Err(error) => return Err(error),
            }
        }
        if patch == json!({}) { Ok(()) } else { self.send(&self.path, MERGE_PATCH, patch).await.map(drop) }
    }

    /// A UID cannot change, so naming it keeps the patch from another object that has taken the name.
    async fn send(&self, path: &Path, media: &str, mut patch: Value) -> Result<Value, ApiError> {
        let uid = &self.object["metadata"]["uid"];
        match &mut patch {
            Value::Array(steps) => steps.push(json!({"op": "add", "path": "/metadata/uid", "value": uid})),
            Value::Object(fields) => {
                if let Value::Object(metadata) = fields.entry("metadata").or_insert_with(|| json!({})) {
                    metadata.insert("uid".to_owned(), uid.clone());
                }
            }
            _ => {}
        }
        let path = path.clone().query("fieldManager", STATUS_FIELD_MANAGER);
        self.api.patch_as(&path, media, &patch).await.map_err(|error| self.masked(error, &patch))?.json()
    }

    fn conceal(&self, object: Value) -> Value {
        conceal::object(&self.key.kind, object, &self.inspection.settings.diffing.sensitive_annotations)
    }

    fn masked(&self, error: ApiError, sent: &Value) -> ApiError {
        reworded(error, |message| self.mask(message, sent))
    }

    fn mask(&self, message: &str, sent: &Value) -> String {
        if !self.key.kind.is_secret() {
            return message.to_owned();
        }
        let sensitive = self.inspection.settings.diffing.sensitive_annotations.iter();
        let annotations = sensitive.flat_map(|key| [&self.object, sent].map(|it| &it["metadata"]["annotations"][key]));
        let steps = sent.as_array().into_iter().flatten().map(|step| &step["value"]);
        let others = json!({"data": annotations.chain(steps).collect::<Vec<_>>()});
        diff::mask_secret_values(message, &[&self.object, sent, &others])
    }
}

fn reworded(error: ApiError, reword: impl FnOnce(&str) -> String) -> ApiError {
    match error {
        ApiError::Refused { code, message } => ApiError::Refused { code, message: reword(&message) },
        other => other,
    }
}

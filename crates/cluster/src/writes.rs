//! Writes to managed objects. Each reply goes into the kind's cache before it is returned.

use headway_model::ObjectKey;
use headway_model::names::APPLY_FIELD_MANAGER;
use headway_plan::live::has_same_standing;
use headway_plan::write::{Propagation, Write, adopt_client_side_fields};
use http::Method;
use serde_json::{Value, json};

use crate::api::JSON;
use crate::{Api, ApiError, Lookup, Path, Reply, StoredObject, Subscription};

#[derive(Clone, Copy, Debug)]
pub struct WriteOptions<'a> {
    pub dry_run: bool,
    /// Ask for warnings about unknown and repeated fields.
    pub validate: bool,
    /// Whom to impersonate.
    pub as_user: Option<&'a str>,
}

pub struct Written {
    /// The object as the server stored it, or would have.
    pub object: Value,
    pub warnings: Vec<String>,
}

impl Subscription {
    pub async fn write(&self, key: &ObjectKey, write: &Write, options: WriteOptions<'_>) -> Result<Written, ApiError> {
        let api = self.watch.api.acting_as(options.as_user);
        let object_path = self.watch.path_of(key);
        let (method, path, media, body) = match write {
            Write::Create(object) => (Method::POST, self.served().collection(&key.kind, &key.namespace), JSON, object),
            Write::Replace(object) => (Method::PUT, object_path, JSON, object),
            Write::StrategicPatch(patch) => {
                (Method::PATCH, object_path, "application/strategic-merge-patch+json", patch)
            }
            Write::MergePatch(patch) => (Method::PATCH, object_path, "application/merge-patch+json", patch),
            Write::ServerSideApply { object, adopt_from } => {
                if !adopt_from.is_empty() && !options.dry_run {
                    adopt_fields(&api, &object_path, adopt_from).await?;
                }
                (Method::PATCH, object_path.query("force", "true"), "application/apply-patch+yaml", object)
            }
        };
        let path = path
            .query("fieldManager", APPLY_FIELD_MANAGER)
            .query("fieldValidation", if options.validate { "Warn" } else { "Ignore" });
        let path = if options.dry_run { path.query("dryRun", "All") } else { path };
        let reply = api.send(method, &path, media, body).await?;
        if !options.dry_run {
            self.watch.take_in(&reply.body)?;
        }
        Ok(Written { object: reply.json()?, warnings: reply.warnings })
    }

    /// Deletes the object with this UID, and never another that has taken its name since.
    pub async fn delete(
        &self,
        key: &ObjectKey,
        uid: &str,
        propagation: Propagation,
        as_user: Option<&str>,
    ) -> Result<(), ApiError> {
        self.delete_at(key, (uid, &Value::Null), propagation, as_user).await
    }

    /// Also fails with a conflict if the object's marks, options or owners are no longer those of `judged`.
    pub async fn delete_as_judged(
        &self,
        key: &ObjectKey,
        judged: &StoredObject,
        propagation: Propagation,
        as_user: Option<&str>,
    ) -> Result<(), ApiError> {
        let (uid, judged) = (&*judged.uid, judged.to_value());
        let result = self.delete_at(key, (uid, &judged["metadata"]["resourceVersion"]), propagation, as_user).await;
        match (result, self.lookup(key)) {
            // One whose status changes all the time must go too.
            (Err(error), Lookup::Present(now))
                if error.is_conflict() && has_same_standing(&judged, &now.to_value()) =>
            {
                self.delete(key, uid, propagation, as_user).await
            }
            (result, _) => result,
        }
    }

    async fn delete_at(
        &self,
        key: &ObjectKey,
        (uid, version): (&str, &Value),
        propagation: Propagation,
        as_user: Option<&str>,
    ) -> Result<(), ApiError> {
        let options = json!({
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "preconditions": {"uid": uid, "resourceVersion": version},
            "propagationPolicy": propagation.as_str(),
        });
        match self.watch.api.acting_as(as_user).send(Method::DELETE, &self.watch.path_of(key), JSON, &options).await {
            Ok(reply) if is_terminating(&reply) => return self.watch.take_in(&reply.body),
            // It has changed, or another object has the name now. Loading it lets the next plan judge that.
            Err(error) if error.is_conflict() => return self.load(key).await.and(Err(error)),
            Err(error) if !error.is_not_found() => return Err(error),
            _ => self.watch.store.lock().on_gone(key, Some(uid)),
        }
        Ok(())
    }
}

/// Hands the fields that client-side applies wrote to our server-side apply, which can then remove them.
async fn adopt_fields(api: &Api, path: &Path, managers: &[String]) -> Result<(), ApiError> {
    let live: Value = api.get(path).await?.json()?;
    if let Some(patch) = adopt_client_side_fields(&live, managers) {
        api.merge_patch(&path.clone().query("fieldManager", APPLY_FIELD_MANAGER), &patch).await?;
    }
    Ok(())
}

fn is_terminating(reply: &Reply) -> bool {
    reply.json::<Value>().is_ok_and(|object| object["metadata"]["deletionTimestamp"].is_string())
}

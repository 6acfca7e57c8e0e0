//! `headway install --apply`.

use std::fmt;

use anyhow::{Context, bail, ensure};
use headway_cluster::{Api, ApiError, Path};
use headway_model::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chart::MANAGER;
use super::{INSTALLATION, NAME};

/// On the ServiceAccount: all that an earlier run may have made.
const INVENTORY: &str = "headway/installed";

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
}

impl Reference {
    fn to(object: &Value) -> Self {
        let fields = ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"];
        let [api_version, kind, namespace, name] =
            fields.map(|field| object.pointer(field).and_then(Value::as_str).unwrap_or_default().to_owned());
        Self { api_version, kind, namespace, name }
    }

    fn collection(&self) -> Path {
        let (group, version) = self.api_version.split_once('/').unwrap_or(("", &self.api_version));
        let ending = if self.kind.ends_with('s') { "es" } else { "s" };
        Path::collection(group, version, &self.namespace, &format!("{}{ending}", self.kind.to_lowercase()))
    }

    fn path(&self) -> Path {
        self.collection().join(&self.name)
    }

    async fn read(&self, api: &Api) -> Result<Option<ObjectMeta>, ApiError> {
        #[derive(Deserialize)]
        struct Object {
            metadata: ObjectMeta,
        }
        match api.get(&self.path()).await {
            Err(error) if error.is_not_found() => Ok(None),
            reply => Ok(Some(reply?.json::<Object>()?.metadata)),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// `prerequisites` are only ever created. Nothing is written if one of `objects` exists and is another's.
pub async fn apply(api: &Api, namespace: &str, prerequisites: &[Value], objects: Vec<Value>) -> anyhow::Result<()> {
    let wanted: Vec<_> = objects.iter().map(Reference::to).collect();
    let (mut versions, mut former) = (Vec::new(), Vec::<Reference>::new());
    for reference in &wanted {
        let live = reference.read(api).await.with_context(|| format!("cannot read {reference}"))?;
        ensure!(
            live.as_ref().is_none_or(|live| is_ours(live, namespace)),
            "{reference} exists and was not made by `headway install`, so nothing was changed; delete it, or upgrade \
             with the tool that made it"
        );
        let listed = live.as_ref().and_then(|live| live.annotations.as_ref()?.get(INVENTORY));
        former.extend(listed.and_then(|text| serde_json::from_str::<Vec<Reference>>(text).ok()).unwrap_or_default());
        versions.push(live.and_then(|live| live.resource_version));
    }
    former.retain(|reference| !wanted.contains(reference));
    for object in prerequisites {
        create_if_missing(api, object).await?;
    }
    let mut account = None;
    for ((mut object, reference), version) in objects.into_iter().zip(&wanted).zip(versions) {
        if reference.kind == "ServiceAccount" && reference.name == NAME {
            // It comes first, so a run that fails halfway leaves nothing unlisted.
            list_in(&mut object, &[wanted.as_slice(), former.as_slice()].concat())?;
            account = Some(object.clone());
        }
        let stored = write(api, &object).await?;
        let outcome = match version {
            None => "created",
            Some(version) if stored["metadata"]["resourceVersion"] == version => "unchanged",
            Some(_) => "updated",
        };
        report(reference, outcome)?;
    }
    for reference in &former {
        remove(api, namespace, reference).await.with_context(|| format!("cannot remove {reference}"))?;
    }
    if let Some(mut account) = account.filter(|_| !former.is_empty()) {
        list_in(&mut account, &wanted)?;
        write(api, &account).await?;
    }
    Ok(())
}

/// Those of `objects` that the cluster lacks.
pub async fn missing(api: &Api, objects: Vec<Value>) -> anyhow::Result<Vec<Value>> {
    let mut missing = Vec::new();
    for object in objects {
        let reference = Reference::to(&object);
        if reference.read(api).await.with_context(|| format!("cannot read {reference}"))?.is_none() {
            missing.push(object);
        }
    }
    Ok(missing)
}

fn is_ours(live: &ObjectMeta, namespace: &str) -> bool {
    let label = |key: &str| live.labels.as_ref()?.get(key).map(String::as_str);
    label(INSTALLATION) == Some(namespace) && label("app.kubernetes.io/managed-by") == Some(MANAGER)
}

fn list_in(account: &mut Value, inventory: &[Reference]) -> anyhow::Result<()> {
    account["metadata"]["annotations"][INVENTORY] = serde_json::to_string(inventory)?.into();
    Ok(())
}

async fn create_if_missing(api: &Api, object: &Value) -> anyhow::Result<()> {
    let reference = Reference::to(object);
    let outcome = match reference.read(api).await {
        Ok(Some(_)) => "exists, and is left as it is",
        Err(error) if error.code() == Some(403) => "may not be read; an administrator must create it if it is missing",
        Err(error) => return Err(error).with_context(|| format!("cannot read {reference}")),
        Ok(None) => {
            let path = reference.collection().query("fieldManager", MANAGER);
            api.create(&path, object).await.with_context(|| format!("cannot create {reference}"))?;
            "created"
        }
    };
    report(&reference, outcome)
}

async fn write(api: &Api, object: &Value) -> anyhow::Result<Value> {
    let reference = Reference::to(object);
    let reply = match api.apply(&reference.path(), object, MANAGER).await {
        Ok(reply) => reply,
        Err(error) if error.is_not_found() => {
            bail!("cannot apply {reference} ({error}); its namespace and the CRD of its kind must exist first")
        }
        Err(error) => return Err(error).with_context(|| format!("cannot apply {reference}")),
    };
    reply.warnings.iter().for_each(|warning| eprintln!("warning: {reference}: {warning}"));
    Ok(reply.json()?)
}

async fn remove(api: &Api, namespace: &str, reference: &Reference) -> anyhow::Result<()> {
    if let Some(live) = reference.read(api).await?.filter(|live| is_ours(live, namespace)) {
        // Not by its version, which a controller moves with each change of status.
        api.delete_with(&reference.path(), &json!({"preconditions": {"uid": live.uid}})).await?;
        report(reference, "removed")?;
    }
    Ok(())
}

fn report(reference: &Reference, outcome: &str) -> anyhow::Result<()> {
    crate::print(&format!("{reference} {outcome}\n")).map(drop)
}

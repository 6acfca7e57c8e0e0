//! Destination clusters, which are `cluster` Secrets.

mod rotation;
mod settings;

use headway_model::names::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use headway_model::{Time, redact_repo_url};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) use self::settings::Cluster;
use self::settings::{is_same, new_entry, registered};
use super::records::{List, invalid, needs_upsert, retrying, scoped};
use super::secrets::{self, Entry};
use super::{Call, Code, Empty, Error, Operation, Result, Rule};
use crate::auth::Resource::Clusters;

const SECRET_TYPE: &str = "cluster";

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(Clusters, action);
    vec![
        Operation::new("ClusterService_List", "GET /api/v1/clusters", rule("get"), list),
        Operation::new("ClusterService_Get", "GET /api/v1/clusters/{id.value}", rule("get"), get),
        Operation::new("ClusterService_Create", "POST /api/v1/clusters", rule("create"), create).with_body("cluster"),
        Operation::new("ClusterService_Update", "PUT /api/v1/clusters/{id.value}", rule("update"), update)
            .with_body("cluster"),
        Operation::new("ClusterService_Delete", "DELETE /api/v1/clusters/{id.value}", rule("delete"), delete),
        Operation::new(
            "ClusterService_InvalidateCache",
            "POST /api/v1/clusters/{id.value}/invalidate-cache",
            rule("update"),
            invalidate,
        )
        .without_body(),
        Operation::new(
            "ClusterService_RotateAuth",
            "POST /api/v1/clusters/{id.value}/rotate-auth",
            rule("update"),
            rotation::rotate,
        )
        .without_body(),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "ClusterId")]
struct Id {
    /// `name` or `name_escaped`. Otherwise the value is a server's URL.
    r#type: String,
    value: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Query {
    id: Id,
    server: String,
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Create {
    cluster: Cluster,
    upsert: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Update {
    id: Id,
    cluster: Cluster,
    /// The fields to change. The default is all.
    updated_fields: Vec<String>,
}

impl Query {
    fn into_id(self) -> Id {
        self.id.or(&self.server, &self.name)
    }
}

impl Id {
    /// Over gRPC a request may have no id, and a server or a name instead.
    fn or(self, server: &str, name: &str) -> Self {
        match (self.value.as_str(), server) {
            ("", "") if !name.is_empty() => Self { r#type: "name".to_owned(), value: name.to_owned() },
            ("", _) => Self { r#type: String::new(), value: server.to_owned() },
            _ => self,
        }
    }

    fn names(&self, entry: &Entry) -> bool {
        match self.r#type.as_str() {
            "name" => entry.text("name") == self.value,
            "name_escaped" => {
                entry.text("name") == percent_decode_str(&self.value.replace('+', " ")).decode_utf8_lossy()
            }
            _ => is_at(entry, &self.value),
        }
    }
}

fn server_of(entry: &Entry) -> &str {
    entry.text("server").trim_end_matches('/')
}

fn is_at(entry: &Entry, server: &str) -> bool {
    [server_of(entry), &redact_repo_url(server_of(entry))].contains(&server.trim().trim_end_matches('/'))
}

fn policy_object(entry: &Entry) -> String {
    scoped(entry.text("project"), server_of(entry))
}

fn described(entry: &Entry) -> String {
    format!("cluster {}", redact_repo_url(server_of(entry)))
}

/// With the local cluster, where no Secret describes it.
async fn all(call: &Call) -> Result<Vec<Entry>> {
    let mut entries = secrets::of_type(call, SECRET_TYPE).await?;
    if !call.api.controller.settings().in_cluster_enabled {
        entries.retain(|entry| !is_at(entry, IN_CLUSTER_SERVER));
    } else if !entries.iter().any(|entry| is_at(entry, IN_CLUSTER_SERVER)) {
        let mut local = new_entry(IN_CLUSTER_SERVER)?;
        local.set("name", IN_CLUSTER_NAME);
        entries.push(local);
    }
    Ok(entries)
}

/// One that is missing looks like one that is forbidden.
async fn find(call: &Call, action: &'static str, id: &Id) -> Result<Entry> {
    let may = call.filter(Clusters, action);
    let mut named = all(call).await?.into_iter().filter(|entry| id.names(entry) && may(&policy_object(entry)));
    let entry = named.next().ok_or_else(Error::permission_denied)?;
    if action != "get" && named.any(|other| server_of(&other) != server_of(&entry)) {
        return invalid(format!("several clusters have the name {}; use the server's URL", id.value));
    }
    Ok(entry)
}

fn shower(call: &Call) -> impl Fn(&Entry) -> Cluster {
    let (controller, counts) = (&call.api.controller, call.api.controller.application_counts());
    move |entry| {
        let count = counts.get(server_of(entry)).copied().unwrap_or(0);
        Cluster::shown(entry, controller.cluster_state(&registered(entry)), count)
    }
}

pub(super) async fn of_project(call: &Call, project: &str) -> Result<Vec<Cluster>> {
    Ok(all(call).await?.iter().filter(|entry| entry.text("project") == project).map(shower(call)).collect())
}

async fn list(call: Call, Query { id, server, name }: Query) -> Result<List<Cluster>> {
    let may_get = call.filter(Clusters, "get");
    let is_wanted = |entry: &&Entry| {
        (id.value.is_empty() || id.names(entry))
            && (server.is_empty() || is_at(entry, &server))
            && (name.is_empty() || entry.text("name") == name)
            && may_get(&policy_object(entry))
    };
    Ok(all(&call).await?.iter().filter(is_wanted).map(shower(&call)).collect())
}

async fn get(call: Call, query: Query) -> Result<Cluster> {
    let entry = find(&call, "get", &query.into_id()).await?;
    Ok(shower(&call)(&entry))
}

async fn create(call: Call, Create { cluster, upsert }: Create) -> Result<Cluster> {
    let blank = new_entry(&cluster.server);
    call.require(Clusters, "create", &scoped(&cluster.project, blank.as_ref().map_or(&*cluster.server, server_of)))?;
    let blank = blank?;
    if is_at(&blank, IN_CLUSTER_SERVER) && !call.api.controller.settings().in_cluster_enabled {
        return invalid("cannot register cluster: in-cluster has been disabled by `cluster.inClusterEnabled`");
    }
    retrying(|| async {
        let stored = all(&call).await?.into_iter().find(|entry| entry.is_stored() && is_at(entry, &cluster.server));
        let after = cluster.written_over(stored.as_ref().unwrap_or(&blank), &[])?;
        match &stored {
            Some(stored) if is_same(stored, &after) => return Ok(shower(&call)(stored)),
            Some(_) if !upsert => return Err(needs_upsert("cluster")),
            Some(stored) => {
                [stored, &after].iter().try_for_each(|it| call.require(Clusters, "update", &policy_object(it)))?
            }
            None => {}
        }
        save(&call, stored.as_ref(), after).await
    })
    .await
}

async fn update(call: Call, Update { id, cluster, updated_fields }: Update) -> Result<Cluster> {
    let id = id.or(&cluster.server, &cluster.name);
    retrying(|| async {
        let before = find(&call, "update", &id).await?;
        if updated_fields.is_empty() && !cluster.server.is_empty() && !is_at(&before, &cluster.server) {
            return invalid("a cluster's `server` cannot change; add the new one, and then remove this one");
        }
        let after = cluster.written_over(&before, &updated_fields)?;
        call.require(Clusters, "update", &policy_object(&after))?;
        if is_same(&before, &after) { Ok(shower(&call)(&before)) } else { save(&call, Some(&before), after).await }
    })
    .await
}

/// New ways to reach a cluster are tried first. Its labels can be changed while it is down.
async fn save(call: &Call, before: Option<&Entry>, after: Entry) -> Result<Cluster> {
    let (cluster, what) = (registered(&after), described(&after));
    if before.is_none_or(|before| registered(before).config != cluster.config) {
        let action = if before.is_some() { "update" } else { "create" };
        // A program runs as Headway, a cloud's token is Headway's own, and the local cluster is every project's.
        if (cluster.config.exec.is_some() || cluster.is_local()) && !call.may(Clusters, action, server_of(&after)) {
            return Err(Code::PermissionDenied.error(format!(
                "permission denied: the local cluster, `execProviderConfig` and `awsAuthConfig` need the right to \
                 {action} this cluster outside any project; give a token or a certificate, or ask an administrator"
            )));
        }
        let tried = call.api.controller.try_cluster(&cluster).await;
        tried.map_err(|cause| Code::Unknown.error(format!("cannot use the {what}: {cause}")))?;
    }
    let stored = secrets::store(call, SECRET_TYPE, after, &what).await?;
    Ok(shower(call)(&stored))
}

async fn delete(call: Call, query: Query) -> Result<Empty> {
    let id = query.into_id();
    retrying(|| async {
        let entry = find(&call, "delete", &id).await?;
        if !entry.is_stored() {
            let remedy = "to turn it off, set `cluster.inClusterEnabled` to false in argocd-cm";
            return Err(Code::NotFound.error(format!("the local cluster has no Secret to delete; {remedy}")));
        }
        secrets::remove(&call, &entry, &described(&entry)).await
    })
    .await?;
    Ok(Empty {})
}

async fn invalidate(call: Call, query: Query) -> Result<Cluster> {
    let entry = find(&call, "update", &query.into_id()).await?;
    let mut shown = shower(&call)(&entry);
    call.api.controller.invalidate_cluster(&registered(&entry));
    call.audit(
        "Secret",
        &entry.metadata,
        "ResourceUpdated",
        &format!("invalidated the cache of {}", described(&entry)),
    );
    shown.refresh_requested_at = Some(Time(Timestamp::now()));
    Ok(shown)
}

//! What decisions need to know of a live object, read once for each of its states.

use headway_model::names::{APPLY_FIELD_MANAGER, ARGO_CD_REPLACE_FIELD_MANAGER, annotation};
use headway_model::{ObjectKey, Tracking};
use jiff::Timestamp;
use serde_json::Value;

use crate::health::{self, Health};
use crate::hook::Trace;
use crate::options::Directives;
use crate::takeover::Protection;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub uid: String,
    /// The Application that its marks name.
    pub owner: Option<String>,
    /// It has the instance label, by which Argo CD 2 tracks, where the settings ask for the annotation that it lacks.
    pub has_only_the_label: bool,
    /// Made by a controller from another object, which is where it got any marks.
    pub is_derived: bool,
    /// An Application whose status is not about its present sources and destination.
    pub is_uncompared: bool,
    /// Kept only for an Application, which others read by another watch.
    pub resource_version: Option<Box<str>>,
    pub deletion: Option<Box<Deletion>>,
    /// An ApplicationSet that deletes its Applications in an order, and stays until they are gone.
    pub deletes_in_order: bool,
    pub protection: Option<Protection>,
    pub directives: Directives,
    /// Set on an object that was created as a hook.
    pub trace: Option<Box<Trace>>,
    pub health: Option<Health>,
    pub images: Vec<String>,
    pub urls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub since: Timestamp,
    pub finalizers: Vec<String>,
}

impl Facts {
    pub fn of(key: &ObjectKey, object: &Value, tracking: &Tracking) -> Self {
        let metadata = &object["metadata"];
        let marks = tracking.marks_in(metadata);
        let has_owner_references = items(&metadata["ownerReferences"]).next().is_some();
        let since = metadata["deletionTimestamp"].as_str().and_then(|time| time.parse().ok());
        let finalizers = || items(&metadata["finalizers"]).filter_map(Value::as_str).map(str::to_owned).collect();
        Self {
            uid: metadata["uid"].as_str().unwrap_or_default().to_owned(),
            owner: tracking.owner(key, &marks).map(str::to_owned),
            has_only_the_label: tracking.uses_annotation() && marks.tracking_id.is_none() && marks.label.is_some(),
            is_derived: has_owner_references || (!tracking.uses_annotation() && !was_applied(metadata)),
            is_uncompared: key.kind.is_application() && !is_compared(object),
            resource_version: metadata["resourceVersion"].as_str().filter(|_| key.kind.is_application()).map(Box::from),
            deletion: since.map(|since| Box::new(Deletion { since, finalizers: finalizers() })),
            deletes_in_order: crate::set::deletes_in_order(key, object),
            protection: Protection::of(key, object),
            directives: Directives::of(object),
            trace: Trace::of(metadata).map(Box::new),
            health: health::built_in(&key.kind, object),
            images: images(object),
            urls: urls(key, object),
        }
    }
}

/// Whether two states of an object agree in all that decides whose it is, and whether it may be deleted.
pub fn has_same_standing(judged: &Value, now: &Value) -> bool {
    let [judged, now] = [judged, now].map(|object| &object["metadata"]);
    let decides = |key: &&String| ["argocd.argoproj.io/", "helm.sh/", "headway/"].iter().any(|it| key.starts_with(it));
    let keys = [judged, now].into_iter().filter_map(|it| it["annotations"].as_object()).flat_map(|all| all.keys());
    ["uid", "labels", "ownerReferences"].iter().all(|field| judged[field] == now[field])
        && keys.filter(decides).all(|key| judged["annotations"][key] == now["annotations"][key])
}

/// A label cannot describe the object that carries it, and controllers copy labels without leaving an owner
/// reference: to Endpoints, or to a StatefulSet's claims. So a label counts only on an object that was applied.
fn was_applied(metadata: &Value) -> bool {
    let is_a_deployer =
        |entry: &Value| matches!(entry["manager"].as_str(), Some(APPLY_FIELD_MANAGER | ARGO_CD_REPLACE_FIELD_MANAGER));
    metadata["annotations"][annotation::LAST_APPLIED].is_string()
        || items(&metadata["managedFields"]).any(is_a_deployer)
}

fn is_compared(application: &Value) -> bool {
    let (spec, compared) = (&application["spec"], &application["status"]["sync"]["comparedTo"]);
    let sources = if items(&spec["sources"]).next().is_some() { "sources" } else { "source" };
    [sources, "destination"].into_iter().all(|field| spec[field] == compared[field])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn images(object: &Value) -> Vec<String> {
    let pod_specs = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
    let pod_specs = pod_specs.into_iter().filter_map(|pointer| object.pointer(pointer));
    let containers = pod_specs.flat_map(|spec| items(&spec["initContainers"]).chain(items(&spec["containers"])));
    containers.filter_map(|container| container["image"].as_str().map(str::to_owned)).collect()
}

fn urls(key: &ObjectKey, object: &Value) -> Vec<String> {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let links = annotations.filter(|(name, _)| name.starts_with(annotation::LINK_PREFIX));
    let mut urls: Vec<String> = links.filter_map(|(_, url)| url.as_str().map(str::to_owned)).collect();
    if key.kind.is("networking.k8s.io", "Ingress") {
        let address = &object["status"]["loadBalancer"]["ingress"][0];
        for rule in items(&object["spec"]["rules"]) {
            let host = [&rule["host"], &address["hostname"], &address["ip"]].into_iter().find_map(Value::as_str);
            let Some(host) = host else { continue };
            let scheme =
                if items(&object["spec"]["tls"]).any(|tls| covers(&tls["hosts"], host)) { "https" } else { "http" };
            let paths = items(&rule["http"]["paths"]).map(|path| path["path"].as_str().unwrap_or_default());
            urls.extend(paths.map(|path| format!("{scheme}://{host}{}", path.trim_end_matches('*'))));
        }
    }
    urls
}

fn covers(tls_hosts: &Value, host: &str) -> bool {
    let matches = |name: &str| name == host || name.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix));
    tls_hosts.is_null() || items(tls_hosts).filter_map(Value::as_str).any(matches)
}

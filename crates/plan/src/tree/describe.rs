//! What the tree shows of one live object.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::application::{HealthStatus, NameValue};
use headway_model::{GroupKind, ObjectKey, ObjectType, Tracking};
use serde_json::Value;

use super::{Networking, Node, Reference};
use crate::health::Health;
use crate::live::Facts;

impl Node {
    /// With the built-in health.
    pub fn of(object_type: &ObjectType, object: &Value, tracking: &Tracking) -> Self {
        let metadata = &object["metadata"];
        let key = ObjectKey::new(object_type.kind.clone(), text(&metadata["namespace"]), text(&metadata["name"]));
        let facts = Facts::of(&key, object, tracking);
        let is_pod = key.kind.is("", "Pod");
        let revision = metadata["annotations"]["deployment.kubernetes.io/revision"].as_str();
        let mut info: Vec<_> =
            revision.map(|revision| item("Revision", format!("Rev:{revision}"))).into_iter().collect();
        info.extend(is_pod.then(|| pod_info(object)).into_iter().flatten());
        let templates = items(&object["spec"]["volumeClaimTemplates"]).filter(|_| key.kind.is("apps", "StatefulSet"));
        let mut node = Self {
            id: Reference::new(&key, &object_type.version, &facts.uid),
            parent_refs: parents(&key, metadata),
            info,
            networking_info: networking(&key, object, facts.urls),
            resource_version: text(&metadata["resourceVersion"]).to_owned(),
            images: facts.images.into_iter().filter(|_| is_pod).collect::<BTreeSet<_>>().into_iter().collect(),
            health: None,
            created_at: metadata["creationTimestamp"].as_str().map(str::to_owned),
            owner: facts.owner,
            claim_prefixes: templates.map(|it| format!("{}-{}-", text(&it["metadata"]["name"]), key.name)).collect(),
        };
        node.set_health(facts.health);
        node
    }

    pub fn set_health(&mut self, health: Option<Health>) {
        self.health = health.map(|Health { code, message }| HealthStatus {
            status: Some(code),
            message: Some(message).filter(|message| !message.is_empty()),
            ..HealthStatus::default()
        });
    }
}

/// Some objects belong to another without a reference that says so.
fn parents(key: &ObjectKey, metadata: &Value) -> Vec<Reference> {
    let reference = |kind, name: &str, uid: &str| Reference::new(&ObjectKey::new(kind, &key.namespace, name), "", uid);
    let owner = |it: &Value| {
        reference(ObjectType::new(text(&it["apiVersion"]), text(&it["kind"])).kind, text(&it["name"]), text(&it["uid"]))
    };
    let mut parents: Vec<_> = items(&metadata["ownerReferences"]).map(owner).collect();
    let annotation = |name: &str| metadata["annotations"][name].as_str();
    if key.kind.is("", "Endpoints") && parents.is_empty() {
        parents.push(reference(GroupKind::new("", "Service"), &key.name, ""));
    } else if key.kind.is_secret()
        && let Some(uid) = annotation("kubernetes.io/service-account.uid")
    {
        let name = annotation("kubernetes.io/service-account.name").unwrap_or_default();
        parents.push(reference(GroupKind::new("", "ServiceAccount"), name, uid));
    } else if key.kind.is("operators.coreos.com", "ClusterServiceVersion")
        && let Some(name) = annotation("olm.operatorGroup")
    {
        parents.push(reference(GroupKind::new("operators.coreos.com", "OperatorGroup"), name, ""));
    }
    parents
}

fn pod_info(pod: &Value) -> Vec<NameValue> {
    let statuses = |field: &str| items(&pod["status"][field]);
    let sidecars = items(&pod["spec"]["initContainers"]).filter(|container| container["restartPolicy"] == "Always");
    let lasting: Vec<_> = items(&pod["spec"]["containers"]).chain(sidecars).map(|it| &it["name"]).collect();
    let all = || statuses("initContainerStatuses").chain(statuses("containerStatuses"));
    let ready = all().filter(|status| status["ready"] == true && lasting.contains(&&status["name"])).count();
    let restarts = all().filter_map(|status| status["restartCount"].as_u64()).fold(0, u64::saturating_add);
    let reason = pod_reason(pod);
    let info = [
        (!reason.is_empty()).then(|| item("Status Reason", reason)),
        Some(item("Node", text(&pod["spec"]["nodeName"]).to_owned())),
        Some(item("Containers", format!("{ready}/{}", lasting.len()))),
        (restarts > 0).then(|| item("Restart Count", restarts.to_string())),
    ];
    info.into_iter().flatten().collect()
}

/// As in the column STATUS of `kubectl get pods`.
fn pod_reason(pod: &Value) -> String {
    let status = &pod["status"];
    let phase = text(&status["phase"]);
    if pod["metadata"]["deletionTimestamp"].is_string() && !matches!(phase, "Succeeded" | "Failed") {
        return "Terminating".to_owned();
    }
    let stopped = |container: &Value| {
        let (waiting, ended) = (&container["state"]["waiting"], &container["state"]["terminated"]);
        let reason = waiting["reason"].as_str().or(ended["reason"].as_str()).filter(|it| *it != "PodInitializing");
        reason.map(str::to_owned).or_else(|| ended["exitCode"].as_i64().map(|code| format!("ExitCode:{code}")))
    };
    let is_done = |container: &Value| container["state"]["terminated"]["exitCode"] == 0;
    let is_initialized = items(&status["conditions"]).any(|it| it["type"] == "Initialized" && it["status"] == "True");
    let mut initializers = items(&status["initContainerStatuses"]).enumerate();
    if let Some((index, container)) =
        initializers.find(|(_, it)| !is_initialized && !is_done(it) && it["ready"] != true)
    {
        let progress = || format!("{index}/{}", items(&pod["spec"]["initContainers"]).count());
        return format!("Init:{}", stopped(container).unwrap_or_else(progress));
    }
    let mut containers = items(&status["containerStatuses"]).filter(|it| phase != "Running" || !is_done(it));
    containers.find_map(stopped).unwrap_or_else(|| status["reason"].as_str().unwrap_or(phase).to_owned())
}

fn networking(key: &ObjectKey, object: &Value, external_urls: Vec<String>) -> Option<Box<Networking>> {
    let (spec, mut networking) = (&object["spec"], Networking { external_urls, ..Networking::default() });
    let addresses = || items(&object["status"]["loadBalancer"]["ingress"]).cloned().collect();
    match (key.kind.group.as_str(), key.kind.kind.as_str()) {
        ("", "Pod") => networking.labels = labels(&object["metadata"]["labels"]),
        ("", "Service") => (networking.target_labels, networking.ingress) = (labels(&spec["selector"]), addresses()),
        ("networking.k8s.io", "Ingress") => {
            let paths = items(&spec["rules"]).flat_map(|rule| items(&rule["http"]["paths"]));
            let backends = paths.map(|path| &path["backend"]).chain([&spec["defaultBackend"]]);
            let names: BTreeSet<_> = backends.filter_map(|backend| backend["service"]["name"].as_str()).collect();
            let service =
                |name| Reference::new(&ObjectKey::new(GroupKind::new("", "Service"), &key.namespace, name), "", "");
            (networking.target_refs, networking.ingress) = (names.into_iter().map(service).collect(), addresses());
        }
        _ if networking.external_urls.is_empty() => return None,
        _ => {}
    }
    Some(Box::new(networking))
}

fn item(name: &str, value: String) -> NameValue {
    NameValue { name: name.to_owned(), value, ..NameValue::default() }
}

fn labels(map: &Value) -> BTreeMap<String, String> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value).to_owned())).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + use<'_> {
    list.as_array().into_iter().flatten()
}

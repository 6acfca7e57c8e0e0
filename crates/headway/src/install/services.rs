//! Points Argo CD's Services at Headway, and back.
//!
//! They are changed in place, so their addresses, node ports and annotations stay, and whatever refers to them.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use headway_cluster::{Api, Path};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chart::MANAGER;
use super::{INSTALLATION, NAME};

const FORMER_ROUTE: &str = "headway/former-route";
const NAME_LABEL: &str = "app.kubernetes.io/name";
/// The chart's.
const SERVER_PORT: u16 = 8080;
const METRICS_PORT: u16 = 8082;
const API_METRICS_PORT: u16 = 8083;
const DEX_PORT: u16 = 5556;
const DEX_POLICY: &str = "headway-dex";

/// Where a Service sends its traffic.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Route {
    selector: Value,
    /// By the Service's port.
    target_ports: BTreeMap<String, Value>,
}

pub async fn take(api: &Api, namespace: &str) -> anyhow::Result<()> {
    let deployment = match api.get(&Path::collection("apps", "v1", namespace, "deployments").join(NAME)).await {
        Err(error) if error.is_not_found() => Value::Null,
        reply => reply.and_then(|reply| reply.json()).context("cannot read Headway's Deployment")?,
    };
    let is_ready = deployment["status"]["readyReplicas"].as_u64().is_some_and(|count| count > 0);
    ensure!(is_ready, "the Deployment {namespace}/{NAME} has no ready Pod to send traffic to; install Headway first");
    admit_to_dex(api, namespace).await.context("cannot admit Headway to Dex")?;
    let mut has_any = false;
    for service in services(api, namespace).await? {
        has_any |= former_route(&service).is_some();
        let Some(target_ports) = our_ports_for(&service) else { continue };
        let ours = Route { selector: json!({NAME_LABEL: NAME}), target_ports };
        let target_ports = ports(&service).map(|it| (it["port"].to_string(), it["targetPort"].clone())).collect();
        let former = Route { selector: service["spec"]["selector"].clone(), target_ports };
        reroute(api, namespace, service, &ours, Some(serde_json::to_string(&former)?)).await?;
        has_any = true;
    }
    ensure!(
        has_any,
        "{namespace} has no Service of Argo CD's; the value service.argocdNames creates some by its names"
    );
    Ok(())
}

pub async fn give_back(api: &Api, namespace: &str) -> anyhow::Result<()> {
    let services = services(api, namespace).await?;
    if !services.iter().any(|service| former_route(service).is_some()) {
        eprintln!("note: no Service in {namespace} was taken, so there is none to return");
    }
    for service in services {
        let Some(former) = former_route(&service).map(serde_json::from_str::<Route>) else { continue };
        let name = &service["metadata"]["name"];
        let former = former.with_context(|| format!("cannot read {FORMER_ROUTE} of the Service {name}"))?;
        ensure!(former.selector.is_object(), "{FORMER_ROUTE} of the Service {name} has no selector");
        reroute(api, namespace, service, &former, None).await?;
    }
    Ok(())
}

/// Argo CD's NetworkPolicy for Dex admits only its own server. Where there is none, one of ours would isolate Dex.
async fn admit_to_dex(api: &Api, namespace: &str) -> anyhow::Result<()> {
    let path = Path::collection("networking.k8s.io", "v1", namespace, "networkpolicies");
    let policies: Value = api.get(&path).await?.json()?;
    let is_for_dex = |spec: &&Value| {
        spec["podSelector"]["matchLabels"][NAME_LABEL].as_str().is_some_and(|pods| pods.ends_with("-dex-server"))
            && spec["policyTypes"].as_array().is_some_and(|types| types.iter().any(|it| it == "Ingress"))
    };
    let mut specs = policies["items"].as_array().into_iter().flatten().map(|policy| &policy["spec"]);
    let Some(theirs) = specs.find(is_for_dex) else { return Ok(()) };
    let rule = json!({"from": [{"podSelector": {"matchLabels": {NAME_LABEL: NAME}}}], "ports": [{"port": DEX_PORT}]});
    let policy = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": DEX_POLICY, "labels": {INSTALLATION: namespace}},
        "spec": {"podSelector": theirs["podSelector"], "policyTypes": ["Ingress"], "ingress": [rule]},
    });
    api.apply(&path.join(DEX_POLICY), &policy, MANAGER).await?;
    crate::print(&format!("NetworkPolicy {namespace}/{DEX_POLICY} admits Headway to Dex\n")).map(drop)
}

/// Goes by the Pods that it selects, since Helm and the operator put prefixes on the names. The other components'
/// metrics are left to fall silent: each would be one more copy of every series.
fn our_ports_for(service: &Value) -> Option<BTreeMap<String, Value>> {
    let pods = service["spec"]["selector"][NAME_LABEL].as_str()?;
    let is_controller = pods.ends_with("-application-controller");
    let is_another = |prefix: &str| ["-repo", "-dex", "-commit"].iter().any(|component| prefix.ends_with(component));
    let is_server = pods.strip_suffix("-server").is_some_and(|prefix| !is_another(prefix));
    let target = |port: &Value| match port["name"].as_str().unwrap_or_default() {
        _ if is_controller => METRICS_PORT,
        name if name.contains("metrics") || port["targetPort"] == API_METRICS_PORT => API_METRICS_PORT,
        _ => SERVER_PORT,
    };
    let is_argo_cds = service["metadata"]["labels"]["app.kubernetes.io/part-of"] == "argocd";
    (is_argo_cds && (is_controller || is_server))
        .then(|| ports(service).map(|port| (port["port"].to_string(), json!(target(port)))).collect())
}

fn former_route(service: &Value) -> Option<&str> {
    service["metadata"]["annotations"][FORMER_ROUTE].as_str()
}

fn ports(service: &Value) -> impl Iterator<Item = &Value> {
    service["spec"]["ports"].as_array().into_iter().flatten()
}

async fn services(api: &Api, namespace: &str) -> anyhow::Result<Vec<Value>> {
    let list = api.get(&Path::collection("", "v1", namespace, "services")).await;
    let list: Value = list.and_then(|reply| reply.json()).context("cannot list the Services")?;
    Ok(list["items"].as_array().cloned().unwrap_or_default())
}

/// `note` is what the annotation is to hold.
async fn reroute(api: &Api, namespace: &str, live: Value, route: &Route, note: Option<String>) -> anyhow::Result<()> {
    let set = |path: &str, value: &Value| json!({"op": "add", "path": path, "value": value});
    let (name, whom) = (live["metadata"]["name"].as_str().unwrap_or_default(), &route.selector[NAME_LABEL]);
    let mut annotations = live["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.remove(FORMER_ROUTE);
    annotations.extend(note.map(|note| (FORMER_ROUTE.to_owned(), Value::String(note))));
    let mut patch = vec![
        set("/metadata/resourceVersion", &live["metadata"]["resourceVersion"]),
        set("/metadata/annotations", &Value::Object(annotations)),
        set("/spec/selector", &route.selector),
    ];
    for (index, port) in ports(&live).enumerate() {
        let target = route.target_ports.get(&port["port"].to_string());
        patch.extend(target.map(|target| set(&format!("/spec/ports/{index}/targetPort"), target)));
    }
    let path = Path::collection("", "v1", namespace, "services").join(name).query("fieldManager", MANAGER);
    let reply = api.json_patch(&path, &Value::Array(patch)).await;
    reply.with_context(|| format!("cannot change the Service {name}; run this again"))?;
    crate::print(&format!("Service {namespace}/{name} leads to {}\n", whom.as_str().unwrap_or("its Pods"))).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_and_the_controllers_services_are_taken() {
        let port = |part_of: &str, pods: &str, name: &str| {
            let spec = json!({"selector": {NAME_LABEL: pods}, "ports": [{"name": name}]});
            let service = json!({"metadata": {"labels": {"app.kubernetes.io/part-of": part_of}}, "spec": spec});
            our_ports_for(&service)?.into_values().next()
        };
        assert_eq!(port("argocd", "argocd-server", "https"), Some(json!(8080)));
        assert_eq!(port("argocd", "gitops-application-controller", "http-metrics"), Some(json!(8082)));
        assert_eq!(port("argocd", "argocd-server", "http-metrics"), Some(json!(8083)));
        assert_eq!(port("shop", "shop-server", "https"), None);
        for other in ["argocd-repo-server", "argocd-dex-server", "argocd-applicationset-controller", NAME] {
            assert_eq!(port("argocd", other, "http"), None);
        }
    }
}

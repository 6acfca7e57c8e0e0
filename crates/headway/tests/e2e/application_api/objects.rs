//! What the API shows of an Application's objects, and does to them.

use headway_controller::{Controller, Revisions};
use headway_model::names::{annotation, label};
use headway_sandbox::artifacts::{ChartRepository, Reply, WebServer};
use headway_sandbox::files;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Apps, manual, secret};
use crate::command_line::Shell;
use crate::manifests::{Edit, config_map, deployment, service};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    a_diff_shows_what_counts_and_no_secret,
    the_tree_reaches_the_pods_and_follows_an_action,
    objects_are_reached_as_the_projects_service_account,
    logs_of_several_pods_come_in_order,
    an_operators_objects_are_in_the_tree,
    a_chart_is_described_and_a_badge_drawn,
    a_read_only_controller_compares_and_writes_nothing,
];

fn state(item: &Value, name: &str) -> Value {
    serde_json::from_str(item[name].as_str().unwrap()).unwrap()
}

async fn a_diff_shows_what_counts_and_no_secret(w: &World) {
    let login = |value: &str| secret(value).annotated("token", &format!("{value}-token"));
    let web = deployment("web", "web:1");
    let first = w.commit(files!["web/a.yaml" => web.clone(), "web/b.yaml" => login("old-private"), "web/c.yaml" => config_map("old", "1")]).await;
    w.start_with(NEVER, &[("resource.sensitive.mask.annotations", "token")]).await;
    let ignored = json!([{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]);
    w.add_app_with("web", json!({"spec": {"syncPolicy": null, "ignoreDifferences": ignored}})).await;
    w.sync("web").await;
    w.settle("web").await;
    w.patch("Deployment", "web", json!({"spec": {"replicas": 2}})).await;
    let api = Apps::admin(w).await;
    let modified = async |query: &str| {
        let mut items = api.get(&format!("applications/~web/managed-resources{query}")).await["items"].take();
        items.as_array_mut().unwrap().retain(|item| item["modified"] == true);
        items
    };
    assert_eq!(modified("").await, json!([]));

    w.git(&["mv", "web/c.yaml", "c.yaml"]).await;
    w.commit(files!["web/a.yaml" => deployment("web", "web:2"), "web/b.yaml" => login("new-private")]).await;
    api.get("applications/~web?refresh=normal").await;
    let items = modified("").await;
    let [changed_secret, changed, pruned] = [0, 1, 2].map(|index| &items[index]);
    let mut expected = state(changed, "normalizedLiveState");
    expected["spec"]["template"]["spec"]["containers"][0]["image"] = json!("web:2");
    assert_eq!(state(changed, "predictedLiveState"), expected);
    assert_eq!((&pruned["name"], state(pruned, "predictedLiveState")), (&json!("old"), Value::Null));
    assert_ne!(state(changed_secret, "liveState")["data"], state(changed_secret, "targetState")["data"]);
    assert_eq!(modified(&format!("?revision={first}")).await, json!([]));

    let earlier = api.get(&format!("applications/~web/manifests?revision={first}")).await;
    assert!(earlier["revision"] == first && earlier.to_string().contains("web:1"), "{earlier}");
    let object = format!("applications/~web/resource?{}", api.object("", "Secret", "login"));
    let patch = async |media: &str, patch: Value| {
        api.send(&format!("POST {object}&patchType=application/{media}-patch%2Bjson"), json!(patch.to_string())).await
    };
    let copy = json!([{"op": "copy", "from": "/data/password", "path": "/metadata/annotations/copy"}]);
    let replies = [
        patch("json", copy).await,
        patch("merge", json!({"data": {"other": ["odd-private"]}})).await,
        patch("json", json!([{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}])).await,
    ];
    assert_eq!(replies.each_ref().map(|(status, _)| *status), [400, 400, 200], "{replies:?}");
    let manifests = api.get("applications/~web/manifests").await;
    let seen = format!("{items} {earlier} {manifests} {replies:?} {} {}", api.get(&object).await, w.log());
    // The second is how both values end in base64.
    assert!(!seen.contains("-private") && !seen.contains("LXByaXZhdGU"), "{seen}");
}

fn kinds(nodes: &Value) -> Vec<&str> {
    nodes.as_array().into_iter().flatten().filter_map(|node| node["kind"].as_str()).collect()
}

async fn the_tree_reaches_the_pods_and_follows_an_action(w: &World) {
    w.commit(files!["web/a.yaml" => deployment("web", "web:1"), "web/b.yaml" => service("web")]).await;
    w.set_project("default", json!({"orphanedResources": {}})).await;
    w.apply(config_map("stray", "1")).await;
    let keys = ["Service", "apps_ReplicaSet"].map(|kind| format!("resource.customizations.health.{kind}"));
    w.start_with(
        NEVER,
        &keys.each_ref().map(|key| (key.as_str(), "return {status = 'Healthy', message = 'by script'}")),
    )
    .await;
    w.add_app_with("web", manual()).await;
    w.sync("web").await;
    w.settle("web").await;
    let api = Apps::admin(w).await;
    let tree = api.get("applications/~web/resource-tree").await;
    let find = |kind: &str| tree["nodes"].as_array().unwrap().iter().find(|node| node["kind"] == kind).unwrap();
    let pod = find("Pod");
    assert_eq!(pod["parentRefs"][0]["uid"], find("ReplicaSet")["uid"]);
    assert_eq!((&pod["health"]["status"], &pod["images"]), (&json!("Healthy"), &json!(["web:1"])));
    assert_eq!(pod["info"][0], json!({"name": "Status Reason", "value": "Running"}));
    assert_eq!(pod["networkingInfo"]["labels"]["app"], find("Service")["networkingInfo"]["targetLabels"]["app"]);
    assert_eq!(kinds(&tree["orphanedNodes"]), ["ConfigMap"]);
    let judged = ["Service", "ReplicaSet"].map(|kind| find(kind)["health"]["message"].clone());
    assert_eq!(judged, ["by script", "by script"]);
    assert_eq!(api.get("applications/~web").await["status"]["resources"][0]["health"], find("Service")["health"]);

    let about = format!("resourceNamespace={}&resourceName=web&resourceUID=", w.namespace);
    let events = format!("applications/~web/events?{about}{}", find("Deployment")["uid"].as_str().unwrap());
    eventually("its Events", async || api.get(&events).await.to_string().contains("ScalingReplicaSet")).await;
    api.refuses(&format!("GET applications/~web/events?{about}other"), Value::Null, 400, "not found as part").await;
    assert!(api.get("applications/~web/events").await.to_string().contains("OperationCompleted"));

    let mut stream = api.stream("stream/applications/~web/resource-tree").await;
    stream.next().await;
    let actions =
        api.get(&format!("applications/~web/resource/actions?{}", api.object("apps", "Deployment", "web"))).await;
    assert!(actions["actions"].as_array().unwrap().iter().any(|action| action["name"] == "scale"), "{actions}");
    let scale = json!({"action": "scale", "resourceActionParameters": [{"name": "replicas", "value": "2"}]});
    let target = json!({"group": "apps", "kind": "Deployment", "namespace": w.namespace, "resourceName": "web"});
    api.ok("POST applications/~web/resource/actions/v2", scale.with(target)).await;
    stream.until(|tree| kinds(&tree["nodes"]).iter().filter(|kind| **kind == "Pod").count() == 2).await;

    let first_pod = api.object("", "Pod", pod["name"].as_str().unwrap());
    api.ok(&format!("DELETE applications/~web/resource?{first_pod}&force=true"), Value::Null).await;
    stream.until(|tree| tree["nodes"].as_array().unwrap().iter().all(|node| node["uid"] != pod["uid"])).await;
    let restart = format!("POST applications/~web/resource/actions?{}", api.object("apps", "Deployment", "web"));
    api.ok(&restart, json!("restart")).await;
    stream.until(|tree| kinds(&tree["nodes"]).iter().filter(|kind| **kind == "ReplicaSet").count() == 2).await;
}

async fn an_operators_objects_are_in_the_tree(w: &World) {
    let group = format!("{}.example", w.namespace);
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Vault", "plural": "vaults"});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("vaults.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    });
    let vault = json!({"apiVersion": format!("{group}/v1"), "kind": "Vault", "metadata": {"name": "web"}});
    w.commit(files!["web/a.yaml" => definition, "web/b.yaml" => vault.clone()]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    let api = Apps::admin(w).await;
    let mut stream = api.stream("stream/applications/~web/resource-tree").await;
    let tree = stream.next().await;
    assert_eq!(kinds(&tree["nodes"]), ["CustomResourceDefinition", "Vault"]);

    let owner =
        json!({"apiVersion": vault["apiVersion"], "kind": "Vault", "name": "web", "uid": tree["nodes"][1]["uid"]});
    w.apply(secret("very-private").with(json!({"metadata": {"ownerReferences": [owner]}}))).await;
    stream.until(|tree| kinds(&tree["nodes"]).contains(&"Secret")).await;
    let shown = api.get(&format!("applications/~web/resource?{}", api.object("", "Secret", "login"))).await;
    assert_eq!(state(&shown, "manifest")["data"], json!({"password": "++++++++"}));
}

async fn objects_are_reached_as_the_projects_service_account(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    let accounts = json!([{"server": "*", "namespace": "*", "defaultServiceAccount": "powerless"}]);
    w.set_project("default", json!({"destinationServiceAccounts": accounts})).await;
    w.configure(&[("application.sync.impersonation.enabled", "true")]).await;
    let api = Apps::admin(w).await;
    let object = format!("applications/~web/resource?{}", api.object("", "ConfigMap", "web"));
    let is_refused =
        async |text: &str| api.send(&format!("GET {object}"), Value::Null).await.1.to_string().contains(text);
    eventually("the account counts", async || is_refused("powerless").await).await;
    api.refuses(&format!("DELETE {object}"), Value::Null, 403, "powerless").await;

    w.configure(&[("application.sync.impersonation.enabled", "false")]).await;
    w.set_project("default", json!({"namespaceResourceBlacklist": [{"group": "", "kind": "ConfigMap"}]})).await;
    eventually("the project's limits count", async || is_refused("not found as part of").await).await;
    assert_eq!(api.get("applications/~web/resource-tree").await["nodes"], json!([]));
}

/// No container runs in the sandbox, so the destination is a stand-in that serves two Pods and their logs.
async fn logs_of_several_pods_come_in_order(w: &World) {
    let cluster = WebServer::start().await.unwrap();
    let serve = |path: &str, reply: Value| cluster.reply(path, Reply::json(reply));
    serve("/version", json!({"gitVersion": "v1.34.0"}));
    serve("/api", json!({}));
    serve("/apis", json!({}));
    serve("/api/v1", json!({"resources": [{"name": "pods", "kind": "Pod", "namespaced": true}]}));
    let path = |name: &str| format!("/api/v1/namespaces/{}/pods/{name}", w.namespace);
    let pod = |name: &str, lines: [(u8, &str); 2]| {
        serve(&path(name), json!({"metadata": {"name": name, "namespace": w.namespace, "uid": name}}));
        let log = lines.map(|(second, text)| format!("2020-01-01T00:00:0{second}.5Z {text}\n")).concat();
        cluster.put(&format!("{}/log", path(name)), log);
        json!({"version": "v1", "kind": "Pod", "namespace": w.namespace, "name": name})
    };
    let resources = [pod("a", [(1, "One"), (3, "Three")]), pod("b", [(2, "Two"), (4, "Four")])];
    let asked = "timestamps=true&follow=true&previous=false&container=side&sinceSeconds=60&tailLines=5";
    cluster.put(&format!("{}/log?{asked}", path("b")), "2020-01-01T00:00:09Z Tail");
    let metadata = json!({"name": "stand-in", "namespace": w.home, "labels": {label::SECRET_TYPE: "cluster"}});
    let data = json!({"name": "stand-in", "server": cluster.url_of(""), "config": "{}"});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    let changes = json!({"spec": {"destination": {"server": cluster.url_of("")}}, "status": {"resources": resources}});
    w.add_app_with("web", changes.annotated(annotation::SKIP_RECONCILE, "true")).await;
    w.start_with(NEVER, &[]).await;

    let api = Apps::admin(w).await;
    let lines = async |route: &str| {
        let (mut stream, mut lines) = (api.stream(&format!("applications/~web/{route}")).await, Vec::new());
        while let Some(entry) = Some(stream.next().await).filter(|entry| entry["last"] != true) {
            lines.push(format!("{}:{}", entry["podName"].as_str().unwrap(), entry["content"].as_str().unwrap()));
        }
        lines.join(" ")
    };
    assert_eq!(lines("logs").await, "a:One b:Two a:Three b:Four");
    assert_eq!(lines("logs?filter=!t&untilTime=2020-01-01T00:00:04Z").await, "a:One");
    assert_eq!(lines("pods/b/logs?follow=true&tailLines=5&sinceSeconds=60&container=side").await, "b:Tail");
    let resumed = "timestamps=true&follow=true&previous=false&sinceTime=2020-01-01T00%3A00%3A02Z";
    cluster.put(&format!("{}/log?{resumed}", path("b")), "2020-01-01T00:00:09Z Later");
    assert_eq!(lines("pods/b/logs?follow=true&sinceTime.seconds=1577836802").await, "b:Later");
    let printed = Shell::logged_in(w).await.ok(&format!("app logs {} --tail -1", w.full_name("web"))).await;
    assert_eq!(printed, "One\nTwo\nThree\nFour\n");
    cluster.reply(&format!("{}/log", path("a")), Reply::new(400, json!({"message": "not started"}).to_string()));
    assert_eq!(lines("logs").await, "b:Two b:Four a:not started");
    w.configure(&[("server.maxPodLogsToRender", "1")]).await;
    eventually("the limit counts", async || api.status_of("applications/~web/logs").await == 400).await;
}

async fn a_chart_is_described_and_a_badge_drawn(w: &World) {
    let charts = ChartRepository::start().await.unwrap();
    let maintainers = json!([{"name": "Shop team", "email": "shop@example.com"}]);
    let about = json!({"apiVersion": "v2", "name": "web", "version": "1.0.0", "description": "A shop", "maintainers": maintainers});
    charts
        .publish("web", "1.0.0", files!["Chart.yaml" => about, "templates/a.yaml" => config_map("web", "1")])
        .unwrap();
    w.start_with(NEVER, &[]).await;
    let source = json!({"repoURL": charts.url(), "chart": "web", "targetRevision": "1.*", "path": null});
    w.add_app_with("web", json!({"spec": {"source": source}})).await;
    w.settle("web").await;
    let api = Apps::admin(w).await;
    let details = api.get("applications/~web/revisions/1.0.0/chartdetails").await;
    assert_eq!(details, json!({"description": "A shop", "home": "", "maintainers": ["Shop team <shop@example.com>"]}));

    let badge = async || api.badge(&format!("name={}&revision=true", w.full_name("web"))).await;
    assert!(badge().await.contains("Unknown, Unknown"));
    w.configure(&[("statusbadge.enabled", "true")]).await;
    eventually("badges are on", async || badge().await.contains("Healthy, Synced, 1.0.0")).await;
    assert!(api.badge("project=default").await.contains("Healthy, Synced"));
}

async fn a_read_only_controller_compares_and_writes_nothing(w: &World) {
    w.commit(files!["web/a.yaml" => deployment("web", "web:1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    w.terminate().await;
    w.commit(files!["web/a.yaml" => deployment("web", "web:2")]).await;

    let (mark, stop, folder) = (w.audit_mark(), CancellationToken::new(), tempfile::tempdir().unwrap());
    let (api, _) = headway_cluster::connect(std::slice::from_ref(&w.launch.kubeconfig)).await.unwrap();
    let controller =
        Controller::new(api, &w.home, folder.path(), Default::default(), Default::default()).unwrap().read_only();
    let handle = controller.handle();
    let look = async {
        handle.started().await;
        let inspection = handle.inspect(&handle.application(&w.home, &w.full_name("web")).unwrap()).await.unwrap();
        let differences = inspection.differences(&Revisions::default(), |_| true).await.unwrap();
        assert_eq!(differences[0].predicted["spec"]["template"]["spec"]["containers"][0]["image"], "web:2");
        assert_eq!(inspection.tree().await.unwrap().pods_below(|_| true).len(), 1);
        stop.cancel();
    };
    tokio::join!(controller.run(stop.clone()), look);
    assert_eq!(w.writes_since(mark), [""; 0]);
}

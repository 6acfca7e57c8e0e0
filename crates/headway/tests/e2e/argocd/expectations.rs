//! What `argocd` and Terraform count on, asked by our own clients so that it is checked without them too.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use headway_model::Digest;
use headway_model::names::API_VERSION;
use headway_sandbox::faults::Fault;
use headway_sandbox::files;
use serde_json::{Value, json};

use crate::clusters::admin_of;
use crate::command_line::Shell;
use crate::grpc::client::{Grpc, NATIVE, method};
use crate::late_watches::start_behind_a_proxy;
use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    an_update_an_upload_and_a_deletion_end_as_clients_expect,
    a_replica_that_is_behind_shows_nothing_older_than_the_client_knows,
    objects_are_listed_while_the_sources_do_not_render,
    a_token_is_rotated_only_once_the_new_one_works,
];

async fn an_update_an_upload_and_a_deletion_end_as_clients_expect(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "committed")]).await;
    w.start_with(NEVER, &[]).await;
    let ignored = json!([{"kind": "ConfigMap", "managedFieldsManagers": ["other"]}]);
    w.add_app_with("web", json!({"spec": {"ignoreDifferences": ignored}})).await;
    w.settle("web").await;
    let (admin, name) = (w.admin().await, w.full_name("web"));
    let app = admin.get(&format!("applications?name={name}")).await["items"][0].clone();
    assert!(app["metadata"]["annotations"]["headway/inputs"].is_string(), "{app}");
    let grpc = Grpc::new(w.address(), NATIVE, &admin.token);
    assert_eq!(grpc.ok("Application/Get", json!({"name": name})).await["metadata"]["annotations"], Value::Null);
    let managed = admin.get(&format!("applications/{name}/managed-resources")).await["items"][0].clone();
    assert!(managed["normalizedLiveState"].as_str().unwrap().contains("managedFields"), "{managed}");
    assert_eq!(managed["normalizedLiveState"], managed["predictedLiveState"]);

    let long_ago = "2020-01-01T00:00:00Z";
    w.patch_app("web", json!({"status": {"reconciledAt": long_ago}})).await;
    admin.ok(&format!("PUT applications/{name}"), app.with(json!({"metadata": {"labels": {"team": "shop"}}}))).await;
    eventually("reconciledAt moves", async || w.status("web").await["reconciledAt"] != long_ago).await;

    let home = Shell::new(w);
    home.write("web/a.yaml", &config_map("a", "uploaded"));
    let mut tar = tokio::process::Command::new("tar");
    let archive = tar.args(["-czf", "-", "web"]).current_dir(home.path("")).output().await.unwrap().stdout;
    let upload = |checksum: Digest| {
        let query = json!({"name": name, "checksum": checksum.to_string()});
        json!({"query": query, "chunk": {"chunk": BASE64_STANDARD.encode(&archive)}})
    };
    let route = "POST applications/manifestsWithFiles";
    assert!(admin.ok(route, upload(Digest::of(&archive))).await["manifests"].to_string().contains("uploaded"));
    assert_eq!(admin.call(route, upload(Digest::of("other"))).await.0, 400);
    let anew = admin.get(&format!("applications/{name}/manifests?noCache=true")).await;
    assert!(anew.to_string().contains("committed"), "{anew}");

    admin.ok(&format!("DELETE applications/{name}?cascade=false"), Value::Null).await;
    eventually("it is gone", async || admin.get("applications").await["items"] == json!([])).await;
    let first = async |watch: &str, name: &str| {
        grpc.open(method(watch), &json!({"name": name})).await.next().await.unwrap()["type"].clone()
    };
    assert_eq!(first("Application/Watch", &name).await, "DELETED");

    let template = json!({"metadata": {"name": "{{name}}"}, "spec": w.application("web")["spec"]});
    let spec = json!({"generators": [{"list": {"elements": []}}], "template": template});
    let set = json!({"apiVersion": API_VERSION, "kind": "ApplicationSet", "metadata": {"name": "fleet"}, "spec": spec});
    admin.ok("POST applicationsets", set).await;
    admin.ok("DELETE applicationsets/fleet", Value::Null).await;
    eventually("it is gone", async || admin.get("applicationsets").await["items"] == json!([])).await;
    assert_eq!(first("ApplicationSet/Watch", "fleet").await, "DELETED");
}

async fn a_replica_that_is_behind_shows_nothing_older_than_the_client_knows(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let proxy = start_behind_a_proxy(w).await;
    w.add_app("web").await;
    w.settle("web").await;
    let (grpc, name) = (Grpc::new(w.address(), NATIVE, &w.admin().await.token), w.full_name("web"));
    proxy.withhold_watches("applications");
    eventually("the watch is refused", async || proxy.injected().contains_key(&Fault::FailedRead)).await;

    w.patch_app("web", json!({"metadata": {"labels": {"team": "shop"}}})).await;
    let seen = grpc.ok("Application/Get", json!({"name": name})).await["metadata"].take();
    assert_eq!(seen["labels"]["team"], "shop");
    let query = json!({"name": name, "resourceVersion": seen["resourceVersion"]});
    let mut watch = grpc.open(method("Application/Watch"), &query).await;
    proxy.inject(&[]);
    assert_eq!(watch.next().await.unwrap()["application"]["metadata"]["labels"]["team"], "shop");
}

async fn objects_are_listed_while_the_sources_do_not_render(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    let (admin, name) = (w.admin().await, w.full_name("web"));
    let grpc = Grpc::new(w.address(), NATIVE, &admin.token);
    let managed =
        async || grpc.ok("Application/ManagedResources", json!({"applicationName": name})).await["items"][0].take();
    assert!(!managed().await["normalizedLiveState"].as_str().unwrap().contains("creationTimestamp"));

    w.commit(files!["web/a.yaml" => "{"]).await;
    eventually("it fails", async || w.conditions("web").await.contains("ComparisonError")).await;
    let object = managed().await;
    assert_eq!([&object["name"], &object["targetState"]], ["a", "null"]);
    assert_eq!(admin.status(&format!("GET applications/{name}/managed-resources")).await, 400);
}

/// The scenario is the token controller. The old token only has the right claims, and a certificate logs in for it.
async fn a_token_is_rotated_only_once_the_new_one_works(w: &World) {
    let claims = json!({
        "kubernetes.io/serviceaccount/namespace": w.namespace,
        "kubernetes.io/serviceaccount/service-account.name": "manager",
        "kubernetes.io/serviceaccount/secret.name": "old",
    });
    let [header, claims] = [json!({"alg": "RS256"}), claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    let (endpoint, config) = (w.sandbox.endpoint(), admin_of(&w.sandbox));
    let good = config["bearerToken"].clone();
    let [certificate, key] = [&endpoint.client_certificate, &endpoint.client_key]
        .map(|it| BASE64_STANDARD.encode(std::fs::read(it).unwrap()));
    let old = json!({"bearerToken": format!("{header}.{claims}.AAAA"), "tlsClientConfig": {"certData": certificate, "keyData": key}});
    let rbac = "rbac.authorization.k8s.io";
    w.apply(json!({
        "apiVersion": format!("{rbac}/v1"),
        "kind": "RoleBinding",
        "metadata": {"name": "manager"},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"apiGroup": rbac, "kind": "User", "name": endpoint.client_name}],
    }))
    .await;
    let listing = json!([{"name": "old"}]);
    w.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "manager"}, "secrets": listing}))
        .await;
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "old"}})).await;
    w.start_with(NEVER, &[]).await;
    let admin = w.admin().await;
    let server = format!("https://{}", endpoint.address);
    admin.ok("POST clusters", json!({"server": server, "name": "far", "config": config.with(old)})).await;

    let names = async || -> Vec<String> {
        let secrets = w.objects().list("Secret", &w.namespace).await.unwrap();
        secrets.iter().map(|it| it["metadata"]["name"].as_str().unwrap().to_owned()).collect()
    };
    let rotate = async |token: &Value| {
        let issue = async {
            let asked = eventually("a token is asked for", async || names().await.into_iter().find(|it| it != "old"));
            w.patch("Secret", &asked.await, json!({"stringData": {"token": token}})).await;
        };
        tokio::join!(admin.call("POST clusters/far/rotate-auth?id.type=name", Value::Null), issue).0
    };
    let (status, refusal) = rotate(&json!("wrong")).await;
    assert!(status == 500 && refusal.to_string().contains("the old token stays in use"), "{refusal}");
    assert_eq!(names().await, ["old"]);

    assert_eq!(rotate(&good).await, (200, json!({})));
    let listed = w.get("ServiceAccount", "manager").await["secrets"][0]["name"].as_str().unwrap().to_owned();
    assert!(listed.starts_with("manager-token-"), "{listed}");
    assert_eq!(names().await, [listed]);
    let all = w.objects().list("Secret", &w.home).await.unwrap();
    let name =
        all.iter().filter_map(|it| it["metadata"]["name"].as_str()).find(|it| it.starts_with("cluster-")).unwrap();
    let stored: Value = serde_json::from_str(&w.secret(name, "config").await).unwrap();
    assert_eq!([&stored["bearerToken"], &stored["tlsClientConfig"]["certData"]], [&good, &Value::Null]);
}

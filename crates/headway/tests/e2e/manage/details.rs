//! What a source offers to be set, and the rights that must not reach beyond a project.

use headway_model::names::IN_CLUSTER_SERVER;
use headway_sandbox::{Relay, files};
use serde_json::{Value, json};

use super::{denied, escaped, refused};
use crate::clusters::admin_of;
use crate::manifests::{Edit, config_map, deployment};
use crate::world::{NEVER, World};

scenarios![
    the_api_details_a_source_for_whoever_could_deploy_it,
    the_api_keeps_a_generators_template_within_the_callers_projects,
    the_api_lends_no_project_the_servers_own_identity,
];

async fn the_api_details_a_source_for_whoever_could_deploy_it(w: &World) {
    w.commit(files![
        "web/Chart.yaml" => json!({"apiVersion": "v2", "name": "web", "version": "1.0.0"}),
        "web/values.yaml" => "image: {tag: old}\nports: [80]\n",
        "web/env/values-prod.yaml" => "image: {tag: new}\n",
        "web/templates/a.yaml" => config_map("web", "1"),
        "shared/extra.yaml" => "replicas: 3\n",
        "site/kustomization.yaml" => json!({"resources": ["a.yaml"], "images": [{"name": "web", "newTag": "2"}]}),
        "site/a.yaml" => deployment("site", "web:1"),
    ])
    .await;
    w.start_with(NEVER, &[]).await;
    let source = |path: &str| json!({"repoURL": w.repo.url(), "targetRevision": "main", "path": path});
    let chart = source("web").with(json!({"helm": {"valueFiles": ["env/*.yaml", "$all/shared/extra.yaml"]}}));
    let lender = json!({"repoURL": w.repo.url(), "targetRevision": "main", "ref": "all"});
    w.add_app_with("web", json!({"spec": {"source": null, "sources": [chart, lender]}})).await;
    w.settle("web").await;
    let route = format!("POST repositories/{}/appdetails", escaped(w.repo.url()));
    let about =
        |app: &str, source: Value| json!({"appName": w.full_name(app), "appProject": "default", "source": source});
    let (admin, reader) = (w.admin().await, w.account("reader", "g, reader, role:readonly").await);

    let parameters = [("image.tag", "new"), ("ports[0]", "80"), ("replicas", "3")];
    let helm = json!({
        "valueFiles": ["env/values-prod.yaml", "values.yaml"],
        "values": "image: {tag: old}\nports: [80]\n",
        "parameters": parameters.map(|(name, value)| json!({"name": name, "value": value})),
    });
    assert_eq!(reader.ok(&route, about("web", chart.clone())).await, json!({"type": "Helm", "helm": helm}));
    let site = admin.ok(&route, about("new", source("site"))).await;
    assert_eq!(site, json!({"type": "Kustomize", "kustomize": {"images": ["web:2"]}}));
    assert_eq!(admin.ok(&route, about("web", source("shared"))).await, json!({"type": "Directory"}));
    refused(&admin, &route, about("new", source("absent")), 400, "does not exist").await;

    denied(&reader, &route, about("web", source("site"))).await;
    denied(&reader, &route, about("new", chart.clone())).await;
    admin.ok("POST projects", json!({"project": {"metadata": {"name": "closed"}}})).await;
    let closed = |app| about(app, chart.clone()).with(json!({"appProject": "closed"}));
    denied(&admin, &route, closed("web")).await;
    refused(&admin, &route, closed("new"), 403, "not permitted in project").await;
}

async fn the_api_keeps_a_generators_template_within_the_callers_projects(w: &World) {
    w.start_with(NEVER, &[]).await;
    let (admin, user) = (w.admin().await, w.account("user", "p, user, applicationsets, *, ours/*, allow").await);
    admin.ok("POST projects", json!({"project": {"metadata": {"name": "ours"}}})).await;
    let set = |project: &str| {
        let spec = w.application("web")["spec"].clone().with(json!({"project": "ours"}));
        let generator =
            json!({"elements": [], "template": {"metadata": {}, "spec": {"project": project, "destination": {}}}});
        let template = json!({"metadata": {"name": "{{name}}"}, "spec": spec});
        json!({"metadata": {"name": "own"}, "spec": {"generators": [{"list": generator}], "template": template}})
    };
    denied(&user, "POST applicationsets", set("default")).await;
    denied(&user, "POST applicationsets/generate", json!({"applicationSet": set("default")})).await;
    let of_all_today = "p, today, applicationsets, *, ours/*, allow\np, today, applicationsets, *, default/*, allow\n\
        p, today, applicationsets, *, *project*/*, allow";
    let but_one = "p, most, applicationsets, *, */*, allow\np, most, applicationsets, *, default/*, deny";
    for caller in [&user, &w.account("today", of_all_today).await, &w.account("most", but_one).await] {
        denied(caller, "POST applicationsets", set("{{project}}")).await;
    }
    admin.ok("POST applicationsets", set("{{project}}").with(json!({"metadata": {"name": "anywhere"}}))).await;
    let generators = json!([{"list": {"elements": [{"name": "web", "key": "project"}]}}]);
    let by_key =
        set("").with(json!({"spec": {"generators": generators, "template": {"spec": {"{{key}}": "default"}}}}));
    let generated = user.ok("POST applicationsets/generate", json!({"applicationSet": by_key})).await;
    assert_eq!(generated["applications"][0]["spec"]["project"], "ours");
    user.ok("POST applicationsets", set("")).await;
    denied(&user, "POST applicationsets?upsert=true", set("default")).await;
    admin.ok("POST applicationsets?upsert=true", set("default")).await;
}

async fn the_api_lends_no_project_the_servers_own_identity(w: &World) {
    let (relay, folder) = (Relay::start(w.sandbox.endpoint().address).await.unwrap(), tempfile::tempdir().unwrap());
    w.start_with(NEVER, &[]).await;
    let user = w.account("user", "p, user, clusters, *, default/*, allow").await;
    let (server, trace) = (format!("https://{}", relay.address()), folder.path().join("ran"));
    let cluster = |server: &str, config: &Value| json!({"server": server, "project": "default", "config": config});
    let program = json!({"command": "touch", "args": [trace], "apiVersion": "client.authentication.k8s.io/v1"});
    let by_program = cluster(&server, &json!({"execProviderConfig": program}));
    for wanted in [by_program.clone(), cluster(IN_CLUSTER_SERVER, &json!({}))] {
        refused(&user, "POST clusters", wanted, 403, "outside any project").await;
    }
    user.ok("POST clusters", cluster(&server, &admin_of(&w.sandbox))).await;
    refused(&user, &format!("PUT clusters/{}", escaped(&server)), by_program, 403, "outside any project").await;
    assert!(!trace.exists());
}

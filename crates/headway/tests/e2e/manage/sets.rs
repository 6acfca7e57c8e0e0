//! ApplicationSets and their rollouts.

use headway_sandbox::files;
use serde_json::{Value, json};

use super::{denied, each, is_recorded, refused};
use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::World;

scenarios![a_set_is_previewed_stored_watched_and_deleted, a_paused_rollout_is_shown_and_approved];

const ROLLOUT: &str = "/api/headway/v1/applicationsets/fleet";

/// One Application for each of two folders.
async fn fleet(w: &World) -> Value {
    w.commit(files!["dev/a.yaml" => config_map("dev", "1"), "prod/a.yaml" => config_map("prod", "1")]).await;
    let folder = "{{ .path.basename }}";
    let metadata = json!({"name": w.full_name(folder), "labels": {"env": folder}});
    let template = json!({"metadata": metadata, "spec": w.application(folder)["spec"]});
    let generator = json!({"git": {"repoURL": w.repo.url(), "revision": "main", "directories": [{"path": "*"}]}});
    json!({"metadata": {"name": "fleet"}, "spec": {"goTemplate": true, "generators": [generator], "template": template}})
}

async fn a_set_is_previewed_stored_watched_and_deleted(w: &World) {
    let set = fleet(w).await;
    let in_project = |project: &str| set.clone().with(json!({"spec": {"template": {"spec": {"project": project}}}}));
    w.start().await;
    let (admin, names) = (w.admin().await, ["dev", "prod"].map(|name| w.full_name(name)));
    let generated = admin.ok("POST applicationsets/generate", json!({"applicationSet": set})).await;
    assert_eq!(each(&json!({"items": generated["applications"]}), "/metadata/name"), json!(names));
    assert_eq!(
        admin.ok("POST applicationsets?dryRun=true", set.clone()).await["status"]["resources"][1]["name"],
        names[1]
    );
    refused(&admin, "GET applicationsets/fleet", Value::Null, 404, "not found").await;
    refused(&admin, "POST applicationsets", in_project("absent"), 400, "does not exist").await;
    let abroad = set.clone().with(json!({"metadata": {"namespace": w.namespace}}));
    refused(&admin, "POST applicationsets", abroad, 403, "is not permitted").await;

    let user = w.account("user", "p, user, applicationsets, *, ours/*, allow").await;
    let (mut all, mut own) =
        (admin.stream("stream/applicationsets").await, user.stream("stream/applicationsets").await);
    admin.ok("POST applicationsets", set.clone()).await;
    admin.ok("POST applicationsets", set.clone()).await;
    admin.ok("POST applicationsets", set.clone().with(json!({"spec": {"goTemplateOptions": []}}))).await;
    assert_eq!(all.next().await.unwrap()["result"]["type"], "ADDED");
    let labelled = set.clone().with(json!({"metadata": {"labels": {"team": "a"}}}));
    refused(&admin, "POST applicationsets", labelled.clone(), 400, "use upsert flag").await;
    admin.ok("POST applicationsets?upsert=true", labelled).await;
    assert_eq!(each(&admin.get("applicationsets?selector=team%3Da").await, "/metadata/name"), json!(["fleet"]));
    assert_eq!(admin.get("applicationsets?projects=ours").await["items"], json!([]));
    let tree = async || admin.get("applicationsets/fleet/resource-tree").await["nodes"].take();
    eventually("the tree has both", async || tree().await[1]["health"]["status"] == "Healthy").await;
    is_recorded(w, "admin updated ApplicationSets spec").await;
    assert!(admin.get("applicationsets/fleet/events").await.to_string().contains("admin created ApplicationSet"));

    admin.ok("POST projects", json!({"project": {"metadata": {"name": "ours"}}})).await;
    assert_eq!(user.get("applicationsets").await["items"], json!([]));
    denied(&user, "GET applicationsets/fleet", Value::Null).await;
    denied(&user, "DELETE applicationsets/fleet", Value::Null).await;
    denied(&user, "POST applicationsets?upsert=true", in_project("ours")).await;
    denied(&user, "POST applicationsets/generate", json!({"applicationSet": set})).await;
    let empty = json!({"metadata": {"name": "own"}, "spec": {"generators": [{"list": {"elements": []}}]}});
    user.ok("POST applicationsets", in_project("ours").with(empty)).await;
    assert_eq!(own.next().await.unwrap()["result"]["applicationSet"]["metadata"]["name"], "own");

    admin.ok("DELETE applicationsets/fleet", Value::Null).await;
    while all.next().await.unwrap()["result"]["type"] != "DELETED" {}
    assert_eq!(each(&admin.get("applicationsets").await, "/metadata/name"), json!(["own"]));
}

async fn a_paused_rollout_is_shown_and_approved(w: &World) {
    let steps =
        ["dev", "prod"].map(|env| json!({"matchExpressions": [{"key": "env", "operator": "In", "values": [env]}]}));
    let rolling = json!({"spec": {"strategy": {"type": "RollingSync", "rollingSync": {"steps": steps}}}});
    let set = fleet(w).await.with(rolling).annotated("headway/pause-before", "2");
    w.start().await;
    let admin = w.admin().await;
    admin.ok("POST applicationsets", set).await;
    let reader = w.account("reader", "p, reader, applicationsets, get, */*, allow").await;
    let asking =
        async || Some(reader.get(&format!("{ROLLOUT}/rollout")).await).filter(|it| it["approvals"][0].is_object());
    let rollout = eventually("it asks for approval", asking).await;
    assert_eq!(rollout["steps"], json!(steps));
    assert_eq!(each(&json!({"items": rollout["entries"]}), "/status"), json!(["Healthy", "Waiting"]));

    let (approve, id) = (format!("POST {ROLLOUT}/approve"), rollout["approvals"][0]["id"].as_str().unwrap());
    denied(&reader, &approve, json!({})).await;
    refused(&admin, &approve, json!({"only": "step-2/other"}), 400, "does not wait for step-2/other").await;
    assert!(!w.exists("ConfigMap", "prod").await);
    assert_eq!(admin.ok(&approve, json!({"only": id})).await["id"], id);
    w.settle("prod").await;
    is_recorded(w, &format!("admin approved {id}")).await;
    eventually("nothing is asked for", async || asking().await.is_none()).await;
    refused(&admin, &approve, Value::Null, 400, "waits for no approval").await;
}

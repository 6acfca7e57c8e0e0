//! Clusters.

use headway_model::names::{IN_CLUSTER_SERVER, annotation};
use headway_sandbox::{Relay, files};
use serde_json::{Value, json};

use super::{assert_kept_in, denied, each, escaped, is_recorded, refused, secrets};
use crate::clusters::admin_of;
use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::World;

scenarios![a_cluster_is_tried_stored_and_used_and_its_token_stays_in, invalidating_the_local_cluster_lists_it_again];

async fn a_cluster_is_tried_stored_and_used_and_its_token_stays_in(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    let address = w.sandbox.endpoint().address;
    let (relay, elsewhere) = (Relay::start(address).await.unwrap(), Relay::start(address).await.unwrap());
    w.start().await;
    let (admin, server, config) = (w.admin().await, format!("https://{}", relay.address()), admin_of(&w.sandbox));
    let cluster = json!({"server": server, "name": "far", "project": "default", "config": config});
    let wrong = cluster.clone().with(json!({"config": {"bearerToken": "wrong"}}));
    refused(&admin, "POST clusters", wrong, 500, "refuses the credentials").await;
    let created = admin.ok("POST clusters", cluster.clone()).await;
    assert_eq!(created["config"], json!({"tlsClientConfig": {"insecure": false}}));
    assert_eq!(admin.get("clusters/far?id.type=name").await["info"]["connectionState"]["status"], "Successful");
    admin.ok("POST clusters", cluster.clone()).await;
    refused(&admin, "POST clusters", cluster.clone().with(json!({"name": "other"})), 400, "use upsert flag").await;

    let name = secrets(w, "cluster").await[0]["metadata"]["name"].as_str().unwrap().to_owned();
    assert!(name.starts_with("cluster-127.0.0.1-"), "{name}");
    let by_hand = json!({"stringData": {"ours": "kept"}}).annotated(annotation::LAST_APPLIED, &config.to_string());
    w.objects().patch("Secret", &w.home, &name, &by_hand.annotated("note", "a")).await.unwrap();
    let (user, path) =
        (w.account("user", "p, user, clusters, *, default/*, allow").await, format!("clusters/{}", escaped(&server)));
    let moved = json!({"server": format!("https://{}", elsewhere.address()), "labels": {"env": "prod"}});
    refused(&user, &format!("PUT {path}"), moved.clone(), 400, "cannot change").await;
    let updated = user.ok(&format!("PUT {path}?updatedFields=labels"), moved).await;
    assert_eq!(
        [&updated["server"], &updated["labels"], &updated["annotations"]],
        [&json!(server), &json!({"env": "prod"}), &json!({"note": "a"})]
    );
    assert_eq!((w.secret(&name, "ours").await.as_str(), elsewhere.open_connections()), ("kept", 0));
    denied(&user, &format!("PUT {path}?updatedFields=project"), json!({"project": "theirs"})).await;
    denied(&user, &format!("GET clusters/{}", escaped(IN_CLUSTER_SERVER)), Value::Null).await;
    denied(&user, "POST clusters?upsert=true", cluster.with(json!({"project": ""}))).await;
    assert_eq!(each(&user.get("clusters").await, "/name"), json!(["far"]));

    w.add_app_with("web", json!({"spec": {"destination": {"server": server}}})).await;
    w.settle("web").await;
    let listed = admin.get("clusters").await;
    assert_eq!(each(&listed, "/info/applicationsCount"), json!([1, 0]));
    assert_eq!(listed["items"][0]["serverVersion"], listed["items"][1]["info"]["serverVersion"]);

    user.ok(&format!("DELETE {path}"), Value::Null).await;
    assert_eq!(each(&admin.get("clusters").await, "/name"), json!(["in-cluster"]));
    refused(&admin, "DELETE clusters/in-cluster?id.type=name", Value::Null, 404, "inClusterEnabled").await;
    is_recorded(w, "user deleted cluster").await;
    assert_kept_in(w, config["bearerToken"].as_str().unwrap(), &[&created, &updated, &listed]).await;
}

async fn invalidating_the_local_cluster_lists_it_again(w: &World) {
    w.commit(files!["web/a.yaml" => crate::manifests::service("web")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    let admin = w.admin().await;
    for round in ["1", "2"] {
        let mark = w.audit_mark();
        admin.ok(&format!("POST clusters/{}/invalidate-cache", escaped(IN_CLUSTER_SERVER)), Value::Null).await;
        let is_list = |request: String| request.starts_with("list") && request.contains("/services");
        let requests = || w.user.requests_since(mark).unwrap().into_iter().map(|request| request.to_string());
        eventually("the Services are listed", async || requests().any(is_list)).await;
        w.settle_at("web", &w.commit(files!["web/b.yaml" => config_map("web", round)]).await).await;
    }
    assert!(secrets(w, "cluster").await.is_empty());
}

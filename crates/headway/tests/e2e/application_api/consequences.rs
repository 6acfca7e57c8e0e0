//! What the API foretells of a sync, a rollback or a deletion is what then happens.

use headway_model::names::annotation;
use headway_sandbox::files;
use serde_json::{Value, json};

use super::{Apps, manual};
use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![what_is_foretold_is_what_goes];

async fn what_is_foretold_is_what_goes(w: &World) {
    let guarded = |name, option| config_map(name, "1").annotated(annotation::SYNC_OPTIONS, option);
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "other/a.yaml" => config_map("other", "1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("web", manual()).await;
    let api = Apps::admin(w).await;
    let run = async |verb: &str, request: Value| {
        api.get("applications/~web?refresh=normal").await;
        api.ok(&format!("POST applications/~web/{verb}"), request).await;
        eventually("the sync ends", async || api.get("applications/~web").await["operation"].is_null()).await;
        assert_eq!(w.phase("web").await, "Succeeded");
    };
    let foretold = async |query: &str| {
        let reply = api.get(&format!("/api/headway/v1/applications/~web/consequences?of={query}")).await;
        let text = |item: &Value| format!("{}:{}", item["name"].as_str().unwrap(), item["fate"].as_str().unwrap());
        reply["items"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(" ")
    };
    let left = async || {
        let mut left = Vec::new();
        for name in ["a", "b", "kept", "shared", "unpruned"] {
            left.extend(w.exists("ConfigMap", name).await.then_some(name));
        }
        left.join(" ")
    };
    run("sync", json!({})).await;
    w.commit(files![
        "web/a.yaml" => config_map("a", "2"),
        "web/b.yaml" => config_map("b", "1"),
        "web/kept.yaml" => guarded("kept", "Delete=false,Prune=false"),
        "web/shared.yaml" => config_map("shared", "1"),
        "web/unpruned.yaml" => guarded("unpruned", "Prune=false"),
        "other/shared.yaml" => config_map("shared", "1"),
    ])
    .await;
    run("sync", json!({})).await;
    w.add_app_with("other", manual()).await;
    api.get("applications/~other?refresh=normal").await;

    assert_eq!(foretold("sync&prune=true").await, "");
    assert_eq!(foretold("sync&force=true").await, "", "what is in sync is not written");
    assert!(foretold("sync&force=true&syncOptions=Replace%3Dtrue").await.starts_with("a:Recreated b:Recreated"));
    let first = api.get("applications/~web").await["status"]["history"][0]["id"].take();
    assert!(foretold(&format!("rollback&id={first}")).await.starts_with("b:Spared"));
    assert_eq!(
        foretold(&format!("rollback&id={first}&prune=true")).await,
        "b:Deleted kept:Spared shared:Spared unpruned:Spared"
    );
    run("rollback", json!({"id": first, "prune": true})).await;
    // The garbage collector ends a prune in the foreground, and a sync's last wave does not wait for it.
    eventually("the prune ends", async || left().await == "a kept shared unpruned").await;
    assert_eq!(foretold("sync&syncOptions=Replace%3Dtrue").await, "a:Replaced");

    assert_eq!(foretold("deletion").await, "a:Deleted kept:Spared shared:Spared unpruned:Deleted");
    api.ok("DELETE applications/~web", Value::Null).await;
    eventually("it is gone", async || w.app("web").await.is_null()).await;
    assert_eq!(left().await, "kept shared");
}

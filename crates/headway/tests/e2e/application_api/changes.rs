//! Creating, changing, syncing and deleting Applications through the API.

use headway_model::names::{PARAMETERS_CONFIG_MAP, finalizer};
use headway_sandbox::files;
use serde_json::{Value, json};

use super::{Apps, manual, secret};
use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    an_application_is_created_once_validated_and_deleted_with_its_objects,
    a_sync_takes_every_field_and_a_rollback_undoes_it,
    syncs_that_would_be_undone_or_forbidden_are_refused,
    rights_follow_the_project_and_hide_what_exists,
    an_application_in_another_namespace_has_that_in_its_policy_name,
];

async fn an_application_is_created_once_validated_and_deleted_with_its_objects(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1"), "kept/a.yaml" => config_map("kept", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let (api, web) = (Apps::admin(w).await, w.application("web"));
    let smuggled = json!({"operation": {"sync": {"manifests": ["{}"]}}, "status": {"history": [{"id": 7}]}});
    let created = api.ok("POST applications", web.clone().with(smuggled)).await;
    assert!(created["operation"].is_null() && created["status"]["history"].is_null(), "{created}");
    assert_eq!(api.get("applications/~web").await["metadata"]["uid"], created["metadata"]["uid"]);
    w.settle("web").await;
    api.ok("POST applications", web.clone()).await;
    api.ok("POST applications", web.clone().with(json!({"spec": {"source": {"chart": ""}}}))).await;

    let labelled = web.clone().with(json!({"metadata": {"labels": {"team": "shop"}}}));
    api.refuses("POST applications", labelled.clone(), 400, "use upsert").await;
    api.ok("POST applications?upsert=true", labelled).await;
    let broken = w.application("absent");
    api.refuses("POST applications", broken.clone(), 400, "validate=false").await;
    api.ok("POST applications?validate=false", broken).await;
    let homeless = w.application("other").with(json!({"spec": {"project": "none"}}));
    api.refuses("POST applications?validate=false", homeless, 400, "does not exist").await;
    assert_eq!(api.names("applications?selector=team%3Dshop").await, ["web"]);
    let trimmed = api.get("applications?selector=!team&fields=items.metadata.name").await;
    assert_eq!(trimmed["items"], json!([{"metadata": {"name": w.full_name("absent")}}]));

    let patch = json!([{"op": "add", "path": "/spec/revisionHistoryLimit", "value": 3}]);
    api.ok("PATCH applications/~web", json!({"patch": patch.to_string(), "patchType": "json"})).await;
    assert_eq!(api.get("applications/~web").await["spec"]["revisionHistoryLimit"], 3);
    let spec = web["spec"].clone().with(json!({"source": {"path": "absent"}}));
    api.refuses("PUT applications/~web/spec", spec, 400, "absent").await;
    let updated = api.ok("PUT applications/~web", web).await;
    assert!(updated["metadata"]["labels"].is_null() && updated["spec"]["revisionHistoryLimit"].is_null());

    let cascading = json!({"metadata": {"finalizers": [finalizer::RESOURCES]}});
    api.ok("POST applications", w.application("kept").with(cascading)).await;
    w.settle("kept").await;
    api.ok("DELETE applications/~kept?cascade=false", Value::Null).await;
    assert_eq!(api.names("applications").await, ["absent", "web"]);
    api.ok("DELETE applications/~web?propagationPolicy=background", Value::Null).await;
    eventually("it is gone", async || w.app("web").await.is_null()).await;
    assert!(!w.exists("ConfigMap", "web").await && w.exists("ConfigMap", "kept").await);
    let is_recorded = async || w.events("web").await.contains(&"ResourceDeleted: admin deleted application".to_owned());
    eventually("the deletion is recorded", is_recorded).await;
}

async fn a_sync_takes_every_field_and_a_rollback_undoes_it(w: &World) {
    let first = w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")]).await;
    w.git(&["tag", "-a", "v1", "-m", "First"]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("web", manual()).await;
    let api = Apps::admin(w).await;
    let run = async |verb: &str, request: Value| {
        let started = api.ok(&format!("POST applications/~web/{verb}"), request).await;
        eventually("the sync ends", async || api.get("applications/~web").await["operation"].is_null()).await;
        assert_eq!(w.phase("web").await, "Succeeded");
        started["operation"].clone()
    };
    api.get("applications/~web?refresh=normal").await;
    let second = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    assert_eq!(api.get("applications/~web?refresh=hard").await["status"]["sync"]["revision"], second);

    let (resources, infos) = (json!([{"kind": "ConfigMap", "name": "b"}]), json!([{"name": "why", "value": "a test"}]));
    let request = json!({"resources": resources, "infos": infos, "retryStrategy": {"limit": 2}, "prune": true});
    let operation = run("sync", request.with(json!({"syncOptions": {"items": ["Validate=false"]}}))).await;
    let sync = json!({"resources": resources, "prune": true, "syncOptions": ["Validate=false"]});
    assert_eq!(
        operation,
        json!({"sync": sync, "info": infos, "retry": {"limit": 2}, "initiatedBy": {"username": "admin"}})
    );
    assert!(w.exists("ConfigMap", "b").await && !w.exists("ConfigMap", "a").await);

    api.refuses("POST applications/~web/sync", json!({"revision": "absent"}), 400, "absent").await;
    run("sync", json!({"revision": "v1"})).await;
    assert_eq!(w.value("a").await, "1");
    run("sync", json!({})).await;
    assert_eq!(w.value("a").await, "2");
    run("rollback", json!({"id": w.status("web").await["history"][0]["id"]})).await;
    assert_eq!(w.value("a").await, "1");
    api.refuses("POST applications/~web/rollback", json!({"id": 99}), 400, "id 99").await;

    let commit = api.get(&format!("applications/~web/revisions/{first}/metadata")).await;
    assert_eq!(commit["tags"], json!(["v1"]));
    assert_eq!(commit["message"], w.git(&["log", "-1", "--format=%s", &first]).await.trim());
    assert_eq!(commit["author"], w.git(&["log", "-1", "--format=%an <%ae>", &first]).await.trim());

    let local = run("sync", json!({"manifests": [secret("very-private").to_string()]})).await;
    assert!(w.exists("Secret", "login").await);
    let shown = format!("{local} {} {}", api.get("applications/~web").await, api.get("applications").await);
    assert!(shown.contains("login") && !shown.contains("very-private"), "{shown}");
}

async fn syncs_that_would_be_undone_or_forbidden_are_refused(w: &World) {
    let slow = [deployment("slow", "slow:1").annotated("argocd.argoproj.io/sync-wave", "-1"), config_map("slow", "1")];
    let commit = w.commit(files!["web/a.yaml" => config_map("web", "1"), "slow/a.yaml" => slow[0].clone(), "slow/b.yaml" => slow[1].clone()]).await;
    w.hold("slow:1");
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.add_app_with("slow", manual()).await;
    w.settle("web").await;
    let (api, sync) = (Apps::admin(w).await, "POST applications/~web/sync");
    api.refuses(sync, json!({"revision": commit}), 400, "auto-sync currently set to main").await;
    api.refuses(sync, json!({"manifests": ["{}"]}), 400, "cannot use local sync").await;
    api.refuses(sync, json!({"infos": [{"name": "headway/inputs", "value": "x"}]}), 400, "headway/").await;
    api.refuses("POST applications/~web/rollback", json!({"id": 0}), 400, "auto-sync is enabled").await;
    api.ok(sync, json!({"revision": commit, "dryRun": true})).await;

    api.refuses("DELETE applications/~slow/operation", Value::Null, 400, "No operation is in progress").await;
    api.ok("POST applications/~slow/sync", json!({})).await;
    api.refuses("POST applications/~slow/sync", json!({}), 400, "another operation is already in progress").await;
    eventually("it runs", async || w.phase("slow").await == "Running").await;
    api.ok("DELETE applications/~slow/operation", Value::Null).await;
    eventually("it has ended", async || w.phase("slow").await == "Failed").await;

    let window = json!({"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*-web"]});
    w.set_project("default", json!({"syncWindows": [window]})).await;
    let closed = async || Some(api.get("applications/~web/syncwindows").await).filter(|it| it["canSync"] == false);
    assert_eq!(eventually("the window counts", closed).await["activeWindows"][0]["kind"], "deny");
    api.refuses(sync, json!({}), 403, "blocked by sync window").await;
}

async fn rights_follow_the_project_and_hide_what_exists(w: &World) {
    w.commit(files!["mine/a.yaml" => config_map("mine", "1"), "theirs/a.yaml" => config_map("theirs", "1")]).await;
    w.set_project("team", json!({})).await;
    let rights = ["get", "update", "sync", "create", "delete//ConfigMap/*"];
    let api = Apps::start_for_account(w, &rights.map(|action| format!("applications, {action}, team/*"))).await;
    w.add_app_with("mine", json!({"spec": {"project": "team", "syncPolicy": null}})).await;
    w.add_app("theirs").await;
    w.settle("theirs").await;

    assert_eq!(api.names("applications").await, ["mine"]);
    for name in ["theirs", "absent"] {
        for route in ["", "/manifests", "/managed-resources", "/resource-tree", "/events", "/logs", "/syncwindows"] {
            api.refuses(&format!("GET applications/~{name}{route}"), Value::Null, 403, "permission denied").await;
        }
        api.refuses(&format!("GET applications/~{name}?project=team"), Value::Null, 404, "not found").await;
    }
    let moved = json!({"patch": json!({"spec": {"project": "default"}}).to_string(), "patchType": "merge"});
    api.refuses("PATCH applications/~mine", moved, 403, "permission denied").await;
    let taken = w.application("theirs").with(json!({"spec": {"project": "team"}}));
    api.refuses("POST applications?upsert=true", taken, 403, "permission denied").await;
    api.refuses("POST applications/~mine/sync", json!({"manifests": ["{}"]}), 403, "permission denied").await;
    api.refuses("GET applications/~mine/logs", Value::Null, 403, "permission denied").await;

    api.ok("POST applications/~mine/sync", json!({})).await;
    w.settle("mine").await;
    let object = |name: &str| format!("applications/~mine/resource?{}", api.object("", "ConfigMap", name));
    api.refuses(&format!("POST {}", object("mine")), json!("{}"), 403, "permission denied").await;
    api.refuses(&format!("DELETE {}", object("theirs")), Value::Null, 400, "not found as part of").await;
    api.ok(&format!("DELETE {}", object("mine")), Value::Null).await;
    eventually("it is deleted", async || !w.exists("ConfigMap", "mine").await).await;

    let mut stream = api.stream("stream/applications?fields=result.type,result.application.metadata.name").await;
    let event =
        |kind: &str, name: &str| json!({"type": kind, "application": {"metadata": {"name": w.full_name(name)}}});
    assert_eq!(stream.next().await, event("ADDED", "mine"));
    w.delete_app("theirs").await;
    w.delete_app("mine").await;
    let last = stream.until(|it| *it != event("MODIFIED", "mine")).await;
    assert_eq!(last, event("DELETED", "mine"));
}

async fn an_application_in_another_namespace_has_that_in_its_policy_name(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.set_project("team", json!({"sourceNamespaces": [w.namespace]})).await;
    w.configure_in(PARAMETERS_CONFIG_MAP, &[("application.namespaces", &w.namespace)]).await;
    let rights = [format!("applications, *, team/{}/*", w.namespace), "applications, create, */default/*".to_owned()];
    let api = Apps::start_for_account(w, &rights).await;
    let app = |namespace: &str| {
        w.application("web")
            .with(manual())
            .with(json!({"metadata": {"namespace": namespace}, "spec": {"project": "team"}}))
    };
    api.refuses("POST applications", app(&w.home), 403, "permission denied").await;
    api.refuses("POST applications", app("default"), 403, "application.namespaces").await;
    let listed = api.get("applications").await["metadata"]["resourceVersion"].take();
    api.ok("POST applications", app(&w.namespace)).await;

    let mut stream = api.stream(&format!("stream/applications?resourceVersion={}", listed.as_str().unwrap())).await;
    assert_eq!(stream.next().await["type"], "ADDED");
    api.refuses("POST applications/~web/sync", json!({}), 403, "permission denied").await;
    api.ok("POST applications/~web/sync", json!({"appNamespace": w.namespace})).await;
    stream.until(|event| event["application"]["status"]["sync"]["status"] == "Synced").await;
    let tree = api.get(&format!("applications/~web/resource-tree?appNamespace={}", w.namespace)).await;
    assert_eq!(tree["nodes"][0]["name"], "web");
}

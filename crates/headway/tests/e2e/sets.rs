//! ApplicationSets and their rollouts.

use std::process::{Command, Output};

use headway_model::names::API_VERSION;
use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    folders_come_and_go_and_too_many_deletions_wait_for_approval,
    one_approval_lasts_through_a_long_list_of_deletions,
    a_set_in_another_namespace_needs_both_lists,
    edits_are_undone_unless_a_rule_ignores_them,
    a_waiting_step_heals_at_its_old_commit_and_a_restart_writes_nothing,
    a_paused_step_takes_only_what_was_approved,
    a_new_commit_replaces_a_sync_that_waits_between_waves,
    a_release_is_finished_across_a_restart_before_the_next_begins,
    a_reversed_set_is_deleted_from_its_last_step,
];

pub const STEPS: [&str; 3] = ["dev", "staging", "prod"];
pub const SET: &str = "ApplicationSet";

/// One Application for each folder.
pub fn fleet(w: &World) -> Value {
    let folder = "{{ .path.basename }}";
    let template = json!({
        "metadata": {"name": w.full_name(folder), "labels": {"env": folder}},
        "spec": w.application(folder)["spec"],
    });
    let generator = json!({"git": {"repoURL": w.repo.url(), "revision": "main", "directories": [{"path": "*"}]}});
    let spec = json!({"goTemplate": true, "generators": [generator], "template": template});
    let metadata = json!({"name": "fleet", "namespace": w.home});
    json!({"apiVersion": API_VERSION, "kind": SET, "metadata": metadata, "spec": spec})
}

pub async fn add_set(w: &World, changes: Value) {
    w.apply(fleet(w).with(changes)).await;
}

pub fn rolling() -> Value {
    let step = |env| json!({"matchExpressions": [{"key": "env", "operator": "In", "values": [env]}]});
    json!({"spec": {"strategy": {"type": "RollingSync", "rollingSync": {"steps": STEPS.map(step)}}}})
}

pub async fn publish(w: &World, version: &str) {
    w.commit(STEPS.map(|env| (format!("{env}/web.yaml"), deployment(env, &format!("{env}:{version}")).into()))).await;
}

pub async fn versions(w: &World) -> Vec<String> {
    let mut versions = Vec::new();
    for env in STEPS {
        let image = w.get("Deployment", env).await["spec"]["template"]["spec"]["containers"][0]["image"].clone();
        versions.push(image.as_str().and_then(|image| image.split(':').nth(1)).unwrap_or_default().to_owned());
    }
    versions
}

pub async fn reach(w: &World, expected: [&str; 3]) {
    eventually(&format!("the versions are {expected:?}"), async || versions(w).await == expected).await;
}

pub async fn says(w: &World, text: &str) {
    let conditions = async || w.get_in(&w.home, SET, "fleet").await["status"]["conditions"].to_string();
    eventually(&format!("the set says {text:?}"), async || conditions().await.contains(text)).await;
}

pub async fn rolled_out(w: &World, changes: Value) {
    publish(w, "1").await;
    w.start().await;
    add_set(w, rolling().with(changes)).await;
    says(w, "Rollout has completed").await;
    assert_eq!(versions(w).await, ["1"; 3]);
}

async fn annotate(w: &World, key: &str, value: &str) {
    w.objects().patch(SET, &w.home, "fleet", &json!({}).annotated(key, value)).await.unwrap();
}

async fn rollout(w: &World, arguments: &[&str]) -> Output {
    let mut command = Command::new(&w.launch.binary);
    command.env_clear().arg("rollout").args(arguments).args(["-n", &w.home, "--kubeconfig"]).arg(w.user.kubeconfig());
    tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap()
}

async fn folders_come_and_go_and_too_many_deletions_wait_for_approval(w: &World) {
    publish(w, "1").await;
    w.start_with(NEVER, &[]).await;
    add_set(w, json!({}).annotated("headway/max-deletions", "1")).await;
    reach(w, ["1"; 3]).await;

    w.git(&["rm", "-r", "dev", "staging"]).await;
    w.commit(files!["extra/a.yaml" => config_map("a", "1")]).await;
    annotate(w, "argocd.argoproj.io/application-set-refresh", "true").await;
    says(w, "It deletes 2").await;
    assert_eq!(versions(w).await, ["1"; 3]);
    let annotations = w.get_in(&w.home, SET, "fleet").await["metadata"]["annotations"].take();
    assert_eq!(annotations, json!({"headway/max-deletions": "1"}));

    assert!(rollout(w, &["approve", "fleet"]).await.status.success());
    reach(w, ["", "", "1"]).await;
    w.settle("extra").await;
    let events = async || json!(w.objects().list("Event", &w.home).await.unwrap()).to_string();
    eventually("an Event tells of it", async || events().await.contains("Deleted Application")).await;
}

async fn one_approval_lasts_through_a_long_list_of_deletions(w: &World) {
    w.start_with(NEVER, &[]).await;
    let with = |count: usize| {
        let elements: Vec<_> = (0..count).map(|it| json!({"path": {"basename": it.to_string()}})).collect();
        let frozen = json!({}).annotated("argocd.argoproj.io/skip-reconcile", "true");
        let policy = json!({"preserveResourcesOnDeletion": true});
        json!({"spec": {"generators": [{"list": {"elements": elements}}], "template": frozen, "syncPolicy": policy}})
            .annotated("headway/max-deletions", "0")
    };
    let count = async || w.get_in(&w.home, SET, "fleet").await["status"]["resourcesCount"].take();
    add_set(w, with(100)).await;
    eventually("all are created", async || count().await == 100).await;
    add_set(w, with(1)).await;
    says(w, "It deletes 99").await;
    assert!(rollout(w, &["approve", "fleet"]).await.status.success());
    eventually("one is left", async || count().await == 1).await;
}

async fn a_set_in_another_namespace_needs_both_lists(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let allow = async |keys: &[&str]| {
        let data: Value = keys.iter().map(|key| (*key, w.namespace.as_str())).collect();
        let metadata = json!({"name": "argocd-cmd-params-cm", "namespace": w.home});
        w.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
    };
    allow(&["applicationsetcontroller.namespaces"]).await;
    w.start().await;
    eventually("the project exists", async || !w.get_in(&w.home, "AppProject", "default").await.is_null()).await;
    let project = json!({"spec": {"sourceNamespaces": [w.namespace]}});
    w.objects().patch("AppProject", &w.home, "default", &project).await.unwrap();
    add_set(w, json!({"metadata": {"namespace": w.namespace}})).await;
    let status = async || w.get(SET, "fleet").await["status"].to_string();
    eventually("it names the remedy", async || status().await.contains("`application.namespaces`")).await;

    allow(&["applicationsetcontroller.namespaces", "application.namespaces"]).await;
    eventually("its Application syncs", async || w.exists("ConfigMap", "a").await).await;
    assert!(w.exists("Application", &w.full_name("web")).await);

    w.terminate().await;
    allow(&["application.namespaces"]).await;
    assert!(crate::check::check(w, &[]).await.1.contains(&"refusal fleet".to_owned()));
}

async fn edits_are_undone_unless_a_rule_ignores_them(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    let rules =
        |expression: &str| json!({"spec": {"ignoreApplicationDifferences": [{"jqPathExpressions": [expression]}]}});
    add_set(w, rules(r#".spec.info[] | select(.name == "note")"#)).await;
    w.settle("web").await;

    let note = json!({"name": "note", "value": "mine"});
    w.patch_app("web", json!({"spec": {"revisionHistoryLimit": 1, "info": [note, {"name": "x", "value": "x"}]}})).await;
    eventually("the edit is undone", async || w.app("web").await["spec"]["revisionHistoryLimit"].is_null()).await;
    assert_eq!(w.app("web").await["spec"]["info"], json!([note]));

    add_set(w, rules(".spec.info[")).await;
    says(w, "ignoreApplicationDifferences").await;
    assert_eq!(w.app("web").await["spec"]["info"], json!([note]));

    add_set(w, json!({})).await;
    let uid = w.app("web").await["metadata"]["uid"].take();
    w.delete_app("web").await;
    let is_back = async || ![&Value::Null, &uid].contains(&&w.app("web").await["metadata"]["uid"]);
    eventually("a deleted Application is made again", is_back).await;
}

async fn a_waiting_step_heals_at_its_old_commit_and_a_restart_writes_nothing(w: &World) {
    rolled_out(w, json!({})).await;
    w.hold("dev:2");
    publish(w, "2").await;
    says(w, &format!("step 1 of 3: {} is Progressing", w.full_name("dev"))).await;
    w.delete("Deployment", "prod").await;
    reach(w, ["2", "1", "1"]).await;
    let is_healed = async || w.phase("prod").await == "Succeeded" && w.state("prod").await == ["OutOfSync", "Healthy"];
    eventually("the heal has ended", is_healed).await;
    let listed = async || w.get_in(&w.home, SET, "fleet").await["status"].take();
    let is_reported = |it: Value| {
        it["resources"][1]["health"]["status"] == "Healthy" && it["applicationStatus"][1]["status"] == "Waiting"
    };
    eventually("the set has noticed", async || is_reported(listed().await)).await;
    assert!(w.terminate().await.success());

    let (mark, contacts) = (w.audit_mark(), w.repo.contacts());
    w.restart().await;
    eventually("several polls", async || w.repo.contacts() >= contacts + 4).await;
    assert_eq!(w.writes_since(mark), [""; 0]);
    w.release("dev:2");
    reach(w, ["2"; 3]).await;
}

async fn a_paused_step_takes_only_what_was_approved(w: &World) {
    rolled_out(w, json!({}).annotated("headway/soak", "1s")).await;
    assert!(!rollout(w, &["approve", "fleet"]).await.status.success());
    annotate(w, "headway/pause-before", "3").await;
    publish(w, "2").await;
    says(w, "waits for approval").await;
    let status = String::from_utf8(rollout(w, &["status", "fleet"]).await.stdout).unwrap();
    let id = status.split_whitespace().find(|word| word.starts_with("step-3/")).unwrap();

    publish(w, "3").await;
    reach(w, ["3", "3", "1"]).await;
    says(w, "waits for approval").await;
    assert!(!rollout(w, &["approve", "fleet", "--only", id]).await.status.success());
    annotate(w, "headway/approved", id).await;
    consistently(seconds(1), "prod waits", async || versions(w).await[2] == "1").await;
    assert!(rollout(w, &["approve", "fleet"]).await.status.success());
    reach(w, ["3"; 3]).await;
}

async fn a_new_commit_replaces_a_sync_that_waits_between_waves(w: &World) {
    rolled_out(w, json!({})).await;
    w.hold("staging:bad");
    let late = config_map("late", "1").annotated("argocd.argoproj.io/sync-wave", "1");
    w.commit(files!["staging/web.yaml" => deployment("staging", "staging:bad"), "staging/late.yaml" => late]).await;
    says(w, &format!("{} is syncing", w.full_name("staging"))).await;
    reach(w, ["1", "bad", "1"]).await;
    publish(w, "2").await;
    reach(w, ["2"; 3]).await;
    assert!(w.exists("ConfigMap", "late").await);
}

async fn a_release_is_finished_across_a_restart_before_the_next_begins(w: &World) {
    rolled_out(w, json!({}).annotated("headway/on-new-commit", "finish")).await;
    w.hold("dev:2");
    w.hold("dev:3");
    publish(w, "2").await;
    reach(w, ["2", "1", "1"]).await;
    publish(w, "3").await;
    w.restart().await;
    eventually("dev sees the next commit", async || w.state("dev").await[0] == "OutOfSync").await;
    assert_eq!(versions(w).await, ["2", "1", "1"]);
    w.release("dev:2");
    reach(w, ["3", "2", "2"]).await;
    w.release("dev:3");
    reach(w, ["3"; 3]).await;
}

async fn a_reversed_set_is_deleted_from_its_last_step(w: &World) {
    rolled_out(w, json!({"spec": {"strategy": {"deletionOrder": "Reverse"}}})).await;
    w.patch("Deployment", "staging", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    w.objects().delete(SET, &w.home, "fleet").await.unwrap();
    says(w, &format!("waits for {} to go", w.full_name("staging"))).await;
    assert_eq!(versions(w).await, ["1", "1", ""]);
    w.patch("Deployment", "staging", json!({"metadata": {"finalizers": null}})).await;
    eventually("the set is gone", async || w.get_in(&w.home, SET, "fleet").await.is_null()).await;
    assert_eq!(versions(w).await, [""; 3]);
}

//! What every run deploys: a series of releases, each one commit that changes every Application.
//!
//! Each object has its release in a label, so the audit log says which commit a write came from.

use headway_model::names::{annotation, finalizer};
use headway_sandbox::files;
use headway_sandbox::git::Content;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment, hook};
use crate::sets::{fleet, rolling};
use crate::world::World;

/// The Applications that are there at the end.
pub const APPLICATIONS: [&str; 6] = ["shop", "mail", "chart", "dev", "staging", "prod"];
/// The Application that is deleted by hand when this release is committed, and its objects.
pub const RETIRED: (&str, u32, [&str; 2]) = ("legacy", 3, ["legacy-a", "legacy-b"]);
pub const FAREWELL: &str = "legacy-backup";
/// Passes to another Application with each release.
pub const NOMAD: &str = "nomad";
/// In the same namespace, and in no commit.
pub const BYSTANDER: &str = "bystander";
/// Runs only if a sync fails.
pub const ALARM: &str = "alarm";
const CHART_PARTS: u32 = 6;

/// A release may be written to the second only once the first is complete or available at that release.
pub const ORDER: [(&str, &str); 11] = [
    ("shop-migrate", "shop-settings"),
    ("shop-migrate", "shop-db"),
    ("shop-db", "shop-web"),
    ("shop-web", "shop-smoke-"),
    ("mail-check-", "mail-warm"),
    ("mail-warm", "mail-settings"),
    ("dev", "staging-migrate"),
    ("staging-migrate", "staging"),
    ("dev", "prod"),
    ("staging", "prod"),
    ("prod", "prod-smoke-"),
];

/// Folders, and the objects in each.
pub fn folders(release: u32) -> Vec<(&'static str, Vec<Value>)> {
    let (text, is_odd) = (release.to_string(), release % 2 == 1);
    let labelled = |object: Value| object.with(json!({"metadata": {"labels": {"release": text}}}));
    let map = |name: &str| labelled(config_map(name, &text));
    let server = |name: &str| labelled(deployment(name, &format!("{name}:{release}")));
    let job = |name: &str, phase| labelled(hook(name, phase, "job"));
    let unnamed = |prefix, phase| job("", phase).with(json!({"metadata": {"name": null, "generateName": prefix}}));
    let late = |object: Value| object.annotated(annotation::SYNC_WAVE, "1");
    let tidy = |hook: Value| hook.annotated(annotation::HOOK_DELETE_POLICY, "HookSucceeded");

    let mut shop = vec![
        job("shop-migrate", "PreSync"),
        map("shop-settings"),
        map(&format!("shop-only-{release}")),
        server("shop-db"),
        late(server("shop-web")),
        tidy(unnamed("shop-smoke-", "PostSync")),
        job(ALARM, "SyncFail"),
    ];
    let mut mail = vec![unnamed("mail-check-", "PreSync"), tidy(job("mail-warm", "Sync")), late(map("mail-settings"))];
    if is_odd {
        // The only one of its kind, so that the watch comes and goes too.
        mail.push(labelled(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mail-key"}})));
    }
    let mut chart: Vec<_> = (0..CHART_PARTS).map(|part| map(&format!("chart-{part}"))).collect();
    chart.push(map(&format!("chart-only-{release}")));
    [&mut chart, &mut shop, &mut mail][release as usize % 3].push(config_map(NOMAD, "same"));
    let mut folders = vec![
        ("shop", shop),
        ("mail", mail),
        ("chart/templates", chart),
        ("stages/dev", vec![server("dev")]),
        ("stages/staging", vec![job("staging-migrate", "PreSync"), server("staging")]),
        ("stages/prod", vec![server("prod"), tidy(unnamed("prod-smoke-", "PostSync"))]),
    ];
    if release == 1 {
        folders.push(("stages/dev-preview", vec![map("preview")]));
    }
    folders
}

/// The name in Git, which for some hooks is only a prefix.
pub fn name_of(object: &Value) -> &str {
    let metadata = &object["metadata"];
    metadata["generateName"].as_str().or(metadata["name"].as_str()).unwrap_or_default()
}

pub fn release_of(object: &Value) -> Option<u32> {
    object["metadata"]["labels"]["release"].as_str()?.parse().ok()
}

pub fn declared(release: u32) -> impl Iterator<Item = Value> {
    folders(release).into_iter().flat_map(|(_, objects)| objects)
}

/// Returns the commit's id.
pub async fn commit(w: &World, release: u32) -> String {
    let earlier = (release > 1).then(|| folders(release - 1)).into_iter().flatten();
    let mut files: Vec<_> = earlier.map(|(folder, _)| (folder.to_owned(), Content::Deleted)).collect();
    for (folder, objects) in folders(release) {
        files.extend(objects.into_iter().map(|object| (format!("{folder}/{}.yaml", name_of(&object)), object.into())));
    }
    files.extend(files![
        "chart/Chart.yaml" => json!({"apiVersion": "v2", "name": "chart", "version": "1.0.0"}),
        "legacy/objects.yaml" => RETIRED.2.map(|name| config_map(name, "same")),
        "legacy/backup.yaml" => hook(FAREWELL, "PreDelete", "job"),
    ]);
    w.commit(files).await
}

pub async fn add_applications(w: &World, staging_cluster: &str) {
    w.apply(config_map(BYSTANDER, "same")).await;
    for name in ["shop", "mail", "chart"] {
        w.add_app(name).await;
    }
    w.add_app_with(RETIRED.0, json!({"metadata": {"finalizers": [finalizer::RESOURCES]}})).await;
    let stages = json!({"repoURL": w.repo.url(), "revision": "main", "directories": [{"path": "stages/*"}]});
    let cluster = format!(r#"{{{{ eq .path.basename "staging" | ternary "{staging_cluster}" "in-cluster" }}}}"#);
    let template = json!({
        "metadata": {"labels": {"env": r#"{{ .path.basename | trimSuffix "-preview" }}"#}},
        "spec": {"source": {"path": "{{ .path.path }}"}, "destination": {"server": null, "name": cluster}},
    });
    let set = fleet(w).with(rolling()).with(json!({"spec": {"generators": [{"git": stages}], "template": template}}));
    w.apply(set).await;
}

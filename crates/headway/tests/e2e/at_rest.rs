//! Silence when nothing changes, and a process that starts and stops cleanly.

use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    polls_and_restarts_write_nothing_and_share_one_listing,
    the_spec_is_never_rewritten_and_unknown_fields_survive,
    logs_are_json_and_name_the_settings_without_effect,
];

async fn polls_and_restarts_write_nothing_and_share_one_listing(w: &World) {
    let names: Vec<_> = (0..10).map(|number| format!("app{number}")).collect();
    let objects = |name: &str| [config_map(name, "1"), service(name), deployment(name, "web:1")];
    w.commit(names.iter().map(|name| (format!("{name}/all.yaml"), objects(name).into()))).await;
    w.start().await;
    for name in &names {
        w.add_app(name).await;
    }
    for name in &names {
        w.settle(name).await;
        eventually("its Event", async || w.events(name).await.len() == 1).await;
    }
    assert!(w.terminate().await.success());

    let (mark, contacts, began) = (w.audit_mark(), w.repo.contacts(), std::time::Instant::now());
    w.restart().await;
    eventually("several polls", async || w.repo.contacts() >= contacts + 4).await;
    w.patch("Deployment", "app0", json!({"metadata": {"labels": {"seen": "yes"}}})).await;
    w.patch_app("app0", json!({"metadata": {"labels": {"seen": "yes"}}})).await;
    consistently(seconds(2), "no write", async || w.writes_since(mark).is_empty()).await;
    assert_eq!(w.dry_runs_since(mark), [""; 0]);
    let allowed = usize::try_from(began.elapsed().as_secs()).unwrap() + 3;
    assert!(w.repo.contacts() - contacts <= allowed, "more than one listing an interval");
}

async fn the_spec_is_never_rewritten_and_unknown_fields_survive(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let newer =
        json!({"spec": {"project": "", "future": [1], "source": {"directory": {}}}, "status": {"future": {"a": 1}}});
    let before = w.apply(w.application("web").with(newer)).await;
    w.start_with(NEVER, &[]).await;

    assert_eq!(w.settle("web").await["future"], json!({"a": 1}));
    assert_eq!(w.app("web").await["spec"], before["spec"]);
}

async fn logs_are_json_and_name_the_settings_without_effect(w: &World) {
    w.start_with(NEVER, &[("exec.enabled", "true")]).await;
    assert_eq!([w.probe("/healthz").await, w.probe("/readyz").await], [Some(200); 2]);
    assert!(w.terminate().await.success());

    let lines: Vec<Value> = w.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["level"] == "WARN" && line["keys"] == "exec.enabled"));
    assert_eq!(lines.last().unwrap()["message"], "stopped");
}

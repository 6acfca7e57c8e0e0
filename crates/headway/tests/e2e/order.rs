//! Order between Applications: `headway/depends-on`, and waves over children.

use headway_model::names::annotation;
use headway_sandbox::files;
use serde_json::{Value, json};

use crate::clusters::{admin_of, at, register, relay, to};
use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    a_dependant_waits_on_every_commit_and_a_cycle_is_named,
    a_status_from_before_a_restart_lets_nothing_pass,
    waves_hold_children_on_an_update,
    waves_hold_children_that_are_reached_by_another_address,
];

async fn a_dependant_waits_on_every_commit_and_a_cycle_is_named(w: &World) {
    let depends_on = |name| json!({}).annotated(annotation::DEPENDS_ON, &w.full_name(name));
    let release = async |version: &str| {
        let image = format!("db:{version}");
        w.hold(&image);
        w.commit(files!["db/a.yaml" => deployment("db", &image), "web/a.yaml" => config_map("web", version)]).await;
    };
    let says = async |words: &str| eventually(words, async || w.conditions("web").await.contains(words)).await;
    release("1").await;
    w.start().await;
    w.add_app_with("web", depends_on("db")).await;
    says("does not exist").await;
    w.add_app("db").await;
    for (version, before) in [("1", json!(null)), ("2", json!("1"))] {
        says("is Progressing").await;
        assert_eq!(w.value("web").await, before);
        w.release(&format!("db:{version}"));
        eventually("web follows", async || w.value("web").await == version).await;
        if version == "1" {
            release("2").await;
        }
    }
    w.patch_app("db", depends_on("web")).await;
    says("cycle").await;
}

async fn a_status_from_before_a_restart_lets_nothing_pass(w: &World) {
    w.commit(files!["db/a.yaml" => deployment("db", "db:1"), "web/a.yaml" => config_map("web", "1")]).await;
    w.start().await;
    w.add_app("db").await;
    w.add_app_with("web", json!({}).annotated(annotation::DEPENDS_ON, &w.full_name("db"))).await;
    w.settle("web").await;
    w.kill();
    w.patch("Deployment", "db", json!({"spec": {"paused": true}})).await;
    w.commit(files!["web/a.yaml" => config_map("web", "2")]).await;
    w.restart().await;
    eventually("web waits", async || w.conditions("web").await.contains("is Suspended")).await;
    assert_eq!(w.value("web").await, "1");
}

async fn waves_hold_children_on_an_update(w: &World) {
    waves_hold_children(w, json!({})).await;
}

async fn waves_hold_children_that_are_reached_by_another_address(w: &World) {
    let relay = relay(w).await;
    register(w, "hub", at(relay.address(), &admin_of(&w.sandbox))).await;
    waves_hold_children(w, to("hub")).await;
}

async fn waves_hold_children(w: &World, changes_to_the_parent: Value) {
    let release = async |version: &str| {
        let child = |name: &str, wave| {
            let source = json!({"spec": {"source": {"path": format!("{name}/{version}")}}});
            w.application(name).with(source).annotated(annotation::SYNC_WAVE, wave)
        };
        w.commit(files![
            "root/db.yaml" => child("db", "0"),
            "root/web.yaml" => child("web", "1"),
            format!("db/{version}/a.yaml") => deployment("db", &format!("db:{version}")),
            format!("web/{version}/a.yaml") => config_map("web", version),
        ])
        .await
    };
    let check = "return {status = obj.status and obj.status.health and obj.status.health.status or 'Progressing'}";
    release("1").await;
    w.start_with(crate::world::OFTEN, &[("resource.customizations.health.argoproj.io_Application", check)]).await;
    w.add_app_with("root", changes_to_the_parent).await;
    w.settle("root").await;
    w.hold("db:2");
    let second = release("2").await;
    eventually("db is under way", async || w.state("db").await == ["Synced", "Progressing"]).await;
    consistently(seconds(1), "web waits", async || w.app("web").await["spec"]["source"]["path"] == "web/1").await;
    w.release("db:2");
    w.settle_at("root", &second).await;
    assert_eq!(w.value("web").await, "2");
}

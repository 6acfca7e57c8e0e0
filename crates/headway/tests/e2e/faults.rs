//! Bad input and outages are named, harm nothing, and pass.

use headway_sandbox::files;
use headway_sandbox::git::{Availability, Content};
use serde_json::json;

use crate::manifests::{Edit, chart, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    each_broken_commit_is_named_prunes_nothing_and_heals,
    drift_is_healed_during_an_outage_and_across_a_restart,
    hung_repositories_hold_up_no_other,
    a_new_commit_ends_endless_retries,
    an_unavailable_api_is_unknown_and_not_empty,
    an_object_is_kept_for_a_chart_that_the_data_folder_holds_up,
];

async fn each_broken_commit_is_named_prunes_nothing_and_heals(w: &World) {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n";
    let aliases: String =
        (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9))).collect();
    let broken: [(&str, Content, &str); 7] = [
        ("web/b.yaml", format!("{head}data: {{a: [}}\n").into(), "web/b.yaml:4"),
        ("web/b.yaml", "{{ broken".into(), "web/b.yaml:1"),
        ("web/b.yaml", format!("{head}l0: &l0 x\n{aliases}").into(), "alias"),
        ("web/b.yaml", format!("{head}deep: {}", "[".repeat(100_000)).into(), "web/b.yaml:4"),
        ("web/b.yaml", format!("{head}# {}", "x".repeat(11 << 20)).into(), "10 MiB"),
        ("web/b.yaml", Content::Symlink("../../outside.yaml".into()), "web/b.yaml"),
        ("web", Content::Deleted, "web"),
    ];
    let good = || files!["README" => "x", "web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")];
    w.commit(good()).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    let mark = w.audit_mark();
    for (path, content, cause) in broken {
        w.commit([(path.to_owned(), content)]).await;
        let conditions =
            eventually(cause, async || Some(w.conditions("web").await).filter(|text| !text.is_empty())).await;
        assert!(
            conditions.starts_with("ComparisonError") && conditions.contains(cause),
            "{cause} is not in {conditions}"
        );
        let fix = w.commit(good()).await;
        assert_eq!(w.settle_at("web", &fix).await["conditions"], json!(null));
    }
    assert!(w.writes_since(mark).iter().all(|write| write.contains(&w.home)));
}

async fn drift_is_healed_during_an_outage_and_across_a_restart(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    w.repo.set(Availability::Down);
    eventually("the outage", async || w.conditions("web").await.contains(w.repo.url())).await;
    w.kill();
    w.patch("ConfigMap", "a", json!({"data": {"value": "edited"}})).await;
    w.restart().await;
    eventually("healed", async || w.value("a").await == "1").await;
    let commit = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    w.repo.set(Availability::Up);
    assert_eq!(w.settle_at("web", &commit).await["conditions"], json!(null));
}

async fn hung_repositories_hold_up_no_other(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    for number in 0..20 {
        let name = format!("hung{number}");
        let repo = w.add_repo(&name).await;
        repo.set(Availability::Hung);
        w.add_app_with(&name, json!({"spec": {"source": {"repoURL": repo.url()}}})).await;
    }
    w.add_app("web").await;
    w.settle("web").await;
    eventually("the hang is named", async || w.conditions("hung0").await.contains("hung0.git")).await;
    assert!(w.terminate().await.success());
}

async fn a_new_commit_ends_endless_retries(w: &World) {
    w.commit(files!["web/web.yaml" => deployment("web", "web:1").with(json!({"spec": {"replicas": -1}}))]).await;
    w.start().await;
    let retry = json!({"limit": -1, "backoff": {"duration": "10m", "maxDuration": "10m"}});
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"retry": retry}}})).await;
    let message = async || w.status("web").await["operationState"]["message"].to_string();
    eventually("the server's reason", async || message().await.contains("spec.replicas")).await;

    let fix = w.commit(files!["web/web.yaml" => deployment("web", "web:1")]).await;
    w.settle_at("web", &fix).await;
}

async fn an_unavailable_api_is_unknown_and_not_empty(w: &World) {
    let group = format!("{}.dead.example.test", w.namespace);
    // Its Service does not exist, so the API server has no address to dial.
    let service = json!({"namespace": w.namespace, "name": "missing"});
    let spec =
        json!({"group": group, "version": "v1", "service": service, "groupPriorityMinimum": 1, "versionPriority": 1});
    let name = format!("v1.{group}");
    w.apply(json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name}, "spec": spec})).await;
    let recorded = json!({"group": group, "version": "v1", "kind": "Gadget", "namespace": w.namespace, "name": "old"});
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.add_app_with("web", json!({"status": {"resources": [recorded]}})).await;
    w.start().await;

    eventually("the rest is deployed", async || w.value("a").await == "1").await;
    eventually("the cause", async || w.conditions("web").await.contains("check its APIService")).await;
    assert_eq!(w.status("web").await["resources"][1]["name"], "old");
    w.delete("APIService", &name).await;
    assert_eq!(w.settle("web").await["resources"].as_array().unwrap().len(), 1);
}

async fn an_object_is_kept_for_a_chart_that_the_data_folder_holds_up(w: &World) {
    let plain = files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")];
    w.commit(plain.into_iter().chain(chart("chart", "1"))).await;
    w.start().await;
    for name in ["web", "chart"] {
        w.add_app(name).await;
        w.settle(name).await;
    }
    let (scratch, uid) = (w.launch.data_dir().join("scratch"), w.get("ConfigMap", "b").await["metadata"]["uid"].take());
    std::fs::rename(&scratch, scratch.with_extension("old")).unwrap();
    std::fs::write(&scratch, "in the way").unwrap();

    let moved =
        w.commit(files!["web/b.yaml" => Content::Deleted, "chart/templates/b.yaml" => config_map("b", "1")]).await;
    eventually("the cause", async || w.conditions("chart").await.contains("data folder")).await;
    consistently(seconds(2), "it is kept", async || w.exists("ConfigMap", "b").await).await;
    std::fs::remove_file(&scratch).unwrap();
    w.settle_at("chart", &moved).await;
    w.settle_at("web", &moved).await;
    assert_eq!(w.get("ConfigMap", "b").await["metadata"]["uid"], uid);
}

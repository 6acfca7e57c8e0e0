//! What a fleet costs, and whom it holds up. These count requests, and judge no time.

use headway_sandbox::{AuditMark, AuditedRequest, files};
use serde_json::json;

use crate::manifests::{Edit, config_map, deployment, service};
use crate::waiting::{eventually, seconds, within};
use crate::world::{NEVER, World};

scenarios![
    a_sync_costs_its_objects_two_statuses_and_an_event,
    a_small_change_overtakes_a_fleet,
    large_objects_are_listed_in_small_pages,
];

fn requests(w: &World, mark: AuditMark, verb: &str, resource: &str) -> Vec<AuditedRequest> {
    let all = w.user.requests_since(mark).unwrap().into_iter();
    all.filter(|request| request.verb == verb && request.resource == resource).collect()
}

async fn a_sync_costs_its_objects_two_statuses_and_an_event(w: &World) {
    let idle = deployment("web", "web:1").with(json!({"spec": {"replicas": 0}}));
    let objects = |value| files!["web/all.yaml" => [config_map("web", value), service("web"), idle.clone()]];
    w.start_with(NEVER, &[]).await;
    w.commit(objects("1")).await;
    let mark = w.audit_mark();
    w.add_app("web").await;
    w.settle("web").await;
    eventually("its Event", async || requests(w, mark, "create", "events").len() == 1).await;
    // The third is for when the Deployment's controller is slow.
    assert!(requests(w, mark, "patch", "applications").len() <= 3);
    assert_eq!(w.dry_runs_since(mark), [""; 0]);

    let commit = w.commit(objects("2")).await;
    let mark = w.audit_mark();
    w.push_event(w.repo.url(), "").await;
    w.settle_at("web", &commit).await;
    let written = || {
        let writes = w.user.writes_since(mark).unwrap().into_iter().map(|write| write.resource);
        let mut written: Vec<_> = writes.filter(|resource| resource != "leases").collect();
        written.sort();
        written
    };
    eventually("four writes", async || written().len() >= 4).await;
    assert_eq!(written(), ["applications", "applications", "configmaps", "events"]);
}

async fn a_small_change_overtakes_a_fleet(w: &World) {
    const FLEET: usize = 200;
    let names: Vec<_> = (0..FLEET).map(|number| format!("a{number}")).chain(["small".to_owned()]).collect();
    w.commit(names.iter().map(|name| (format!("{name}/a.yaml"), config_map(name, "1").into()))).await;
    for name in &names[..FLEET] {
        w.add_app(name).await;
    }
    w.add_app_with("small", json!({"spec": {"syncPolicy": null}})).await;
    let mark = w.audit_mark();
    w.start_with(NEVER, &[]).await;
    let created = || requests(w, mark, "create", "configmaps");
    eventually("the fleet is under way", async || created().len() >= 20).await;
    w.sync("small").await;
    let before = created().len();
    within(seconds(300), "all are deployed", async || created().len() > FLEET).await;

    let place = created().iter().position(|request| request.name == "small").unwrap();
    // Those that were under way, and some that began while it made its own requests.
    assert!(place <= before + 80, "it was asked for after {before} of the fleet, and deployed after {place}");
}

async fn large_objects_are_listed_in_small_pages(w: &World) {
    let names: Vec<_> = (0..12).map(|number| format!("large{number}")).collect();
    for name in &names {
        w.create_as("other", config_map(name, &"x".repeat(900_000))).await;
    }
    w.create_as("other", config_map("web", "old")).await;
    w.commit(files!["web/a.yaml" => config_map("web", "new")]).await;
    let mark = w.audit_mark();
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    for name in &names {
        w.delete("ConfigMap", name).await;
    }

    assert_eq!(w.value("web").await, "new");
    assert_eq!(requests(w, mark, "create", "configmaps"), [], "the object behind the large ones was listed");
    // Which sizes are tried depends on the ConfigMaps of other scenarios. Four of ours fit in a page.
    let is_small = |uri: &str| (1..=4).any(|size| uri.ends_with(&format!("limit={size}")));
    assert!(requests(w, mark, "list", "configmaps").iter().any(|list| is_small(&list.uri)));
}

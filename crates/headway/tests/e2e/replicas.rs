//! Several replicas: who holds what, handing over, and order between Applications of different replicas.

use std::collections::BTreeMap;

use headway_model::names::annotation;
use headway_plan::shares::{Share, first_choice};
use headway_sandbox::faults::{Fault, FaultProxy};
use headway_sandbox::git::Availability;
use headway_sandbox::{Launch, Product, Relay, Signal, files};
use serde_json::{Value, json};

use crate::client::http;
use crate::clusters::{admin_of, at, register, relay, to};
use crate::grpc::client::{Grpc, NATIVE, method};
use crate::manifests::{Edit, config_map, deployment};
use crate::sets::{SET, fleet, publish, reach, rolling, says, versions};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    only_the_share_of_a_replica_that_comes_or_goes_moves,
    any_replica_takes_webhooks_and_answers_for_every_cluster,
    changes_through_a_replica_that_does_not_hold_the_cluster_reach_the_holder,
    a_sync_that_is_terminated_while_its_holder_is_away_has_failed,
    reads_are_passed_on_over_tls,
    a_rollout_keeps_its_order_when_a_late_step_hears_of_a_commit_first,
    a_dependant_waits_for_a_remote_base_that_only_it_has_seen,
    a_replica_that_takes_over_in_an_outage_does_not_use_its_older_pin,
    a_replica_that_wakes_after_its_eviction_undoes_nothing,
    a_replica_that_cannot_renew_its_lease_writes_nothing_until_it_can,
    a_replica_whose_watches_have_stalled_takes_over_without_deleting,
    a_stop_in_the_middle_of_a_sync_spares_what_another_application_declares,
];

struct Replica {
    product: Product,
    lease: String,
}

fn lease_in(log: &str) -> String {
    let joined = log.lines().rev().find(|line| line.contains("joined the replicas")).unwrap();
    serde_json::from_str::<Value>(joined).unwrap()["lease"].as_str().unwrap().to_owned()
}

async fn add_replica(w: &World, name: &str) -> Replica {
    let launch = w.launch.for_replica(name);
    let product = launch.start().await.unwrap();
    Replica { product, lease: lease_in(&std::fs::read_to_string(launch.log()).unwrap()) }
}

pub async fn behind_a_proxy(w: &World, name: &str) -> (FaultProxy, Launch) {
    let proxy = FaultProxy::start(&w.sandbox.endpoint(), 1).await.unwrap();
    let kubeconfig = w.launch.folder.join("proxy.kubeconfig");
    proxy.write_kubeconfig(&w.user, &kubeconfig).unwrap();
    (proxy, Launch { kubeconfig, ..w.launch.for_replica(name) })
}

/// By each share's Lease: its holder's own Lease, and when it was taken.
async fn holders(w: &World) -> BTreeMap<String, (String, Value)> {
    let leases = w.objects().list("Lease", &w.home).await.unwrap();
    let holder = |lease: &Value| {
        let holder = lease["spec"]["holderIdentity"].as_str()?.split_once('/')?.0.to_owned();
        Some((lease["metadata"]["name"].as_str()?.to_owned(), (holder, lease["spec"]["acquireTime"].clone())))
    };
    leases.iter().filter_map(holder).collect()
}

async fn shared_out(w: &World, shares: usize, replicas: &[&str]) -> BTreeMap<String, (String, Value)> {
    let is_done = |all: &BTreeMap<String, (String, Value)>| {
        all.len() == shares
            && all.iter().all(|(lease, (holder, _))| first_choice(lease, replicas.iter().copied()) == Some(holder))
    };
    eventually("each share is with its replica", async || Some(holders(w).await).filter(is_done)).await
}

/// The world's own replica holds the cluster `near`, and the other one `far`. Nothing is polled.
async fn two_replicas(w: &World) -> (Replica, Vec<Relay>) {
    w.start_with(NEVER, &[]).await;
    let (first, second) = (lease_in(&w.log()), add_replica(w, "second").await);
    let mut relays = Vec::new();
    for (name, wanted) in [("near", &first), ("far", &second.lease)] {
        let is_theirs = |relay: &Relay| {
            let lease = Share::Cluster(format!("https://{}", relay.address())).lease_name();
            first_choice(&lease, [&*first, &second.lease]) == Some(wanted)
        };
        let relay = eventually("an address that is theirs", async || Some(relay(w).await).filter(is_theirs)).await;
        register(w, name, at(relay.address(), &admin_of(&w.sandbox))).await;
        relays.push(relay);
    }
    shared_out(w, 3, &[&first, &second.lease]).await;
    (second, relays)
}

/// With one Application on each of the two clusters, named after it.
async fn two_applications(w: &World) -> (Replica, Vec<Relay>) {
    release(w, "1").await;
    let replicas = two_replicas(w).await;
    for name in ["near", "far"] {
        w.add_app_with(name, to(name)).await;
        w.settle(name).await;
    }
    replicas
}

async fn release(w: &World, value: &str) -> String {
    w.commit(["near", "far"].map(|name| (format!("{name}/a.yaml"), config_map(name, value).into()))).await
}

async fn only_the_share_of_a_replica_that_comes_or_goes_moves(w: &World) {
    // No Application uses them, so they are never contacted.
    for number in 0..24 {
        let server =
            format!("{}/cluster-{number}", at(w.sandbox.endpoint().address, &json!({}))["server"].as_str().unwrap());
        register(w, &format!("c{number}"), json!({"server": server})).await;
    }
    w.start().await;
    let (first, second) = (lease_in(&w.log()), add_replica(w, "second").await);
    let among_two = shared_out(w, 25, &[&first, &second.lease]).await;
    let third = add_replica(w, "third").await;
    let among_three = shared_out(w, 25, &[&first, &second.lease, &third.lease]).await;
    assert!(among_three.iter().all(|(lease, now)| now.0 == third.lease || *now == among_two[lease]));

    assert!(second.product.terminate().await.unwrap().success());
    let after_a_stop = shared_out(w, 25, &[&first, &third.lease]).await;
    assert!(among_three.iter().all(|(lease, then)| then.0 == second.lease || *then == after_a_stop[lease]));
    assert!(!w.log().contains("evicted"), "a replica that stops is not waited for");

    drop(third);
    let after_a_crash = shared_out(w, 25, &[&first]).await;
    assert!(after_a_stop.iter().all(|(lease, then)| then.0 != first || *then == after_a_crash[lease]));
    w.objects().delete("Secret", &w.home, "c0").await.unwrap();
    shared_out(w, 24, &[&first]).await;
}

async fn any_replica_takes_webhooks_and_answers_for_every_cluster(w: &World) {
    let (second, _relays) = two_applications(w).await;
    let commit = release(w, "2").await;
    assert_eq!(w.push_event(w.repo.url(), "").await, 200);
    for name in ["near", "far"] {
        w.settle_at(name, &commit).await;
    }

    let admin = w.admin().await;
    let tree = async |name: &str| {
        let reply =
            admin.request(&format!("GET applications/{}/resource-tree", w.full_name(name))).send().await.unwrap();
        let was_passed_on = reply.headers().contains_key("headway-relayed");
        (reply.json::<Value>().await.unwrap()["nodes"][0]["name"].take(), was_passed_on)
    };
    assert_eq!(tree("near").await, (json!("near"), false));
    eventually("the holder answers", async || tree("far").await == (json!("far"), true)).await;
    let stranger = w.account("stranger", "").await;
    assert_eq!(stranger.status(&format!("GET applications/{}/resource-tree", w.full_name("far"))).await, 403);
    let state = async || admin.get("clusters/far?id.type=name").await["connectionState"]["status"].take();
    eventually("the holder's news of the cluster", async || state().await == "Successful").await;

    let mut stream = admin.stream(&format!("stream/applications/{}/resource-tree", w.full_name("far"))).await;
    assert_eq!(stream.next().await.unwrap()["result"]["nodes"][0]["name"], "far");
    let (grpc, far) = (Grpc::new(w.address(), NATIVE, &admin.token), json!({"applicationName": w.full_name("far")}));
    let tree_over_grpc = async |name: &str| {
        let mut answer = grpc.open(method(name), &far).await;
        assert_eq!(answer.next().await.unwrap()["nodes"][0]["name"], "far");
        answer
    };
    assert!(tree_over_grpc("Application/ResourceTree").await.headers.contains_key("headway-relayed"));
    let mut trees = tree_over_grpc("Application/WatchResourceTree").await;
    drop(second);
    assert_eq!(tree("far").await, (json!("far"), false));
    assert!(!tree_over_grpc("Application/ResourceTree").await.headers.contains_key("headway-relayed"));
    assert_eq!(trees.end().await, (14, "the replica that answered has gone; call again".into()));
}

async fn changes_through_a_replica_that_does_not_hold_the_cluster_reach_the_holder(w: &World) {
    release(w, "1").await;
    let _replicas = two_replicas(w).await;
    w.apply(w.application("far").with(to("far")).with(json!({"spec": {"syncPolicy": null}}))).await;
    let (admin, app) = (w.admin().await, format!("applications/{}", w.full_name("far")));
    let run = async |verb: &str, request: Value, value: &str| {
        admin.ok(&format!("POST {app}/{verb}"), request).await;
        eventually("the sync ends", async || admin.get(&app).await["operation"].is_null()).await;
        assert_eq!((w.phase("far").await.as_str(), w.value("far").await), ("Succeeded", json!(value)));
    };
    run("sync", json!({}), "1").await;
    let commit = release(w, "2").await;
    assert_eq!(admin.get(&format!("{app}?refresh=hard")).await["status"]["sync"]["revision"], commit);
    run("sync", json!({}), "2").await;
    run("rollback", json!({"id": w.status("far").await["history"][0]["id"]}), "1").await;

    w.hold("slow:1");
    w.commit(files!["far/b.yaml" => deployment("slow", "slow:1").annotated(annotation::SYNC_WAVE, "-1")]).await;
    admin.ok(&format!("POST {app}/sync"), json!({})).await;
    eventually("the sync waits", async || w.exists("Deployment", "slow").await).await;
    admin.ok(&format!("DELETE {app}/operation"), Value::Null).await;
    eventually("it is terminated", async || w.phase("far").await == "Failed").await;
    assert_eq!(w.value("far").await, "1");

    admin.ok(&format!("DELETE {app}"), Value::Null).await;
    eventually("all is gone", async || w.app("far").await.is_null() && !w.exists("ConfigMap", "far").await).await;
}

async fn a_sync_that_is_terminated_while_its_holder_is_away_has_failed(w: &World) {
    release(w, "1").await;
    let (holder, _relays) = two_replicas(w).await;
    let (admin, app) = (w.admin().await, format!("applications/{}", w.full_name("far")));
    holder.product.process.signal(Signal::STOP);
    w.apply(w.application("far").with(to("far")).with(json!({"spec": {"syncPolicy": null}}))).await;
    admin.ok(&format!("POST {app}/sync"), json!({})).await;
    admin.ok(&format!("DELETE {app}/operation"), Value::Null).await;
    holder.product.process.signal(Signal::CONT);
    eventually("it has ended", async || w.phase("far").await == "Failed").await;
    assert_eq!(w.status("far").await["operationState"]["message"], "Operation terminated");
    assert!(w.app("far").await["operation"].is_null() && !w.exists("ConfigMap", "far").await);
}

async fn reads_are_passed_on_over_tls(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.configure_in("argocd-cmd-params-cm", &[("server.rootpath", "/argo")]).await;
    let mut replicas = Vec::new();
    for name in ["first", "second"] {
        let log = w.launch.folder.join(format!("{name}.log"));
        let (process, address) = crate::tls::serve(w, &w.launch.folder.join(name), &log).await;
        replicas.push((process, format!("https://{address}/argo/api/v1")));
    }
    w.add_app("web").await;
    w.settle("web").await;

    let client = http().tls_danger_accept_invalid_certs(true).build().unwrap();
    for (_, api) in &replicas {
        let answers = async || client.get(format!("{api}/settings")).send().await.ok()?.error_for_status().ok();
        eventually("it has set up logins", answers).await;
    }
    let credentials = json!({"username": "admin", "password": w.admin_password().await});
    let login = client.post(format!("{}/session", replicas[0].1)).json(&credentials).send().await.unwrap();
    let token = login.json::<Value>().await.unwrap()["token"].take();
    let passed_on = async || {
        let mut count = 0;
        for (_, api) in &replicas {
            let request = client.get(format!("{api}/applications/{}/manifests", w.full_name("web")));
            let reply = request.bearer_auth(token.as_str().unwrap()).send().await.ok()?.error_for_status().ok()?;
            count += usize::from(reply.headers().contains_key("headway-relayed"));
        }
        Some(count)
    };
    eventually("both answer, and one asks the other", async || passed_on().await == Some(1)).await;
}

async fn a_rollout_keeps_its_order_when_a_late_step_hears_of_a_commit_first(w: &World) {
    publish(w, "1").await;
    let _replicas = two_replicas(w).await;
    let element = |env, cluster| json!({"path": {"basename": env}, "cluster": cluster});
    let elements = [element("dev", "near"), element("staging", "near"), element("prod", "far")];
    let spec = json!({"generators": [{"list": {"elements": elements}}], "template": to("{{ .cluster }}")});
    w.apply(fleet(w).with(rolling()).with(json!({"spec": spec}))).await;
    says(w, "Rollout has completed").await;

    w.hold("dev:2");
    publish(w, "2").await;
    w.refresh("prod").await;
    reach(w, ["2", "1", "1"]).await;
    consistently(seconds(2), "the later steps wait", async || versions(w).await == ["2", "1", "1"]).await;
    w.release("dev:2");
    reach(w, ["2"; 3]).await;
}

async fn a_dependant_waits_for_a_remote_base_that_only_it_has_seen(w: &World) {
    let bases = w.add_repo("bases").await;
    let release = async |version: &str| {
        let index = json!({"resources": ["a.yaml"]});
        let files = files![
            "db/kustomization.yaml" => index.clone(),
            "db/a.yaml" => deployment("db", &format!("db:{version}")),
            "web/kustomization.yaml" => index,
            "web/a.yaml" => config_map("web", version),
        ];
        bases.commit(files).await.unwrap();
    };
    release("1").await;
    let overlay = |name: &str| json!({"resources": [format!("{}//{name}?ref=main", bases.url())]});
    w.commit(["db", "web"].map(|name| (format!("{name}/kustomization.yaml"), overlay(name).into()))).await;
    let _replicas = two_replicas(w).await;
    w.add_app_with("db", to("near")).await;
    w.add_app_with("web", to("far").annotated(annotation::DEPENDS_ON, &w.full_name("db"))).await;
    w.settle("web").await;

    w.hold("db:2");
    release("2").await;
    w.refresh("web").await;
    eventually("web waits", async || w.conditions("web").await.contains("is Progressing")).await;
    assert_eq!(w.value("web").await, "1");
    w.release("db:2");
    eventually("web follows", async || w.value("web").await == "2").await;
}

async fn a_replica_that_takes_over_in_an_outage_does_not_use_its_older_pin(w: &World) {
    let (second, _relays) = two_applications(w).await;
    let commit = release(w, "2").await;
    w.refresh("far").await;
    w.settle_at("far", &commit).await;
    w.repo.set(Availability::Down);
    second.product.terminate().await.unwrap();
    eventually("it is taken over", async || w.conditions("far").await.contains("ComparisonError")).await;
    consistently(seconds(2), "it stays at the newer commit", async || w.value("far").await == "2").await;
    assert_eq!(w.value("near").await, "1");

    w.repo.set(Availability::Up);
    for name in ["near", "far"] {
        w.settle_at(name, &commit).await;
    }
}

async fn a_replica_that_wakes_after_its_eviction_undoes_nothing(w: &World) {
    let (second, _relays) = two_applications(w).await;
    let first = lease_in(&w.log());
    second.product.process.signal(Signal::STOP);
    let commit = release(w, "2").await;
    w.push_event(w.repo.url(), "").await;
    w.settle_at("far", &commit).await;
    let version = async || w.get("ConfigMap", "far").await["metadata"]["resourceVersion"].take();
    let written = version().await;

    w.repo.set(Availability::Down);
    second.product.process.signal(Signal::CONT);
    shared_out(w, 3, &[&first, &second.lease]).await;
    eventually("it is at work again", async || w.conditions("far").await.contains("ComparisonError")).await;
    w.repo.set(Availability::Up);
    w.settle_at("far", &commit).await;
    assert_eq!(version().await, written);
}

async fn a_replica_that_cannot_renew_its_lease_writes_nothing_until_it_can(w: &World) {
    let release = async |value| w.commit(files!["web/a.yaml" => config_map("web", value)]).await;
    release("1").await;
    w.start_with("1s", &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    w.terminate().await;
    let (proxy, launch) = behind_a_proxy(w, "cut-off").await;
    let _replica = launch.start().await.unwrap();
    w.settle_at("web", &release("2").await).await;

    proxy.inject_into(&["leases"], &[(Fault::ServerError, 1.0)]);
    let log = || std::fs::read_to_string(launch.log()).unwrap();
    eventually("its last renewal has run out", async || log().contains("this replica writes nothing")).await;
    let mark = w.audit_mark();
    let commit = release("3").await;
    consistently(seconds(4), "it writes nothing", async || w.writes_since(mark).is_empty()).await;
    proxy.inject(&[]);
    w.settle_at("web", &commit).await;
}

async fn a_replica_whose_watches_have_stalled_takes_over_without_deleting(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let (proxy, launch) = behind_a_proxy(w, "late").await;
    let _late = launch.start().await.unwrap();
    let (first, late) = (lease_in(&w.log()), lease_in(&std::fs::read_to_string(launch.log()).unwrap()));
    let is_the_firsts = |lease: String| first_choice(&lease, [&*first, &late]) == Some(&first);
    let name = (0..).map(|number| format!("s{number}")).find(|it| is_the_firsts(Share::Set(it.clone()).lease_name()));
    let generators =
        json!([{"clusters": {"selector": {"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}}}}]);
    let template =
        json!({"metadata": {"name": w.full_name("web"), "labels": null}, "spec": {"source": {"path": "web"}}});
    let changes = json!({"metadata": {"name": name}, "spec": {"generators": generators, "template": template}});
    w.apply(fleet(w).with(changes)).await;
    shared_out(w, 2, &[&first, &late]).await;

    proxy.strike_watches(Fault::StalledWatch);
    eventually("the stall", async || proxy.injected().contains_key(&Fault::StalledWatch)).await;
    register(w, "new", at(w.sandbox.endpoint().address, &admin_of(&w.sandbox))).await;
    let uid =
        eventually("it is generated", async || w.app("web").await["metadata"]["uid"].as_str().map(String::from)).await;
    let mark = w.audit_mark();
    w.terminate().await;
    let count = async || w.get_in(&w.home, SET, name.as_deref().unwrap()).await["status"]["resourcesCount"].take();
    shared_out(w, 3, &[&late]).await;
    w.settle("web").await;
    consistently(seconds(2), "it stays", async || w.app("web").await["metadata"]["uid"] == uid && count().await == 1)
        .await;
    assert!(!w.writes_since(mark).iter().any(|write| write.starts_with("delete")));
}

async fn a_stop_in_the_middle_of_a_sync_spares_what_another_application_declares(w: &World) {
    let bulk = |value: &str| {
        let file = |number| (format!("old/{number}.yaml"), config_map(&format!("bulk-{number}"), value).into());
        (0..60).map(file).collect::<Vec<_>>()
    };
    w.commit(files!["old/moved.yaml" => config_map("moved", "1"), "new/own.yaml" => config_map("own", "1")]).await;
    w.commit(bulk("1")).await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("old", json!({"spec": {"syncPolicy": {"syncOptions": ["PruneLast=true"]}}})).await;
    w.add_app_with("new", json!({"spec": {"syncPolicy": null}})).await;
    w.settle("old").await;

    w.git(&["mv", "old/moved.yaml", "new/moved.yaml"]).await;
    let commit = w.commit(bulk("2")).await;
    w.push_event(w.repo.url(), "").await;
    eventually("the sync has begun", async || w.value("bulk-0").await == "2").await;
    w.terminate().await;
    assert!(w.exists("ConfigMap", "moved").await);
    w.restart().await;
    w.settle_at("old", &commit).await;
    assert!(w.exists("ConfigMap", "moved").await);
}

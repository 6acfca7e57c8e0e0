//! Sidecars that come, go and hang.

use std::os::unix::net::UnixListener;

use super::*;
use crate::plugin::inputs::Inputs;
use crate::plugin::protocol::{self, Announcements};
use crate::plugin::sidecar::{Sidecar, upload};

fn claiming(lab: &Lab, name: &str) -> Value {
    json!({"generate": lab.sh(&format!("emit {name}")), "discover": {"fileName": "*.cue"}})
}

const CUE: &[(&str, &str)] = &[("web/a.cue", "")];

#[tokio::test]
async fn a_sidecar_that_starts_with_headway_is_waited_for() {
    let mut lab = Lab::new();
    lab.timing.warm_up = PATIENCE;
    let (engine, order, spec) = (lab.start(&[]), lab.unnamed(CUE), claiming(&lab, "late"));
    assert_eq!(tokio::join!(render(&engine, &order), lab.sidecar("p", &spec)).0, "late");
}

#[tokio::test]
async fn a_sidecar_that_restarts_is_an_error_meanwhile_and_is_then_asked_again() {
    let lab = Lab::new();
    let (engine, order) = (lab.start(&[]), lab.unnamed(CUE));
    assert_eq!(render(&engine, &order).await, "unclaimed");

    let mut changes = engine.plugins.changes();
    let sidecar = lab.sidecar("p", &claiming(&lab, "first")).await;
    tokio::time::timeout(PATIENCE, changes.changed()).await.unwrap();
    assert_eq!(render(&engine, &order).await, "first");

    sidecar.stop().await;
    assert!(!lab.path("sockets/p.sock").exists());
    assert_eq!(render(&engine, &order).await, "first");
    let fault = attempt(&engine, &lab.unnamed(CUE), Reuse::Anything).await.err().unwrap();
    assert!(fault.is_transient() && fault.to_string().starts_with("the plugin \"p\" cannot be asked"), "{fault}");

    lab.sidecar("p", &claiming(&lab, "second")).await;
    until(async || render(&engine, &order).await == "second").await;
}

#[tokio::test]
async fn a_sidecar_that_hangs_holds_up_only_what_it_might_claim() {
    let mut lab = Lab::new();
    lab.timing.check = Duration::from_secs(1);
    let hung = UnixListener::bind(lab.path("sockets/a.sock")).unwrap();
    let engine = lab.with(Way::Sidecar, json!({"generate": lab.sh("emit fine")})).await;
    until(async || render(&engine, &lab.named("p")).await == "fine").await;
    let message = render(&engine, &lab.unnamed(CUE)).await;
    assert!(message.contains("\"a\" cannot be asked: its sidecar did not answer within 1s"), "{message}");

    // As after a crash, the socket stays.
    drop(hung);
    until(async || render(&engine, &lab.unnamed(CUE)).await.contains("nothing listens on its socket")).await;
    lab.sidecar("a", &claiming(&lab, "healed")).await;
    until(async || render(&engine, &lab.unnamed(CUE)).await == "healed").await;
}

#[tokio::test]
async fn a_sidecar_that_has_no_rule_does_not_matter_to_discovery_when_it_is_gone() {
    let lab = Lab::new();
    let sidecar = lab.sidecar("p", &json!({"generate": lab.sh("emit fine")})).await;
    let engine = lab.start(&[]);
    assert_eq!(render(&engine, &lab.named("p")).await, "fine");
    sidecar.stop().await;
    assert!(render(&engine, &lab.named("p")).await.contains("cannot be asked"));
    assert_eq!(render(&engine, &lab.unnamed(CUE)).await, "unclaimed");
}

#[tokio::test]
async fn the_server_announces_parameters_and_refuses_a_folder_outside_the_files() {
    let lab = Lab::new();
    let dynamic = lab.sh(r#"echo '[{"name": "found", "map": null, "array": ["'$(ls)'"]}]'"#);
    let parameters = json!({"static": [{"name": "fixed", "collectionType": "map"}], "dynamic": dynamic});
    let engine = lab.with(Way::Sidecar, json!({"generate": lab.sh("emit x"), "parameters": parameters})).await;
    let (order, sidecar) = (lab.unnamed(CUE), Sidecar { socket: lab.path("sockets/p.sock") });
    let mut task = engine.plugins.task(&order, &Inputs::whole_tree(&order)).await.unwrap();

    let Announcements { parameters } = sidecar.call(protocol::ANNOUNCE, upload(&task), PATIENCE).await.unwrap();
    let seen: Vec<_> =
        parameters.iter().map(|it| format!("{} {} {:?}", it.name, it.collection_type, it.array)).collect();
    assert_eq!(seen, ["found  [\"a.cue\"]", "fixed map []"]);

    task.folder = "..".to_owned();
    assert!(format!("{:?}", sidecar.generate(&task, PATIENCE).await).contains("is not among them"));
}

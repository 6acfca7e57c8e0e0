//! What makes a feed render again, though no commit came.

use headway_model::application::{Refresh, SourceType};
use headway_model::desired::Rendered;

use super::*;
use crate::{Feed, Recorded};

/// The folder `web` holds a ConfigMap called `plain`.
fn follow(lab: &Lab, engine: &Arc<Engine>, plugin: Value) -> Feed {
    resume(lab, engine, plugin, Recorded::default())
}

fn resume(lab: &Lab, engine: &Arc<Engine>, plugin: Value, recorded: Recorded) -> Feed {
    fs::create_dir_all(lab.path("tree/web")).unwrap();
    fs::write(lab.path("tree/web/a.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}").unwrap();
    let order = lab.order(&[], plugin);
    let request = Request { sources: vec![order.source], ..Request::clone(&order.request) };
    Feed::start(engine, request, order.surroundings, recorded, Arc::default())
}

async fn until_it_declares(feed: &Feed, name: &str) -> Arc<Rendered> {
    let rendered = || feed.current().outcome?.ok().filter(|it| it.manifests.iter().any(|it| it.name == name));
    until(async || rendered().is_some()).await;
    rendered().unwrap()
}

fn from_the_vault(lab: &Lab) -> PathBuf {
    lab.define("p", &json!({"generate": lab.sh("set -e; name=$(cat $LAB/vault); emit $name")}))
}

#[tokio::test]
async fn a_plugin_that_appears_takes_over_the_folders_that_it_claims() {
    let lab = Lab::new();
    let feed = follow(&lab, &lab.start(&[]), Value::Null);
    assert_eq!(until_it_declares(&feed, "plain").await.source_types, [SourceType::Directory]);
    lab.sidecar("p", &json!({"generate": lab.sh("emit claimed"), "discover": {"fileName": "a.yaml"}})).await;
    assert_eq!(until_it_declares(&feed, "claimed").await.source_types, [SourceType::Plugin]);
}

#[tokio::test]
async fn output_expires_and_is_made_again_under_the_same_input_digest() {
    let mut lab = Lab::new();
    lab.timing.expiry = 5 * OFTEN;
    fs::write(lab.path("vault"), "old").unwrap();
    let feed = follow(&lab, &lab.start(&[from_the_vault(&lab)]), json!({"name": "p"}));
    let old = until_it_declares(&feed, "old").await;
    fs::write(lab.path("next"), "new").unwrap();
    fs::rename(lab.path("next"), lab.path("vault")).unwrap();
    assert_eq!(until_it_declares(&feed, "new").await.digest, old.digest);
}

#[tokio::test]
async fn a_failure_is_retried_and_a_success_is_kept_until_a_hard_refresh() {
    let lab = Lab::new();
    let feed = follow(&lab, &lab.start(&[from_the_vault(&lab)]), json!({"name": "p"}));
    until(async || matches!(feed.current().outcome, Some(Err(failure)) if failure.message.contains("vault"))).await;
    fs::write(lab.path("next"), "old").unwrap();
    fs::rename(lab.path("next"), lab.path("vault")).unwrap();
    until_it_declares(&feed, "old").await;

    fs::write(lab.path("vault"), "new").unwrap();
    for (depth, name) in [(Refresh::Normal, "old"), (Refresh::Hard, "new")] {
        feed.refresh(depth);
        until(async || feed.current().settled).await;
        assert_eq!(feed.current().outcome.unwrap().unwrap().manifests[0].name, name);
    }
}

#[tokio::test]
async fn a_render_under_way_outlasts_the_arrival_of_another_plugin() {
    let lab = Lab::new();
    let generate = lab.sh("echo >> $LAB/runs; until test -e $LAB/go; do sleep 0.02; done; emit done");
    let engine = lab.start(&[lab.define("p", &json!({"generate": generate}))]);
    let feed = follow(&lab, &engine, json!({"name": "p"}));
    until(async || lab.path("runs").exists()).await;
    lab.sidecar("other", &json!({"generate": lab.sh("emit other")})).await;
    until(async || render(&engine, &lab.named("other")).await == "other").await;
    fs::write(lab.path("go"), "").unwrap();
    until_it_declares(&feed, "done").await;
    assert_eq!(fs::read_to_string(lab.path("runs")).unwrap(), "\n");
}

#[tokio::test]
async fn what_a_plugin_rendered_before_a_restart_waits_for_it_until_a_hard_refresh() {
    let lab = Lab::new();
    let (engine, recorded) = (lab.start(&[]), Recorded { by_plugin: vec![true], ..Recorded::default() });
    let [waiting, released] = [(); 2].map(|()| resume(&lab, &engine, Value::Null, recorded.clone()));
    until(async || waiting.current().settled).await;
    assert!(waiting.current().outcome.unwrap().unwrap_err().message.contains("a plugin last rendered this folder"));

    released.refresh(Refresh::Hard);
    until_it_declares(&released, "plain").await;
    lab.sidecar("p", &json!({"generate": lab.sh("emit claimed"), "discover": {"fileName": "a.yaml"}})).await;
    until_it_declares(&waiting, "claimed").await;
}

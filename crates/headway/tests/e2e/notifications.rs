//! Notifications, from an unedited ConfigMap to a receiver on loopback.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use headway_sandbox::files;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::manifests::{Edit, config_map, deployment};
use crate::metrics::reaches;
use crate::sets::{SET, publish, reach, rolled_out};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    each_state_is_told_once_and_in_order_whoever_told_it_before,
    a_receiver_that_fails_or_hangs_holds_nothing_up_and_misses_nothing,
    a_commit_is_told_as_deployed_only_once_it_is_healthy,
    a_rollout_tells_when_it_needs_a_person_and_when_it_is_through,
    of_two_replicas_and_argo_cd_only_one_tells,
];

const SETTINGS: &str = "argocd-notifications-cm";
const NOTIFIED: &str = "notified.notifications.argoproj.io";
const SECRET: &str = "path-to-the-hook";
const DELIVERIES: &str = "argocd_notifications_deliveries_total";

/// Takes the requests of the webhook service of its name.
struct Receiver {
    heard: Arc<Mutex<Vec<String>>>,
    /// With None, it does not answer.
    status: watch::Sender<Option<StatusCode>>,
    _serving: AbortOnDropHandle<()>,
}

impl Receiver {
    async fn add(w: &World, name: &str, status: Option<StatusCode>) -> Self {
        let (heard, status) = (Arc::<Mutex<Vec<String>>>::default(), watch::Sender::new(status));
        let (log, statuses) = (heard.clone(), status.subscribe());
        let answer = move |uri: Uri, body: String| {
            let (log, mut statuses) = (log.clone(), statuses.clone());
            async move {
                let status = statuses.wait_for(Option::is_some).await.ok().and_then(|it| *it).unwrap_or_default();
                if status.is_success() && uri.path().contains(SECRET) {
                    log.lock().unwrap().push(body);
                }
                (status, uri.to_string())
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("url: http://{}/$path", listener.local_addr().unwrap());
        let serve = async move { axum::serve(listener, axum::Router::new().fallback(answer)).await.unwrap() };
        let metadata = json!({"name": "argocd-notifications-secret", "namespace": w.home});
        w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"path": SECRET}}))
            .await;
        w.configure_in(SETTINGS, &[(&format!("service.webhook.{name}"), &url)]).await;
        Self { heard, status, _serving: AbortOnDropHandle::new(tokio::spawn(serve)) }
    }

    fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }

    /// Waits for exactly these, and forgets them.
    async fn hears(&self, expected: &[&str]) {
        eventually(&format!("it hears {expected:?}"), async || self.heard().len() >= expected.len()).await;
        let heard = std::mem::take(&mut *self.heard.lock().unwrap());
        let is_as_expected = heard.len() == expected.len() && heard.iter().zip(expected).all(|(a, b)| a.starts_with(b));
        assert!(is_as_expected, "{heard:?} is not {expected:?}");
    }
}

async fn add_trigger(w: &World, name: &str, when: &str, once_per: &str, message: &str) {
    let trigger = json!([{"when": when, "oncePer": once_per, "send": [name]}]).to_string();
    let template = json!({"message": format!("{name}{message}")}).to_string();
    w.configure_in(SETTINGS, &[(&format!("trigger.{name}"), &trigger), (&format!("template.{name}"), &template)]).await;
}

fn subscribed(names: &[&str]) -> Value {
    let annotate = |object: Value, name| object.annotated(&format!("notifications.argoproj.io/subscribe.{name}"), "");
    names.iter().fold(json!({}), annotate)
}

async fn warnings(w: &World) -> String {
    let events = w.objects().list("Event", &w.home).await.unwrap();
    events.iter().filter(|it| it["reason"] == "NotificationFailed").map(|it| it["message"].to_string()).collect()
}

async fn each_state_is_told_once_and_in_order_whoever_told_it_before(w: &World) {
    let hook = Receiver::add(w, "hook", Some(StatusCode::OK)).await;
    let (phase, revision) = ("app.status.operationState.phase", "app.status.operationState.syncResult.revision");
    let subject =
        " {{ (call .repo.GetCommitMetadata .app.status.sync.revision).Date.IsZero }} {{ .app.status.sync.revision }}";
    add_trigger(w, "created", "true", "app.spec.project", "").await;
    add_trigger(w, "running", &format!("{phase} == 'Running'"), "", "").await;
    add_trigger(w, "synced", &format!("{phase} in ['Succeeded']"), revision, subject).await;
    add_trigger(w, "deleted", "app.metadata.deletionTimestamp != nil", "", " from {{ .appProject.metadata.name }}")
        .await;
    w.configure_in(SETTINGS, &[("defaultTriggers", "[created, running, synced]")]).await;
    let first = w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;

    // As Argo CD leaves it after telling of the creation.
    let told = r#"{"default:created:[0].X_5TO4MPCKAyY0ipFgr6_IraRNs:hook:":1700000000}"#;
    let finalizer = json!({"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}});
    w.add_app_with("web", subscribed(&["hook"]).annotated(NOTIFIED, told).with(finalizer)).await;
    hook.hears(&["running", &format!("synced false {first}")]).await;
    w.sync("web").await;
    hook.hears(&["running"]).await;
    // Otherwise this sync might take the next commit along.
    eventually("the sync ends", async || w.status("web").await["history"][1].is_object()).await;
    let second = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    hook.hears(&["running", &format!("synced false {second}")]).await;
    let notified = w.app("web").await["metadata"]["annotations"][NOTIFIED].as_str().unwrap().to_owned();
    assert!(notified.contains(&told[1..told.len() - 1]) && notified.contains(&format!("\"{second}:synced:[0].")));
    assert_eq!(w.status("web").await["history"].as_array().unwrap().len(), 3);

    assert!(w.terminate().await.success());
    let mark = w.audit_mark();
    w.restart().await;
    let names = w.admin().await.get("/api/v1/notifications/services").await;
    assert_eq!(names, json!({"items": [{"name": "hook"}]}));
    let is_silent = async || hook.heard().is_empty() && !w.writes_since(mark).concat().contains("applications");
    consistently(seconds(1), "nothing is sent or written", is_silent).await;

    let mut command = Command::new(&w.launch.binary);
    command.args(["admin", "notifications", "template", "notify", "synced", &w.full_name("web"), "-n", &w.home]);
    command.arg("--kubeconfig").arg(w.user.kubeconfig());
    let tried = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&tried.stdout), format!("message: synced false {second}\n"), "{tried:?}");

    let in_a_moment = jiff::Timestamp::now().as_second() + 2;
    add_trigger(w, "late", &format!("time.Now().Unix() >= {in_a_moment}"), "", "").await;
    w.objects().patch("AppProject", &w.home, "default", &subscribed(&["late.hook", "deleted.hook"])).await.unwrap();
    hook.hears(&["late"]).await;
    w.delete_app("web").await;
    hook.hears(&["deleted from default"]).await;
    assert_eq!(warnings(w).await, "");
}

async fn a_receiver_that_fails_or_hangs_holds_nothing_up_and_misses_nothing(w: &World) {
    let good = Receiver::add(w, "good", Some(StatusCode::OK)).await;
    let down = Receiver::add(w, "down", Some(StatusCode::SERVICE_UNAVAILABLE)).await;
    let wrong = Receiver::add(w, "wrong", Some(StatusCode::BAD_REQUEST)).await;
    let hung = Receiver::add(w, "hung", None).await;
    let synced = "app.status.operationState?.phase == 'Succeeded'";
    add_trigger(
        w,
        "synced",
        synced,
        "app.status.operationState.syncResult.revision",
        " {{ .app.status.sync.revision }}",
    )
    .await;
    let everyone = "[{triggers: [synced], recipients: [good, down, wrong, hung, lost]}]";
    w.configure_in(SETTINGS, &[("subscriptions", everyone)]).await;
    let first = w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    good.hears(&[&format!("synced {first}")]).await;
    let second = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    w.refresh("web").await;
    good.hears(&[&format!("synced {second}")]).await;

    hung.status.send_replace(Some(StatusCode::OK));
    hung.hears(&[&format!("synced {first}"), &format!("synced {second}")]).await;
    for words in ["cannot send synced to down yet", "cannot send synced to wrong: ", "the service lost"] {
        eventually(words, async || warnings(w).await.contains(words)).await;
    }
    assert!(!(warnings(w).await + &w.log()).contains(SECRET));
    reaches(w, DELIVERIES, &[("trigger", "synced"), ("service", "wrong"), ("succeeded", "false")], 2.0).await;
    let now = reaches(w, DELIVERIES, &[("succeeded", "true")], 4.0).await;
    assert_eq!(now.sum(DELIVERIES, &[("service", "good")]), Some(2.0));
    assert!(now.sum(DELIVERIES, &[("service", "down"), ("succeeded", "false")]) >= Some(1.0));
    let judged =
        |holds| now.sum("argocd_notifications_trigger_eval_total", &[("name", "synced"), ("triggered", holds)]);
    assert!(judged("true") >= Some(2.0) && judged("false") >= Some(2.0));

    // What has not arrived is not recorded, so the next process sends it if it is still true.
    assert!(w.terminate().await.success());
    down.status.send_replace(Some(StatusCode::OK));
    w.restart().await;
    down.hears(&[&format!("synced {second}")]).await;
    let refusals = async || warnings(w).await.matches("to wrong").count();
    eventually("it is refused again", async || w.log().contains("to wrong") && refusals().await >= 2).await;
    wrong.status.send_replace(Some(StatusCode::OK));
    w.configure_in(SETTINGS, &[("context", "mended: yes")]).await;
    wrong.hears(&[&format!("synced {second}")]).await;
    assert_eq!((good.heard(), hung.heard()), (vec![], vec![]));
}

async fn a_commit_is_told_as_deployed_only_once_it_is_healthy(w: &World) {
    let hook = Receiver::add(w, "hook", Some(StatusCode::OK)).await;
    let (synced, revision) = ("app.status.operationState?.phase == 'Succeeded'", "app.status.sync.revision");
    let healthy = format!("{synced} and app.status.health.status == 'Healthy'");
    add_trigger(w, "a-synced", synced, revision, "").await;
    add_trigger(w, "deployed", &healthy, revision, " {{ .app.status.summary.images }}").await;
    w.commit(files!["web/a.yaml" => deployment("web", "web:1")]).await;
    w.start().await;
    w.add_app_with("web", subscribed(&["a-synced.hook", "deployed.hook"])).await;
    hook.hears(&["a-synced", "deployed [web:1]"]).await;

    w.hold("web:2");
    w.commit(files!["web/a.yaml" => deployment("web", "web:2")]).await;
    hook.hears(&["a-synced"]).await;
    consistently(seconds(1), "it is not told as deployed", async || hook.heard().is_empty()).await;
    w.release("web:2");
    hook.hears(&["deployed [web:2]"]).await;
}

async fn a_rollout_tells_when_it_needs_a_person_and_when_it_is_through(w: &World) {
    let hook = Receiver::add(w, "hook", Some(StatusCode::OK)).await;
    w.configure_in(
        SETTINGS,
        &[("template.rollout-held", "message: held at {{ .rollout.step }} by {{ .rollout.heldBy }}")],
    )
    .await;
    let triggers = ["on-rollout-held.hook", "on-rollout-awaiting-approval.hook", "on-rollout-finished.hook"];
    rolled_out(w, subscribed(&triggers)).await;
    hook.hears(&["The rollout of fleet has finished"]).await;

    let broken = deployment("staging", "staging:1").with(json!({"spec": {"replicas": -1}}));
    let annotate = async |key, value: &str| {
        w.objects().patch(SET, &w.home, "fleet", &json!({}).annotated(key, value)).await.unwrap();
    };
    w.objects()
        .patch(SET, &w.home, "fleet", &json!({"spec": {"template": {"spec": {"syncPolicy": {"retry": {"limit": 0}}}}}}))
        .await
        .unwrap();
    annotate("headway/pause-before", "3").await;
    w.commit(files!["staging/web.yaml" => broken]).await;
    let last = async || hook.heard().pop().filter(|it| !it.contains("finished"));
    assert_eq!(eventually("it is held", last).await, format!("held at 2 by [{}]", w.full_name("staging")));

    publish(w, "2").await;
    let request = eventually("it asks", async || hook.heard().pop().filter(|it| it.contains("awaits approval"))).await;
    hook.heard.lock().unwrap().clear();
    annotate("headway/approved", request.split(' ').find(|word| word.starts_with("step-3/")).unwrap()).await;
    reach(w, ["2"; 3]).await;
    hook.hears(&["The rollout of fleet has finished"]).await;
}

async fn of_two_replicas_and_argo_cd_only_one_tells(w: &World) {
    let hook = Receiver::add(w, "hook", Some(StatusCode::OK)).await;
    add_trigger(w, "round", "true", "app.metadata.labels.round", " {{ .app.metadata.labels.round }}").await;
    let round = |number: &str| json!({"metadata": {"labels": {"round": number}}});
    let theirs = "argocd-notifications-controller";
    w.apply(deployment(theirs, "argocd:3").with(json!({"metadata": {"namespace": w.home}}))).await;
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let _other = w.launch.for_replica("other").start().await.unwrap();
    w.add_app_with("web", subscribed(&["round.hook"]).with(round("1"))).await;
    w.settle("web").await;
    assert!(hook.heard().is_empty() && w.app("web").await["metadata"]["annotations"][NOTIFIED].is_null());

    w.objects().delete("Deployment", &w.home, theirs).await.unwrap();
    hook.hears(&["round 1"]).await;
    assert!(w.terminate().await.success());
    w.patch_app("web", round("2")).await;
    hook.hears(&["round 2"]).await;
}

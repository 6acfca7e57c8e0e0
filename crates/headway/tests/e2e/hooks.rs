//! Hooks run once, in their place, and never hold anything for good.

use headway_model::names::{annotation, finalizer};
use headway_sandbox::files;
use headway_sandbox::git::Availability;
use serde_json::json;

use crate::manifests::{Edit, config_map, deployment, hook};
use crate::waiting::eventually;
use crate::world::World;

scenarios![
    hooks_run_around_the_objects_and_go_by_their_policies,
    a_job_that_removes_itself_while_headway_is_down_runs_once,
    a_failed_hook_runs_sync_fail_and_its_fix_gets_through,
    terminating_deletes_the_running_hook,
    delete_hooks_run_while_git_is_down,
    an_application_that_vanishes_lets_go_of_its_hook,
];

/// Waits until the sync says that it waits for a hook.
async fn start_held(w: &World, image: &str, app: serde_json::Value) {
    w.hold(image);
    w.start().await;
    w.add_app_with("web", app).await;
    let message = async || w.status("web").await["operationState"]["message"].to_string();
    eventually("the sync waits for the hook", async || message().await.contains("completion of hook")).await;
}

async fn hooks_run_around_the_objects_and_go_by_their_policies(w: &World) {
    let commit = |image: &str| {
        files![
            "web/pre.yaml" => hook("pre", "PreSync", "job:pre"),
            "web/web.yaml" => deployment("web", image),
            "web/post.yaml" => hook("post", "PostSync", "job:post").annotated(annotation::HOOK_DELETE_POLICY, "HookSucceeded"),
        ]
    };
    w.commit(commit("web:1")).await;
    start_held(w, "job:pre", json!({})).await;
    assert!(!w.exists("Deployment", "web").await);
    let first = w.get("Job", "pre").await["metadata"]["uid"].take();
    w.release("job:pre");
    let status = w.settle("web").await;
    let results = status["operationState"]["syncResult"]["resources"].as_array().unwrap();
    let order: Vec<_> = results.iter().map(|result| [&result["name"], &result["syncPhase"]]).collect();
    assert_eq!(json!(order), json!([["pre", "PreSync"], ["web", "Sync"], ["post", "PostSync"]]));
    eventually("the PostSync hook is gone", async || !w.exists("Job", "post").await).await;

    w.settle_at("web", &w.commit(commit("web:2")).await).await;
    let second = w.get("Job", "pre").await;
    assert!(second["metadata"]["uid"] != first && second["metadata"]["finalizers"].is_null(), "{second}");
}

async fn a_job_that_removes_itself_while_headway_is_down_runs_once(w: &World) {
    let once = json!({"metadata": {"name": null, "generateName": "once-"}, "spec": {"ttlSecondsAfterFinished": 0}});
    w.commit(
        files!["web/a.yaml" => hook("", "PreSync", "job:once").with(once), "web/b.yaml" => config_map("web", "1")],
    )
    .await;
    start_held(w, "job:once", json!({})).await;
    w.kill();
    w.release("job:once");
    let jobs = async || w.objects().list("Job", &w.namespace).await.unwrap();
    let finished = eventually("the Job is complete", async || {
        jobs().await.pop().filter(|job| job["status"]["completionTime"].is_string())
    })
    .await;
    w.delete("Job", finished["metadata"]["name"].as_str().unwrap()).await;
    let mark = w.audit_mark();
    w.restart().await;
    assert_eq!(w.settle("web").await["operationState"]["retryCount"], json!(null));
    eventually("the Job is gone", async || jobs().await.is_empty()).await;
    assert!(!w.writes_since(mark).iter().any(|write| write.contains("create") && write.contains("jobs")));
}

async fn a_failed_hook_runs_sync_fail_and_its_fix_gets_through(w: &World) {
    let test = |image| hook("test", "PostSync", image).annotated(annotation::HOOK_DELETE_POLICY, "HookSucceeded");
    w.commit(files![
        "web/a.yaml" => config_map("web", "1"),
        "web/test.yaml" => test("job:fails"),
        "web/alarm.yaml" => hook("alarm", "SyncFail", "job:alarm"),
    ])
    .await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"retry": {"limit": 0}}}})).await;
    eventually("the failure is reported", async || w.conditions("web").await.contains("PostSync hook")).await;
    assert!(w.get("Job", "alarm").await["status"]["completionTime"].is_string());
    w.commit(files!["web/test.yaml" => test("job:fixed")]).await;
    eventually("the fix is synced", async || w.phase("web").await == "Succeeded").await;
}

async fn terminating_deletes_the_running_hook(w: &World) {
    w.commit(files!["web/a.yaml" => hook("pre", "PreSync", "job:hangs"), "web/b.yaml" => config_map("web", "1")]).await;
    start_held(w, "job:hangs", json!({})).await;
    w.patch_app("web", json!({"status": {"operationState": {"phase": "Terminating"}}})).await;
    eventually("the hook is gone", async || !w.exists("Job", "pre").await).await;
    assert_eq!((w.phase("web").await.as_str(), w.exists("ConfigMap", "web").await), ("Failed", false));
}

async fn delete_hooks_run_while_git_is_down(w: &World) {
    w.hold("job:backup");
    w.commit(files![
        "web/a.yaml" => config_map("web", "1"),
        "web/before.yaml" => hook("before", "PreDelete", "job:backup"),
        "web/after.yaml" => hook("after", "PostDelete", "job:after"),
    ])
    .await;
    w.start().await;
    w.add_app_with("web", json!({"metadata": {"finalizers": [finalizer::RESOURCES]}})).await;
    w.settle("web").await;
    w.repo.set(Availability::Down);
    w.delete_app("web").await;
    eventually("the deletion says what it waits for", async || w.conditions("web").await.contains("PreDelete hook"))
        .await;
    assert!(w.exists("ConfigMap", "web").await && !w.exists("Job", "after").await);
    w.release("job:backup");
    eventually("the Application is gone", async || w.app("web").await.is_null()).await;
    let after = w.get("Job", "after").await;
    assert!(after["status"]["completionTime"].is_string() && after["metadata"]["finalizers"].is_null(), "{after}");
    assert!(!w.exists("ConfigMap", "web").await);
}

async fn an_application_that_vanishes_lets_go_of_its_hook(w: &World) {
    w.commit(files!["web/a.yaml" => hook("pre", "PreSync", "job:left"), "web/b.yaml" => config_map("web", "1")]).await;
    start_held(w, "job:left", json!({})).await;
    w.delete_app("web").await;
    eventually("the hook is let go", async || w.get("Job", "pre").await["metadata"]["finalizers"].is_null()).await;
    assert!(w.exists("Job", "pre").await);
}

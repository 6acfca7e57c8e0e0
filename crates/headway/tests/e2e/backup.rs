//! `headway admin export` and `import`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use headway_sandbox::files;
use serde_json::json;

use crate::check::headway;
use crate::manifests::config_map;
use crate::sets::{SET, add_set};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![a_backup_restores_everything_and_deletes_nothing_that_is_deployed];

async fn admin(w: &World, arguments: &[&str]) -> Result<String, String> {
    let output = headway(w, &[&["admin"][..], arguments].concat()).await;
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

async fn a_backup_restores_everything_and_deletes_nothing_that_is_deployed(w: &World) {
    w.commit(files!["web/web.yaml" => config_map("web", "1")]).await;
    let labels = json!({"argocd.argoproj.io/secret-type": "repository"});
    let metadata = json!({"name": "repo", "namespace": w.home, "labels": labels});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"url": w.repo.url()}}))
        .await;
    w.start_with(NEVER, &[]).await;
    add_set(w, json!({})).await;
    w.settle("web").await;
    w.terminate().await;
    let deployed = w.get("ConfigMap", "web").await;

    let path = w.launch.folder.join("backup.yaml");
    let file = path.to_str().unwrap();
    fs::write(file, "").unwrap();
    admin(w, &["export", "-o", file]).await.unwrap();
    let saved = fs::read_to_string(file).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!saved.contains("ownerReferences"));

    let mark = w.audit_mark();
    admin(w, &["import", "--prune", file]).await.unwrap();
    let (before_the_set, _) = saved.rsplit_once("apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet").unwrap();
    for broken in [before_the_set, "", "a: [\n---\n"] {
        fs::write(file, broken).unwrap();
        assert!(admin(w, &["import", "--prune", file]).await.unwrap_err().contains("nothing was imported"));
    }
    let settings_only = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-rbac-cm}\n---\n# End of export\n";
    fs::write(file, settings_only).unwrap();
    let rehearsed = admin(w, &["import", "--prune", "--dry-run", file]).await.unwrap();
    assert!(rehearsed.contains("argoproj.io/ApplicationSet fleet pruned (dry run)"), "{rehearsed}");
    assert_eq!(w.writes_since(mark), [""; 0]);

    admin(w, &["import", "--prune", file]).await.unwrap();
    let is_empty = async || w.app("web").await.is_null() && w.get_in(&w.home, SET, "fleet").await.is_null();
    eventually("the set and its Application are gone", is_empty).await;
    w.objects().delete("ConfigMap", &w.home, "argocd-rbac-cm").await.unwrap();
    fs::write(file, &saved).unwrap();
    admin(w, &["import", file]).await.unwrap();
    let without_sets_status =
        |text: &str| text.rsplit_once("\nstatus:\n  conditions").map_or(text, |it| it.0).to_owned();
    assert!(admin(w, &["export"]).await.unwrap().starts_with(&without_sets_status(&saved)));

    w.restart().await;
    eventually("the set adopts it", async || w.app("web").await["metadata"]["ownerReferences"].is_array()).await;
    w.settle("web").await;
    assert_eq!(w.get("ConfigMap", "web").await, deployed);
    assert!(!admin(w, &["import", file]).await.unwrap().contains("updated"));
}

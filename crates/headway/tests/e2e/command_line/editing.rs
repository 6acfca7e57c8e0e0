//! The commands that change an Application, its resources, or what Headway trusts.

use headway_sandbox::files;
use serde_json::json;

use super::Shell;
use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![a_spec_and_its_resources_are_changed];

async fn a_spec_and_its_resources_are_changed(w: &World) {
    w.commit(files!["web/d.yaml" => deployment("d", "web:1"), "more/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let (shell, app) = (Shell::logged_in(w).await.with("EDITOR", "cp edited"), w.full_name("web"));
    let spec = async || w.app("web").await["spec"].take();
    let mut written = w.application("web")["spec"].take();
    written["syncPolicy"] = json!(null);
    shell.write("app.yaml", &json!({"spec": written}));
    shell.says("app create -f app.yaml", 20, "name it").await;
    shell.says(&format!("app create {app} -f app.yaml"), 0, "created").await;
    shell.says(&format!("app set {app}"), 1, "say what to change").await;

    written["source"]["path"] = json!("none");
    shell.write("edited", &written);
    let refusal = shell.says(&format!("app edit {app}"), 20, "does not exist").await;
    assert_eq!(shell.read(refusal.split_once("kept in ").unwrap().1.lines().next().unwrap()), written);
    written["source"]["path"] = json!("web");
    shell.write("edited", &written.clone().with(json!({"source": {"rfe": "main"}})));
    shell.says(&format!("app edit {app}"), 20, "no field `spec.source.rfe`").await;
    shell.write("edited", &written.with(json!({"source": {"ref": "main"}})));
    shell.ok(&format!("app edit {app}")).await;
    assert_eq!(spec().await["source"]["ref"], "main");
    shell.ok(&format!("app unset {app} --ref")).await;
    assert_eq!(spec().await["source"]["ref"], json!(null));

    shell
        .ok(&format!("app add-source {app} --repo {} --revision main --path more --source-name more", w.repo.url()))
        .await;
    shell.ok(&format!("app sync {app} --strategy= --timeout 60")).await;
    assert_eq!(w.value("a").await, "1");
    shell.ok(&format!(r#"app patch-resource {app} --kind Deployment --patch {{"spec":{{"replicas":2}}}}"#)).await;
    let get = format!("app get-resource {app} --kind Deployment --resource-name d --filter-fields spec.replicas");
    assert_eq!(shell.ok(&get).await, "FIELD          VALUE\nspec.replicas  2\n");
    shell.ok(&format!("app delete-resource {app} --kind ConfigMap --namespace=")).await;
    eventually("it goes", async || !w.exists("ConfigMap", "a").await).await;
    shell.says(&format!("app remove-source {app}"), 20, "--source-position").await;
    shell.ok(&format!("app remove-source {app} --source-name more")).await;
    assert_eq!(spec().await["sources"].as_array().unwrap().len(), 1);

    let made = rcgen::generate_simple_self_signed(["git.example".to_owned()]).unwrap();
    shell.write_text("both.pem", &(made.cert.pem() + &made.signing_key.serialize_pem()));
    shell.says("cert add-tls git.example --from both.pem", 20, "private key").await;
    shell.write_text("one.pem", &made.cert.pem());
    shell.says("cert add-tls git.example <one.pem", 0, "1 PEM").await;
    shell.says("cert list --cert-type https", 0, "git.example").await;
    shell.says("completion bash", 0, "terminate-op").await;
}

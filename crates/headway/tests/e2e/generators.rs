//! Generators whose inputs are in the cluster or behind a service.

use headway_model::names::API_VERSION;
use headway_sandbox::artifacts::{ApiServer, Reply};
use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::World;

scenarios![pull_requests_come_and_go_at_a_webhook];

async fn pull_requests_come_and_go_at_a_webhook(w: &World) {
    let api = ApiServer::start().await.unwrap();
    let open = |numbers: &[u32]| {
        let (head, base) = (json!({"ref": "feature", "sha": "a".repeat(40)}), json!({"ref": "main"}));
        let pull = |number| json!({"number": number, "title": "", "user": {"login": "a"}, "head": head, "base": base});
        api.on("GET /api/v3/repos/team/app/pulls", Reply::json(numbers.iter().map(pull).collect::<Value>()));
    };
    let token = json!({"metadata": {"name": "github", "namespace": w.home}, "stringData": {"token": "swordfish"}});
    w.apply(token.with(json!({"apiVersion": "v1", "kind": "Secret"}))).await;
    w.commit(files!["pr-1/a.yaml" => config_map("one", "1"), "pr-2/a.yaml" => config_map("two", "2")]).await;
    open(&[1]);
    w.start().await;

    let token = json!({"secretName": "github", "key": "token"});
    let github = json!({"api": api.url_of(""), "owner": "team", "repo": "app", "tokenRef": token});
    let name = "pr-{{number}}";
    let template = json!({"metadata": {"name": w.full_name(name)}, "spec": w.application(name)["spec"]});
    let spec = json!({"generators": [{"pullRequest": {"github": github}}], "template": template});
    let metadata = json!({"name": "previews", "namespace": w.home});
    w.apply(json!({"apiVersion": API_VERSION, "kind": "ApplicationSet", "metadata": metadata, "spec": spec})).await;
    w.settle("pr-1").await;
    let asked = api.take_log();
    assert!(matches!(&asked[..], [once] if once.headers["authorization"].ends_with("swordfish")));

    open(&[2]);
    assert_eq!(w.push_event("https://git.example/team/app", "").await, 200);
    w.settle("pr-2").await;
    eventually("the closed one's objects go", async || !w.exists("ConfigMap", "one").await).await;
}

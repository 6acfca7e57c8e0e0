//! Diffs against manifests that the caller chooses, and the settings by which a client makes its own.

use headway_sandbox::artifacts::{Login, PASSWORD, Registry, USERNAME};
use headway_sandbox::files;
use serde_json::{Value, json};

use super::{Apps, secret};
use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    the_api_diffs_proposals_and_shows_no_stranger_and_confirms_no_guess,
    the_api_gives_clients_the_overrides_and_the_banner,
    the_api_describes_an_artifact,
    the_api_says_whether_a_right_reaches_the_objects,
];

async fn the_api_diffs_proposals_and_shows_no_stranger_and_confirms_no_guess(w: &World) {
    let first = w.commit(files!["web/a.yaml" => deployment("web", "web:1"), "web/b.yaml" => secret("private")]).await;
    let later = w.commit(files!["web/c.yaml" => config_map("stranger", "mine")]).await;
    w.apply(config_map("stranger", "theirs")).await;
    let api = Apps::start_for_account(w, &["applications, get, default/*".to_owned()]).await;
    w.add_app_with("web", json!({"spec": {"source": {"targetRevision": first}}})).await;
    w.settle("web").await;
    let route = |manifests: &[Value]| {
        let fields = manifests.iter().map(|manifest| ("targetManifests", manifest.to_string()));
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        format!("applications/~web/server-side-diff?{query}")
    };
    let diff = async |manifest: Value| api.get(&route(&[manifest])).await;

    assert_eq!(diff(deployment("web", "web:1")).await["modified"], false);
    let changed = diff(deployment("web", "web:2")).await;
    let [live, target] = ["liveState", "targetState"].map(|state| changed["items"][0][state].as_str().unwrap());
    assert!(changed["modified"] == true && target.contains("web:2"), "{changed}");
    assert_eq!(target.replace("web:2", "web:1"), live);
    assert!(!w.get("Deployment", "web").await.to_string().contains("web:2"));
    api.refuses(&format!("GET {}", route(&[json!({"kind": 1})])), Value::Null, 400, "targetManifests[0]").await;

    let at_later = api.get(&format!("applications/~web/managed-resources?revision={later}&name=stranger")).await;
    for reply in [diff(config_map("stranger", "mine")).await, at_later] {
        assert!(reply["items"][0]["liveState"] == "null" && !reply.to_string().contains("theirs"), "{reply}");
    }

    let (right, wrong) = (diff(secret("private")).await, diff(secret("another")).await);
    assert!(right == wrong && !right.to_string().contains("cHJpdmF0ZQ"), "{right} {wrong}");
    assert_eq!(diff(secret("private").with(json!({"stringData": {"more": "a"}}))).await["modified"], true);
}

async fn the_api_gives_clients_the_overrides_and_the_banner(w: &World) {
    let settings = [
        ("resource.customizations.ignoreDifferences.Service", "jsonPointers: [/spec/ports]"),
        ("resource.customizations.health.a.example_Widget", "return {}"),
        ("resource.customizations.actions.a.example_Widget", "definitions: [{name: poke, action.lua: return obj}]"),
        ("ui.bannercontent", "Frozen today"),
        ("help.chatUrl", "https://chat.example"),
    ];
    w.start_with(NEVER, &settings).await;
    let (public, known) = (w.client("").get("settings").await, w.admin().await.get("settings").await);
    assert_eq!(public["help"], json!({"chatUrl": "https://chat.example", "chatText": "Chat now!"}));
    assert!(public["resourceOverrides"].is_null() && public["uiBannerContent"].is_null(), "{public}");
    assert_eq!(known["uiBannerContent"], "Frozen today");
    let overrides = &known["resourceOverrides"];
    let nested = |name: &str, field: &str| -> Value {
        headway_model::yaml::from_str(overrides[name][field].as_str().unwrap()).unwrap()
    };
    assert_eq!(nested("*/*", "ignoreDifferences")["jsonPointers"], json!(["/status"]));
    assert_eq!(nested("Service", "ignoreDifferences")["jsonPointers"], json!(["/spec/ports"]));
    assert_eq!(nested("a.example/Widget", "actions")["definitions"][0]["name"], "poke");
    assert_eq!(overrides["a.example/Widget"]["health.lua"], "return {}");
}

async fn the_api_describes_an_artifact(w: &World) {
    let registry = Registry::start(Login::Token).await.unwrap();
    let digest = registry.push_files("team/site", "v1", files!["a.yaml" => config_map("a", "1")]).await.unwrap();
    w.start_with(NEVER, &[]).await;
    let (api, url) = (Apps::admin(w).await, format!("oci://{}/team/site", registry.host()));
    let login = json!({"username": USERNAME, "password": PASSWORD, "insecureOCIForceHttp": true});
    api.ok("POST repositories", login.with(json!({"repo": url, "type": "oci"}))).await;
    w.add_app_with("web", json!({"spec": {"source": {"repoURL": url, "targetRevision": "v1", "path": "."}}})).await;
    for revision in [digest.as_str(), "v1"] {
        let described = api.get(&format!("applications/~web/revisions/{revision}/ocimetadata")).await;
        assert_eq!(described, json!({"description": "team/site"}));
    }
    api.refuses("GET applications/~web/revisions/v2/ocimetadata", Value::Null, 400, "has no").await;
}

async fn the_api_says_whether_a_right_reaches_the_objects(w: &World) {
    let api = Apps::start_for_account(w, &["applications, delete, default/*".to_owned()]).await;
    let may = async |verb: &str| api.client.may(&format!("applications/{verb}%2F%2FPod%2Fshop%2Fa/default/web")).await;
    assert!(!may("delete").await);
    w.configure(&[("server.rbac.disableApplicationFineGrainedRBACInheritance", "false")]).await;
    eventually("the right is inherited", async || may("delete").await).await;
    assert!(!may("update").await);
}

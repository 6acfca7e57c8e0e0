//! Projects and their tokens.

use headway_sandbox::files;
use serde_json::{Value, json};

use super::{denied, each, is_recorded, refused};
use crate::manifests::{Edit, config_map};
use crate::world::World;

scenarios![a_project_is_made_changed_and_deleted_within_the_rules, a_roles_token_works_until_it_is_deleted];

fn shop(changes: Value) -> Value {
    let spec = json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]});
    json!({"project": {"metadata": {"name": "shop"}, "spec": spec.with(changes)}})
}

async fn a_project_is_made_changed_and_deleted_within_the_rules(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.start_with("1s", &[("globalProjects", "- projectName: default\n  labelSelector: {matchLabels: {a: b}}")]).await;
    let admin = w.admin().await;
    let created = admin.ok("POST projects", shop(json!({}))).await;
    assert_eq!(admin.get("projects/shop").await, created);
    assert_eq!(admin.ok("POST projects", shop(json!({}))).await, created);
    let window =
        |duration| json!({"kind": "allow", "schedule": "* * * * *", "duration": duration, "applications": ["x"]});
    let other = shop(json!({"syncWindows": [window("1h"), window("0s")]}));
    refused(&admin, "POST projects", other.clone(), 400, "use upsert flag").await;
    admin.ok("POST projects", other.with(json!({"upsert": true}))).await;
    assert_eq!(admin.get("projects/shop/syncwindows").await["windows"], json!([window("1h")]));
    refused(&admin, "PUT projects/shop", json!({"project": created}), 409, "has been modified").await;

    let owner = w.account("owner", "p, owner, projects, *, shop, allow").await;
    assert_eq!(each(&owner.get("projects").await, "/metadata/name"), json!(["shop"]));
    denied(&owner, "GET projects/default", Value::Null).await;
    denied(&owner, "GET projects/absent", Value::Null).await;
    refused(&admin, "GET projects/absent", Value::Null, 404, "not found").await;
    owner.ok("PUT projects/shop", shop(json!({"description": "ours"}))).await;
    denied(&owner, "PUT projects/shop", shop(json!({"sourceRepos": ["*", "more"]}))).await;
    denied(&owner, "PUT projects/shop", shop(json!({"clusterResourceWhitelist": [{"group": "*", "kind": "*"}]}))).await;
    let grab = json!({"roles": [{"name": "ci", "policies": ["p, proj:shop:ci, applications, *, */*, allow"]}]});
    refused(&owner, "PUT projects/shop", shop(grab), 400, "invalid policy rule").await;

    w.add_app_with("web", json!({"spec": {"project": "shop"}})).await;
    w.settle("web").await;
    refused(&admin, "PUT projects/shop", shop(json!({"sourceRepos": ["other"]})), 400, "would become invalid").await;
    refused(&owner, "DELETE projects/shop", Value::Null, 400, "referenced by 1 applications").await;
    refused(&admin, "DELETE projects/default", Value::Null, 400, "reserved").await;

    admin.ok("PUT projects/shop", shop(json!({})).with(json!({"project": {"metadata": {"labels": {"a": "b"}}}}))).await;
    admin.ok("POST repositories", json!({"repo": w.repo.url(), "project": "shop", "password": "swordfish"})).await;
    assert_eq!(each(&owner.get("projects/shop/globalprojects").await, "/metadata/name"), json!(["default"]));
    let detailed = owner.get("projects/shop/detailed").await;
    let shown = json!({"repo": w.repo.url(), "project": "shop", "type": "git", "headwayCredentials": ["basic"]});
    assert_eq!(detailed["repositories"], json!([shown]));
    is_recorded(w, "owner updated project").await;
    assert!(owner.get("projects/shop/events").await.to_string().contains("admin created project"));

    admin.ok(&format!("DELETE applications/{}?cascade=false", w.full_name("web")), Value::Null).await;
    owner.ok("DELETE projects/shop", Value::Null).await;
    assert_eq!(each(&admin.get("projects").await, "/metadata/name"), json!(["default"]));
}

async fn a_roles_token_works_until_it_is_deleted(w: &World) {
    w.start().await;
    let admin = w.admin().await;
    let role = |name| json!({"name": name, "policies": [format!("p,proj:shop:{name},applications,sync,shop/*,allow")]});
    let project = shop(json!({"roles": [role("ci"), role("other")]}));
    admin.ok("POST projects", project.clone()).await;
    let issue = async |role: &str, id: &str| {
        let reply =
            admin.ok(&format!("POST projects/shop/roles/{role}/token"), json!({"id": id, "expiresIn": 600})).await;
        w.client(reply["token"].as_str().unwrap())
    };
    let (first, second, other) = (issue("ci", "first").await, issue("ci", "").await, issue("other", "").await);
    assert!(first.may("applications/sync/shop/web").await && !first.may("applications/sync/default/web").await);
    denied(&first, "POST projects/shop/roles/ci/token", json!({})).await;
    refused(&admin, "POST projects/shop/roles/ci/token", json!({"id": "first"}), 400, "has been used").await;
    refused(&admin, "POST projects/shop/roles/absent/token", json!({}), 404, "does not have role").await;

    admin.ok("POST projects", project).await;
    admin.ok("DELETE projects/shop/roles/ci/token/0?id=first", Value::Null).await;
    assert_eq!([first.status("GET projects").await, second.status("GET projects").await], [401, 200]);
    admin.ok("POST projects", shop(json!({"roles": [role("ci")]})).with(json!({"upsert": true}))).await;
    assert_eq!([second.status("GET projects").await, other.status("GET projects").await], [200, 401]);
    let stored = w.get_in(&w.home, "AppProject", "shop").await;
    assert_eq!(stored["spec"]["roles"][0]["jwtTokens"], stored["status"]["jwtTokensByRole"]["ci"]["items"]);
    super::assert_kept_in(w, &second.token, &[&stored]).await;
}

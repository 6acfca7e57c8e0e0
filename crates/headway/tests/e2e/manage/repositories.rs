//! Repositories and credential templates.

use headway_model::names::label;
use headway_sandbox::artifacts::{self, ChartRepository, Login, PASSWORD, Registry};
use headway_sandbox::files;
use headway_sandbox::git::{Availability, USERNAME};
use serde_json::{Value, json};

use super::{assert_kept_in, denied, each, escaped, is_recorded, refused, secrets};
use crate::manifests::{Edit, config_map};
use crate::world::{NEVER, World};

scenarios![
    a_repository_is_tried_stored_and_used_and_its_password_stays_in,
    a_secret_made_by_hand_keeps_what_is_its_own,
    a_template_serves_its_own_urls_alone,
    a_projects_repositories_are_its_own,
    charts_and_tags_are_listed,
];

const SECRET: &str = "swordfish";

fn login(url: &str, password: &str) -> Value {
    json!({"repo": url, "username": USERNAME, "password": password})
}

async fn a_repository_is_tried_stored_and_used_and_its_password_stays_in(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.git(&["tag", "v1"]).await;
    w.repo.require_password(SECRET);
    w.start_with(NEVER, &[]).await;
    let (admin, url) = (w.admin().await, w.repo.url());
    let path = format!("repositories/{}", escaped(url));
    let failure = refused(&admin, "POST repositories", login(url, "swordfish!"), 500, "authentication failed").await;
    assert!(secrets(w, "repository").await.is_empty());
    admin.ok(&format!("POST {path}/validate?username={USERNAME}&password={SECRET}"), json!(url)).await;

    let created = admin.ok("POST repositories", login(url, SECRET)).await;
    let stored = secrets(w, "repository").await;
    admin.ok("POST repositories", login(url, SECRET)).await;
    assert_eq!(secrets(w, "repository").await, stored);
    let renamed = login(url, SECRET).with(json!({"name": "deploy"}));
    refused(&admin, "POST repositories", renamed.clone(), 400, "use upsert flag").await;
    admin.ok("POST repositories?upsert=true", renamed).await;

    let listed = admin.get("repositories").await;
    assert_eq!(each(&listed, "/connectionState/status"), json!(["Successful"]));
    let contacts = w.repo.contacts();
    assert_eq!(admin.get(&path).await, listed["items"][0]);
    assert_eq!(w.repo.contacts(), contacts);
    assert_eq!(admin.get(&format!("{path}/refs")).await, json!({"branches": ["main"], "tags": ["v1"]}));
    w.add_app("web").await;
    w.settle("web").await;

    w.repo.set(Availability::Down);
    let down = admin.get(&format!("{path}?forceRefresh=true")).await;
    assert_eq!(down["connectionState"]["status"], "Failed");
    admin.ok(&format!("DELETE {path}"), Value::Null).await;
    denied(&admin, &format!("GET {path}"), Value::Null).await;
    assert!(w.get_in(&w.home, "Secret", stored[0]["metadata"]["name"].as_str().unwrap()).await.is_null());
    is_recorded(w, "admin deleted repository").await;
    assert_kept_in(w, SECRET, &[&json!(failure), &created, &listed, &down]).await;
}

async fn a_secret_made_by_hand_keeps_what_is_its_own(w: &World) {
    let other = w.add_repo("other").await;
    for (name, url) in [("edited", w.repo.url()), ("removed", other.url())] {
        let labels = json!({label::SECRET_TYPE: "repository", "team": "a"});
        let metadata = json!({"name": name, "namespace": w.home, "labels": labels, "annotations": {"note": "b"}});
        let data = json!({"url": url, "password": SECRET, "ours": "c"});
        w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    }
    w.start().await;
    let admin = w.admin().await;
    admin.ok(&format!("PUT repositories/{}", escaped(w.repo.url())), json!({"enableLfs": true})).await;
    let edited = w.get_in(&w.home, "Secret", "edited").await;
    assert_eq!([&edited["metadata"]["labels"]["team"], &edited["metadata"]["annotations"]["note"]], ["a", "b"]);
    assert_eq!(edited["data"].as_object().unwrap().keys().collect::<Vec<_>>(), ["enableLfs", "ours", "url"]);

    admin.ok(&format!("DELETE repositories/{}", escaped(other.url())), Value::Null).await;
    assert_eq!(each(&admin.get("repositories").await, "/repo"), json!([w.repo.url()]));
    assert_eq!(w.secret("removed", "password").await, SECRET);
}

async fn a_template_serves_its_own_urls_alone(w: &World) {
    w.commit(files!["a" => "b"]).await;
    let (stranger, proxy) = (w.add_repo("stranger").await, ChartRepository::start().await.unwrap());
    [&w.repo, &stranger].iter().for_each(|repo| repo.require_password(SECRET));
    w.start().await;
    let (admin, prefix) = (w.admin().await, w.repo.url().trim_end_matches("loy.git"));
    let template = json!({"url": prefix, "username": USERNAME, "password": SECRET});
    let created = admin.ok("POST repocreds", template.clone()).await;
    refused(&admin, "POST repocreds", template.with(json!({"password": "other"})), 400, "use upsert flag").await;
    let listed = admin.get("repocreds").await;
    assert_eq!(listed["items"], json!([{"url": prefix, "username": USERNAME, "headwayCredentials": ["basic"]}]));

    let user = w.account("user", "p, user, repositories, *, *.git, allow").await;
    assert_eq!(user.get("repocreds").await["items"], json!([]));
    denied(&user, "POST repositories", json!({"repo": w.repo.url(), "proxy": proxy.url_of("/")})).await;
    assert_eq!(proxy.log(), []);
    user.ok("POST repositories", json!({"repo": w.repo.url()})).await;
    assert_eq!(each(&user.get("repositories").await, "/inheritedCreds"), json!([true]));
    refused(&user, "POST repositories", json!({"repo": stranger.url()}), 500, "cannot use").await;
    refused(&user, &format!("GET repositories/{}/refs", escaped(stranger.url())), Value::Null, 500, "cannot use").await;
    assert_eq!(stranger.logins(), 0);

    refused(&user, &format!("DELETE repocreds/{}", escaped(w.repo.url())), Value::Null, 404, "not found").await;
    admin.ok(&format!("PUT repocreds/{}", escaped(prefix)), json!({"username": USERNAME, "password": "old"})).await;
    assert_eq!(each(&user.get("repositories").await, "/connectionState/status"), json!(["Failed"]));
    admin.ok(&format!("DELETE repocreds/{}", escaped(prefix)), Value::Null).await;
    assert!(secrets(w, "repo-creds").await.is_empty());
    assert_kept_in(w, SECRET, &[&created, &listed]).await;
}

async fn a_projects_repositories_are_its_own(w: &World) {
    w.commit(files!["kustomization.yaml" => "", "charts/web/Chart.yaml" => "", "plain/a.yaml" => ""]).await;
    w.repo.require_password(SECRET);
    w.start().await;
    let (admin, path) = (w.admin().await, format!("repositories/{}", escaped(w.repo.url())));
    let of = |project: &str, password| login(w.repo.url(), password).with(json!({"project": project}));
    admin.ok("POST repositories", of("theirs", SECRET)).await;
    let user = w.account("user", "p, user, repositories, *, ours/*, allow").await;
    for project in ["", "theirs"] {
        denied(&user, "POST repositories?upsert=true", of(project, "x")).await;
        denied(&user, &format!("PUT {path}"), of(project, "x")).await;
        denied(&user, &format!("GET {path}/refs?appProject={project}"), Value::Null).await;
        denied(&user, &format!("DELETE {path}?appProject={project}"), Value::Null).await;
    }
    user.ok("POST repositories", of("ours", "wrong")).await;
    assert_eq!(each(&user.get("repositories").await, "/project"), json!(["ours"]));
    refused(&user, &format!("GET {path}/refs?appProject=ours"), Value::Null, 500, "authentication failed").await;
    refused(&admin, &format!("DELETE {path}"), Value::Null, 404, "name its project").await;
    denied(&user, &format!("GET {path}/apps?appProject=ours"), Value::Null).await;
    refused(&admin, &format!("GET {path}/apps?appProject=theirs"), Value::Null, 403, "not permitted in project").await;
    admin.ok("POST projects", json!({"project": {"metadata": {"name": "theirs"}}})).await;
    let found = json!([{"path": ".", "type": "Kustomize"}, {"path": "charts/web", "type": "Helm"}]);
    assert_eq!(admin.get(&format!("{path}/apps?appProject=theirs&revision=main")).await["items"], found);
    user.ok(&format!("DELETE {path}"), Value::Null).await;
    assert_eq!(each(&admin.get("repositories").await, "/project"), json!(["theirs"]));
}

async fn charts_and_tags_are_listed(w: &World) {
    let (charts, registry) = (ChartRepository::start().await.unwrap(), Registry::start(Login::Token).await.unwrap());
    charts.publish("web", "1.0.0", files!["values.yaml" => "a: 1"]).unwrap();
    registry.push_files("team/site", "v1", files!["a.yaml" => config_map("a", "1")]).await.unwrap();
    w.start().await;
    let admin = w.admin().await;
    admin.ok("POST repositories", json!({"repo": charts.url(), "type": "helm", "name": "ours"})).await;
    let listed = admin.get(&format!("repositories/{}/helmcharts", escaped(charts.url()))).await;
    assert_eq!(listed["items"], json!([{"name": "web", "versions": ["1.0.0"]}]));
    refused(&admin, "POST repositories", json!({"repo": charts.url_of("/no"), "type": "helm"}), 500, "index.yaml")
        .await;

    let site = format!("oci://{}/team/site", registry.host());
    let plain = |url: &str, kind, password| {
        login(url, password).with(json!({"type": kind, "username": artifacts::USERNAME, "insecureOCIForceHttp": true}))
    };
    for (url, kind) in [(&site, "oci"), (&registry.host(), "helm")] {
        refused(&admin, "POST repositories", plain(url, kind, "wrong"), 500, "cannot use").await;
        admin.ok("POST repositories", plain(url, kind, PASSWORD)).await;
    }
    assert_eq!(admin.get(&format!("repositories/{}/oci-tags", escaped(&site))).await["tags"], json!(["v1"]));
}

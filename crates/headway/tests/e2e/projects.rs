//! A project's rules hold in the controller, and a change of them takes effect by itself.

use headway_model::names::{API_VERSION, PARAMETERS_CONFIG_MAP, annotation};
use headway_sandbox::files;
use headway_sandbox::git::Content;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::applications::is_settled;
use crate::manifests::{Edit, chart, config_map, namespace, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, OFTEN, World};

scenarios![
    a_sync_that_a_window_holds_starts_by_itself_when_it_ends,
    a_project_follows_its_global_projects_and_its_own_repositories,
    applications_of_one_name_in_two_namespaces_stay_apart,
    an_application_that_is_not_admitted_from_its_namespace_has_no_say,
    every_write_is_made_as_the_destinations_service_account,
];

const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

impl World {
    /// `rules` are a merge patch of a spec that permits every repository and destination.
    pub async fn set_project(&self, name: &str, rules: Value) {
        let spec = json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}).with(rules);
        let metadata = json!({"name": name, "namespace": self.home});
        self.apply(json!({"apiVersion": API_VERSION, "kind": "AppProject", "metadata": metadata, "spec": spec})).await;
    }

    pub async fn operation_says(&self, name: &str, text: &str) {
        let says = async || self.status(name).await["operationState"].to_string().contains(text);
        eventually(&format!("the operation of {name} says {text:?}"), says).await;
    }
}

async fn list_namespaces(w: &World, list: &str) {
    let (metadata, data) =
        (json!({"name": PARAMETERS_CONFIG_MAP, "namespace": w.home}), json!({"application.namespaces": list}));
    w.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
}

async fn add_namespace(w: &World, suffix: &str) -> String {
    w.apply(namespace(&w.full_name(suffix))).await;
    w.full_name(suffix)
}

async fn a_sync_that_a_window_holds_starts_by_itself_when_it_ends(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    let deny = |schedule: &str, duration: &str| json!({"syncWindows": [{"kind": "deny", "schedule": schedule, "duration": duration, "applications": ["*"]}]});
    w.set_project("default", deny("* * * * *", "1h")).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    eventually("the window is named", async || w.status("web").await.to_string().contains("sync window")).await;

    let now = Timestamp::now();
    let (start, end) = (now.strftime("%M %H * * *").to_string(), now + SignedDuration::from_secs(4));
    w.set_project("default", deny(&start, &format!("{}s", now.as_second() % 60 + 4))).await;
    w.settle("web").await;
    let created = w.get("ConfigMap", "web").await["metadata"]["creationTimestamp"].take();
    assert!(created.as_str().unwrap().parse::<Timestamp>().unwrap().as_second() >= end.as_second());
}

async fn a_project_follows_its_global_projects_and_its_own_repositories(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.set_project("team", json!({"sourceRepos": [], "destinations": []})).await;
    let globals = "- projectName: base\n  labelSelector:\n    matchLabels: {tier: web}";
    w.start_with(OFTEN, &[("globalProjects", globals)]).await;
    w.add_app_with("web", json!({"spec": {"project": "team"}})).await;
    let says = async |text: &str| eventually(text, async || w.conditions("web").await.contains(text)).await;
    says("project's destinations").await;

    let labels = json!({"metadata": {"labels": {"tier": "web"}}});
    w.objects().patch("AppProject", &w.home, "team", &labels).await.unwrap();
    says("inherits from the project base, which does not exist").await;
    w.set_project("base", json!({"sourceRepos": []})).await;
    says("project's sourceRepos").await;
    let labels = json!({"argocd.argoproj.io/secret-type": "repository"});
    let (metadata, data) = (
        json!({"name": "own", "namespace": w.home, "labels": labels}),
        json!({"url": w.repo.url(), "project": "team"}),
    );
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    w.settle("web").await;

    w.configure(&[("globalProjects", "")]).await;
    says("project's destinations").await;
}

async fn applications_of_one_name_in_two_namespaces_stay_apart(w: &World) {
    let (name, team) = (w.full_name("web"), add_namespace(w, "team").await);
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.commit(chart("theirs", "{{ .Release.Name }} {{ .Values.app }}")).await;
    w.set_project("default", json!({"sourceNamespaces": ["*-team"]})).await;
    let helm = json!({"parameters": [{"name": "app", "value": "$ARGOCD_APP_NAME"}]});
    let metadata = json!({"namespace": team, "finalizers": [CASCADE]});
    w.add_app_with("web", json!({"metadata": metadata, "spec": {"source": {"path": "theirs", "helm": helm}}})).await;
    let theirs = async || w.get_in(&team, "Application", &name).await;
    let mark = w.audit_mark();
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    assert!(theirs().await["status"].is_null());
    let requests = w.user.requests_since(mark).unwrap();
    let mut watches = requests.iter().filter(|it| it.verb == "watch" && it.resource == "applications");
    assert_eq!(watches.find(|watch| watch.namespace.is_empty()), None);

    list_namespaces(w, &format!("other, /^{}-t.*$/", w.namespace)).await;
    eventually("theirs is synced", async || is_settled(&theirs().await)).await;
    assert_eq!(w.value("theirs").await, format!("{name} {team}_{name}"));
    let id = w.get("ConfigMap", "theirs").await["metadata"]["annotations"][annotation::TRACKING_ID].take();
    assert_eq!(id, format!("{team}_{name}:/ConfigMap:{}/theirs", w.namespace));
    eventually("an Event is beside it", async || !w.objects().list("Event", &team).await.unwrap().is_empty()).await;

    w.restart().await;
    w.objects().delete("Application", &team, &name).await.unwrap();
    eventually("theirs is gone", async || theirs().await.is_null()).await;
    assert!(!w.exists("ConfigMap", "theirs").await);
    w.settle_at("web", &w.commit(files!["web/b.yaml" => config_map("more", "1")]).await).await;
    assert_eq!(w.value("web").await, "1");
}

async fn an_application_that_is_not_admitted_from_its_namespace_has_no_say(w: &World) {
    let (name, team) = (w.full_name("guest"), add_namespace(w, "team").await);
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")]).await;
    w.commit(files!["guest/a.yaml" => config_map("guest", "1")]).await;
    list_namespaces(w, &team).await;
    w.set_project("default", json!({})).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    let status = json!({"resources": [{"version": "v1", "kind": "ConfigMap", "namespace": w.namespace, "name": "b"}]});
    w.add_app_with("guest", json!({"metadata": {"namespace": team, "finalizers": [CASCADE]}, "status": status})).await;
    let guest = async || w.get_in(&team, "Application", &name).await;
    let says = async |text: &str| eventually(text, async || guest().await["status"].to_string().contains(text)).await;
    says("project's sourceNamespaces").await;
    w.commit(files!["web/b.yaml" => Content::Deleted]).await;
    eventually("its claim spares nothing", async || !w.exists("ConfigMap", "b").await).await;
    assert!(!w.exists("ConfigMap", "guest").await);

    w.set_project("default", json!({"sourceNamespaces": [team]})).await;
    eventually("it is admitted", async || is_settled(&guest().await)).await;
    w.set_project("default", json!({})).await;
    says("project's sourceNamespaces").await;
    w.objects().delete("Application", &team, &name).await.unwrap();
    says("DeletionError").await;

    list_namespaces(w, "").await;
    eventually("it is let go", async || w.log().contains("no longer followed")).await;
    w.set_project("default", json!({"sourceNamespaces": [team]})).await;
    consistently(seconds(1), "its object stays", async || w.exists("ConfigMap", "guest").await).await;
}

async fn every_write_is_made_as_the_destinations_service_account(w: &World) {
    let rbac =
        |kind: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": "a"}});
    let grant = async |verbs: &[&str]| {
        w.apply(
            rbac("Role").with(json!({"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs}]})),
        )
        .await;
    };
    let subjects = json!([{"kind": "ServiceAccount", "name": "deployer", "namespace": w.namespace}]);
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "a"});
    grant(&["get", "create", "patch"]).await;
    w.apply(rbac("RoleBinding").with(json!({"subjects": subjects, "roleRef": role}))).await;
    w.commit(files!["web/a.yaml" => config_map("web", "1"), "other/a.yaml" => service("other")]).await;
    w.set_project("default", json!({})).await;
    w.start_with(OFTEN, &[("application.sync.impersonation.enabled", "true")]).await;
    w.add_app_with("web", json!({"metadata": {"finalizers": [CASCADE]}})).await;
    let says = async |text: &str| eventually(text, async || w.status("web").await.to_string().contains(text)).await;
    says("no matching service account").await;
    assert!(!w.exists("ConfigMap", "web").await);

    let accounts = json!([{"server": "*", "namespace": w.namespace, "defaultServiceAccount": "deployer"}]);
    w.set_project("default", json!({"destinationServiceAccounts": accounts})).await;
    w.settle("web").await;

    let account = format!("system:serviceaccount:{}:deployer", w.namespace);
    w.add_app_with("other", json!({"spec": {"syncPolicy": null}})).await;
    w.sync_with("other", json!({"dryRun": true})).await;
    w.operation_says("other", &account).await;
    eventually("the dry run ends", async || w.app("other").await["operation"].is_null()).await;

    w.set_project("default", json!({})).await;
    w.sync("other").await;
    w.operation_says("other", "no matching service account").await;
    w.delete_app("web").await;
    eventually("the deletion waits", async || w.conditions("web").await.contains("no matching service account")).await;
    w.set_project("default", json!({"destinationServiceAccounts": accounts})).await;
    says(&account).await;
    assert!(w.exists("ConfigMap", "web").await);
    grant(&["delete"]).await;
    eventually("it is deleted", async || w.app("web").await.is_null()).await;
    assert!(!w.exists("ConfigMap", "web").await);
}

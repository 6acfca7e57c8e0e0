//! `headway appset generate` and `headway preview`, which need no cluster.

use headway_model::names::finalizer::RESOURCES;
use headway_sandbox::git::{Content, Repository};
use headway_sandbox::{Scratch, files};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::manifests::{Edit, config_map, namespace};

scenarios![
    standalone:
    a_set_is_generated_whole_or_not_at_all,
    a_preview_follows_an_app_of_apps_through_a_set_to_its_rollout,
    a_preview_calls_deleted_only_what_would_be,
    a_preview_follows_a_sets_policy_and_its_clusters,
    a_failure_at_the_head_is_trouble_and_no_deletion,
    a_source_at_a_tag_changes_only_with_its_revision,
    a_file_outside_git_a_submodule_and_a_bare_repository_are_followed,
];

const URL: &str = "https://git.example/team/apps.git";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

struct Checkout {
    repository: Repository,
    _folder: Scratch,
}

struct Ran {
    status: i32,
    output: String,
    complaints: String,
}

impl Checkout {
    /// The files are on `main`, and the branch `change` is checked out. The remote is never dialled.
    async fn of(files: impl IntoIterator<Item = (String, Content)>) -> Self {
        let folder = Scratch::new("headway-preview-").unwrap();
        let repository = Repository::init(folder.path()).await.unwrap();
        repository.commit(files).await.unwrap();
        repository.git(&["remote", "add", "origin", "git@git.example:team/apps"]).await.unwrap();
        repository.git(&["checkout", "--quiet", "-b", "change"]).await.unwrap();
        Self { repository, _folder: folder }
    }

    async fn commit(&self, files: impl IntoIterator<Item = (String, Content)>) {
        self.repository.commit(files).await.unwrap();
    }

    async fn run(&self, arguments: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_headway"));
        let ran = command.args(arguments.split(' ')).arg("--offline").current_dir(self.repository.folder());
        let ran = ran.output().await.unwrap();
        let [output, complaints] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: ran.status.code().unwrap(), output, complaints }
    }

    /// The exit status, and a line such as `web: deleted` or `web ConfigMap shop/a: added` for each change.
    async fn preview(&self) -> (i32, Vec<String>) {
        let ran = self.run("preview root.yaml --base main -o json").await;
        let report: Value = serde_json::from_str(&ran.output).expect(&ran.complaints);
        let text = |change: &Value, key: &str| change[key].as_str().unwrap().to_owned();
        let lines = report["applications"].as_array().unwrap().iter().flat_map(|entry| {
            let name = text(entry, "name");
            let own = format!("{name}: {}", text(entry, "action"));
            let object = move |it| format!("{name} {} {}: {}", text(it, "kind"), text(it, "name"), text(it, "action"));
            [own].into_iter().chain(entry["objects"].as_array().unwrap().iter().map(object))
        });
        (ran.status, lines.collect())
    }
}

fn spec(path: &str) -> Value {
    json!({
        "project": "default",
        "source": {"repoURL": URL, "targetRevision": "main", "path": path},
        "destination": {"name": "in-cluster", "namespace": "shop"},
        "syncPolicy": {"automated": {"prune": true}},
    })
}

fn application(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "argocd", "finalizers": [RESOURCES]});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec(name)})
}

/// One Application for each folder in `envs`.
fn fleet() -> Value {
    let metadata = json!({"name": "{{.path.basename}}", "labels": {"env": "{{.path.basename}}"}});
    let spec = json!({
        "goTemplate": true,
        "generators": [{"git": {"repoURL": URL, "revision": "HEAD", "directories": [{"path": "envs/*"}]}}],
        "template": {"metadata": metadata, "spec": spec("{{.path.path}}")},
    });
    let metadata = json!({"name": "fleet", "namespace": "argocd"});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": spec})
}

fn secret(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})
}

fn cluster(name: &str) -> Value {
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "fleet": "yes"});
    secret(name, json!({"name": name, "server": format!("https://{name}.example")}))
        .with(json!({"metadata": {"namespace": "argocd", "labels": labels}}))
}

fn for_each_cluster() -> Value {
    let spec = spec("web").with(json!({"destination": {"name": "{{.name}}"}}));
    let template = json!({"metadata": {"name": "{{.name}}", "labels": null}, "spec": spec});
    let generators = json!([{"clusters": {"selector": {"matchLabels": {"fleet": "yes"}}}}]);
    fleet().with(json!({"spec": {"generators": generators, "template": template}}))
}

fn lines(status: i32, lines: &[&str]) -> (i32, Vec<String>) {
    (status, lines.iter().map(ToString::to_string).collect())
}

async fn a_set_is_generated_whole_or_not_at_all() {
    let checkout = Checkout::of(files![
        "sets.yaml" => [fleet(), for_each_cluster()], "clusters.yaml" => cluster("eu"),
        "envs/dev/a" => "", "envs/Bad_Name/a" => "",
    ])
    .await;
    let ran = checkout.run(&format!("appset generate sets.yaml --with clusters.yaml --repo {URL}=. -o json")).await;
    let generated: Vec<Value> = serde_json::from_str(&ran.output).expect(&ran.complaints);
    let places: Vec<_> =
        generated.iter().map(|app| (&app["metadata"]["name"], &app["spec"]["source"]["path"])).collect();
    assert_eq!((ran.status, json!(places)), (0, json!([["dev", "envs/dev"], ["eu", "web"]])));
    assert!(ran.complaints.contains("\"Bad_Name\" is skipped"), "{}", ran.complaints);

    let ran = checkout.run("appset generate sets.yaml --with clusters.yaml").await;
    assert_eq!((ran.status, ran.output.as_str()), (1, ""));
    assert!(ran.complaints.contains("spec.generators[0].git") && ran.complaints.contains("offline"));
}

async fn a_preview_follows_an_app_of_apps_through_a_set_to_its_rollout() {
    let step = |env| json!({"matchExpressions": [{"key": "env", "operator": "In", "values": [env]}]});
    let strategy = json!({"type": "RollingSync", "rollingSync": {"steps": [step("dev"), step("test"), step("prod")]}});
    let checkout = Checkout::of(files![
        "root.yaml" => application("root"),
        "root/all.yaml" => [application("root"), fleet().with(json!({"spec": {"strategy": strategy}}))],
        "envs/dev/a.yaml" => config_map("dev", "1"),
        "envs/test/a.yaml" => config_map("test", "1"),
        "envs/prod/a.yaml" => secret("prod", json!({"token": "swordfish"})),
        "envs/old/a.yaml" => config_map("old", "1"),
        ".gitignore" => "envs/ignored",
    ])
    .await;
    assert_eq!(checkout.preview().await, lines(0, &[]));

    let marlin = secret("prod", json!({"token": "marlin"}));
    checkout.commit(files!["envs/dev/a.yaml" => config_map("dev", "2"), "envs/prod/a.yaml" => marlin, "envs/old" => Content::Deleted]).await;
    for name in ["uncommitted", "ignored"] {
        let folder = checkout.repository.folder().join("envs").join(name);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("a.json"), config_map(name, "```").to_string()).unwrap();
    }
    let expected = [
        "dev: changed",
        "dev ConfigMap shop/dev: changed",
        "old: deleted",
        "old ConfigMap shop/old: deleted",
        "prod: changed",
        "prod Secret shop/prod: changed",
        "uncommitted: added",
        "uncommitted ConfigMap shop/uncommitted: added",
    ];
    assert_eq!(checkout.preview().await, lines(1, &expected));

    let text = checkout.run("preview root.yaml --base main --head change").await.output;
    assert!(
        text.contains("Step 1: dev\n  Step 2: nothing to sync\n  Step 3: prod\n") && !text.contains("uncommitted"),
        "{text}"
    );
    let markdown = checkout.run("preview root.yaml --base main -o markdown").await.output;
    for part in ["### Would be deleted\n\n- `Application old`", "never synced: `uncommitted`", "\n````diff\n"] {
        assert!(markdown.contains(part), "{part} is not in {markdown}");
    }
    for value in ["swordfish", "marlin", "c3dvcmRmaXNo", "bWFybGlu"] {
        assert!(!text.contains(value) && !markdown.contains(value), "{value} is shown");
    }
    assert_eq!(checkout.run("preview root.yaml --base main --app test").await.status, 0);
    assert_eq!(checkout.repository.git(&["status", "--short"]).await.unwrap(), "?? envs/uncommitted/");
}

async fn a_preview_calls_deleted_only_what_would_be() {
    let map = |name| config_map(name, "1");
    let guarded = |name, option| map(name).annotated(SYNC_OPTIONS, option);
    let manual = application("manual").with(json!({"spec": {"syncPolicy": null}}));
    let staying = [application("auto"), application("emptied"), manual];
    let bare = application("bare").with(json!({"metadata": {"finalizers": null}}));
    let kept = application("kept").annotated(SYNC_OPTIONS, "Prune=false");
    let checkout = Checkout::of(files![
        "root.yaml" => application("root"),
        "root/staying.yaml" => staying,
        "root/going.yaml" => [bare, application("cascade"), kept],
        "auto/a.yaml" => [map("pruned"), map("moved"), guarded("never", "Prune=false"), guarded("confirm", "Prune=confirm")],
        "bare/a.yaml" => map("orphan"),
        "cascade/a.yaml" => [map("goes"), guarded("spared", "Delete=false"), namespace("shop"), namespace("unused")],
        "emptied/a.yaml" => map("last"),
        "kept/a.yaml" => [map("first"), map("second")],
        "manual/a.yaml" => map("left"),
    ])
    .await;
    checkout
        .commit(files![
            "root/going.yaml" => Content::Deleted, "auto/a.yaml" => map("new"), "emptied/a.yaml" => "",
            "kept/a.yaml" => map("first"), "manual/a.yaml" => map("moved"),
        ])
        .await;
    let expected = [
        "auto: changed",
        "auto ConfigMap shop/new: added",
        "auto ConfigMap shop/confirm: awaitsDeletion",
        "auto ConfigMap shop/moved: stays",
        "auto ConfigMap shop/never: stays",
        "auto ConfigMap shop/pruned: deleted",
        "bare: deleted",
        "bare ConfigMap shop/orphan: stays",
        "cascade: deleted",
        "cascade ConfigMap shop/goes: deleted",
        "cascade ConfigMap shop/spared: stays",
        "cascade Namespace shop: stays",
        "cascade Namespace unused: deleted",
        "emptied: changed",
        "emptied ConfigMap shop/last: awaitsDeletion",
        "kept: stays",
        "kept ConfigMap shop/second: deleted",
        "manual: changed",
        "manual ConfigMap shop/moved: added",
        "manual ConfigMap shop/left: awaitsDeletion",
    ];
    assert_eq!(checkout.preview().await, lines(1, &expected));
}

async fn a_preview_follows_a_sets_policy_and_its_clusters() {
    let policy = |policy| fleet().with(json!({"spec": {"syncPolicy": policy}}));
    let cases: [(Value, &[&str]); 3] = [
        (policy(json!({"applicationsSync": "create-update"})), &["old: stays"]),
        (policy(json!({"preserveResourcesOnDeletion": true})), &["old: deleted", "old ConfigMap shop/old: stays"]),
        (
            fleet().annotated("headway/max-deletions", "0"),
            &["old: awaitsDeletion", "old ConfigMap shop/old: awaitsDeletion"],
        ),
    ];
    for (set, expected) in cases {
        let checkout = Checkout::of(files!["root.yaml" => set, "envs/old/a.yaml" => config_map("old", "1")]).await;
        checkout.commit(files!["envs" => Content::Deleted]).await;
        assert_eq!(checkout.preview().await, lines(1, expected));
    }
    let checkout = Checkout::of(files!["root.yaml" => fleet(), "envs/old/a.yaml" => config_map("old", "1")]).await;
    let preserving = policy(json!({"preserveResourcesOnDeletion": true}));
    checkout.commit(files!["root.yaml" => preserving, "envs" => Content::Deleted]).await;
    assert_eq!(
        checkout.preview().await,
        lines(1, &["old: deleted", "old ConfigMap shop/old: stays", "fleet: changed"])
    );

    let checkout = Checkout::of(files![
        "root.yaml" => application("root"), "root/set.yaml" => for_each_cluster(), "root/cluster.yaml" => cluster("eu"),
        "web/a.yaml" => config_map("web", "1"),
    ])
    .await;
    checkout.commit(files!["root/set.yaml" => for_each_cluster().with(json!({"metadata": {"name": "renamed"}}))]).await;
    let replaced = ["eu: deleted", "eu ConfigMap shop/web: deleted", "eu: added", "eu ConfigMap shop/web: added"];
    assert_eq!(checkout.preview().await, lines(1, &[&replaced[..], &["fleet: deleted", "renamed: added"]].concat()));

    checkout.commit(files!["root/set.yaml" => for_each_cluster(), "root/cluster.yaml" => cluster("us")]).await;
    let expected = [
        "eu: deleted",
        "eu ConfigMap shop/web: stays",
        "root: changed",
        "root Secret argocd/us: added",
        "root Secret argocd/eu: deleted",
        "us: added",
        "us ConfigMap shop/web: added",
    ];
    assert_eq!(checkout.preview().await, lines(1, &expected));
}

async fn a_failure_at_the_head_is_trouble_and_no_deletion() {
    let checkout = Checkout::of(files![
        "root.yaml" => application("root"), "root/set.yaml" => fleet(), "envs/dev/a.yaml" => config_map("dev", "1"),
    ])
    .await;
    let broken = fleet().with(json!({"spec": {"template": {"metadata": {"name": "{{ .path.basename"}}}}));
    checkout.commit(files!["root/set.yaml" => broken]).await;
    assert_eq!(checkout.preview().await, lines(2, &["fleet: changed"]));
    checkout.commit(files!["root/set.yaml" => "apiVersion: v1\nkind: [\nmetadata: {}"]).await;
    assert_eq!(checkout.preview().await, lines(2, &[]));

    for (arguments, cause) in
        [("root.yaml --base absent", "no revision \"absent\""), ("absent.yaml --base main", "absent.yaml")]
    {
        let ran = checkout.run(&format!("preview {arguments}")).await;
        assert!(ran.status == 2 && ran.complaints.contains(cause), "{}", ran.complaints);
    }
}

async fn a_source_at_a_tag_changes_only_with_its_revision() {
    let at = |revision: &str| application("web").with(json!({"spec": {"source": {"targetRevision": revision}}}));
    let checkout = Checkout::of(files!["root.yaml" => at("v1"), "web/a.yaml" => config_map("web", "1")]).await;
    checkout.repository.git(&["tag", "v1"]).await.unwrap();
    checkout.commit(files!["web/a.yaml" => config_map("web", "2")]).await;
    assert_eq!(checkout.preview().await, lines(0, &[]));

    checkout.repository.git(&["tag", "v2"]).await.unwrap();
    checkout.commit(files!["root.yaml" => at("v2"), "web/a.yaml" => config_map("later", "3")]).await;
    assert_eq!(checkout.preview().await, lines(1, &["web: changed", "web ConfigMap shop/web: changed"]));
}

async fn a_file_outside_git_a_submodule_and_a_bare_repository_are_followed() {
    let module = Checkout::of(files!["a.yaml" => config_map("web", "1")]).await;
    let checkout = Checkout::of(files![".gitignore" => "root.yaml\nbare", "plain/a.yaml" => ""]).await;
    let git = async |arguments: &str| checkout.repository.git(&arguments.split(' ').collect::<Vec<_>>()).await.unwrap();
    git(&format!("-c protocol.file.allow=always submodule add {} web", module.repository.folder().display())).await;
    git("commit --message Add").await;
    git("branch --force main").await;
    let write = |path: &str, object: Value| std::fs::write(checkout.repository.folder().join(path), object.to_string());
    write("plain/a.yaml", config_map("plain", "1")).unwrap();
    git("commit --all --message Change").await;
    write("root.yaml", application("web")).unwrap();
    write("web/a.yaml", config_map("web", "2")).unwrap();
    assert_eq!(checkout.preview().await, lines(1, &["web: changed", "web ConfigMap shop/web: changed"]));

    git("clone --quiet --bare . bare").await;
    git("branch --delete --force main").await;
    write("root.yaml", application("plain")).unwrap();
    let ran = checkout.run(&format!("preview root.yaml --repo {URL}=bare --base main --head change")).await;
    assert!(ran.output.contains("ConfigMap shop/plain: added"), "{}", ran.complaints);
}

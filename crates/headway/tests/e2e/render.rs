//! `headway render`, which needs no cluster.

use std::process::Output;

use headway_sandbox::git::{Content, Repository};
use headway_sandbox::{Scratch, files, search_path};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::manifests::{Edit, chart, config_map, namespace};

scenarios![
    standalone:
    it_prints_the_working_tree_with_hooks_and_namespaces,
    it_takes_settings_and_one_application,
    it_prints_nothing_unless_all_of_it_renders,
];

const URL: &str = "https://git.example/team/apps.git";

fn application(name: &str, source: Value) -> Value {
    let source = json!({"repoURL": URL, "targetRevision": "whatever", "path": name}).with(source);
    let spec = json!({"project": "default", "source": source, "destination": {"name": "prod", "namespace": "shop"}});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name}, "spec": spec})
}

async fn checkout(files: impl IntoIterator<Item = (String, Content)>) -> Scratch {
    let folder = Scratch::new("headway-render-").unwrap();
    Repository::init(folder.path()).await.unwrap().commit(files).await.unwrap();
    folder
}

async fn render(folder: &Scratch, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_headway"));
    command.args(["render", "apps.yaml", "--offline", "--repo", "https://git.example/team/apps=."]).args(arguments);
    command
        .env("PATH", search_path(&crate::world::rendering_programs().await))
        .current_dir(folder.path())
        .output()
        .await
        .unwrap()
}

async fn objects(folder: &Scratch, arguments: &[&str]) -> Value {
    let output = render(folder, &[arguments, &["-o", "json"]].concat()).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn in_shop(object: Value) -> Value {
    object.with(json!({"metadata": {"namespace": "shop"}}))
}

async fn it_prints_the_working_tree_with_hooks_and_namespaces() {
    let hook = config_map("hook", "1").annotated("argocd.argoproj.io/hook", "PreSync");
    let issuer =
        json!({"apiVersion": "example.test/v1", "kind": "ClusterIssuer", "metadata": {"name": "unknown-scope"}});
    let plain = files![
        "apps.yaml" => [application("plain", json!({})), application("web", json!({}))],
        "plain/all.yaml" => [hook.clone(), namespace("shop"), issuer.clone()],
    ];
    let folder = checkout(plain.into_iter().chain(chart("web", "{{ .Values.colour }}"))).await;
    std::fs::write(folder.path().join("web/values.yaml"), "colour: uncommitted").unwrap();

    let expected = [in_shop(hook), namespace("shop"), issuer, in_shop(config_map("web", "uncommitted"))];
    assert_eq!(objects(&folder, &[]).await, json!(expected));
    let yaml = headway_model::read_manifests("output.yaml", &render(&folder, &[]).await.stdout).unwrap();
    assert_eq!(yaml.iter().map(headway_model::Manifest::to_value).collect::<Vec<_>>(), expected);
}

async fn it_takes_settings_and_one_application() {
    let options = json!({"kustomize.buildOptions": "--load-restrictor LoadRestrictionsNone"});
    let folder = checkout(files![
        "apps.yaml" => [application("web", json!({})), application("missing", json!({}))],
        "web/kustomization.yaml" => json!({"resources": ["../a.yaml"]}),
        "a.yaml" => config_map("a", "1"),
        "cm.yaml" => config_map("argocd-cm", "").with(json!({"data": options})),
    ])
    .await;

    assert!(!render(&folder, &["--app", "web"]).await.status.success());
    assert_eq!(
        objects(&folder, &["--app", "web", "--argocd-cm-path", "cm.yaml"]).await,
        json!([in_shop(config_map("a", "1"))])
    );
}

async fn it_prints_nothing_unless_all_of_it_renders() {
    let remote = application("remote", json!({"repoURL": "http://127.0.0.1:1/other.git"}));
    let applications = [application("good", json!({})), application("missing", json!({})), remote];
    let folder = checkout(files!["apps.yaml" => applications, "good/a.yaml" => config_map("a", "1")]).await;

    let cases: [(&[&str], &[&str]); 2] = [
        (&[], &["Application missing", "does not exist", "Application remote", "other.git", "offline"]),
        (&["--app", "goof"], &["no Application goof", "good, missing, remote"]),
    ];
    for (arguments, causes) in cases {
        let output = render(&folder, arguments).await;
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        let complaint = String::from_utf8_lossy(&output.stderr);
        causes.iter().for_each(|cause| assert!(complaint.contains(cause), "{cause} is not in {complaint}"));
    }
}

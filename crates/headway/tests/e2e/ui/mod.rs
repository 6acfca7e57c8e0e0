//! The web UI in Chromium. The tests themselves are Playwright's, in `ui/tests`.

pub mod benchmarks;

use std::path::{Path, PathBuf};
use std::process::Command;

use headway_sandbox::tools::{self, Toolbox};
use headway_sandbox::{Process, build_ui, search_path};
use serde_json::json;
use tokio::sync::OnceCell;

use crate::sso::provider::Provider;
use crate::waiting::{eventually, seconds};
use crate::world::World;

scenarios![it_works_in_a_browser];

/// The harder case. The demo has none.
const ROOT_PATH: &str = "/cd";

/// A copy of `ui/` with its libraries. It is built here whatever the program has, so that a fault fails the tests.
async fn workshop() -> &'static Path {
    static FOLDER: OnceCell<PathBuf> = OnceCell::const_new();
    let build = async || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
        let built = build_ui(Path::new(headway_ui::SOURCES), &folder, &folder.join("dist"), true).await;
        built.unwrap_or_else(|error| panic!("{error}"));
        folder
    };
    FOLDER.get_or_init(build).await
}

/// Starts the product with its own UI if it has one, and returns its URL.
async fn start(w: &World, poll_interval: &str) -> String {
    let dist = workshop().await.join("dist");
    if headway_ui::FILES.is_empty() {
        std::fs::create_dir_all(&w.launch.folder).unwrap();
        std::os::unix::fs::symlink(dist, w.launch.ui_dir()).unwrap();
    }
    w.configure_in("argocd-cmd-params-cm", &[("server.rootpath", ROOT_PATH)]).await;
    w.start_with(poll_interval, &[]).await;
    format!("http://{}{ROOT_PATH}", w.address())
}

/// Returns what Playwright has printed. `HEADWAY_PLAYWRIGHT` holds further arguments, such as a file's name.
async fn play(w: &World, url: &str, project: &str, variables: &[(&str, &str)]) -> String {
    let toolbox = Toolbox::from_env();
    let node = toolbox.node().await.unwrap_or_else(|error| panic!("{error}"));
    let provide = async |tool| toolbox.provide([tool]).await.unwrap_or_else(|error| panic!("{error}"));
    let mut programs = provide(tools::KUBECTL).await.to_vec();
    // Playwright's configuration looks for these too.
    let has_browser = ["chromium-browser", "google-chrome"].iter().any(|name| toolbox.on_path(name).is_some());
    if !has_browser && std::env::var_os("CHROMIUM").is_none() {
        programs.extend(provide(tools::CHROMIUM).await);
    }
    let mut command = Command::new(node);
    command.args(["node_modules/@playwright/test/cli.js", "test", &format!("--project={project}")]);
    command.args(std::env::var("HEADWAY_PLAYWRIGHT").unwrap_or_default().split_whitespace());
    command.current_dir(workshop().await).env("PATH", search_path(&programs)).envs(variables.iter().copied());
    command.env("HEADWAY_URL", url).env("HEADWAY_NAMESPACE", &w.home);
    command.env("HEADWAY_TEST_KUBECONFIG", w.sandbox.admin_kubeconfig());
    let log = w.launch.folder.join("playwright.log");
    let playwright = Process::spawn("Playwright", command, &log).unwrap();
    let status = playwright.exit_within(seconds(540)).await;
    let output = std::fs::read_to_string(log).unwrap();
    assert!(status.as_ref().is_ok_and(std::process::ExitStatus::success), "{status:?}\n{output}");
    output
}

async fn it_works_in_a_browser(w: &World) {
    let url = start(w, "2s").await;
    let client =
        json!({"client_id": "headway", "client_secret": "secret", "redirect_uris": [format!("{url}/auth/callback")]});
    let provider = Provider::start(w, json!({"clients": [client], "groups": {"ann": ["ops"]}})).await;
    let sso = json!({
        "name": "Example",
        "issuer": format!("https://{}", provider.address),
        "clientID": "headway",
        "clientSecret": "secret",
        "rootCA": provider.certificate,
    });
    w.configure(&[("url", &url), ("oidc.config", &sso.to_string())]).await;
    let (nobody, settings) = (w.client(""), format!("{ROOT_PATH}/api/v1/settings"));
    eventually("single sign-on is offered", async || !nobody.get(&settings).await["oidcConfig"].is_null()).await;
    let output = play(w, &url, "tests", &[("HEADWAY_TEST_SSO", "yes")]).await;
    if std::env::var_os("HEADWAY_PLAYWRIGHT").is_some() {
        println!("{output}");
    }
}

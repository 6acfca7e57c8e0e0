//! Argo CD's own client, unmodified. These scenarios are skipped unless `argocd` is on the `PATH`.

mod applications;
pub mod expectations;
mod management;

use headway_sandbox::Process;

use crate::client::http;
use crate::command_line::Shell;
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    applications_over_grpc,
    applications_over_grpc_web_with_tls_below_a_root_path,
    management_over_grpc_with_tls,
    management_over_grpc_web,
];

#[derive(Clone, Copy)]
struct Way {
    is_web: bool,
    has_tls: bool,
    root_path: &'static str,
}

/// None, and the scenario is skipped, where there is no `argocd`.
pub fn shell<'a>(w: &'a World, flags: &str) -> Option<Shell<'a>> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let program = std::env::split_paths(&folders).map(|folder| folder.join("argocd")).find(|file| file.is_file());
    if program.is_none() {
        crate::runner::skip("argocd is not on the PATH".to_owned());
    }
    Some(Shell::new(w).running(program?, &format!("--config config {flags}")))
}

/// The client, logged in to a server that lives as long as this does.
struct Session<'a> {
    argocd: Shell<'a>,
    way: Way,
    address: String,
    _server: Option<Process>,
}

impl<'a> Session<'a> {
    async fn begin(w: &'a World, way: Way) -> Option<Self> {
        let root = format!("--grpc-web-root-path={}", way.root_path);
        let security = if way.has_tls { "--insecure" } else { "--plaintext" };
        let argocd = shell(w, &format!("{security} --grpc-web={} {root}", way.is_web))?;
        let polling = [("timeout.reconciliation", NEVER), ("accounts.robot", "apiKey")];
        w.configure(&polling).await;
        w.configure_in("argocd-cmd-params-cm", &[("server.rootpath", way.root_path)]).await;
        let (address, server) = if way.has_tls {
            start_with_tls(w).await
        } else {
            w.restart().await;
            (w.address().to_string(), None)
        };
        let login = format!("login {address} --username admin --password={}", w.admin_password().await);
        let said = argocd.says(&login, 0, "logged in successfully").await;
        assert!(!said.contains("Failed to invoke grpc call"), "it has fallen back to gRPC-Web: {said}");
        Some(Self { argocd, way, address, _server: server })
    }
}

/// Older clients lack `--server-side-diff` and `appset --wait`, and word some things otherwise.
async fn is_recent(argocd: &Shell<'_>) -> bool {
    let version = argocd.says("version --client --short", 0, "argocd: v").await;
    let numbers = version.trim_start_matches("argocd: v").split('.').map_while(|number| number.parse::<u32>().ok());
    numbers.take(2).ge([3, 4])
}

async fn start_with_tls(w: &World) -> (String, Option<Process>) {
    let (server, address) = crate::tls::serve(w, &w.launch.data_dir(), &w.launch.log()).await;
    let (client, url) = (http().build().unwrap(), format!("http://{address}/readyz"));
    eventually("it is ready", async || client.get(&url).send().await.is_ok_and(|reply| reply.status() == 200)).await;
    (address, Some(server))
}

/// With one space between its columns.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

async fn applications_over_grpc(w: &World) {
    applications::run(w, Way { is_web: false, has_tls: false, root_path: "" }).await;
}

async fn applications_over_grpc_web_with_tls_below_a_root_path(w: &World) {
    applications::run(w, Way { is_web: true, has_tls: true, root_path: "/argo" }).await;
}

async fn management_over_grpc_with_tls(w: &World) {
    management::run(w, Way { is_web: false, has_tls: true, root_path: "" }).await;
}

async fn management_over_grpc_web(w: &World) {
    management::run(w, Way { is_web: true, has_tls: false, root_path: "" }).await;
}

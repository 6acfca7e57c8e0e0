//! How the commands reach the server, and find it again.

use std::cell::Cell;
use std::net::SocketAddr;

use headway_sandbox::files;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use super::{Shell, creation};
use crate::manifests::{Edit, config_map, hook};
use crate::sets::{add_set, publish, rolling};
use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    a_login_over_tls_joins_the_contexts_that_argocd_has_left,
    a_sync_and_a_wait_outlast_a_restart,
    a_rollout_is_watched_to_its_end,
];

const CONFIG: &str = ".config/argocd/config";
const OF_ARGOCD: &str = r#"contexts:
- {name: "1.20", server: "127.0.0.1:1", user: "no"}
- {name: kubernetes, server: kubernetes, user: kubernetes}
current-context: "1.20"
prompts-enabled: false
servers:
- {server: "127.0.0.1:1", grpc-web: true, grpc-web-root-path: /argo, certificate-authority-data: QQ==}
- {server: kubernetes, core: true, grpc-web-root-path: ""}
users:
- {name: "no", auth-token: a.b.c, refresh-token: "012345"}
- {name: kubernetes}
"#;

async fn a_login_over_tls_joins_the_contexts_that_argocd_has_left(w: &World) {
    // As `openssl req -x509` makes one.
    let (mut parameters, key) = (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = parameters.self_signed(&key).unwrap().pem();
    let data = json!({"tls.crt": certificate, "tls.key": key.serialize_pem()});
    let metadata = json!({"name": "argocd-server-tls", "namespace": w.home});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    let (_product, address) = crate::tls::serve(w, &w.launch.data_dir(), &w.launch.log()).await;

    let shell = Shell::new(w);
    shell.write_text(CONFIG, OF_ARGOCD);
    shell.write_text("server.crt", &certificate);
    let (before, probe) = (shell.read(CONFIG), format!("account whoami --server {address} --server-crt server.crt"));
    eventually("it is trusted", async || shell.command(&probe).output().await.unwrap().status.success()).await;
    let password = w.admin_password().await;
    let login = format!("login {address} --username admin --password={password}");
    shell.says(&login, 20, "--server-crt").await;
    shell.says(&format!("{login} --plaintext"), 20, "leave out --plaintext").await;
    shell.write_text("yes", "y\n");
    shell.says(&format!("{login} <yes"), 0, "logged in").await;
    assert_eq!(shell.read(CONFIG)["servers"][2]["insecure"], true);
    shell.ok(&format!("{login} --server-crt server.crt")).await;
    assert_eq!(shell.read(CONFIG)["servers"][2]["insecure"], Value::Null);
    shell.write_text("password", &format!("{password}\r\n"));
    shell.says("relogin <password", 0, "Relogging in as 'admin'").await;
    shell.says("account session-token -o json", 0, r#""type": "local""#).await;

    shell.says("configure --prompts-enabled", 0, "prompts-enabled: true").await;
    shell.ok("proj create team").await;
    shell.says("proj delete team", 20, "cancelled").await;
    shell.ok("proj delete team --prompts-enabled=false").await;
    shell.ok("configure --prompts-enabled=false").await;
    shell.ok("context 1.20").await;
    shell.ok(&format!("context {address} --delete")).await;
    assert_eq!(shell.read(CONFIG), before);
}

/// One address for a product that takes another at each start.
async fn relay(listener: TcpListener, to: &Cell<SocketAddr>) {
    loop {
        let (mut near, to) = (listener.accept().await.unwrap().0, to.get());
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut TcpStream::connect(to).await?).await });
    }
}

async fn a_sync_and_a_wait_outlast_a_restart(w: &World) {
    let image = w.full_name("slow");
    w.hold(&image);
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/h.yaml" => hook("h", "PreSync", &image)]).await;
    w.start_with(NEVER, &[]).await;
    let (listener, product) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Cell::new(w.address()));
    let shell = Shell::new(w).with("ARGOCD_SERVER", &listener.local_addr().unwrap().to_string());
    let shell = shell.with("ARGOCD_AUTH_TOKEN", &w.admin().await.token).with("ARGOCD_OPTS", "--plaintext true");
    let start = |verb: &str| {
        let mut command = shell.command(&format!("app {verb} {} --timeout 300", w.full_name("web")));
        command.stdout(std::fs::File::create(shell.path(verb)).unwrap()).stderr(std::process::Stdio::null());
        command.spawn().unwrap()
    };
    let printed = |verb| std::fs::read_to_string(shell.path(verb)).unwrap();
    let script = async {
        shell.ok(&creation(w, "web")).await;
        let commands = [start("sync"), start("wait")];
        eventually("both follow", async || ["sync", "wait"].map(printed).iter().all(|it| it.contains("PreSync"))).await;
        w.restart().await;
        product.set(w.address());
        w.release(&image);
        for mut command in commands {
            assert!(command.wait().await.unwrap().success(), "{:?}", ["sync", "wait"].map(printed));
        }
    };
    tokio::select! { () = script => {}, () = relay(listener, &product) => {} }
    assert!(printed("sync").contains("Phase:              Succeeded") && !printed("sync").contains('\x1b'));
}

async fn a_rollout_is_watched_to_its_end(w: &World) {
    publish(w, "1").await;
    w.start_with(NEVER, &[]).await;
    let shell = Shell::logged_in(w).await;
    add_set(w, rolling().annotated("headway/pause-before", "3")).await;
    let approve = async {
        eventually("it pauses", async || shell.ok("why fleet").await.contains("rollout approve")).await;
        shell.says("rollout status fleet --timeout 1", 20, "timed out").await;
        assert!(!shell.says("rollout approve fleet", 0, "Approved step-3/").await.contains("run `"));
    };
    tokio::join!(shell.says("rollout status fleet --watch", 0, "has completed"), approve);
}

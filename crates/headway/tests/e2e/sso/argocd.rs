//! `argocd login --sso`.

use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::provider::Browser;
use super::start;
use crate::client::http;
use crate::waiting::eventually;
use crate::world::World;

scenarios![argocd_logs_in_with_a_browser_and_renews_its_token];

async fn argocd_logs_in_with_a_browser_and_renews_its_token(w: &World) {
    let Some(argocd) = crate::argocd::shell(w, "--plaintext") else { return };
    let argocd = argocd.with("SSL_CERT_FILE", "provider.crt");
    let client = json!({
        "client_id": "cli",
        "application_type": "native",
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "redirect_uris": ["http://localhost/auth/callback"],
    });
    let provider = start(w, json!({"clients": [client]}), json!({})).await;
    argocd.write_text("provider.crt", &provider.certificate);
    for protocol in ["--grpc-web=false", "--grpc-web"] {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let line = format!("login {} --sso --sso-port {port} --sso-launch-browser=false {protocol}", w.address());
        let mut login = argocd.command(&line).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(login.stdout.take().unwrap()).lines();
        let invitation = lines.next_line().await.unwrap().unwrap();
        // This provider gives a refresh token only to someone whom it has asked.
        let url = format!("{}&prompt=consent", invitation.rsplit_once(' ').unwrap().1);
        let mut callback = Browser::new(w, &provider).authorize(&url, "ann").await;
        callback.set_host(Some("127.0.0.1")).unwrap();
        let browser = http().build().unwrap();
        let visit = eventually("the client listens", async || browser.get(callback.as_str()).send().await.ok());
        assert_eq!(visit.await.status(), 200);
        assert!(login.wait().await.unwrap().success());
        argocd.says("account get-user-info", 0, "Groups: ops").await;
    }
    let mut config = argocd.read("config");
    let [header, claims] = [r#"{"alg":"RS256"}"#, r#"{"exp":1}"#].map(|part| URL_SAFE_NO_PAD.encode(part));
    config["users"][0]["auth-token"] = json!(format!("{header}.{claims}.AAAA"));
    argocd.write("config", &config);
    assert_eq!(argocd.ok("account can-i update projects default").await, "yes\n");
}

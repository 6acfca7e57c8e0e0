//! `headway login --sso`.

use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::provider::Browser;
use super::start;
use crate::client::http;
use crate::command_line::Shell;
use crate::world::World;

scenarios![the_command_line_logs_in_with_a_browser_and_renews_its_token];

const CONFIG: &str = ".config/argocd/config";

async fn the_command_line_logs_in_with_a_browser_and_renews_its_token(w: &World) {
    // A native client may come back to any port of loopback.
    let client = json!({
        "client_id": "cli",
        "application_type": "native",
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "redirect_uris": ["http://localhost/auth/callback"],
    });
    let (provider, shell) = (start(w, json!({"clients": [client]}), json!({})).await, Shell::new(w));
    shell.write_text("provider.crt", &provider.certificate);
    let flags = "--sso --sso-port 0 --sso-launch-browser=false --plaintext --server-crt provider.crt";
    let mut login = shell.command(&format!("login {} {flags}", w.address())).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(login.stdout.take().unwrap()).lines();
    let invitation = lines.next_line().await.unwrap().unwrap();
    // This provider gives a refresh token only to someone whom it has asked.
    let url = format!("{}&prompt=consent", invitation.rsplit_once(' ').unwrap().1);
    let mut callback = Browser::new(w, &provider).authorize(&url, "ann").await;
    callback.set_host(Some("127.0.0.1")).unwrap();
    let visit = async |url: &str| http().build().unwrap().get(url).send().await.unwrap().status();
    assert_eq!(visit(&callback.as_str().replace("state=", "state=other")).await, 400);
    assert_eq!(visit(callback.as_str()).await, 200);
    assert_eq!(lines.next_line().await.unwrap().unwrap(), "'ann@example.com' logged in successfully");
    assert!(login.wait().await.unwrap().success());
    shell.says("account get-user-info", 0, "Groups: ops").await;

    let mut config = shell.read(CONFIG);
    config["users"][0]["auth-token"] = json!(format!("a.{}.c", URL_SAFE_NO_PAD.encode(r#"{"exp":1}"#)));
    shell.write(CONFIG, &config);
    assert_eq!(shell.ok("account can-i update projects default").await, "yes\n");
    config["users"][0]["refresh-token"] = json!("revoked");
    shell.write(CONFIG, &config);
    shell.says("app list", 20, "headway relogin").await;
}

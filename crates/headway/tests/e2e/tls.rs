//! The server's certificate, and where it serves.

use std::path::Path;
use std::process::Command;

use headway_sandbox::Process;
use serde_json::{Value, json};

use crate::client::http;
use crate::waiting::eventually;
use crate::world::World;

scenarios![tls_is_on_until_a_parameter_turns_it_off_and_certificates_are_taken_up_live];

/// Returns a client that trusts only the new certificate.
async fn put_certificate(w: &World, secret: &str) -> reqwest::Client {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let data = json!({"tls.crt": made.cert.pem(), "tls.key": made.signing_key.serialize_pem()});
    let metadata = json!({"name": secret, "namespace": w.home});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    let certificate = reqwest::Certificate::from_der(made.cert.der()).unwrap();
    http().tls_certs_only([certificate]).pool_max_idle_per_host(0).build().unwrap()
}

/// Starts the product without `--insecure`, and returns it with its address.
pub async fn serve(w: &World, data_dir: &Path, log: &Path) -> (Process, String) {
    let mut serve = Command::new(&w.launch.binary);
    serve.args(["serve", "--namespace", &w.home, "--listen", "127.0.0.1:0", "--kubeconfig"]).arg(&w.launch.kubeconfig);
    serve.arg("--data-dir").arg(data_dir);
    let process = Process::spawn("headway serve", serve, log).unwrap();
    let listening = |line: &str| Some(serde_json::from_str::<Value>(line).ok()?["listen"].as_str()?.to_owned());
    let address = async || std::fs::read_to_string(log).ok()?.lines().find_map(listening);
    (process, eventually("it listens", address).await)
}

async fn tls_is_on_until_a_parameter_turns_it_off_and_certificates_are_taken_up_live(w: &World) {
    w.configure_in("argocd-cmd-params-cm", &[("server.rootpath", "/argo/")]).await;
    let (_product, address) = serve(w, &w.launch.data_dir(), &w.launch.log()).await;
    let status = async |client: &reqwest::Client, scheme: &str, path: &str| {
        client.get(format!("{scheme}://{address}{path}")).send().await.ok().map(|response| response.status().as_u16())
    };
    let trusting = http().tls_danger_accept_invalid_certs(true).pool_max_idle_per_host(0).build().unwrap();
    eventually("ready", async || status(&trusting, "http", "/readyz").await == Some(200)).await;
    assert_eq!(status(&trusting, "http", "/argo/api/version").await, Some(307));
    assert_eq!(status(&trusting, "https", "/api/version").await, Some(404));
    let credentials = json!({"username": "admin", "password": w.admin_password().await});
    let login =
        trusting.post(format!("https://{address}/argo/api/v1/session")).json(&credentials).send().await.unwrap();
    assert!(login.headers()["set-cookie"].to_str().unwrap().ends_with("; Path=/argo; SameSite=Lax; HttpOnly; Secure"));

    let is_served = async |client: &reqwest::Client| status(client, "https", "/argo/api/version").await == Some(200);
    let general = put_certificate(w, "argocd-secret").await;
    eventually("that of argocd-secret", async || is_served(&general).await).await;
    let dedicated = put_certificate(w, "argocd-server-tls").await;
    eventually("that of argocd-server-tls", async || is_served(&dedicated).await).await;
    w.objects()
        .patch("Secret", &w.home, "argocd-server-tls", &json!({"stringData": {"tls.key": "torn"}}))
        .await
        .unwrap();
    eventually("the complaint", async || w.log().contains("cannot use tls.crt")).await;
    assert!(is_served(&dedicated).await && !is_served(&general).await);

    let old = http().tls_danger_accept_invalid_certs(true).tls_version_max(reqwest::tls::Version::TLS_1_2);
    let old = old.pool_max_idle_per_host(0).build().unwrap();
    for (key, value, serves_old) in [
        ("server.tls.ciphers", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", false),
        ("server.tls.ciphers", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", true),
        ("server.tls.minversion", "1.3", false),
    ] {
        w.configure_in("argocd-cmd-params-cm", &[(key, value)]).await;
        eventually(value, async || is_served(&old).await == serves_old).await;
        assert!(is_served(&dedicated).await);
    }

    w.configure_in("argocd-cmd-params-cm", &[("server.insecure", "true")]).await;
    eventually("plain HTTP", async || status(&trusting, "http", "/argo/api/version").await == Some(200)).await;
    assert!(!is_served(&trusting).await);
}

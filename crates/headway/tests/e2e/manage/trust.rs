//! SSH host keys, TLS certificates and GnuPG keys.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::names::{GPG_KEYS_CONFIG_MAP, KNOWN_HOSTS_CONFIG_MAP};
use serde_json::{Value, json};

use super::{denied, each, is_recorded, refused};
use crate::signatures::Signer;
use crate::world::World;

scenarios![host_keys_and_certificates_come_and_go, gnupg_keys_come_and_go];

const KEY: &str = "AAAAC3NzaC1lZDI1NTE5AAAAINXwe1Ze1cewZnRDyaqJFz3eCWgXdqrPFoeQW7yFNkHy";
/// As `ssh-keygen -l` prints it.
const FINGERPRINT: &str = "SHA256:ERiLHpgpK558cylDnjbS5vC3EtYw/GeNPF5R9ObF7oI";
const OTHER_KEY: &str = "AAAAC3NzaC1lZDI1NTE5AAAAIA0CIiZTcBuRWbMmG521Ywln6LAzBjALZznhjz2d7xSM";

async fn host_keys_and_certificates_come_and_go(w: &World) {
    let by_hand = format!("# ours\n@revoked * ssh-ed25519 {OTHER_KEY}\n");
    w.configure_in(KNOWN_HOSTS_CONFIG_MAP, &[("ssh_known_hosts", &by_hand)]).await;
    w.start().await;
    let admin = w.admin().await;
    let item = |host: &str, kind: &str, data: &str| json!({"serverName": host, "certType": kind, "certSubType": "ssh-ed25519", "certData": BASE64_STANDARD.encode(data)});
    let key = |data| item("[git.test]:2222", "ssh", data);
    let authority = item("git.test", "https", &std::fs::read_to_string(w.sandbox.endpoint().authority).unwrap());
    let bad = json!({"items": [key(KEY), item("git.test", "https", "text")]});
    refused(&admin, "POST certificates", bad, 400, "no valid PEM").await;
    refused(&admin, "POST certificates", json!({"items": [item("*", "ssh", KEY)]}), 400, "invalid hostname").await;
    assert_eq!(admin.get("certificates").await["items"], json!([]));

    admin.ok("POST certificates", json!({"items": [key(OTHER_KEY), authority]})).await;
    refused(&admin, "POST certificates", json!({"items": [key(KEY)]}), 400, "upsert was not specified").await;
    let changed = admin.ok("POST certificates?upsert=true", json!({"items": [key(KEY), authority]})).await;
    assert_eq!(each(&changed, "/certInfo"), json!([FINGERPRINT]));
    let reader = w.account("reader", "p, reader, certificates, get, *, allow").await;
    assert_eq!(each(&reader.get("certificates").await, "/certType"), json!(["ssh", "https"]));
    denied(&reader, "DELETE certificates?hostNamePattern=*", Value::Null).await;

    refused(&admin, "DELETE certificates", Value::Null, 400, "hostNamePattern").await;
    admin.ok("DELETE certificates?hostNamePattern=%5Bgit.*%5D:2222", Value::Null).await;
    assert_eq!(each(&admin.get("certificates").await, "/serverName"), json!(["git.test"]));
    assert_eq!(w.get_in(&w.home, "ConfigMap", KNOWN_HOSTS_CONFIG_MAP).await["data"]["ssh_known_hosts"], by_hand);
    is_recorded(w, "admin deleted SSH keys of [git.test]:2222").await;
}

async fn gnupg_keys_come_and_go(w: &World) {
    let (first, second) = (Signer::new().await, Signer::new().await);
    w.start().await;
    let (admin, public) = (w.admin().await, first.gpg(&["--export", "--armor"]).await);
    refused(&admin, "POST gpgkeys", json!({"keyData": "text"}), 400, "no public key").await;
    let reply = admin.ok("POST gpgkeys", json!({"keyData": public})).await;
    assert_eq!(each(&reply["created"], "/keyID"), json!([first.id()]));
    let both = public + &second.gpg(&["--export", "--armor"]).await;
    let reply = admin.ok("POST gpgkeys", json!({"keyData": both})).await;
    assert_eq!(
        [each(&reply["created"], "/keyID"), reply["skipped"].clone()],
        [json!([second.id()]), json!([first.id()])]
    );

    let reader = w.account("reader", "p, reader, gpgkeys, get, *, allow").await;
    let key = reader.get(&format!("gpgkeys/{}", second.id().to_lowercase())).await;
    assert_eq!([&key["owner"], &key["subType"]], ["signer@headway.invalid", "ed25519"]);
    denied(&reader, &format!("DELETE gpgkeys?keyID={}", first.id()), Value::Null).await;
    admin.ok(&format!("DELETE gpgkeys?keyID={}", first.id()), Value::Null).await;
    refused(&admin, &format!("GET gpgkeys/{}", first.id()), Value::Null, 404, "no such key").await;
    assert_eq!(each(&reader.get("gpgkeys").await, "/keyID"), json!([second.id()]));

    admin.call("POST gpgkeys", json!({"keyData": first.gpg(&["--export-secret-keys", "--armor"]).await})).await;
    let stored = w.get_in(&w.home, "ConfigMap", GPG_KEYS_CONFIG_MAP).await;
    assert_eq!(stored["data"][second.id()], key["keyData"]);
    assert!(!stored.to_string().contains("PRIVATE KEY"));
}

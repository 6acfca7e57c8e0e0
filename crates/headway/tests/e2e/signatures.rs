//! A project that requires signatures lets nothing else through, and recovers by itself.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use headway_model::names::GPG_KEYS_CONFIG_MAP;
use headway_sandbox::files;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::manifests::config_map;
use crate::waiting::eventually;
use crate::world::World;

scenarios![
    only_commits_signed_with_an_allowed_key_are_synced,
    a_revoked_or_expired_key_or_a_changed_commit_does_not_pass,
    an_annotated_tag_must_itself_be_signed,
    strict_mode_checks_the_history_back_to_the_seals,
    a_lent_source_and_an_operations_revision_must_be_signed_too,
];

const LONG_AGO: &str = "--faked-system-time=20200101T000000";

/// A key pair in a home of its own. GnuPG's agent ends when that is removed.
pub struct Signer {
    home: TempDir,
    fingerprint: String,
}

impl Signer {
    pub async fn new() -> Self {
        Self::with("", "never").await
    }

    async fn with(option: &str, lifetime: &str) -> Self {
        let mut signer = Self { home: TempDir::new().unwrap(), fingerprint: String::new() };
        let home = signer.home.path().display();
        let script = format!("#!/bin/sh\nexec gpg --homedir '{home}' --batch --passphrase '' {option} \"$@\"\n");
        fs::write(signer.program(), script).unwrap();
        fs::set_permissions(signer.program(), fs::Permissions::from_mode(0o700)).unwrap();
        signer.gpg(&["--quick-generate-key", "signer@headway.invalid", "ed25519", "sign", lifetime]).await;
        let listing = signer.gpg(&["--list-keys", "--with-colons"]).await;
        signer.fingerprint = listing.lines().find_map(|line| line.strip_prefix("fpr")).unwrap().replace(':', "");
        signer
    }

    fn program(&self) -> String {
        self.home.path().join("gpg").display().to_string()
    }

    pub fn id(&self) -> &str {
        &self.fingerprint[24..]
    }

    pub async fn gpg(&self, arguments: &[&str]) -> String {
        let output = Command::new("sh").arg(self.program()).args(arguments).output().await.unwrap();
        assert!(output.status.success(), "gpg {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a Git command that signs, and returns the commit at `HEAD`.
    async fn git(&self, w: &World, arguments: &[&str]) -> String {
        let [program, key] = [format!("gpg.program={}", self.program()), format!("user.signingKey={}", self.id())];
        w.git(&[&["-c", &program, "-c", &key], arguments].concat()).await;
        w.git(&["rev-parse", "HEAD"]).await
    }

    /// Sets the value of the ConfigMap `web`.
    async fn commit(&self, w: &World, value: &str) -> String {
        fs::create_dir_all(w.repo.folder().join("web")).unwrap();
        fs::write(w.repo.folder().join("web/a.yaml"), config_map("web", value).to_string()).unwrap();
        w.git(&["add", "--all"]).await;
        self.git(w, &["commit", "--gpg-sign", "--allow-empty", "--message", "Change"]).await
    }

    async fn seal(&self, w: &World) -> String {
        self.git(w, &["commit", "--gpg-sign", "--allow-empty", "--message", "Seal\n\nArgocd-gpg-seal: read"]).await
    }

    async fn revoke(&self) {
        let path = self.home.path().join(format!("openpgp-revocs.d/{}.rev", self.fingerprint));
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(":-----BEGIN", "-----BEGIN")).unwrap();
        self.gpg(&["--import", path.to_str().unwrap()]).await;
    }
}

async fn set_keyring(w: &World, signers: &[&Signer]) {
    let mut data = json!({});
    for signer in signers {
        data[signer.id()] = signer.gpg(&["--export", "--armor"]).await.into();
    }
    let metadata = json!({"name": GPG_KEYS_CONFIG_MAP, "namespace": w.home});
    w.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
}

fn integrity(url: &str, mode: &str, signers: &[&Signer]) -> Value {
    let keys: Vec<_> = signers.iter().map(|signer| &signer.fingerprint).collect();
    json!({"sourceIntegrity": {"git": {"policies": [{"repos": [{"url": url}], "gpg": {"mode": mode, "keys": keys}}]}}})
}

async fn commit_unsigned(w: &World, value: &str) -> String {
    w.commit(files!["web/a.yaml" => config_map("web", value)]).await
}

async fn is_refused(w: &World, cause: &str) {
    eventually(&format!("a condition says {cause:?}"), async || w.conditions("web").await.contains(cause)).await;
}

async fn only_commits_signed_with_an_allowed_key_are_synced(w: &World) {
    let (known, stranger) = (Signer::new().await, Signer::new().await);
    commit_unsigned(w, "before").await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    // What has been rendered already gets no pass, and is no longer healed.
    w.set_project("default", json!({"signatureKeys": [{"keyID": known.id()}]})).await;
    is_refused(w, "the commit is unsigned").await;
    w.delete("ConfigMap", "web").await;
    let commit = known.commit(w, "signed").await;
    is_refused(w, &format!("unknown key {}", known.id())).await;
    assert!(!w.exists("ConfigMap", "web").await);
    set_keyring(w, &[&known, &stranger]).await;
    w.settle_at("web", &commit).await;

    stranger.commit(w, "strange").await;
    is_refused(w, &format!("key {}, which the project does not allow", stranger.id())).await;
    assert_eq!(w.value("web").await, "signed");
    w.settle_at("web", &known.commit(w, "later").await).await;
    assert_eq!(w.conditions("web").await, "");
}

async fn a_revoked_or_expired_key_or_a_changed_commit_does_not_pass(w: &World) {
    let (signer, expired) = (Signer::new().await, Signer::with(LONG_AGO, "1d").await);
    set_keyring(w, &[&signer, &expired]).await;
    w.set_project("default", integrity("*", "head", &[&signer, &expired])).await;
    expired.commit(w, "old").await;
    w.start().await;
    w.add_app("web").await;
    is_refused(w, "expired key").await;

    let good = signer.commit(w, "good").await;
    w.settle_at("web", &good).await;
    let changed = signer.home.path().join("changed");
    fs::write(&changed, w.git(&["cat-file", "commit", "HEAD"]).await + " and more\n").unwrap();
    let changed = w.git(&["hash-object", "-w", "-t", "commit", changed.to_str().unwrap()]).await;
    w.git(&["reset", "--hard", &changed]).await;
    is_refused(w, "bad signature").await;

    w.git(&["reset", "--hard", &good]).await;
    w.settle_at("web", &good).await;
    signer.revoke().await;
    set_keyring(w, &[&signer]).await;
    is_refused(w, "revoked key").await;
}

async fn an_annotated_tag_must_itself_be_signed(w: &World) {
    let signer = Signer::new().await;
    set_keyring(w, &[&signer]).await;
    w.set_project("default", integrity("*", "head", &[&signer])).await;
    signer.commit(w, "1").await;
    w.git(&["tag", "--annotate", "--message", "Release", "v1.0.0"]).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"source": {"targetRevision": "1.x"}}})).await;
    is_refused(w, "the tag is unsigned").await;

    let commit = signer.git(w, &["tag", "--force", "--sign", "--message", "Release", "v1.0.0"]).await;
    w.settle_at("web", &commit).await;
    commit_unsigned(w, "2").await;
    let commit = signer.git(w, &["tag", "--sign", "--message", "Release", "v1.1.0"]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.value("web").await, "2");

    w.set_project("default", integrity("*", "strict", &[&signer])).await;
    is_refused(w, "the commit is unsigned").await;
}

async fn strict_mode_checks_the_history_back_to_the_seals(w: &World) {
    let (signer, stranger) = (Signer::new().await, Signer::new().await);
    set_keyring(w, &[&signer, &stranger]).await;
    w.set_project("default", integrity("*", "strict", &[&signer])).await;
    let first = commit_unsigned(w, "1").await;
    signer.commit(w, "2").await;
    w.start().await;
    w.add_app("web").await;
    is_refused(w, &format!("its ancestor {first:.7} is unsigned")).await;

    let false_seal = stranger.seal(w).await;
    signer.commit(w, "3").await;
    is_refused(w, &format!("its ancestor {false_seal:.7} is signed with the key")).await;
    assert!(!w.exists("ConfigMap", "web").await);
    w.settle_at("web", &signer.seal(w).await).await;

    // Both branches fork before the seal.
    let merge = async |signing: &[&str]| {
        let arguments = [&["commit-tree", "-p", &first, "-m", "Aside", "HEAD^{tree}"], signing].concat();
        let program = format!("gpg.program={}", signer.program());
        let aside = w.git(&[&["-c", &program], &arguments[..]].concat()).await;
        (signer.git(w, &["merge", "--gpg-sign", "--no-ff", "--message", "Merge", &aside]).await, aside)
    };
    w.settle_at("web", &merge(&[&format!("-S{}", signer.id())]).await.0).await;
    let (_, unsigned) = merge(&[]).await;
    is_refused(w, &format!("its ancestor {unsigned:.7} is unsigned")).await;
}

async fn a_lent_source_and_an_operations_revision_must_be_signed_too(w: &World) {
    let signer = Signer::new().await;
    set_keyring(w, &[&signer]).await;
    w.set_project("default", integrity(w.repo.url(), "head", &[&signer])).await;
    let open = w.add_repo("open").await;
    open.commit(files!["other/a.yaml" => config_map("other", "1")]).await.unwrap();
    let unsigned = commit_unsigned(w, "unsigned").await;
    w.start().await;
    let sources = json!([{"repoURL": open.url(), "path": "other"}, {"repoURL": w.repo.url(), "ref": "values"}]);
    w.add_app_with("other", json!({"spec": {"source": null, "sources": sources}})).await;
    eventually("the lent source is refused", async || w.conditions("other").await.contains("is unsigned")).await;
    assert!(!w.exists("ConfigMap", "other").await);
    signer.commit(w, "signed").await;
    w.settle("other").await;

    w.add_app_with("web", json!({"spec": {"syncPolicy": null}})).await;
    w.sync_with("web", json!({"revision": unsigned})).await;
    w.operation_says("web", "is unsigned").await;
    eventually("the operation ends", async || w.app("web").await["operation"].is_null()).await;
    w.sync_with("web", json!({"manifests": [config_map("web", "local").to_string()]})).await;
    w.operation_says("web", "local manifests cannot be synced").await;
    assert!(!w.exists("ConfigMap", "web").await);
}

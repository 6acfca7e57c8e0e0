//! Identities for the product. They are service accounts, as in a real cluster, and can be added at any time.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::control_plane::ControlPlane;
use crate::{AuditMark, AuditedRequest, Error, Objects, RecordedWrite, Result, audit};

pub(crate) const PLAIN: &str = "sandbox-users";
/// The audit log has the results of these users' writes too.
pub(crate) const RECORDED: &str = "sandbox-recorded-users";
const NAMESPACES: [&str; 2] = [PLAIN, RECORDED];
const TOKEN_SECONDS: u32 = 365 * 24 * 60 * 60;

/// Everything that it does is in the audit log. One that the sandbox adds may do anything.
#[derive(Debug)]
pub struct User {
    username: String,
    token: String,
    kubeconfig: PathBuf,
    audit_log: PathBuf,
}

pub(crate) fn group(namespace: &str) -> String {
    format!("system:serviceaccounts:{namespace}")
}

pub(crate) async fn authorize_users(objects: &Objects) -> Result<()> {
    for name in NAMESPACES {
        objects.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await?;
    }
    let subject =
        |namespace| json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Group", "name": group(namespace)});
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": PLAIN},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": NAMESPACES.map(subject),
    });
    objects.apply(&binding).await.map(drop)
}

impl User {
    pub(crate) async fn add(namespace: &str, name: &str, control_plane: &ControlPlane, folder: &Path) -> Result<Self> {
        let objects = control_plane.objects();
        let account =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}});
        objects.apply(&account).await?;
        let issued = objects.post_to(&account, "token", &json!({"spec": {"expirationSeconds": TOKEN_SECONDS}})).await?;
        let token = issued["status"]["token"].as_str();
        let token = token.ok_or_else(|| Error::api(format!("get a token for {name}"), "the answer held none"))?;

        let kubeconfig = folder.join("users").join(format!("{namespace}-{name}.kubeconfig"));
        control_plane.write_kubeconfig(&kubeconfig, token)?;
        let username = format!("system:serviceaccount:{namespace}:{name}");
        Ok(Self { username, token: token.to_owned(), kubeconfig, audit_log: folder.join(audit::LOG) })
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn mark(&self) -> AuditMark {
        AuditMark::now(&self.audit_log)
    }

    /// Each appears a moment after it was answered.
    pub fn requests_since(&self, mark: AuditMark) -> Result<Vec<AuditedRequest>> {
        mark.requests_of(&self.username, &self.audit_log)
    }

    /// Without dry runs.
    pub fn writes_since(&self, mark: AuditMark) -> Result<Vec<AuditedRequest>> {
        Ok(self.requests_since(mark)?.into_iter().filter(AuditedRequest::is_write).collect())
    }

    /// For a [recorded user](crate::Sandbox::add_recorded_user): what it changed, and how Deployments and Jobs fared.
    pub fn history_since(&self, mark: AuditMark) -> Result<Vec<RecordedWrite>> {
        mark.history_of(&self.username, &self.audit_log)
    }

    pub fn dry_runs_since(&self, mark: AuditMark) -> Result<Vec<AuditedRequest>> {
        Ok(self.requests_since(mark)?.into_iter().filter(AuditedRequest::is_dry_run).collect())
    }
}

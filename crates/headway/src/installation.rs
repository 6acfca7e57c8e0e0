//! The flags of the commands that work on an installation straight through Kubernetes.

use std::path::PathBuf;

use headway_cluster::Api;

use crate::serve::{DEFAULT_NAMESPACE, kubeconfigs};

#[derive(clap::Args)]
pub struct InstallationFlags {
    /// The cluster of the installation [default: $KUBECONFIG, else the Pod's service account, else ~/.kube/config]
    #[arg(long, env = "HEADWAY_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use, in place of the kubeconfig's current one
    #[arg(long, alias = "kube-context", value_name = "NAME")]
    context: Option<String>,
    /// The namespace of the Applications, projects and settings [default: the Pod's or the context's, else argocd]
    #[arg(long, short, env = "HEADWAY_NAMESPACE")]
    namespace: Option<String>,
}

impl InstallationFlags {
    /// Also returns the namespace.
    pub async fn connect(&self) -> anyhow::Result<(Api, String)> {
        let files = kubeconfigs(self.kubeconfig.clone());
        let (api, own_namespace) = headway_cluster::connect_to(&files, self.context.as_deref()).await?;
        let namespace = self.namespace.clone().or(own_namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
        anyhow::ensure!(!namespace.is_empty(), "--namespace is empty; name the namespace that holds the Applications");
        Ok((api, namespace))
    }
}

//! Finds the credentials for the cluster that Headway runs against.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use crate::Api;
use crate::transport::Transport;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot use the kubeconfig {}; check the file and its current context", path.display())]
    Kubeconfig { path: PathBuf, source: KubeconfigError },
    /// Without the parser's message, which quotes the line and so perhaps a token.
    #[error("the kubeconfig {} is malformed; `kubectl config view` says where", path.display())]
    Malformed { path: PathBuf },
    #[error("no kubeconfig was given and there are no in-cluster credentials; pass --kubeconfig, or run in a Pod")]
    NoCredentials(#[source] kube::config::InClusterError),
    #[error("cannot set up a client for the cluster; check its certificates and credentials")]
    Client(#[source] Box<kube::Error>),
}

/// Uses these kubeconfig files, merged as kubectl merges them, or else the Pod's service account.
///
/// Also returns the namespace that the credentials name, if they name one.
pub async fn connect(kubeconfigs: &[PathBuf]) -> Result<(Api, Option<String>), ConnectError> {
    connect_to(kubeconfigs, None).await
}

/// Like [`connect`], with this context in place of the current one.
pub async fn connect_to(kubeconfigs: &[PathBuf], context: Option<&str>) -> Result<(Api, Option<String>), ConnectError> {
    let (mut config, namespace) = configuration(kubeconfigs, context).await?;
    config.connect_timeout = Some(Duration::from_secs(10));
    // The client's own retries would repeat writes that may have happened, and hide an outage for minutes.
    config.default_retry = false;
    let client = Client::try_from(config.clone()).map_err(|error| ConnectError::Client(Box::new(error)))?;
    Ok((Api::new(Transport::own(config, client)), namespace))
}

/// What [`connect_to`] connects with.
pub async fn configuration(
    kubeconfigs: &[PathBuf],
    context: Option<&str>,
) -> Result<(Config, Option<String>), ConnectError> {
    match kubeconfigs {
        [] => {
            let config = Config::incluster().map_err(ConnectError::NoCredentials)?;
            let namespace = config.default_namespace.clone();
            Ok((config, Some(namespace)))
        }
        [first, rest @ ..] => from_files(first, rest, context).await,
    }
}

async fn from_files(
    first: &Path,
    rest: &[PathBuf],
    context: Option<&str>,
) -> Result<(Config, Option<String>), ConnectError> {
    let blame = |path: &Path| {
        let path = path.to_owned();
        |source| match source {
            KubeconfigError::Parse(_) => ConnectError::Malformed { path },
            source => ConnectError::Kubeconfig { path, source },
        }
    };
    let mut merged = Kubeconfig::read_from(first).map_err(blame(first))?;
    for path in rest {
        merged = Kubeconfig::read_from(path).and_then(|next| merged.merge(next)).map_err(blame(path))?;
    }
    merged.current_context = context.map(str::to_owned).or(merged.current_context);
    let current = merged.contexts.iter().find(|named| Some(&named.name) == merged.current_context.as_ref());
    let namespace = current.and_then(|named| named.context.as_ref()?.namespace.clone());
    let config = Config::from_custom_kubeconfig(merged, &KubeConfigOptions::default()).await.map_err(blame(first))?;
    Ok((config, namespace))
}

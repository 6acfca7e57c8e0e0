//! Tokens for the Kubernetes clusters of AWS, Google Cloud and Azure.
//!
//! Each cloud's module finds credentials in an [`Environment`], in the order in which that cloud's SDK looks for
//! them, and turns them into a [`Token`]. Nothing is kept: whoever runs the command keeps the token until it expires.

mod aws;
mod azure;
mod environment;
mod gcp;
mod oauth;
mod web;

use std::time::Duration;

use headway_model::repository::Sensitive;
use jiff::Timestamp;
use serde_json::{Value, json};

pub use aws::EksCluster;
pub use environment::Environment;

const TIME_LIMIT: Duration = Duration::from_secs(50);

pub enum Cloud {
    Aws(EksCluster),
    Gcp,
    Azure,
}

#[derive(Debug)]
pub struct Token {
    pub text: Sensitive,
    pub expires: Timestamp,
}

/// One line, which holds no credential.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl Cloud {
    pub async fn token(&self, environment: &Environment) -> Result<Token> {
        let token = async {
            match self {
                Self::Aws(cluster) => aws::token(cluster, environment).await,
                Self::Gcp => gcp::token(environment).await,
                Self::Azure => azure::token(environment).await,
            }
        };
        let too_slow = || format!("no token came in {TIME_LIMIT:?}; check the way to the cloud's login service");
        tokio::time::timeout(TIME_LIMIT, token).await.map_err(|_| Error(too_slow()))?
    }
}

impl Token {
    /// In the version that the caller asks for in `KUBERNETES_EXEC_INFO`.
    pub fn exec_credential(&self, environment: &Environment) -> Value {
        let asked = environment.get("KUBERNETES_EXEC_INFO").and_then(|info| serde_json::from_str::<Value>(info).ok());
        let version = asked.as_ref().and_then(|asked| asked["apiVersion"].as_str());
        json!({
            "apiVersion": version.unwrap_or("client.authentication.k8s.io/v1beta1"),
            "kind": "ExecCredential",
            "spec": {"interactive": false},
            "status": {"token": self.text.expose(), "expirationTimestamp": format!("{:.0}", self.expires)},
        })
    }
}

#[cfg(test)]
mod tests;
